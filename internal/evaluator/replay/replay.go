// Package replay builds a changed C or C++ tree by running again only the commands of a recorded
// build that the change reaches. Whatever it cannot show to equal a clean build, it refuses.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// ErrCannot is wrapped by Update's error, with the reason, when the changes need a clean build.
var ErrCannot = errors.New("built clean")

func cannot(format string, args ...any) error {
	return fmt.Errorf("%w, as %s", ErrCannot, fmt.Sprintf(format, args...))
}

// Reason returns what follows "as" in an error that wraps ErrCannot.
func Reason(refusal error) string { return strings.TrimPrefix(refusal.Error(), cannot("").Error()) }

// Build is a build that Record has seen. Its paths, but for Dir, are the sandbox's.
type Build struct {
	// Dir is the folder that Record was given.
	Dir string
	// Spec gives the replay its limits, home and read-only mounts. The rest of it is ignored.
	Spec sandbox.Spec
	// Sources is the folder that the paths of changes start from.
	Sources string
	// Products are the targets of the writable mounts whose programs, libraries and objects
	// must come out as in a clean build.
	Products []string
	// OnlyProducts says that the rest of the tree is not used, so that it need only be shown to build.
	OnlyProducts bool
	// Clean prepares a clean build of the sources with some changes, in folders of the job's own.
	Clean func(changes []unidiff.Change) (sandbox.Spec, error)
}

// Tree is a job's own version of a built tree, with changes built in.
type Tree struct {
	// Mounts stand for the writable mounts of the recorded build, in their order.
	Mounts []sandbox.Mount
	// Remade are the sandbox's paths of the files that were written anew, sorted.
	Remade []string
	// Commands is how many were run again, and Log is what they printed.
	Commands int
	Log      []byte

	dir string
}

// Update gives the job the tree that a clean build with these changes would leave. It never
// tells that a build fails: the error then wraps ErrCannot, and a clean build has the last word.
//
// The first call for a Dir proves the recording on an edit of our own, which takes one clean build.
func (b Build) Update(ctx context.Context, work *evaluator.Work, changes []unidiff.Change) (*Tree, error) {
	r, err := load(b.Dir)
	if err != nil {
		return nil, err
	}
	p, err := b.plan(r, changes)
	if err != nil {
		return nil, err
	}
	if err := b.trust(ctx, work, r); err != nil {
		return nil, err
	}
	return b.run(ctx, work, p)
}

// branch returns a spec with the job's own version of the recorded tree, and those mounts alone.
func (r *recording) branch(work *evaluator.Work, like sandbox.Spec) (spec sandbox.Spec, own []sandbox.Mount, err error) {
	branch, err := work.Branch(filepath.Join(r.dir, treeFolder))
	if err != nil {
		return spec, nil, err
	}
	for i, target := range r.Folders {
		own = append(own, branch.Mount(strconv.Itoa(i), target))
	}
	mounts := slices.Concat(slices.DeleteFunc(slices.Clone(like.Mounts), func(m sandbox.Mount) bool { return m.Writable }), own)
	slices.SortStableFunc(mounts, func(a, b sandbox.Mount) int { return len(a.Target) - len(b.Target) })
	spec = sandbox.Spec{Home: like.Home, WritableRoot: like.WritableRoot, Limits: like.Limits, Mounts: mounts, Reset: branch.Reset}
	// What takes far longer than the whole build did is left to a clean one, so that it is not waited for twice.
	if patience := time.Minute + 2*r.CPU; spec.Limits.CPU > patience {
		spec.Limits.CPU = patience
		spec.Limits.Wall = min(spec.Limits.Wall, 3*patience)
	}
	return spec, own, nil
}

func (b Build) run(ctx context.Context, work *evaluator.Work, p *plan) (*Tree, error) {
	spec, own, err := p.branch(work, b.Spec)
	if err != nil {
		return nil, err
	}
	scratch, err := work.Scratch()
	if err != nil {
		return nil, err
	}
	fill := func() error {
		err := errors.Join(emptyFolder(scratch), os.WriteFile(filepath.Join(scratch, "script"), []byte(p.script.String()), 0o644))
		for id, content := range p.given {
			err = errors.Join(err, os.WriteFile(filepath.Join(scratch, path.Base(stored(id))), content, 0o644))
		}
		return err
	}
	if err := fill(); err != nil {
		return nil, err
	}
	resetTree := spec.Reset
	spec.Reset = func() error { return errors.Join(resetTree(), fill()) }
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: filepath.Join(b.Dir, kitFolder), Target: kitDir}, sandbox.Mount{Source: scratch, Target: runDir, Writable: true})
	spec.Processes = []sandbox.Process{{Args: []string{"sh", "-e", runDir + "/script"}, MergeOutput: true}}
	result, err := work.Run(ctx, spec)
	if err != nil {
		return nil, err
	}
	switch exit := result.Exits[0]; {
	case exit.Code == observedChange:
		return nil, cannot("it changes a built file that a program other than a compiler, linker or archiver reads")
	case !exit.OK():
		return nil, cannot("a recorded command fails with it")
	}
	if err := p.audit(scratch); err != nil {
		return nil, err
	}
	return &Tree{Mounts: own, Remade: p.remade, Commands: len(p.runs), Log: result.Exits[0].Stdout, dir: b.Dir}, nil
}

func emptyFolder(dir string) error { return errors.Join(tree.Remove(dir), os.MkdirAll(dir, 0o755)) }

// Export fills the empty folder dst with what the mount at target holds, which must not have been run in.
// Files that were not remade are hard links to the recording's, so nothing may write to them or be given dst as a writable mount.
func (t *Tree) Export(target, dst string) error {
	i := slices.IndexFunc(t.Mounts, func(m sandbox.Mount) bool { return m.Target == target })
	if i < 0 {
		return fmt.Errorf("the recorded build has no folder %s", target)
	}
	base := filepath.Join(t.dir, treeFolder, strconv.Itoa(i))
	return t.Mounts[i].Visit(func(dir string) error {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		return filepath.WalkDir(base, func(from string, d fs.DirEntry, err error) error {
			name := "." + from[len(base):]
			to := filepath.Join(dst, name)
			switch _, remade := slices.BinarySearch(t.Remade, path.Join(target, name)); {
			case err != nil:
				return err
			case d.IsDir():
				return os.MkdirAll(to, 0o755)
			case remade:
				if _, err := root.Lstat(name); err != nil { // no link may lead out
					return err
				}
				return tree.CopyEntry(filepath.Join(dir, name), to)
			case d.Type().IsRegular() && os.Link(from, to) == nil:
				return nil
			}
			return tree.CopyEntry(from, to)
		})
	})
}
