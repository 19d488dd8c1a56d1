package tree_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFolderSurvivesPackUnpackAndCopy(t *testing.T) {
	var first, second bytes.Buffer
	check(t, tree.Pack(&first, fstest.MapFS{
		"bin/run": {Data: []byte("x"), Mode: 0o700, ModTime: time.Now()},
		"link":    {Data: []byte("../nowhere"), Mode: fs.ModeSymlink},
		"pipe":    {Mode: fs.ModeNamedPipe},
		"skip/f":  {},
	}, func(name string, _ fs.DirEntry) bool { return name != "skip" }))
	src, dst := t.TempDir(), t.TempDir()+"/copy"
	check(t, tree.Unpack(bytes.NewReader(first.Bytes()), src, tree.Limits{}))
	check(t, tree.Copy(src, dst))
	check(t, tree.Pack(&second, os.DirFS(dst), nil))
	info, err := os.Stat(dst + "/bin/run")
	check(t, err)
	if !bytes.Equal(first.Bytes(), second.Bytes()) || info.Mode() != 0o755 || info.ModTime().UTC().Year() != 2000 {
		t.Errorf("the copy differs; bin/run has mode %v and time %v", info.Mode(), info.ModTime())
	}
	var names []string
	check(t, tree.Walk(&first, func(name string, _ int64, _ io.Reader) error {
		names = append(names, name)
		return nil
	}))
	if got := strings.Join(names, " "); got != "bin/run" {
		t.Errorf("Walk visited %q", got)
	}
	check(t, os.Chmod(dst+"/bin", 0))
	check(t, tree.Remove(dst))
	if _, err := os.Stat(dst); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after Remove: %v", err)
	}
}

func TestUnpackKeepsToItsFolderAndLimits(t *testing.T) {
	outside := t.TempDir()
	for want, headers := range map[string][]tar.Header{
		"":                  {{Name: "./d/f", Size: 4}, {Name: "h", Typeflag: tar.TypeLink, Linkname: "./d/f"}},
		"outside":           {{Name: "../f"}},
		"escapes":           {{Name: "l", Typeflag: tar.TypeSymlink, Linkname: outside}, {Name: "l/f"}},
		"2 entries":         {{Name: "a"}, {Name: "b"}, {Name: "c"}},
		"10 unpacked bytes": {{Name: "a", Size: 6}, {Name: "b", Size: 6}},
	} {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive := tar.NewWriter(zipped)
		for _, header := range headers {
			check(t, archive.WriteHeader(&header))
			_, err := archive.Write(make([]byte, header.Size))
			check(t, err)
		}
		check(t, errors.Join(archive.Close(), zipped.Close()))
		err := tree.Unpack(&packed, t.TempDir(), tree.Limits{Entries: 2, Bytes: 10})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("Unpack = %v, want %q", err, want)
		}
	}
	if left, _ := os.ReadDir(outside); len(left) > 0 {
		t.Errorf("Unpack wrote %v outside its folder", left)
	}
}
