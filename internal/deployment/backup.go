package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/stream/locallog"
)

// Backup makes dir, which is new or empty, a data folder with all that cannot be
// computed again. It takes no lock, so it runs beside a server. It returns the
// names of the blobs that it left out because they are damaged.
func Backup(ctx context.Context, config Config, dir string) (damaged []string, err error) {
	if !config.localLog() {
		return nil, errors.New("the topics are on Kafka, and `backup` copies only a data folder's; `scoreline export` saves a contest with its files")
	}
	if config.lacksTopics() {
		return nil, fmt.Errorf("%s holds no topics to back up; name the data folder with --data", config.Data)
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty; name a new folder for each backup", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The copy gets its name only when it is whole.
	dir, err = filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(dir), 0o700)
	}
	if err != nil {
		return nil, err
	}
	var partial Config
	if partial.Data, err = os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+".partial-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(partial.Data)
	err = WithTopics(ctx, config, func(t *Topics) error {
		damaged, err = t.copyTo(ctx, partial)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; name a new folder inside it", err)
	}
	if err := os.Rename(partial.Data, dir); err != nil {
		return nil, err
	}
	return damaged, errors.Join(syncFolder(dir), syncFolder(filepath.Dir(dir)))
}

// copyTo takes the topics first: a file is stored before any event names it.
func (t *Topics) copyTo(ctx context.Context, to Config) (damaged []string, err error) {
	if log, local := t.Log.(*locallog.Log); local {
		if err := log.CopyTo(ctx, to.topicsFile()); err != nil {
			return nil, err
		}
	}
	if err := copyNotes(t.config.imagesDir(), to.imagesDir()); err != nil {
		return nil, err
	}
	if !t.config.BlobsInBucket() {
		if damaged, err = t.copyBlobs(ctx, to.blobsDir()); err != nil {
			return nil, err
		}
	}
	return damaged, to.makeFolder()
}

// BlobsInBucket reports whether the blobs are in S3.
func (c Config) BlobsInBucket() bool { return strings.Contains(c.Blobs, "://") }

func (t *Topics) copyBlobs(ctx context.Context, dir string) (damaged []string, err error) {
	entries, err := os.ReadDir(cmp.Or(t.config.Blobs, t.config.blobsDir()))
	if err != nil && (t.config.Blobs != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	copies, err := blob.Open(ctx, dir, "")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch err := copies.CopyFrom(ctx, t.Blobs, entry.Name()); {
		case errors.Is(err, blob.ErrCorrupt):
			damaged = append(damaged, entry.Name())
		case err != nil && !errors.Is(err, blob.ErrMissing): // an upload under way is no blob yet
			return nil, err
		}
	}
	return damaged, nil
}

// copyNotes copies a folder's small files, and not the folder of any build under way.
func copyNotes(from, to string) error {
	entries, err := os.ReadDir(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err := errors.Join(err, os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		content, err := os.ReadFile(filepath.Join(from, entry.Name()))
		if err == nil {
			err = renameio.WriteFile(filepath.Join(to, entry.Name()), content, 0o600, renameio.WithTempDir(to))
		}
		if err != nil {
			return err
		}
	}
	return syncFolder(to)
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
