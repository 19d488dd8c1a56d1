package ossfuzz

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/sandbox/dockerfile"
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestWhichProjectIsTheSources(t *testing.T) {
	type files = map[string]string
	for name, c := range map[string]struct {
		repo, tooling files
		// want is the project's name, language and sanitizers, or else an error.
		want string
	}{
		"no top folders": {files{"a.c": "", ".aixcc/x": ""}, files{"build.sh": ""}, "project c++ [address memory undefined]"},
		"a whole OSS-Fuzz": {
			files{"afc-curl/a.c": ""},
			files{"fuzz-tooling/projects/curl/Dockerfile": "FROM x", "fuzz-tooling/projects/curl/project.yaml": "language: C", "fuzz-tooling/projects/url/build.sh": ""},
			"curl c [address undefined]",
		},
		"named by the challenge": {
			files{"a.c": "", ".aixcc/challenge.yaml": "\uFEFFfuzz_tooling_project_name: 'two'\r\n"},
			files{"projects/one/build.sh": "", "projects/two/build.sh": "$this_dir/jazzer_driver"}, "two jvm",
		},
		"no project":         {files{"a.c": ""}, files{"README": ""}, "has no build.sh"},
		"no fitting project": {files{"x/a.c": ""}, files{"projects/a/build.sh": "", "projects/b/build.sh": ""}, "none of the fuzz tooling's 2 projects"},
		"bad settings":       {files{"a.c": ""}, files{"build.sh": "", "project.yaml": "language: c\nsanitizers: address: x"}, "project.yaml: yaml: line 2"},
		"a name that climbs": {files{"a.c": "", ".aixcc/challenge.yaml": "fuzz_tooling_project_name: ../x"}, files{"build.sh": ""}, "cannot name a project"},
	} {
		u, err := readProject(writeFiles(t, c.repo), writeFiles(t, c.tooling), "")
		got := fmt.Sprint(u.Name, " ", u.language(), " ", u.Sanitizers)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAHarnessesOptionsComeLast(t *testing.T) {
	flags, env, err := readOptions([]byte("[libfuzzer]\r\ntimeout_exitcode = 0\r\n# no = 1\r\ndict = x\r\n[asan]\r\ndetect_leaks=0\r\n"))
	if asan := variablesOf(env)["ASAN_OPTIONS"]; err != nil || !slices.Equal(flags, []string{"-timeout_exitcode=0", "-dict=x"}) || !strings.HasSuffix(asan, ":detect_leaks=0:"+ownOptions) {
		t.Errorf("got %q, %q and %v", flags, env, err)
	}
}

func FuzzReaders(f *testing.F) {
	f.Add("FROM x\nENV A=b\nCOPY a $A/\nWORKDIR ../x\nRUN cp a b && make >$(x)")
	f.Add("[asan]\na=1\nSUMMARY: AddressSanitizer: SEGV (/out/f+0x1)\n #0 0x1 in f at a.c:1\n== Java Exception: x\n\tat a.b(c)\nCaused by: \n\t... 9 more")
	f.Fuzz(func(t *testing.T, text string) {
		onlyArranging(dockerfile.Step{Script: text, WorkDir: "/src"}, len(text)%2 == 0)
		if flags, env, _ := readOptions([]byte(text)); strings.Contains(strings.Join(append(flags, env...), ""), "\x00") {
			t.Error("an option holds a NUL")
		}
		if state := crashState(append(nativeStack(text), javaStack(text)...), true); len(state) > 3 {
			t.Errorf("the crash state is %q", state)
		}
		if summary := failure("", "%s", ran{Exit: sandbox.Exit{Code: 1, Stdout: []byte(text)}}.describe()).Summary; strings.Contains(summary, "\n") {
			t.Errorf("the summary is %q", summary)
		}
	})
}
