package sandbox

import (
	"path/filepath"

	"github.com/scoreline/scoreline/internal/diff"
	"github.com/scoreline/scoreline/internal/tree"
)

// Branch is a job's own writable version of a folder, which itself never changes.
// It lasts over many runs, one at a time.
type Branch struct {
	base, dir string
}

// Branch returns a branch of base that is kept in the empty folder dir, and goes with that.
func (s *Sandbox) Branch(base, dir string) (*Branch, error) {
	b := &Branch{base: base, dir: filepath.Join(dir, "tree")}
	return b, b.Reset()
}

// CopiesOnWrite reports whether a branch kept in dir starts without a copy.
func (s *Sandbox) CopiesOnWrite(string) bool { return false }

// Mount shows a top-level folder of the branch, or "." for all of it, writable at target.
func (b *Branch) Mount(folder, target string) Mount {
	return Mount{Source: filepath.Join(b.dir, folder), Target: target, Writable: true}
}

// Write makes the changes below folder, as diff.Write does.
func (b *Branch) Write(folder string, changes []diff.Change) error {
	return diff.Write(filepath.Join(b.dir, folder), changes)
}

// Reset drops every change, those of Write too.
func (b *Branch) Reset() error {
	if err := tree.Remove(b.dir); err != nil {
		return err
	}
	return tree.Copy(b.base, b.dir)
}
