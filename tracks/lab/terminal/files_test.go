package terminal

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestLaterFoldersReplaceEarlierOnesAndLinksAreLeftOut(t *testing.T) {
	blobs, err := blob.Open(t.Context(), t.TempDir(), "")
	want.NoError(t, err)
	var files Files
	for _, folder := range []fstest.MapFS{
		{"main.c": {Data: []byte("student")}, "lib.h": {Data: []byte("student")}, "data": {}, "notes/a": {}, "link": {Data: []byte("main.c"), Mode: fs.ModeSymlink}},
		{"lib.h": {Data: []byte("staff")}, "data/in": {Data: []byte("staff")}, "notes": {Data: []byte("staff")}},
	} {
		hash, err := blobs.PutTree(t.Context(), folder, nil)
		want.NoError(t, err)
		files.Folders = append(files.Folders, hash)
	}
	work, err := files.layOut(t.Context(), blobs, t.TempDir())
	want.NoError(t, err)
	for name, owner := range map[string]string{"main.c": "student", "lib.h": "staff", "data/in": "staff", "notes": "staff", "link": ""} {
		content, _ := os.ReadFile(filepath.Join(work, name))
		want.Equal(t, string(content), owner)
	}
}

func TestASweepSparesTheRoomsOfARunningServer(t *testing.T) {
	dir := t.TempDir()
	room, remove, err := newRoom(dir)
	want.NoError(t, err)
	want.NoError(t, os.Mkdir(filepath.Join(dir, "abandoned"), 0o700))
	want.NoError(t, sweepRooms(dir))
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	want.NoError(t, err)
	want.Equal(t, left, []string{room})
	want.NoError(t, remove())
}
