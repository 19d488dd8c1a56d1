package labpolicy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readWith(t *testing.T, keys string) (*Policy, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "policy.yml")
	if err := os.WriteFile(file, []byte("judge_exit: true\nrun: {test_cases: [{name: a}]}\n"+keys), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(file)
}

func TestWhichLanguagesAPolicyAllows(t *testing.T) {
	for keys, want := range map[string]string{
		"compile: {source_file: a.py}\nlanguages: [{name: mine, extensions: [.py], run: echo}]": "mine",
		"build: {command: make, program: main}":                                                 "c c++ pascal go rust",
		"build: {command: make, program: app.jar}":                                              "java",
	} {
		policy, err := readWith(t, keys)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, language := range policy.assignment.Recipe.Languages {
			names = append(names, language.Name)
		}
		if got := strings.Join(names, " "); got != want || len(policy.Warnings) > 0 {
			t.Errorf("%s: %s, with warnings %q", keys, got, policy.Warnings)
		}
	}
}

func TestABuildThatCannotWorkIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"build: {program: main}":                                      "build.command",
		"build: {command: make}":                                      "build.program",
		"build: {command: make, program: ../main}":                    "build.program",
		"build: {command: make, program: main, files: [Makefile]}":    "Makefile",
		"build: {command: make, program: main}\nlanguage: python":     "cannot be run as python",
		"build: {command: make, program: main}\nlibrary_files: [a.c]": "build.files",
	} {
		if _, err := readWith(t, keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}
