package e2e

import (
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/tracks"
)

// manualPage is what the tests need of a Markdown file.
type manualPage struct {
	anchors []string
	links   []string
	steps   []manualStep
}

// manualStep is an sh block, with the text block that follows it, if any.
type manualStep struct {
	anchor string
	script string
	output string
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

func readManualPage(t *testing.T, path string) manualPage {
	t.Helper()
	source := []byte(read(t, path))
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	var page manualPage
	var anchor string
	seen := map[string]int{}
	check(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			// GitHub's rule, which numbers a repeated heading.
			name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), ""), " ", "-")
			if anchor = name; seen[name] > 0 {
				anchor += "-" + strconv.Itoa(seen[name])
			}
			seen[name]++
			page.anchors = append(page.anchors, anchor)
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			if string(node.Language(source)) != "sh" {
				break
			}
			step := manualStep{anchor: anchor, script: string(node.Lines().Value(source))}
			if next, ok := node.NextSibling().(*ast.FencedCodeBlock); ok && string(next.Language(source)) == "text" {
				step.output = string(next.Lines().Value(source))
			}
			page.steps = append(page.steps, step)
		}
		return ast.WalkContinue, nil
	}))
	return page
}

// follow runs steps as a reader would, in dir and with the folder of programs first on PATH.
func (s *site) follow(dir, programs string, steps []manualStep) {
	s.t.Helper()
	if !slices.ContainsFunc(steps, func(step manualStep) bool { return step.output != "" }) {
		s.t.Fatal("no step shows its output")
	}
	for _, step := range steps {
		cmd := exec.CommandContext(s.t.Context(), "bash", "-euo", "pipefail", "-c", step.script)
		cmd.Dir = dir
		cmd.Env = s.with("PATH=" + programs + ":" + os.Getenv("PATH")).env
		got := finish(s.t, cmd)
		if got.status != 0 {
			s.t.Fatalf("%s\nexit status %d:\n%s%s", step.script, got.status, got.stdout, got.stderr)
		}
		if !strings.Contains(trimLineEnds(got.stdout), step.output) {
			s.t.Errorf("%s\nprints:\n%s\nbut the page shows:\n%s", step.script, got.stdout, step.output)
		}
	}
}

func trimLineEnds(output string) string {
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(output, "")
}

func TestManualFirstTaskOfEachTrack(t *testing.T) {
	t.Parallel()
	needs := map[string][]string{
		"aixcc":  {"bwrap", "gcc", "addr2line"},
		"lab":    {"bwrap", "gcc", "valgrind"},
		"repair": {"bwrap", "/usr/bin/python3"},
	}
	for _, track := range tracks.All() {
		name := track.Spec.Name
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Require(t, needs[name]...)
			programs := t.TempDir()
			check(t, os.Symlink(self(t), filepath.Join(programs, "scoreline")))
			steps := slices.DeleteFunc(readManualPage(t, "../docs/"+name+".md").steps, func(step manualStep) bool {
				return step.anchor != "first-task"
			})
			newSite(t).follow(t.TempDir(), programs, steps)
		})
	}
}

func TestManualReadmeCommands(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "make", "bwrap", "gcc", "addr2line", "/usr/bin/python3")
	steps := readManualPage(t, "../README.md").steps
	endless := regexp.MustCompile(`(?m)^(make test|make demo-live|scoreline serve)\b.*$`)
	for i := range steps {
		steps[i].script = endless.ReplaceAllString(steps[i].script, "")
	}
	// Nothing is written to the checkout or the home folder, and no package is installed.
	prefix := t.TempDir()
	s := newSite(t).with("MAKEFLAGS=BIN="+t.TempDir()+" PREFIX="+prefix, "NO_INSTALL=1")
	s.follow("..", filepath.Join(prefix, "bin"), steps)
}

// checkoutFiles lists the project's own files with these endings.
func checkoutFiles(t *testing.T, endings ...string) []string {
	t.Helper()
	var files []string
	check(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".scoreline", "bin", "dist", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(path, ending) }):
			files = append(files, path)
		}
		return nil
	}))
	return files
}

func TestManualLinksResolve(t *testing.T) {
	t.Parallel()
	pages := map[string]manualPage{}
	for _, path := range checkoutFiles(t, ".md") {
		pages[path] = readManualPage(t, path)
	}
	for path, page := range pages {
		if name, ok := strings.CutPrefix(path, "../docs/"); ok && !slices.Contains(pages["../README.md"].links, "docs/"+name) {
			t.Errorf("the README does not list %s", path)
		}
		for _, link := range page.links {
			to, err := url.Parse(link)
			check(t, err)
			if to.IsAbs() {
				continue
			}
			target := path
			if to.Path != "" {
				target = filepath.Join(filepath.Dir(path), to.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", path, link, err)
			} else if to.Fragment != "" && !slices.Contains(pages[target].anchors, to.Fragment) {
				t.Errorf("%s links to %s, which is no heading", path, link)
			}
		}
	}
}

func TestManualPagesThatTheCodeNamesExist(t *testing.T) {
	t.Parallel()
	mention := regexp.MustCompile(`\bdocs/[a-z-]+\.md`)
	for _, path := range checkoutFiles(t, ".go", ".js", ".sh", ".yml", ".yaml", "Makefile", "Dockerfile") {
		for _, page := range mention.FindAllString(read(t, path), -1) {
			if _, err := os.Stat(filepath.Join("..", page)); err != nil {
				t.Errorf("%s names %s: %v", path, page, err)
			}
		}
	}
}
