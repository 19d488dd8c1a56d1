package read

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestLeftoversCountAgainstNoLimit(t *testing.T) {
	files := map[string]string{"main.c": "x", "report.pdf": strings.Repeat("x", maxBytes+1)}
	for i := range maxFiles + 1 {
		files[fmt.Sprint("venv/lib/python3.11/site-packages/", i, ".c")] = ""
		files[fmt.Sprint("target/site/", i, ".html")] = ""
	}
	dir := t.TempDir()
	write(dir, "ann.zip", zipOf(files))
	if got := contents(t, dir); !maps.Equal(got, map[string]string{"ann": "main.c "}) {
		t.Errorf("got %.200q", got)
	}
}
