package wholefile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/scoreline/scoreline/internal/blob/wholefile"
	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out.csv")
	write := func(path, content string, failure error) error {
		return wholefile.Write(path, 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, content)
			return errors.Join(err, failure)
		})
	}
	want.NoError(t, write(path, "first", nil))
	want.NoError(t, write(path, "second", nil))
	want.Error(t, write(path, "half", errors.New("no more rows")), "no more rows")
	want.NoError(t, os.Symlink(path, filepath.Join(dir, "link")))
	want.Error(t, write(filepath.Join(dir, "link"), "through a link", nil), "name an ordinary file")
	want.Error(t, write(filepath.Join(dir, "absent/out.csv"), "", nil), "absent/out.csv was not written: no such file")

	content, err := os.ReadFile(path)
	want.NoError(t, err)
	want.Equal(t, string(content), "second")
	entries, err := os.ReadDir(dir)
	want.NoError(t, err)
	want.Equal(t, len(entries), 2)
}
