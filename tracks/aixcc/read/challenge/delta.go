package challenge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/blob/tree"
)

// split makes the tree that the source is not, of the head and the base, by
// applying the challenge's change to a copy. So the two have the same .aixcc.
func (c *Challenge) split(ctx context.Context, meta metadata, diff string) (err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("a delta challenge needs git, to find its base; install it with `sudo apt-get install git`")
	}
	if c.scratch, err = scratch.NewFolder("delta"); err != nil {
		return err
	}
	change, err := c.findChange(ctx, meta, diff)
	if err != nil {
		return err
	}
	other := filepath.Join(c.scratch.Path, "tree")
	err = piped(func(w io.Writer) error { return tree.Pack(w, os.DirFS(c.head), c.isSource) },
		func(r io.Reader) error { return tree.Unpack(r, other, tree.Limits{}) })
	if err != nil {
		return err
	}
	// In a folder below some other repository's top, git would pass over every path and succeed.
	if _, err := git(ctx, other, nil, "init", "--quiet", "--template="); err != nil {
		return err
	}
	apply := func(flags ...string) ([]byte, error) {
		return git(ctx, other, change, append([]string{"apply", "--whitespace=nowarn", "--exclude=" + metaDir + "/*"}, flags...)...)
	}
	if files, err := apply("--numstat"); err != nil {
		return fmt.Errorf("%s is not a diff; pass the challenge's change as --diff FILE: %w", c.Origin, err)
	} else if len(files) == 0 {
		return fmt.Errorf("%s changes nothing outside %s; pass the challenge's change as --diff FILE", c.Origin, metaDir)
	}
	_, backwards := apply("--reverse")
	if backwards == nil {
		c.base, c.Origin = other, "The base is the source without "+c.Origin
		return nil
	}
	if _, forwards := apply(); forwards != nil {
		return fmt.Errorf("%s fits %s neither as the head nor as the base; check out one of them, or pass the right --diff FILE\nundoing it: %w\napplying it: %w",
			c.Origin, c.head, backwards, forwards)
	}
	c.base, c.head, c.Origin = c.head, other, "The source is the base, and the head is that with "+c.Origin
	return nil
}

// findChange returns the diff from the base to the head, and names it in Origin.
func (c *Challenge) findChange(ctx context.Context, meta metadata, diff string) ([]byte, error) {
	if diff != "" {
		c.Origin = diff
		return os.ReadFile(diff)
	}
	change, gitErr := c.changeInGit(ctx, meta)
	if gitErr == nil {
		c.Origin = "the changes since base_ref " + meta.BaseRef
		return change, nil
	}
	for _, c.Origin = range []string{filepath.Join(c.head, metaDir, "delta.diff"), filepath.Join(c.head, "..", "diff", "ref.diff")} {
		if exists(c.Origin) {
			return os.ReadFile(c.Origin)
		}
	}
	return nil, fmt.Errorf("cannot find the base of the delta challenge %s: it has no %s/delta.diff or ../diff/ref.diff, and %w. "+
		"Fetch base_ref into a clone, or pass the change as --diff FILE", c.head, metaDir, gitErr)
}

// changeInGit compares base_ref with the files as they are or, if they are the base, with delta_ref.
func (c *Challenge) changeInGit(ctx context.Context, meta metadata) ([]byte, error) {
	if !exists(filepath.Join(c.head, ".git")) {
		return nil, errors.New("it is not a git clone")
	}
	base, err := c.commit(ctx, "base_ref", meta.BaseRef)
	if err != nil {
		return nil, err
	}
	compare := func(command string, commits ...string) ([]byte, error) {
		return git(ctx, c.head, nil, slices.Concat([]string{command, "--patch", "--binary", "--ignore-submodules"}, commits, []string{"--", ":!" + metaDir})...)
	}
	if change, err := compare("diff-index", base); err != nil || len(change) > 0 {
		return change, err
	}
	head, err := c.commit(ctx, "delta_ref", meta.DeltaRef)
	if err != nil {
		return nil, fmt.Errorf("base_ref is checked out, but %w", err)
	}
	return compare("diff-tree", base, head)
}

// commit also finds a branch that a clone has only as the remote's.
func (c *Challenge) commit(ctx context.Context, key, ref string) (_ string, err error) {
	for _, name := range []string{ref, "origin/" + ref} {
		var id []byte
		if id, err = git(ctx, c.head, nil, "rev-parse", "--verify", "--end-of-options", name+"^{commit}"); err == nil {
			return string(bytes.TrimSpace(id)), nil
		}
	}
	return "", fmt.Errorf("git does not find %s %q (%w)", key, ref, err)
}

// git runs in dir, whichever repository the environment names, as it does in a hook.
func git(ctx context.Context, dir string, input []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(input)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG") && !strings.HasPrefix(entry, "GIT_EXEC_PATH=")
	})
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = fmt.Errorf("%.600s", bytes.TrimSpace(exit.Stderr))
	}
	return output, err
}
