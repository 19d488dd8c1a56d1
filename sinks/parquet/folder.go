package parquet

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/scoreline/scoreline/internal/blob/wholefile"
)

// A file's name is the prefix, the start of the log's identity, the partition,
// and its first and last offset. The prefix has the version of the columns.
const (
	filePrefix = "results-v1-"
	fileSpan   = "%012d-%012d.parquet"
)

// Folder is where one process keeps the results of one log.
type Folder struct {
	dir, log, identity string
	lock               *flock.Flock
}

// Open creates and locks the folder, for the log with this identity, and clears
// away any file that a killed process left half written.
func Open(dir, log string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, log: fmt.Sprintf("%.8s", log), lock: flock.New(filepath.Join(dir, ".lock"))}
	switch locked, err := f.lock.TryLock(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, fmt.Errorf("another process is writing to %s", dir)
	}
	if err := errors.Join(f.identify(), f.sweep()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close unlocks the folder.
func (f *Folder) Close() error { return f.lock.Close() }

func (f *Folder) identify() error {
	path := filepath.Join(f.dir, ".identity")
	content, err := os.ReadFile(path)
	if f.identity = strings.TrimSpace(string(content)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.identity = rand.Text()
	return wholefile.Write(path, 0o666, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, f.identity)
		return err
	})
}

func (f *Folder) sweep() error {
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+filePrefix) {
			err = errors.Join(err, os.Remove(filepath.Join(f.dir, entry.Name())))
		}
	}
	return err
}

func (f *Folder) stem(partition int) string {
	return fmt.Sprintf("%s%s-%d-", filePrefix, f.log, partition)
}

func (f *Folder) path(partition int, first, last int64) string {
	return filepath.Join(f.dir, f.stem(partition)+fmt.Sprintf(fileSpan, first, last))
}

// end returns the offset past all of a partition's files.
func (f *Folder) end(partition int) (end int64, err error) {
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		var first, last int64
		if span, ok := strings.CutPrefix(entry.Name(), f.stem(partition)); ok {
			if _, err := fmt.Sscanf(span, "%d-%d.parquet", &first, &last); err == nil {
				end = max(end, last+1)
			}
		}
	}
	return end, err
}
