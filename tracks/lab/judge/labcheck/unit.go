package labcheck

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

// The preprocessor's own expansion loses columns and the names of libc's macros,
// and clang's does not say which tokens a system macro added. So its output only
// tells which lines were compiled and which macros were in force, and the
// student's text is then expanded again, by an expander.

var lineMarker = regexp.MustCompile(`^# (\d+) ("(?:[^"\\]|\\.)*")( [12])?`)

// A visit is one inclusion of a file.
type visit struct {
	file string
	own  bool
	line int
	// live has the lines that left something in the output.
	live []int
	// steps has the definitions and inclusions, in order.
	steps []step
}

type step struct {
	line      int
	directive string
	included  *visit
}

func (s step) parts() (verb, name, definition string) {
	verb, definition, _ = strings.Cut(s.directive, " ")
	return verb, definition[:strings.IndexAny(definition+" ", " (\r\n")], definition
}

// macroNames adds the macros that v and all it includes define.
func (v *visit) macroNames(names map[string]bool) map[string]bool {
	for _, s := range v.steps {
		if s.included != nil {
			s.included.macroNames(names)
		} else if verb, name, _ := s.parts(); verb == "#define" {
			names[name] = true
		}
	}
	return names
}

// readUnit follows the markers that enter and leave files, and not the names in
// the others, which a #line can set to anything.
func readUnit(output string, files Files) *visit {
	enter := func(quoted string) *visit {
		name, _ := strconv.Unquote(quoted)
		name, own := files.own(name)
		return &visit{file: name, own: own}
	}
	var stack []*visit
	for text := range strings.Lines(output) {
		var m []string
		if strings.HasPrefix(text, "# ") {
			m = lineMarker.FindStringSubmatch(text)
		}
		if stack == nil {
			if m != nil {
				stack = []*visit{enter(m[2])}
			}
			continue
		}
		top := stack[len(stack)-1]
		switch {
		case m == nil:
			top.read(text)
			continue
		case m[3] == " 1":
			stack = append(stack, enter(m[2]))
			top.steps = append(top.steps, step{included: stack[len(stack)-1]})
		case m[3] == " 2" && len(stack) > 1:
			stack = stack[:len(stack)-1]
			parent := stack[len(stack)-1]
			parent.steps[len(parent.steps)-1].line = atoi(m[1]) - 1
		}
		top = stack[len(stack)-1]
		if top.line = atoi(m[1]); strings.HasPrefix(m[2], `"<`) {
			top.line = math.MinInt32 // Built-in macros come before the first line.
		}
	}
	if stack == nil {
		return &visit{}
	}
	return stack[0]
}

func (v *visit) read(text string) {
	if strings.HasPrefix(text, "#define ") || strings.HasPrefix(text, "#undef ") {
		v.steps = append(v.steps, step{line: v.line, directive: text})
	} else if v.own && strings.TrimSpace(text) != "" {
		v.live = append(v.live, v.line)
	}
	v.line++
}

// compiled gives the tokens of the stretches between conditionals that left
// something in the output. After a #line the numbers mean nothing, so it gives all.
func (v *visit) compiled(all tokens, macros map[string]bool) (code tokens, renumbered bool) {
	for i, t := range all {
		if t.Kind == lexer.Directive && (t.Text == "#line" || atoi(t.Text[1:]) > 0 || t.Text == "#" && all.at(i+1).Kind == lexer.Number) {
			return all.code(), true
		}
	}
	slices.Sort(v.live)
	var stretch tokens
	// A macro's arguments all come out on its first line, so a conditional among
	// them shows nothing, and counts unless it is `#if 0`.
	inArguments := 0
	keep := func() {
		i, _ := slices.BinarySearch(v.live, stretch.at(0).Line)
		if inArguments == 0 && (i == len(v.live) || v.live[i] > stretch.at(len(stretch)-1).Line) {
			return
		}
		for _, t := range stretch.code() {
			if t.Text == "(" && (inArguments > 0 || macros[code.text(len(code)-1)]) {
				inArguments++
			} else if t.Text == ")" && inArguments > 0 {
				inArguments--
			}
			code = append(code, t)
		}
	}
	for _, t := range all {
		if t.Kind == lexer.Directive && (strings.HasPrefix(t.Text, "#if") || strings.HasPrefix(t.Text, "#el") || t.Text == "#endif") {
			keep()
			stretch = nil
		}
		stretch = append(stretch, t)
	}
	keep()
	return code, false
}

// replay appends the student's compiled tokens, expanded, to out.
func (e *expander) replay(v *visit, files Files, out tokens) tokens {
	var code tokens
	renumbered := false
	if v.own {
		code, renumbered = v.compiled(lex(e.lang, v.file, string(files[v.file])), e.everDefined)
	}
	for _, s := range v.steps {
		before := 0
		for !renumbered && before < len(code) && code[before].Line < s.line {
			before++
		}
		out, code = append(out, e.expand(code[:before], 0)...), code[before:]
		verb, name, definition := s.parts()
		switch {
		case s.included != nil:
			out = e.replay(s.included, files, out)
		case verb == "#define":
			e.macros[name] = macro{definition: definition, foreign: !v.own || s.line < 0}
		case !renumbered:
			delete(e.macros, name)
		}
	}
	out = append(out, e.expand(code, 0)...)
	if v.own && e.work > maxExpandedTokens {
		// With no more expansion, what the student's macros say counts as used.
		out = append(out, slices.DeleteFunc(lex(e.lang, v.file, string(files[v.file])), func(t token) bool { return !t.InDirective })...)
	}
	return out
}
