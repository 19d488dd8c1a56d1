package labpolicy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

func FuzzPolicies(f *testing.F) {
	names := []string{"policy.yml", "task.json", "problem.yaml"}
	for i, example := range []string{"lab/policy.yml", "lab/task.json", "lab-icpc/problem/problem.yaml", "lab-ping/policy.yml"} {
		text, err := os.ReadFile(filepath.Join("../../../../examples", example))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text), uint8(i))
	}
	f.Add(scan["policy.yml"], uint8(0))
	f.Add(oneTest, uint8(0))
	f.Fuzz(func(t *testing.T, text string, format uint8) {
		name := names[int(format)%len(names)]
		dir := scan.with(files{"data/secret/1.in": "1", "data/secret/1.ans": "2", name: text}).write(t)
		policy, err := labpolicy.Read(filepath.Join(dir, name))
		if err != nil {
			if strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' && r != '\n' }) {
				t.Errorf("the message could steer a terminal: %q", err)
			}
			return
		}
		store, err := blob.Open(t.Context(), filepath.Join(dir, "../blobs"), "")
		must(t, err)
		assignment, err := policy.Pack(t.Context(), store)
		must(t, err)
		seen := map[string]bool{}
		for _, test := range assignment.Tests {
			if test.Name == "" || seen[test.Name] || test.Points < 0 {
				t.Errorf("accepted the test %q, worth %v; its name is taken: %t", test.Name, test.Points, seen[test.Name])
			}
			seen[test.Name] = true
		}
	})
}
