package tree_test

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

// The inputs are the entries' fields, since a tar header's checksum would turn away almost any change to its bytes.
func FuzzUnpackStaysInside(f *testing.F) {
	f.Add("src", byte(tar.TypeDir), "", "src/a.c", byte(tar.TypeReg), "", uint16(0))
	f.Add("up", byte(tar.TypeSymlink), "..", "up/beside", byte(tar.TypeReg), "", uint16(0))
	f.Add("a", byte(tar.TypeSymlink), "../beside", "b", byte(tar.TypeLink), "a", uint16(0))
	f.Add("./a", byte(tar.TypeReg), "", "../beside", byte(tar.TypeReg), "", uint16(1100))
	f.Fuzz(func(t *testing.T, name1 string, kind1 byte, link1, name2 string, kind2 byte, link2 string, cut uint16) {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		for _, header := range []*tar.Header{{Name: name1, Typeflag: kind1, Linkname: link1}, {Name: name2, Typeflag: kind2, Linkname: link2}} {
			if filepath.IsAbs(header.Linkname) || bytes.Count([]byte(header.Name+header.Linkname), []byte("..")) > 1 {
				return // were the guard to fail, these could reach past the test's own folder
			}
			if header.Mode = 0o6777; header.Typeflag == tar.TypeReg {
				header.Size = 3
			}
			if writer.WriteHeader(header) == nil {
				_, _ = io.WriteString(writer, "new")
			}
		}
		_ = writer.Close()
		content := archive.Bytes()[:max(0, archive.Len()-int(cut))]

		top := t.TempDir()
		dir, beside := filepath.Join(top, "a", "b", "out"), filepath.Join(top, "a", "b", "beside")
		if os.MkdirAll(dir, 0o755) != nil || os.WriteFile(beside, []byte("old"), 0o600) != nil {
			t.Fatal("cannot prepare the folder")
		}
		_ = tree.Unpack(bytes.NewReader(content), dir, tree.Limits{})
		if kept, _ := os.ReadFile(beside); string(kept) != "old" {
			t.Errorf("the file beside the folder holds %q", kept)
		}
		for _, pattern := range []string{"*", "a/*", "a/b/[^b]*"} {
			if found, _ := filepath.Glob(filepath.Join(top, pattern)); len(found) != 1 {
				t.Errorf("outside the folder there are %q", found)
			}
		}
		_ = tree.Walk(bytes.NewReader(content), func(name string, _ int64, _ io.Reader) error {
			if !filepath.IsLocal(name) {
				t.Errorf("Walk gives the name %q", name)
			}
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
				t.Errorf("%q has the mode %s", name, info.Mode())
			}
			return nil
		})
	})
}
