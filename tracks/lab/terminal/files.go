package terminal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// ErrNoFiles means that there is nothing to open a terminal on.
var ErrNoFiles = errors.New("there is no such lab submission, or it has no files")

// Files are what a terminal shows.
type Files struct {
	// Folders are the hashes of those that make the working folder, each laid over the one before.
	Folders []string
	// Image is the lab's, or empty if it uses the host's tools.
	Image string
}

// Find returns the Files of a version of a student's work, or with "" of the latest.
// They hold no expected output and no validator.
func Find(contest *publish.Contest, task, student, version string) (Files, error) {
	lab, err := publish.Value[event.Assignment](contest, event.AssignmentSlot(task))
	if err != nil {
		return Files{}, err
	}
	versions, err := contest.View.Versions(task)
	if err != nil {
		return Files{}, err
	}
	var work event.HandIn
	for _, v := range versions {
		handIn := rules.WorkOf(v).Value
		if v.Entrant == contest.View.Entrant(student) && (v.ID == version || version == "" && handIn.Source != "") {
			work = handIn
		}
	}
	if work.Source == "" {
		return Files{}, ErrNoFiles
	}
	files := Files{Folders: []string{work.Source}, Image: lab.Recipe.Image}
	folders := []string{included(lab.Recipe, work), lab.Recipe.Libraries}
	for _, test := range lab.Tests {
		folders = append(folders, test.Case.Data, test.Case.Files)
	}
	for _, hash := range folders {
		if hash != "" && !slices.Contains(files.Folders, hash) {
			files.Folders = append(files.Folders, hash)
		}
	}
	return files, nil
}

// included is the instructor's folder for the first language that the work has a file in.
func included(recipe event.Recipe, work event.HandIn) string {
	for _, fold := range []func(string) string{strings.Clone, strings.ToLower} {
		for _, language := range recipe.Languages {
			if slices.ContainsFunc(work.Files, func(f event.File) bool { return slices.Contains(language.Extensions, fold(path.Ext(f.Path))) }) {
				return recipe.Include[language.Name]
			}
		}
	}
	return ""
}

// layOut makes a working folder in room, and returns it.
func (files Files) layOut(ctx context.Context, blobs *blob.Store, room string) (string, error) {
	work := filepath.Join(room, "work")
	if err := os.Mkdir(work, 0o755); err != nil {
		return "", err
	}
	for i, hash := range files.Folders {
		layer := filepath.Join(room, strconv.Itoa(i))
		if err := blobs.Unpack(ctx, hash, layer); err != nil {
			return "", err
		}
		if err := moveOver(layer, work); err != nil {
			return "", err
		}
	}
	return work, nil
}

// moveOver moves folders and regular files into dir, in place of whatever has their names. So dir never holds a link.
func moveOver(layer, dir string) error {
	return fs.WalkDir(os.DirFS(layer), ".", func(name string, entry fs.DirEntry, err error) error {
		switch target := filepath.Join(dir, name); {
		case err != nil:
			return err
		case entry.IsDir():
			_ = syscall.Unlink(target) // it fails unless a file is there
			return os.MkdirAll(target, 0o755)
		case entry.Type().IsRegular():
			return errors.Join(os.RemoveAll(target), os.Rename(filepath.Join(layer, name), target))
		}
		return nil
	})
}

func lockOf(room string) *flock.Flock { return flock.New(room, flock.SetFlag(os.O_RDONLY)) }

// newRoom makes a folder in dir that is locked until it is removed.
func newRoom(dir string) (room string, remove func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	if room, err = os.MkdirTemp(dir, ""); err != nil {
		return "", nil, err
	}
	lock := lockOf(room)
	remove = func() error { return errors.Join(tree.Remove(room), lock.Close()) }
	if err := lock.Lock(); err != nil {
		return "", nil, errors.Join(err, remove())
	}
	return room, remove, nil
}

// sweepRooms removes the rooms of servers that were killed.
func sweepRooms(dir string) (err error) {
	entries, _ := os.ReadDir(dir) // it is made with the first room
	for _, entry := range entries {
		lock := lockOf(filepath.Join(dir, entry.Name()))
		if free, _ := lock.TryLock(); free {
			err = errors.Join(err, tree.Remove(lock.Path()), lock.Close())
		}
	}
	return err
}
