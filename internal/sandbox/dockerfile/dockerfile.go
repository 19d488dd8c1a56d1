// Package dockerfile reads a Dockerfile with BuildKit's parser. It runs nothing.
package dockerfile

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

const maxBytes = 1 << 20

// File is a Dockerfile that has at least one stage.
type File struct {
	// Images are the uses of images, not of stages, in FROM, COPY --from and RUN --mount.
	Images []Use

	text []byte
	lex  *shell.Lex
	// args are those before the first FROM.
	args   []string
	stages []*stage
}

// Use is a place that names an image.
type Use struct {
	// Name has its variables expanded.
	Name string
	Line int

	node *parser.Node
	// written is the name as the file has it.
	written string
}

type stage struct {
	name string
	// parent is nil for a stage that starts from an image.
	parent *stage
	nodes  []*parser.Node
}

func atLine(line int, err error) error {
	return fmt.Errorf("Dockerfile:%d: %w", line, err) //nolint:staticcheck // It starts with a file's name.
}

func kind(node *parser.Node) string { return strings.ToUpper(node.Value) }

func words(node *parser.Node) (list []string) {
	for n := node.Next; n != nil; n = n.Next {
		list = append(list, n.Value)
	}
	return list
}

// Parse reads a Dockerfile, with each ARG at its default.
func Parse(text []byte) (*File, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the Dockerfile is larger than the limit of %d MiB", maxBytes>>20)
	}
	parsed, err := parser.Parse(bytes.NewReader(text))
	if err != nil {
		line := 1
		if located, ok := errors.AsType[*parser.LocationError](err); ok && len(located.Locations) > 0 && len(located.Locations[0]) > 0 {
			line = max(line, located.Locations[0][0].Start.Line)
		}
		return nil, atLine(line, err)
	}
	f := &File{text: text, lex: shell.NewLex(parsed.EscapeToken)}
	for _, side := range []string{"BUILD", "TARGET"} {
		f.args = append(f.args, side+"OS=linux", side+"ARCH="+runtime.GOARCH, side+"PLATFORM=linux/"+runtime.GOARCH)
	}
	for _, node := range parsed.AST.Children {
		if err := f.add(node); err != nil {
			return nil, atLine(node.StartLine, err)
		}
	}
	if len(f.stages) == 0 {
		return nil, atLine(1, errors.New("there is no FROM"))
	}
	return f, f.findSources()
}

func (f *File) add(node *parser.Node) (err error) {
	switch {
	case kind(node) == "FROM":
		return f.addStage(node)
	case len(f.stages) > 0:
		last := f.stages[len(f.stages)-1]
		last.nodes = append(last.nodes, node)
	case kind(node) == "ARG":
		f.args, err = f.declare(node, f.args, nil)
	default:
		err = fmt.Errorf("%s comes before any FROM", kind(node))
	}
	return err
}

func (f *File) addStage(node *parser.Node) error {
	s, list := &stage{}, words(node)
	if len(list) == 3 && strings.EqualFold(list[1], "AS") {
		s.name = list[2]
	} else if len(list) != 1 {
		return errors.New("FROM takes an image, and then perhaps AS and a name")
	}
	name, err := f.expand(list[0], f.args)
	if err != nil {
		return err
	} else if name == "" {
		return fmt.Errorf("FROM %s names no image; give its ARG a default", list[0])
	}
	if s.parent = f.stage(name); s.parent == nil && name != "scratch" {
		f.Images = append(f.Images, Use{Name: name, Line: node.StartLine, node: node, written: list[0]})
	}
	f.stages = append(f.stages, s)
	return nil
}

func (f *File) stage(name string) *stage {
	for _, s := range slices.Backward(f.stages) {
		if strings.EqualFold(s.name, name) {
			return s
		}
	}
	return nil
}

var fromFlag = regexp.MustCompile(`(?i)^--(?:mount=(?:.*,)?)?from=([^,]+)`)

// findSources adds the images that steps take files from.
func (f *File) findSources() error {
	for _, s := range f.stages {
		env := f.args
		for _, node := range s.nodes {
			if kind(node) == "ARG" {
				if declared, err := f.declare(node, env, nil); err == nil { // Steps and the builder report a bad one
					env = declared
				}
			}
			for _, flag := range node.Flags {
				match := fromFlag.FindStringSubmatch(flag)
				if match == nil {
					continue
				}
				name, err := f.expand(match[1], env)
				if err != nil {
					return atLine(node.StartLine, err)
				}
				if _, err := strconv.Atoi(name); err != nil && f.stage(name) == nil && name != "scratch" {
					f.Images = append(f.Images, Use{Name: name, Line: node.StartLine, node: node, written: match[1]})
				}
			}
		}
	}
	return nil
}

var syntaxDirective = regexp.MustCompile(`(?i)^#\s*syntax\s*=`)

// Renamed returns the file with other names for its Images, and with no request
// for a front end, which a builder would pull. Each instruction keeps its line.
func (f *File) Renamed(names map[string]string) []byte {
	lines := strings.Split(string(f.text), "\n")
	for _, use := range f.Images {
		span := lines[use.node.StartLine-1 : use.node.EndLine]
		if kind(use.node) == "FROM" {
			clear(span)
			span[0] = strings.Join(append([]string{"FROM", names[use.Name]}, words(use.node)[1:]...), " ")
			continue
		}
		flag := regexp.MustCompile(`((?i:from)=["']?)` + regexp.QuoteMeta(use.written) + `([\s,"'\\]|$)`)
		if i := slices.IndexFunc(span, flag.MatchString); i >= 0 {
			span[i] = flag.ReplaceAllString(span[i], "${1}"+names[use.Name]+"${2}")
		}
	}
	// The blank line goes after the comments, where it does not end the other directives.
	end := slices.IndexFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "#") })
	if at := slices.IndexFunc(lines[:end], syntaxDirective.MatchString); at >= 0 {
		lines = slices.Delete(slices.Insert(lines, end, ""), at, at+1)
	}
	return []byte(strings.Join(lines, "\n"))
}

// MayRead reports whether a build could read a path of its context. It errs towards yes.
func (f *File) MayRead(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	covers := func(source string) bool {
		pattern, _, _ := strings.Cut(strings.TrimPrefix(path.Clean("/"+source), "/"), "/")
		matches, err := path.Match(pattern, top)
		return matches || err != nil || pattern == "" || strings.ContainsAny(source, `$"'\`)
	}
	return slices.ContainsFunc(f.stages, func(s *stage) bool {
		return slices.ContainsFunc(s.nodes, func(node *parser.Node) bool {
			if list := words(node); (kind(node) == "COPY" || kind(node) == "ADD") && len(list) > 0 {
				return slices.ContainsFunc(list[:len(list)-1], covers)
			}
			return kind(node) == "ONBUILD" || kind(node) == "RUN" && len(node.Flags) > 0
		})
	})
}
