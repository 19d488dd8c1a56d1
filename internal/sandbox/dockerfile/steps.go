package dockerfile

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

// The kinds of Step.
const (
	Run     = "RUN"
	Copy    = "COPY"
	Add     = "ADD"
	Env     = "ENV"
	WorkDir = "WORKDIR"
)

// Step is an instruction that changes an image's files, variables or working folder.
type Step struct {
	Line int
	// Text is the instruction as it was written, on one line.
	Text string
	Kind string
	// Env is what the step sees: ARG and ENV, over the base's variables. ImageEnv is the
	// same without ARG, so the last step's is the image's. Both hold what an ENV step sets.
	Env, ImageEnv []string
	// WorkDir is absolute. That of a WORKDIR step is the new one.
	WorkDir string
	// Script is what a RUN gives the shell.
	Script string
	// Sources are a COPY's or an ADD's paths, patterns and URLs, and Inline its here-documents.
	Sources []string
	Inline  []Document
	// Target is absolute, and ends in a slash if it was written as a folder.
	Target string
	// From is the stage or image that a COPY takes from, if that is not the context.
	From string
}

// Document is a file that is written out in the Dockerfile.
type Document struct{ Name, Content string }

// Steps returns the steps of the last stage, after those of the stages that it derives
// from. env is the base image's; the working folder starts at its SRC, or else at /.
func Steps(text []byte, env []string) ([]Step, error) {
	f, err := Parse(text)
	if err != nil {
		return nil, err
	}
	var chain []*stage
	for s := f.stages[len(f.stages)-1]; s != nil; s = s.parent {
		chain = append(chain, s)
	}
	src, _ := shell.EnvsFromSlice(env).Get("SRC")
	r := reader{File: f, env: env, dir: path.Join("/", src)}
	var steps []Step
	for _, s := range slices.Backward(chain) {
		for _, node := range s.nodes {
			step, err := r.read(node)
			if err != nil {
				return nil, atLine(node.StartLine, err)
			} else if step != nil {
				steps = append(steps, *step)
			}
		}
	}
	return steps, nil
}

// reader holds what is in force at a line.
type reader struct {
	*File
	declared, env []string
	dir           string
}

// set returns a copy of env with a variable in it.
func set(env []string, name, value string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(old string) bool { return strings.HasPrefix(old, name+"=") })
	return append(env, name+"="+value)
}

// visible lays ENV over ARG.
func visible(declared, env []string) []string {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		declared = set(declared, name, value)
	}
	return declared
}

func (f *File) expand(word string, env []string) (string, error) {
	word, _, err := f.lex.ProcessWord(word, shell.EnvsFromSlice(env))
	if len(word) > maxBytes {
		return "", fmt.Errorf("a value grows past the limit of %d MiB", maxBytes>>20)
	}
	return word, err
}

// declare adds an ARG's variables. One with no default takes that of an ARG before the first FROM.
func (f *File) declare(node *parser.Node, declared, env []string) ([]string, error) {
	for _, word := range words(node) {
		name, value, given := strings.Cut(word, "=")
		if given {
			var err error
			if value, err = f.expand(value, visible(declared, env)); err != nil {
				return nil, err
			}
		} else if value, given = shell.EnvsFromSlice(f.args).Get(name); !given {
			continue
		}
		declared = set(declared, name, value)
	}
	return declared, nil
}

// read returns nil for an instruction that is no Step.
func (r *reader) read(node *parser.Node) (step *Step, err error) {
	step = &Step{Line: node.StartLine, Text: strings.Join(strings.Fields(node.Original), " "), Kind: kind(node)}
	switch step.Kind {
	case "ARG":
		r.declared, err = r.declare(node, r.declared, r.env)
		return nil, err
	case "CMD", "ENTRYPOINT", "EXPOSE", "HEALTHCHECK", "LABEL", "MAINTAINER", "ONBUILD", "SHELL", "STOPSIGNAL", "USER", "VOLUME":
		return nil, nil //nolint:nilnil // It is no step, and no error.
	case Run:
		step.Script = script(node)
	case Copy, Add:
		err = r.transfer(node, step)
	case Env:
		err = r.setEnv(words(node))
	case WorkDir:
		var dir string
		dir, err = r.expand(strings.Join(words(node), " "), visible(r.declared, r.env))
		r.dir = r.absolute(dir)
	default:
		return nil, fmt.Errorf("there is no instruction %q", node.Value)
	}
	if node.Next == nil {
		err = fmt.Errorf("%s needs something after it", step.Kind)
	}
	step.Env, step.ImageEnv, step.WorkDir = visible(r.declared, r.env), r.env, r.dir
	return step, err
}

func (r *reader) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(r.dir, name)
}

// setEnv takes the parser's triples of name, value and separator. No value sees another of the same line.
func (r *reader) setEnv(triples []string) error {
	before := visible(r.declared, r.env)
	for triple := range slices.Chunk(triples, 3) {
		name, nameErr := r.expand(triple[0], before)
		value, err := r.expand(triple[1], before)
		if err := cmp.Or(nameErr, err); err != nil {
			return err
		} else if name == "" {
			return errors.New("ENV needs a name before the =")
		}
		r.env = set(r.env, name, value)
	}
	return nil
}

func content(doc parser.Heredoc) string {
	if doc.Chomp {
		return parser.ChompHeredocContent(doc.Content)
	}
	return doc.Content
}

func script(node *parser.Node) string {
	if node.Attributes["json"] {
		return shellquote.Join(words(node)...)
	}
	line := strings.Join(words(node), " ")
	if len(node.Heredocs) == 1 && len(strings.Fields(line)) == 1 && parser.MustParseHeredoc(line) != nil {
		body := content(node.Heredocs[0])
		if first, _, _ := strings.Cut(body, "\n"); strings.HasPrefix(first, "#!") {
			return "printf %s " + shellquote.Join(body) + " | " + first[2:] + " /dev/stdin"
		}
		return body
	}
	lines := []string{line}
	for _, doc := range node.Heredocs {
		lines = append(lines, doc.Content+doc.Name)
	}
	return strings.Join(lines, "\n")
}

func (r *reader) transfer(node *parser.Node, step *Step) error {
	list, env := words(node), visible(r.declared, r.env)
	if len(list) < 2 {
		return fmt.Errorf("%s needs a source and a target", step.Kind)
	}
	for _, word := range list {
		if len(node.Heredocs) > 0 && parser.MustParseHeredoc(word) != nil {
			continue
		}
		word, err := r.expand(word, env)
		if err != nil {
			return err
		}
		step.Sources = append(step.Sources, word)
	}
	if len(step.Sources) == 0 {
		return fmt.Errorf("%s needs a target", step.Kind)
	}
	target := step.Sources[len(step.Sources)-1]
	step.Sources, step.Target = step.Sources[:len(step.Sources)-1], r.absolute(target)
	if target == "" || strings.HasSuffix(target, "/") || path.Base(target) == "." {
		step.Target = strings.TrimSuffix(step.Target, "/") + "/"
	}
	var err error
	for _, flag := range node.Flags {
		if from, ok := strings.CutPrefix(flag, "--from="); ok {
			step.From, err = r.expand(from, env)
		}
	}
	raw := shell.NewLex('\\')
	raw.SkipProcessQuotes = true
	for _, doc := range node.Heredocs {
		text := content(doc)
		if doc.Expand && err == nil {
			text, _, err = raw.ProcessWord(text, shell.EnvsFromSlice(env))
		}
		step.Inline = append(step.Inline, Document{doc.Name, text})
	}
	return err
}
