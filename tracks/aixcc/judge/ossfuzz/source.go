package ossfuzz

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator/sanitizerguard"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// source is a task laid out as its image would have it, with none of the organisers' secrets.
// Its site is a folder with src, root and, on the host, opt: the parts of the sandbox that it brings.
type source struct {
	project
	// WorkDir is where the scripts start, and Repo where the source is in the site.
	WorkDir, Repo string
	// Env are the variables of the image, and of the Dockerfile over them.
	Env []string
	// PassedOver names the Dockerfile's steps that were not run, or failed.
	PassedOver []string
	// Tests is the text of the functionality tests' script, if there is one.
	Tests []byte
	// Exempting are the project's macros that take a function out of a sanitizer's sight.
	Exempting []string

	// dir holds the site, and beside it the source's .aixcc.
	dir string
}

// outsideRepo is where a site has a source whose place is not under /src.
const outsideRepo = "repo"

func (src source) site(folder string) string { return filepath.Join(src.dir, "site", folder) }
func (src source) organisers() string        { return filepath.Join(src.dir, "aixcc") }

// mounts shows the site, but for its home, through the given function.
func (src source) mounts(show func(folder, target string) sandbox.Mount) []sandbox.Mount {
	mounts := []sandbox.Mount{show("src", "/src")}
	if _, err := os.Stat(src.site("opt")); err == nil {
		mounts = append(mounts, show("opt", "/opt"))
	}
	if src.Repo == outsideRepo {
		mounts = append(mounts, show(outsideRepo, src.WorkDir))
	}
	return mounts
}

func (s session) source(ctx context.Context, t target) (source, error) {
	src, dir, err := once(ctx, s, []any{"source", t.Repo, t.Tooling, t.Project, t.Toolchain}, func(dir string) (src source, err error) {
		scratch, err := s.Scratch()
		if err != nil {
			return src, err
		}
		u, err := unpack(ctx, s.Blobs, t.Repo, t.Tooling, t.Project, scratch)
		if err != nil {
			return src, err
		}
		found, err := s.tools(ctx, t.Toolchain)
		if err != nil {
			return src, err
		}
		src = source{project: u.project, dir: dir, Env: baseVariables(found, u.project, s.Image().Env).list()}
		err = s.layOut(ctx, &src, u, t.Toolchain.Own)
		return src, errors.Join(err, tree.Remove(scratch))
	})
	src.dir = dir
	return src, err
}

// layOut makes the site of the unpacked tarballs, which it uses up.
func (s session) layOut(ctx context.Context, src *source, u unpacked, ownImage bool) (err error) {
	if src.Tests = readIn(u.repo, ".aixcc/test.sh"); len(src.Tests) == 0 {
		src.Tests = readIn(u.folder, "test.sh")
	}
	if err := errors.Join(tree.Remove(filepath.Join(u.repo, ".git")), os.MkdirAll(src.site("src"), 0o755), os.Mkdir(src.site("root"), 0o755)); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(u.repo, ".aixcc"), src.organisers()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if src.Exempting, err = sanitizerguard.Macros(os.DirFS(u.repo)); err != nil {
		return err
	}
	var r recipe
	if !ownImage {
		if r, err = readRecipe(u.folder, src.Env); err != nil {
			return err
		}
		src.Env = r.env
	}
	image := s.Image()
	src.place(cmp.Or(r.workDir, image.WorkDir), readIn(u.folder, "Dockerfile") != nil)
	if err := src.takeFromImage(image.Dir); err != nil {
		return err
	}
	if !ownImage {
		if err := s.arrange(ctx, src, u, r); err != nil {
			return err
		}
	}
	return src.putRepo(u.repo)
}

// place puts the source at the working folder, as OSS-Fuzz does, or else at /src/NAME.
func (src *source) place(workDir string, hasDockerfile bool) {
	src.WorkDir, src.Repo = path.Join("/", workDir), path.Join("src", src.Name)
	switch {
	case strings.HasPrefix(src.WorkDir, "/src/"):
		src.Repo = src.WorkDir[1:]
	case !slices.Contains([]string{"/", "/src", "/tmp", "/out", "/work", "/opt", "/home", "/usr", homeDir}, src.WorkDir):
		src.Repo = outsideRepo
	case hasDockerfile:
		src.WorkDir = "/src"
	default:
		src.WorkDir = "/" + src.Repo
	}
}

// takeFromImage brings in what an image has in its home and /src, but for the source and other fuzzers.
func (src source) takeFromImage(image string) error {
	if image == "" {
		return os.Mkdir(src.site("opt"), 0o755)
	}
	for _, top := range []string{"root", "src"} {
		if info, _ := os.Lstat(filepath.Join(image, top)); info == nil || !info.IsDir() {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(image, top)) // a folder named by its path may keep its home private
		for _, entry := range entries {
			name := path.Join(top, entry.Name())
			if slices.Contains([]string{src.Repo, "src/aflplusplus", "src/honggfuzz", "src/fuzztest"}, name) {
				continue
			}
			if err := tree.CopyEntry(filepath.Join(image, name), src.site(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// putRepo moves the source to its place, over whatever is there, and clears the site of other copies' secrets.
func (src source) putRepo(repo string) error {
	site, err := os.OpenRoot(src.dir)
	if err != nil {
		return err
	}
	defer site.Close()
	place := path.Join("site", src.Repo)
	if err := errors.Join(site.RemoveAll(place), site.MkdirAll(path.Dir(place), 0o755)); err != nil {
		return lasting("make room for the source at %s: %w", src.WorkDir, err)
	}
	err = filepath.WalkDir(src.site("."), func(name string, d os.DirEntry, err error) error {
		if err == nil && d.IsDir() && d.Name() == ".aixcc" {
			return cmp.Or(tree.Remove(name), filepath.SkipDir)
		}
		return err
	})
	if link := path.Join("site/src", src.Name); err == nil && src.Repo == outsideRepo {
		err = errors.Join(site.RemoveAll(link), site.Symlink(src.WorkDir, link))
	}
	return cmp.Or(err, os.Rename(repo, src.site(src.Repo)))
}
