package read

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/scratch"
)

// findClone returns the folder of a repository, which is named OWNER__NAME or NAME.
func findClone(repos, repo string) (string, error) {
	owner, name, _ := strings.Cut(repo, "/")
	names := []string{owner + "__" + name, name}
	if name == "" {
		names = []string{owner}
	}
	for _, name := range names {
		if fs.ValidPath(name) && name != "." && isDir(repos, name) {
			return filepath.Abs(filepath.Join(repos, name))
		}
	}
	return "", fmt.Errorf("%s has no clone of %q; name it %s", repos, repo, strings.Join(names, " or "))
}

// repository runs git in one folder, and never in a repository above it.
type repository struct {
	dir string
	// plain leaves out the user's settings, which could change the files that are checked out.
	plain bool
}

func (r repository) git(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && (r.plain || !strings.HasPrefix(v, "GIT_CONFIG"))
	})
	cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(r.dir), "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0")
	if r.plain {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "HOME="+os.DevNull, "XDG_CONFIG_HOME="+os.DevNull)
	}
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.dir, stdin, &complaint
	output, err := cmd.Output()
	if line, _, _ := strings.Cut(complaint.String(), "\n"); err != nil && line != "" {
		err = errors.New(line)
	}
	return output, err
}

// packCommit stores a clone's files at a commit, as a repository that knows only that commit and
// its parents, which `git show` needs. The same commit gives the same blob, however the clone is packed.
func packCommit(ctx context.Context, blobs *blob.Store, dir, commit string) (hash string, err error) {
	clone := repository{dir: dir}
	line, err := clone.git(ctx, nil, "rev-list", "--parents", "--max-count=1", "--end-of-options", commit+"^{commit}", "--")
	if err != nil {
		return "", fmt.Errorf("cannot find the base_commit %q in %s (%w); fetch it there", commit, dir, err)
	}
	commits := strings.Fields(string(line))
	objects, err := clone.git(ctx, nil, slices.Concat([]string{"rev-list", "--objects", "--no-walk"}, commits, []string{"--"})...)
	if err != nil {
		return "", fmt.Errorf("%s: %w", dir, err)
	}
	pack, err := clone.git(ctx, bytes.NewReader(objects), "pack-objects", "--quiet", "--stdout", "--window=0", "--no-reuse-object", "--compression=1")
	if err != nil {
		return "", fmt.Errorf("%s: %w", dir, err)
	}
	temp, err := scratch.NewFolder("clone")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	tree := filepath.Join(temp.Path, "tree")
	if err := checkOut(ctx, tree, pack, commits); err != nil {
		return "", fmt.Errorf("check out %s of %s: %w", commit, dir, err)
	}
	return blobs.PutTree(ctx, os.DirFS(tree), func(name string, _ fs.DirEntry) bool {
		return name != ".git/index" && name != ".git/logs" // these hold times
	})
}

func checkOut(ctx context.Context, dir string, pack []byte, commits []string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	fresh := repository{dir: dir, plain: true}
	if _, err := fresh.git(ctx, nil, "init", "--quiet", "--template="); err != nil {
		return err
	}
	if _, err := fresh.git(ctx, bytes.NewReader(pack), "index-pack", "--stdin"); err != nil {
		return err
	}
	oldest := commits[min(1, len(commits)-1):]
	if err := os.WriteFile(filepath.Join(dir, ".git/shallow"), []byte(strings.Join(oldest, "\n")+"\n"), 0o644); err != nil {
		return err
	}
	_, err := fresh.git(ctx, nil, "checkout", "--quiet", "--detach", commits[0])
	return err
}
