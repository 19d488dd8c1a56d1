package ossfuzz

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/format/yamlfile"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// project is what a task's challenge.yaml and project.yaml say of it.
type project struct {
	Name, Language string
	JVM            bool
	// Harnesses, unless empty, and Sanitizers are those that a PoV may name.
	Harnesses, Sanitizers []string
}

func (p project) language() string {
	if p.JVM {
		return "jvm"
	}
	return cmp.Or(p.Language, "c++")
}

// unpacked is a task's two tarballs.
type unpacked struct {
	project
	// repo is the source's folder, and folder the project's in the tooling.
	repo, folder string
}

// ProjectFolder unpacks a task's tarballs in scratch, and returns the folder of the
// project that the source picks from the tooling. It is the Dockerfile's context.
func ProjectFolder(ctx context.Context, blobs *blob.Store, repo, tooling event.Hash, scratch string) (string, error) {
	u, err := unpack(ctx, blobs, repo, tooling, "", scratch)
	return u.folder, err
}

// unpack takes the project of this name or, with none, the one that the source names.
func unpack(ctx context.Context, blobs *blob.Store, repo, tooling event.Hash, name, scratch string) (unpacked, error) {
	repoDir, toolingDir := filepath.Join(scratch, "repo"), filepath.Join(scratch, "tooling")
	if err := blobs.Unpack(ctx, string(repo), repoDir); err != nil {
		return unpacked{}, lasting("the source tarball %s: %w", repo, err)
	}
	if err := blobs.Unpack(ctx, string(tooling), toolingDir); err != nil {
		return unpacked{}, lasting("the fuzz tooling tarball %s: %w", tooling, err)
	}
	return readProject(repoDir, toolingDir, name)
}

// Tooling that has no project.yaml shows its language in what it uses.
var usesJazzer = regexp.MustCompile(`base-builder-jvm|jazzer_driver|JAZZER_API_PATH`)

func readProject(repoDir, toolingDir, name string) (u unpacked, err error) {
	var top string
	if entries, _ := os.ReadDir(repoDir); len(entries) == 1 && entries[0].IsDir() {
		top = entries[0].Name()
	}
	u.repo = filepath.Join(repoDir, top)
	var challenge struct {
		Project   string `yaml:"fuzz_tooling_project_name"`
		Harnesses []string
	}
	if err := yamlfile.Unmarshal(readIn(u.repo, ".aixcc/challenge.yaml"), &challenge); err != nil {
		return u, lasting(".aixcc/challenge.yaml: %w", err)
	}
	tooling, err := os.OpenRoot(toolingDir)
	if err != nil {
		return u, err
	}
	defer tooling.Close()
	u.Name, u.Harnesses = cmp.Or(name, challenge.Project, top, "project"), challenge.Harnesses
	folder, err := findProject(tooling.FS(), u.Name)
	if err != nil {
		return u, err
	}
	if u.folder = filepath.Join(toolingDir, folder); strings.Contains(folder, "projects/") {
		u.Name = path.Base(folder)
	}
	if !filepath.IsLocal(u.Name) {
		return u, lasting(".aixcc/challenge.yaml: %q cannot name a project", u.Name)
	}
	if err := u.readSettings(readIn(u.folder, "project.yaml")); err != nil {
		return u, lasting("%s: %w", path.Join(folder, "project.yaml"), err)
	}
	u.JVM = slices.Contains([]string{"jvm", "java"}, u.Language) ||
		u.Language == "" && usesJazzer.Match(slices.Concat(readIn(u.folder, "Dockerfile"), readIn(u.folder, "build.sh")))
	// It can hold the reference PoVs and patches.
	return u, tooling.RemoveAll(path.Join(folder, ".aixcc"))
}

func (p *project) readSettings(text []byte) error {
	var settings struct {
		Language string
		// Each is a name, or a name with options under it.
		Sanitizers []yaml.Node
	}
	if err := yamlfile.Unmarshal(text, &settings); err != nil {
		return err
	}
	p.Language = strings.ToLower(settings.Language)
	for _, node := range settings.Sanitizers {
		if len(node.Content) > 0 {
			node = *node.Content[0]
		}
		if node.Value == "" {
			return fmt.Errorf("line %d: a sanitizer has no name", node.Line)
		}
		p.Sanitizers = append(p.Sanitizers, strings.ToLower(node.Value))
	}
	switch {
	case text == nil:
		p.Sanitizers = []string{address, memory, undefined}
	case p.Sanitizers == nil: // OSS-Fuzz's default
		p.Sanitizers = []string{address, undefined}
	}
	return nil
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
