package labcheck_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

// sources takes pairs of a name and a text.
func sources(pairs ...string) labcheck.Files {
	files := labcheck.Files{}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = []byte(pairs[i+1])
	}
	return files
}

// folder writes each set of files over the one before.
func folder(t *testing.T, sets ...labcheck.Files) string {
	t.Helper()
	dir := t.TempDir()
	for _, files := range sets {
		for name, text := range files {
			name = filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, text, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func run(t *testing.T, dir string, command ...string) (stdout, stderr []byte, ok bool) {
	t.Helper()
	if !strings.HasPrefix(command[0], "./") {
		testenv.Require(t, command[0])
	}
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = dir, &out, &errs, append(os.Environ(), "LC_ALL=C")
	err := cmd.Run()
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return out.Bytes(), errs.Bytes(), err == nil
}
