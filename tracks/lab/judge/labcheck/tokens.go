package labcheck

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

// families has the values of event.Language.Family.
var families = map[string]lexer.Language{"c": lexer.C, "c++": lexer.CPP, "java": lexer.Java, "python": lexer.Python}

type token struct {
	lexer.Token
	file string
	// foreign marks what came from the body of a macro that is not the student's.
	foreign bool
	// spent marks a macro's name that must not be expanded again.
	spent bool
}

func (t token) isWord() bool { return t.Kind == lexer.Identifier || t.Kind == lexer.Keyword }

type tokens []token

// lex gives all tokens but comments.
func lex(lang lexer.Language, file, src string) tokens {
	var ts tokens
	for t := range lexer.Tokens(lang, src) {
		if t.Kind != lexer.Comment {
			ts = append(ts, token{Token: t, file: file})
		}
	}
	return ts
}

// at gives the zero token outside ts.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) text(i int) string { return ts.at(i).Text }

func (ts tokens) is(i int, texts ...string) bool { return slices.Contains(texts, ts.text(i)) }

func (ts tokens) has(text string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.Text == text })
}

// partners gives, at each bracket, the index of the other of its pair. One that
// is never closed has len(ts).
func (ts tokens) partners() []int {
	partner := make([]int, len(ts))
	var open []int
	for i, t := range ts {
		switch t.Text {
		case "(", "[", "{":
			partner[i], open = len(ts), append(open, i)
		case ")", "]", "}":
			if last := len(open) - 1; last >= 0 {
				partner[i], partner[open[last]], open = open[last], i, open[:last]
			}
		}
	}
	return partner
}

// code drops preprocessor lines, and what lies under `#if 0`.
func (ts tokens) code() tokens {
	var out tokens
	dead := 0
	for i, t := range ts {
		switch {
		case !t.InDirective && dead == 0:
			out = append(out, t)
		case t.Kind != lexer.Directive:
		case dead > 0 && strings.HasPrefix(t.Text, "#if"), t.Text == "#if" && ts.is(i+1, "0") && !ts.is(i+2, "||", "=="):
			dead++
		case dead > 0 && t.Text == "#endif", dead == 1 && strings.HasPrefix(t.Text, "#el"):
			dead--
		}
	}
	return out
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// in lists, in order, the files that lang reads.
func (f Files) in(lang lexer.Language) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool {
		of, known := lexer.LanguageOf(name)
		header := lang == lexer.CPP && strings.EqualFold(path.Ext(name), ".h")
		return !known || of != lang && !header && (lang != lexer.CPP || path.Ext(name) != ".C")
	})
}
