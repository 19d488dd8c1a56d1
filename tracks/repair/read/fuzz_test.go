package read

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

func FuzzDriver(f *testing.F) {
	f.Add("Config: ./configure\nbuild: &b make {binary_path}\ntest: |\n  ./test.sh {test} ${HOME}\nclean:\nverify: *b\n", "it's $(a) {test}")
	f.Add("build: {a}", "")
	file := filepath.Join(f.TempDir(), "driver.yml")
	f.Fuzz(func(t *testing.T, text, value string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		steps, err := readDriver(file)
		if err != nil && !strings.Contains(err.Error(), file) {
			t.Errorf("the message does not name the file: %v", err)
		}
		for step := range steps {
			if !slices.Contains(driverKeys, step) {
				t.Errorf("accepted the step %q", step)
			}
		}
		if words, err := shellquote.Split(quote(value)); err != nil || !slices.Equal(words, []string{value}) {
			t.Errorf("a shell would read the field %q as %q, %v", value, words, err)
		}
	})
}
