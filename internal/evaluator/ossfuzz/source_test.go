package ossfuzz

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox"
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

func TestLayouts(t *testing.T) {
	type files = map[string]string
	for name, c := range map[string]struct {
		repo, tooling files
		// want is the working folder, then files under /src; or else an error.
		want string
	}{
		"no top folders": {files{"a.c": "", ".aixcc/x": ""}, files{"build.sh": ""}, "project project/a.c build.sh"},
		"a whole OSS-Fuzz": {
			files{"afc-curl/a.c": ""},
			files{"fuzz-tooling/projects/curl/build.sh": "", "fuzz-tooling/projects/curl/Dockerfile": "FROM x", "fuzz-tooling/projects/url/build.sh": ""},
			". curl/a.c build.sh",
		},
		"named by the challenge": {
			files{"a.c": "", ".aixcc/challenge.yaml": "fuzz_tooling_project_name: 'two'\n"},
			files{"projects/one/build.sh": "", "projects/two/build.sh": "", "projects/two/f.c": ""}, "two two/a.c f.c",
		},
		"a Dockerfile": {
			files{"x/fuzz/build.sh": ""},
			files{"projects/p/f.c": "", "projects/p/seeds/s": "", "projects/p/Dockerfile": "# WORKDIR no\r\nENV DIR lib\r\n" +
				"RUN git clone url && \\\r\n  cp lib/fuzz/build.sh $SRC/\r\nCOPY *.c seeds ${SRC}/more/\r\nworkdir \"$DIR\"\r\n"},
			"lib lib/fuzz/build.sh build.sh more/f.c more/s",
		},
		"no project":         {files{"a.c": ""}, files{"README": ""}, "has no build.sh"},
		"no fitting project": {files{"x/a.c": ""}, files{"projects/a/build.sh": "", "projects/b/build.sh": ""}, "none of the fuzz tooling's 2 projects"},
	} {
		dir := filepath.Join(t.TempDir(), "src")
		src, err := layOut(writeFiles(t, c.repo), writeFiles(t, c.tooling), "", dir)
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		want := strings.Fields(c.want)
		if src.WorkDir != want[0] {
			t.Errorf("%s: works in %s, want %s", name, src.WorkDir, want[0])
		}
		for _, file := range want[1:] {
			if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestAHarnessesOptionsComeLast(t *testing.T) {
	flags, env := runOptions("[libfuzzer]\r\ntimeout_exitcode = 0\r\ndict = x\r\n[asan]\r\ndetect_leaks=1\r\n")
	if flags[len(flags)-1] != "-timeout_exitcode=0" || slices.Contains(flags, "-dict=x") || !strings.HasSuffix(env[0], ":detect_leaks=1") {
		t.Errorf("got %q and %q", flags, env)
	}
}

func FuzzReaders(f *testing.F) {
	f.Add("ENV A=b\nCOPY a $A/\nWORKDIR ../x\nRUN cp a b")
	f.Add("[asan]\na=1\nSUMMARY: AddressSanitizer: SEGV (/out/f+0x1)")
	f.Fuzz(func(t *testing.T, text string) {
		if dir := readDockerfile(text).workDir; !path.IsAbs(dir) || dir != path.Clean(dir) {
			t.Errorf("the working folder is %q", dir)
		}
		if flags, env := runOptions(text); strings.Contains(strings.Join(append(flags, env...), ""), "\x00") {
			t.Error("an option holds a NUL")
		}
		what, _ := describe(text, sandbox.Exit{Code: 1})
		if summary := failure("", "%s", what).Summary; strings.Contains(summary, "\n") {
			t.Errorf("the summary is %q", summary)
		}
	})
}
