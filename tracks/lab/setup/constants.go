package setup

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// packReference stores a solution, with its package's constants filled in.
func packReference(ctx context.Context, blobs *blob.Store, r labpolicy.Reference, recipe event.Recipe) (event.HandIn, error) {
	if r.Constants == nil {
		return read.Pack(ctx, blobs, r.Path, recipe)
	}
	dir, err := os.MkdirTemp("", "scoreline-solution-")
	if err != nil {
		return event.HandIn{}, err
	}
	defer os.RemoveAll(dir)
	name, source := filepath.Base(r.Path), os.DirFS(filepath.Dir(r.Path))
	err = fs.WalkDir(source, name, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.Mkdir(filepath.Join(dir, file), 0o700)
		}
		content, err := fs.ReadFile(source, file)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, file), []byte(r.Constants.Replace(string(content))), 0o600)
	})
	if err != nil {
		return event.HandIn{}, err
	}
	return read.Pack(ctx, blobs, filepath.Join(dir, name), recipe)
}
