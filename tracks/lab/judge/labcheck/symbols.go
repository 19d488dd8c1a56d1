package labcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
	"github.com/scoreline/scoreline/internal/format/text"
)

// A symbol is one declaration of a name that a test could use.
type symbol struct {
	name, file string
	line       int
	role       role
	// result and params are a function's, as written. result keeps its specifiers.
	result, params tokens
	callable       bool
}

// work is a student's files, read for what they declare.
type work struct {
	lang    lexer.Language
	names   []string
	text    map[string]string
	tokens  map[string]tokens
	symbols map[string][]symbol
	// classes are Java's top-level ones.
	classes []symbol
}

func readWork(lang lexer.Language, files Files) *work {
	w := &work{lang: lang, names: files.in(lang), text: map[string]string{}, tokens: map[string]tokens{}, symbols: map[string][]symbol{}}
	for _, file := range w.names {
		w.text[file] = text.TrimMark(string(files[file]))
		w.tokens[file] = lex(lang, file, w.text[file])
		if lang == lexer.Python {
			w.readPython(w.tokens[file])
		} else {
			w.readBraced(w.tokens[file])
		}
	}
	return w
}

func (w *work) mentioned(name string) bool {
	return slices.ContainsFunc(w.names, func(file string) bool { return w.tokens[file].has(name) })
}

// symbolAt reads the declaration of the name at i, whose statement starts at start.
func symbolAt(ts tokens, partner []int, start, i int, r role) symbol {
	s := symbol{name: ts[i].Text, file: ts[i].file, line: ts[i].Line, role: r}
	if (r == function || r == prototype) && ts.is(i+1, "(") {
		s.callable, s.result, s.params = true, ts[start:i], ts[i+2:partner[i+1]]
	}
	return s
}

func (w *work) add(s symbol) { w.symbols[s.name] = append(w.symbols[s.name], s) }

func (w *work) readBraced(all tokens) {
	for i, t := range all {
		if t.Text == "#define" && all.at(i+1).isWord() {
			w.add(symbolAt(all, nil, i, i+1, object))
		}
	}
	ts := all.code()
	partner := ts.partners()
	mentions(w.lang, ts, func(m mention) {
		if m.role < prototype || !m.global && (!m.member || w.lang == lexer.C) {
			return
		}
		s := symbolAt(ts, partner, m.start, m.at, m.role)
		if m.member && s.role == prototype {
			s.role = function // It is reached through its class, wherever its body is.
		}
		w.add(s)
		if m.global && m.role == tag {
			w.classes = append(w.classes, s)
		}
	})
}

func (w *work) readPython(ts tokens) {
	partner := ts.partners()
	for i, t := range ts {
		switch {
		case t.Kind != lexer.Identifier:
		case ts.is(i-1, "def"):
			w.add(symbolAt(ts, partner, i, i, function))
		case ts.is(i-1, "class", "import", "as", "global"), ts.is(i+1, "=", ":", ",") && t.Col == 1, ts.is(i+1, "=") && !ts.is(i-1, ".", "("):
			w.add(symbolAt(ts, partner, i, i, object))
		}
	}
}

// require finds the definitions that satisfy a name or a prototype. If there
// are none, it gives the reason.
func (w *work) require(spec string) (found []symbol, name, reason string) {
	want := parseRequirement(w.lang, spec)
	all := w.symbols[want.name]
	found = slices.DeleteFunc(slices.Clone(all), func(s symbol) bool { return s.role == prototype })
	switch {
	case len(all) == 0:
		return nil, want.name, want.name + " is not defined" + w.nearName(want.name)
	case len(found) == 0:
		return nil, want.name, fmt.Sprintf("%s:%d: %s is declared but never defined", all[0].file, all[0].line, want.name)
	case !want.callable:
		return found, want.name, ""
	}
	other := found[0]
	if found = slices.DeleteFunc(found, func(s symbol) bool { return !w.fits(s, want) }); len(found) > 0 {
		return found, want.name, ""
	}
	got := "not a function"
	if other.callable {
		got = "`" + strings.ToValidUTF8(clip(other.String(), maxMessageBytes), "?") + "`"
	}
	return nil, want.name, fmt.Sprintf("%s:%d: %s must be `%s`, but is %s", other.file, other.line, want.name, want, got)
}

func parseRequirement(lang lexer.Language, spec string) symbol {
	ts := lex(lang, "", spec)
	open := slices.IndexFunc(ts, func(t token) bool { return t.Text == "(" })
	switch {
	case open > 0:
		return symbolAt(ts, ts.partners(), 0, open-1, function)
	case len(ts) > 0: // The last word, as in `struct node`.
		return symbol{name: ts[len(ts)-1].Text}
	}
	return symbol{name: spec}
}

// nearName points out a name that differs only in case or underscores.
func (w *work) nearName(name string) string {
	plain := func(s string) string { return strings.ReplaceAll(lowerASCII(s), "_", "") }
	near := ""
	for other := range w.symbols {
		if plain(other) == plain(name) && (near == "" || other < near) {
			near = other
		}
	}
	if near == "" {
		return ""
	}
	s := w.symbols[near][0]
	return fmt.Sprintf("; %s:%d has %s", s.file, s.line, near)
}
