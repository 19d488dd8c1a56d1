package judge

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/scoreline/scoreline/internal/evaluator"
)

// Where things are in the sandbox. A build's folder, with its three parts, is shown at boxDir.
const (
	boxDir     = "/lab"
	sourceDir  = boxDir + "/src"
	libraryDir = boxDir + "/lib"
	outDir     = boxDir + "/out"
	workDir    = "/run/work"
	dataDir    = "/run/data"
)

// folder is an unpacked archive, which must not be changed.
type folder struct {
	dir string
	// files are its regular files, the shallowest first.
	files []string
}

// openFolder unpacks an archive, once for all jobs. Without a hash the folder is empty.
func openFolder(ctx context.Context, work *evaluator.Work, hash string) (f folder, err error) {
	if hash == "" {
		return f, nil
	}
	f.dir, err = work.Unpacked(ctx, hash, publish)
	if err != nil {
		return f, err
	}
	err = fs.WalkDir(os.DirFS(f.dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			f.files = append(f.files, name)
		}
		return err
	})
	slices.SortStableFunc(f.files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return f, err
}

func (f folder) has(name string) bool { return slices.Contains(f.files, name) }

func (f folder) read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(f.dir, name)) }

// copyOver copies the files into dir, in place of whatever has their names. Links are left out.
func (f folder) copyOver(dir string) error {
	for _, name := range f.files {
		if err := f.copyFile(name, dir, name); err != nil {
			return err
		}
	}
	return nil
}

func (f folder) copyFile(name, dir, as string) error {
	info, err := os.Stat(filepath.Join(f.dir, name))
	if err != nil {
		return err
	}
	content, err := f.read(name)
	if err != nil {
		return err
	}
	return put(dir, as, content, info.Mode())
}

// put writes a file in a folder that has no links, and removes what is in the way.
func put(dir, name string, content []byte, mode fs.FileMode) error {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		_ = syscall.Unlink(filepath.Join(dir, above)) // it fails unless a file is there
	}
	file := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.RemoveAll(file)); err != nil {
		return err
	}
	return os.WriteFile(file, content, mode)
}

// publish lets the sandbox's user read a tree, whatever our umask.
func publish(dir string) error {
	return filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		if d.IsDir() || info.Mode()&0o100 != 0 {
			return os.Chmod(name, 0o755)
		}
		return os.Chmod(name, 0o644)
	})
}

// readLeft reads, up to one byte past limit, a file that a program left in dir.
// A link, or anything else but a regular file, counts as not found.
func readLeft(dir, name string, limit int64) (content []byte, found bool, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, false, err
	}
	defer root.Close()
	if info, _ := root.Lstat(name); info == nil || !info.Mode().IsRegular() {
		return nil, false, nil
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	content, err = io.ReadAll(io.LimitReader(file, limit+1))
	return content, true, err
}
