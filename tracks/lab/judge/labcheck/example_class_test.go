package labcheck_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

func TestExampleClass(t *testing.T) {
	paths, _ := filepath.Glob("../../../../examples/lab/submissions/*/sortstats.c")
	var hits, lacking []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		dir, files := filepath.Dir(path), labcheck.Files{"sortstats.c": text}
		out, _, _ := run(t, dir, append([]string{"gcc", "-O1", "sortstats.c"}, labcheck.PreprocessFlags()...)...)
		for _, hit := range labcheck.Banned("c", []string{"qsort", "system", "gets"}, files, [][]byte{out}) {
			hits = append(hits, filepath.Base(dir)+" "+hit.Function+" "+hit.Place.String())
		}
		if p, err := labcheck.Patch("c", files, "", autotest{Require: []string{"void sort_ints(int *a, int n)"}}); err != nil || p.Missing != "" {
			lacking = append(lacking, filepath.Base(dir))
		}
	}
	if !slices.Equal(hits, []string{"s10 qsort sortstats.c:12:5"}) || !slices.Equal(lacking, []string{"s15"}) {
		t.Errorf("banned: %v; without sort_ints: %v", hits, lacking)
	}
}
