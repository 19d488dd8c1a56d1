package ossfuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/tree"
)

// source is a task's /src, laid out as its image would have it, without the
// organisers' secrets.
type source struct {
	// Repo and WorkDir are relative to /src.
	Repo, WorkDir string
	Env           []string
	// Tests is the text of the functionality tests' script, if there is one.
	Tests []byte

	dir string
}

func (s session) source(ctx context.Context, t target) (source, error) {
	src, dir, err := once(ctx, s, []any{"source", t.Repo, t.Tooling, t.Toolchain.RootFS}, func(dir string) (source, error) {
		scratch, err := s.Scratch()
		if err != nil {
			return source{}, err
		}
		repo, tooling := filepath.Join(scratch, "repo"), filepath.Join(scratch, "tooling")
		if err := s.Blobs.Unpack(ctx, string(t.Repo), repo); err != nil {
			return source{}, lasting("the source tarball %s: %w", t.Repo, err)
		}
		if err := s.Blobs.Unpack(ctx, string(t.Tooling), tooling); err != nil {
			return source{}, lasting("the fuzz tooling tarball %s: %w", t.Tooling, err)
		}
		return layOut(repo, tooling, t.Toolchain.RootFS, filepath.Join(dir, "src"))
	})
	src.dir = filepath.Join(dir, "src")
	return src, err
}

var projectSetting = regexp.MustCompile(`(?m)^\s*fuzz_tooling_project_name:\s*["']?([\w.+-]+)`)

// layOut makes dir of the unpacked tarballs, which it uses up.
func layOut(repoDir, toolingDir, rootFS, dir string) (source, error) {
	var name string
	if entries, _ := os.ReadDir(repoDir); len(entries) == 1 && entries[0].IsDir() {
		name = entries[0].Name()
		repoDir = filepath.Join(repoDir, name)
	}
	if match := projectSetting.FindSubmatch(readIn(repoDir, ".aixcc/challenge.yaml")); match != nil {
		name = string(match[1])
	}
	tooling, err := os.OpenRoot(toolingDir)
	if err != nil {
		return source{}, err
	}
	defer tooling.Close()
	project, err := findProject(tooling.FS(), name)
	if err != nil {
		return source{}, err
	}
	if strings.Contains(project, "projects/") {
		name = path.Base(project)
	}
	r := readDockerfile(string(readIn(toolingDir, path.Join(project, "Dockerfile"))))
	src := source{Repo: cmp.Or(name, "project"), WorkDir: ".", Env: r.env, Tests: readIn(repoDir, ".aixcc/test.sh")}
	if below, ok := strings.CutPrefix(r.workDir, "/src/"); ok {
		src.Repo, src.WorkDir = below, below
	} else if _, err := tooling.Stat(path.Join(project, "Dockerfile")); err != nil {
		src.WorkDir = src.Repo
	}
	if src.Tests == nil {
		src.Tests = readIn(toolingDir, path.Join(project, "test.sh"))
	}
	// Both folders can hold the reference PoVs and patches.
	err = errors.Join(tree.Remove(filepath.Join(repoDir, ".aixcc")), tree.Remove(filepath.Join(repoDir, ".git")),
		tooling.RemoveAll(path.Join(project, ".aixcc")), os.MkdirAll(filepath.Dir(filepath.Join(dir, src.Repo)), 0o755))
	if err == nil {
		err = os.Rename(repoDir, filepath.Join(dir, src.Repo))
	}
	if err != nil {
		return src, err
	}
	projectFS, err := fs.Sub(tooling.FS(), project)
	if err != nil {
		return src, err
	}
	if err := furnish(dir, src.Repo, projectFS, r.copies); err != nil {
		return src, fmt.Errorf("copy the fuzz tooling: %w", err)
	}
	return src, addImageSources(rootFS, dir)
}

// readIn returns nil for a file that is not in dir, or is a link out of it.
func readIn(dir, name string) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	content, _ := root.ReadFile(name)
	return content
}

