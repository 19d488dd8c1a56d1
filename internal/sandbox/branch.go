package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// Branch is a job's own writable version of a folder, which itself never changes. It is an overlay
// where those work, and a copy elsewhere. It lasts over many runs, which take turns.
type Branch struct {
	base, dir string
	overlay   bool
	// fresh is what a copy holds before any change.
	fresh usage
	// turn is held while the branch is in use, as an overlay may be mounted only once at a time.
	turn sync.Mutex
}

// Branch returns a branch of base that is kept in the empty folder dir, and goes with that.
// What is in base must be ours, and must not change meanwhile.
func (s *Sandbox) Branch(base, dir string) (_ *Branch, err error) {
	b := &Branch{}
	if b.base, err = realPath(base); err != nil {
		return nil, err
	}
	if b.dir, err = realPath(dir); err != nil {
		return nil, err
	}
	from, ours := ownDevice(base)
	to, _ := ownDevice(dir)
	b.overlay = ours && from == to && s.CopiesOnWrite(dir)
	return b, b.Reset()
}

// CopiesOnWrite reports whether a branch kept in dir, of a base on the same file system, starts without a copy.
func (s *Sandbox) CopiesOnWrite(dir string) bool {
	return s.overlays.passed(dir, false, func() bool { return s.tryBranch(dir) == nil })
}

// tryBranch does what a file system without extended attributes or mapped owners would refuse.
func (s *Sandbox) tryBranch(parent string) error {
	parent, err := realPath(parent)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, "trial-")
	if err != nil {
		return err
	}
	defer tree.Remove(dir) //nolint:errcheck // it goes with the scratch folder at the latest
	b := &Branch{base: filepath.Join(dir, "base"), dir: dir, overlay: true}
	if err := errors.Join(os.MkdirAll(filepath.Join(b.base, "a/b"), 0o700), b.Reset()); err != nil {
		return err
	}
	// It takes no share of the machine, so that no job waits behind a re-run for the answer.
	result, _, err := s.In(Image{}).attempt(context.Background(), Spec{
		Mounts: []Mount{b.Mount(".", "/b")}, Limits: Limits{}.withDefaults(),
		Processes: []Process{{Args: []string{"sh", "-c", "chmod 755 /b/a && rm -r /b/a && mkdir /b/a"}}},
	})
	if err != nil {
		return err
	}
	if !result.Exits[0].OK() {
		return errors.New(result.Exits[0].String())
	}
	return b.Visit(func(dir string) error { return os.Mkdir(filepath.Join(dir, "a/b"), 0o700) })
}

func (b *Branch) path(name string) string { return filepath.Join(b.dir, name) }

// Mount shows a top-level folder of the branch, or "." for all of it, writable at target.
// Its Source is not for the host to read: Visit is.
func (b *Branch) Mount(folder, target string) Mount {
	return Mount{Source: filepath.Join(b.dir, supervisor.MergedDir, folder), Target: target, Writable: true, branch: b}
}

// Visit calls use with a path at which the branch can be read and written until use returns. Nothing may be
// left open, or be run in the branch meanwhile. Payloads leave links anywhere, so go through an os.Root.
func (b *Branch) Visit(use func(dir string) error) error {
	b.turn.Lock()
	defer b.turn.Unlock()
	if !b.overlay {
		return use(b.path(supervisor.MergedDir))
	}
	layer, err := b.layer()
	if err != nil {
		return err
	}
	return whileMounted(ownMounts(), []supervisor.Layer{layer}, func(process string) error {
		return use(process + "/root" + b.path(supervisor.MergedDir))
	})
}

// Visit calls use with a path at which the host can read what m shows, as Branch.Visit does.
func (m Mount) Visit(use func(dir string) error) error {
	if m.branch == nil {
		return use(m.Source)
	}
	return m.branch.Visit(func(dir string) error {
		return use(dir + strings.TrimPrefix(m.Source, m.branch.path(supervisor.MergedDir)))
	})
}

// Write makes the changes below folder, as unidiff.Write does. No link leads it out of the branch.
func (b *Branch) Write(folder string, changes []unidiff.Change) error {
	return b.Visit(func(dir string) error {
		inside, err := os.OpenInRoot(dir, folder+"/.")
		if err != nil {
			return err
		}
		return errors.Join(inside.Close(), unidiff.Write(filepath.Join(dir, folder), changes))
	})
}

// Reset drops every change, those of Write too.
func (b *Branch) Reset() error {
	b.turn.Lock()
	defer b.turn.Unlock()
	if !b.overlay {
		if err := tree.Remove(b.path(supervisor.MergedDir)); err != nil {
			return err
		}
		err := tree.Copy(b.base, b.path(supervisor.MergedDir))
		if err == nil {
			b.fresh, err = measure(b.path(supervisor.MergedDir))
		}
		return err
	}
	return errors.Join(b.renew(supervisor.LowerDir), b.renew(supervisor.UpperDir), b.renew(supervisor.MergedDir))
}

func (b *Branch) renew(name string) error {
	if err := tree.Remove(b.path(name)); err != nil {
		return err
	}
	return os.Mkdir(b.path(name), 0o755)
}

// layer readies the overlay for a mount. One that was not synced leaves a mark against that in its work folder.
func (b *Branch) layer() (supervisor.Layer, error) {
	return supervisor.Layer{Base: b.base, Dir: b.dir}, b.renew(supervisor.WorkDir)
}

// checkFolder refuses a source that a payload has made a link, which a mount would follow on the host.
func (b *Branch) checkFolder(source string) error {
	folder, err := filepath.Rel(b.path(supervisor.MergedDir), source)
	if err != nil || folder == ".." || strings.Contains(folder, "/") {
		return fmt.Errorf("%s is not at the top of its branch", source)
	}
	info, err := os.Lstat(source)
	if b.overlay {
		if info, err = os.Lstat(filepath.Join(b.path(supervisor.UpperDir), folder)); errors.Is(err, fs.ErrNotExist) {
			info, err = os.Lstat(filepath.Join(b.base, folder))
		}
	}
	if err != nil || !info.IsDir() {
		return fmt.Errorf("the branch of %s has no folder %s", b.base, folder)
	}
	return nil
}

// takeBranches keeps the mounts' branches for this launch, and plans their overlays.
func (l *launch) takeBranches(mounts []Mount) error {
	mounts = slices.DeleteFunc(slices.Clone(mounts), func(m Mount) bool { return m.branch == nil })
	slices.SortFunc(mounts, func(a, b Mount) int { return cmp.Compare(a.branch.dir, b.branch.dir) })
	for i, m := range mounts {
		if i == 0 || m.branch != mounts[i-1].branch {
			if err := l.take(m.branch); err != nil {
				return err
			}
		}
		if err := m.branch.checkFolder(m.Source); err != nil {
			return err
		}
	}
	return nil
}

func (l *launch) take(b *Branch) error {
	b.turn.Lock()
	l.cleanups = append(l.cleanups, func() error { b.turn.Unlock(); return nil })
	if !b.overlay {
		return nil
	}
	layer, err := b.layer()
	l.overlays.Layers = append(l.overlays.Layers, layer)
	return err
}

// overlaid reports whether m's source exists only once the overlays are mounted.
func (m Mount) overlaid() bool { return m.branch != nil && m.branch.overlay }