// findProject returns the folder of the only project, or of the one whose name
// is the longest part of name, as "curl" is of "afc-curl".
func findProject(tooling fs.FS, name string) (string, error) {
	var projects []string
	for _, pattern := range []string{"projects/*/", "*/projects/*/", "*/*/projects/*/", "", "*/"} {
		for _, file := range []string{"build.sh", "Dockerfile"} {
			found, _ := fs.Glob(tooling, pattern+file)
			for _, file := range found {
				projects = append(projects, path.Dir(file))
			}
		}
		if len(projects) > 0 {
			break
		}
	}
	slices.Sort(projects)
	switch projects = slices.Compact(projects); len(projects) {
	case 0:
		return "", lasting("the fuzz tooling tarball has no build.sh, in projects/NAME/ or at its top")
	case 1:
		return projects[0], nil
	}
	var best string
	for _, project := range projects {
		if strings.Contains("-"+strings.ToLower(name)+"-", "-"+strings.ToLower(path.Base(project))+"-") && len(project) > len(best) {
			best = project
		}
	}
	if best == "" {
		return "", lasting("none of the fuzz tooling's %d projects is named like the source (%q); set fuzz_tooling_project_name in .aixcc/challenge.yaml", len(projects), name)
	}
	return best, nil
}

// furnish copies the project's folder to /src, then follows the Dockerfile. As in
// OSS-Fuzz, where the repository is mounted last, nothing is written into that.
func furnish(dir, repo string, project fs.FS, copies []copying) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, c := range slices.Concat([]copying{{from: ".", to: "/src"}}, copies) {
		files, pattern := project, c.from
		if below, ok := strings.CutPrefix(c.from, "/src/"); ok {
			files, pattern = root.FS(), below
		}
		target, ok := strings.CutPrefix(c.to+"/", "/src/")
		matches, _ := fs.Glob(files, pattern)
		if !ok {
			continue
		}
		for _, match := range matches {
			to := path.Clean(target)
			from, _ := fs.Stat(files, match)
			there, _ := root.Stat(to)
			isFolder := from != nil && from.IsDir()
			// COPY takes what is in a folder, and cp the folder itself.
			if (c.into || there != nil && there.IsDir()) && (!isFolder || pattern != c.from) {
				to = path.Join(to, path.Base(match))
			}
			if err := copyInto(root, to, repo, files, match); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyInto(root *os.Root, to, spared string, files fs.FS, from string) error {
	var names []string // listed first, since the copy may land inside the original
	err := fs.WalkDir(files, from, func(name string, _ fs.DirEntry, err error) error {
		if info, _ := fs.Stat(files, name); info != nil && info.Mode().IsRegular() {
			names = append(names, name)
		}
		return err
	})
	for _, name := range names {
		below, _ := filepath.Rel(from, name)
		target := path.Join(to, below)
		if err != nil || strings.HasPrefix(target+"/", spared+"/") {
			continue
		}
		var content []byte
		if content, err = fs.ReadFile(files, name); err == nil {
			err = errors.Join(root.MkdirAll(path.Dir(target), 0o755), root.WriteFile(target, content, 0o755))
		}
	}
	return err
}

// addImageSources brings in the dependencies that an image's Dockerfile fetched.
func addImageSources(rootFS, dir string) error {
	if rootFS == "" {
		return nil
	}
	image := filepath.Join(rootFS, "src")
	if info, _ := os.Lstat(image); info == nil || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(image)
	for _, entry := range entries {
		from, to := filepath.Join(image, entry.Name()), filepath.Join(dir, entry.Name())
		if there, _ := os.Lstat(to); there != nil || slices.Contains([]string{"aflplusplus", "honggfuzz", "fuzztest"}, entry.Name()) {
			continue
		}
		if entry.IsDir() {
			err = errors.Join(err, tree.Copy(from, to), tree.Remove(filepath.Join(to, ".aixcc")))
		} else if entry.Type().IsRegular() {
			err = errors.Join(err, os.WriteFile(to, readIn(image, entry.Name()), 0o755))
		}
	}
	return err
}
