package labcheck

import (
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

// fits compares types as they are spelt, without following typedefs.
func (w *work) fits(s, want symbol) bool {
	got, wanted := parameters(s.params), parameters(want.params)
	if !s.callable || len(got) != len(wanted) {
		return false
	}
	if w.lang == lexer.Python {
		return true
	}
	if result := typeOf(want.result, false); result != "" && result != typeOf(s.result, false) {
		return false
	}
	return slices.EqualFunc(got, wanted, func(a, b tokens) bool { return typeOf(a, true) == typeOf(b, true) })
}

// parameters splits a list at its own commas, and drops default values.
func parameters(list tokens) []tokens {
	if len(list) == 0 || len(list) == 1 && list.is(0, "void") {
		return nil
	}
	params := []tokens{nil}
	depth, value := 0, false
	for i, t := range list {
		switch {
		case list.is(i, "(", "[", "{"), !value && t.Text == "<":
			depth++
		case list.is(i, ")", "]", "}"), !value && list.is(i, ">", ">>"):
			depth -= len(t.Text)
		case depth == 0 && t.Text == "=":
			value = true
		case depth == 0 && t.Text == ",":
			if value = false; i+1 < len(list) {
				params = append(params, nil)
			}
			continue
		}
		if !value {
			params[len(params)-1] = append(params[len(params)-1], t)
		}
	}
	return params
}

// typeOf spells a result's or parameter's type in one way: with no names,
// `int a[]` as `int *`, `long int` as `long`, and no const on the value itself.
func typeOf(ts tokens, isParam bool) string {
	var base, rest []string
	partner := ts.partners()
	typed, constant, decayed := false, false, false
	for i := 0; i < len(ts); i++ {
		switch t := ts[i]; {
		case specifiers[t.Text], ts.is(i, "struct", "enum", "restrict", "__restrict"), t.isWord() && ts.is(i+1, "::", "."), ts.is(i, "::", "."):
		case t.Text == "const" && len(rest) == 0:
			constant = true
		case typeWords[t.Text] && len(rest) == 0, t.isWord() && !typed:
			base, typed = append(base, t.Text), true
		case t.Text == "<":
			end := closingAngle(ts, i)
			rest, i = append(rest, "<", typeList(ts[i+1:end]), ">"), end
		case t.Text == "(" && ts.is(i-1, ")"):
			rest, i = append(rest, "(", typeList(ts[i+1:partner[i]]), ")"), partner[i]
		case t.Text == "[" && (!decayed && !ts.is(i-1, ")") || ts.is(i+1, "]")):
			rest, i, decayed = append(rest, "*"), partner[i], true
		case t.Kind != lexer.Identifier || !isParam:
			rest = append(rest, t.Text)
		}
	}
	if n := len(rest); n > 0 && rest[n-1] == "const" {
		rest = rest[:n-1]
	}
	if constant && slices.ContainsFunc(rest, func(s string) bool { return s == "*" || s == "&" }) {
		rest = slices.Insert(rest, 0, "const")
	}
	return strings.Join(append(plainInteger(base), rest...), " ")
}

func closingAngle(ts tokens, open int) int {
	depth := 0
	for i := open; i < len(ts); i++ {
		if ts.is(i, "<") {
			depth++
		} else if ts.is(i, ">", ">>", ">>>") {
			if depth -= len(ts[i].Text); depth <= 0 {
				return i
			}
		}
	}
	return len(ts)
}

func typeList(list tokens) string {
	if len(list) > maxTypeTokens { // Deep nesting would take quadratic time.
		return spell(list)
	}
	var types []string
	for _, param := range parameters(list) {
		types = append(types, typeOf(param, true))
	}
	return strings.Join(types, ",")
}

func plainInteger(words []string) []string {
	if !slices.ContainsFunc(words, func(w string) bool { return w == "signed" || w == "unsigned" || w == "long" || w == "short" }) {
		return words
	}
	char := slices.Contains(words, "char")
	words = slices.DeleteFunc(words, func(w string) bool { return w == "int" || w == "signed" && !char })
	if slices.Sort(words); len(words) == 0 {
		return []string{"int"}
	}
	return words
}

// standsAlone says whether a prototype is enough to call s from another source.
func (s symbol) standsAlone() bool {
	if !s.callable || s.result.has("static") || s.result.has("inline") || s.params.has("=") {
		return false
	}
	builtIn := func(t token) bool {
		return typeWords[t.Text] || qualifiers[t.Text] || t.Text == "size_t" || !t.isWord()
	}
	for _, param := range parameters(s.params) {
		if i := slices.IndexFunc(param, func(t token) bool { return !builtIn(t) }); i == 0 || i > 0 && (i < len(param)-1 && !param.is(i+1, "[") || param.is(i-1, "const") && i == 1) {
			return false
		}
	}
	return len(s.result) > 0 && !slices.ContainsFunc(s.result, func(t token) bool { return !builtIn(t) })
}

// String gives a function's prototype on one line.
func (s symbol) String() string {
	head := spell(s.result)
	if head != "" && !strings.HasSuffix(head, " *") {
		head += " "
	}
	return head + s.name + "(" + spell(s.params) + ")"
}

func spell(ts tokens) string {
	var out strings.Builder
	for i, t := range ts {
		if i > 0 && t.Offset > ts[i-1].End {
			out.WriteByte(' ')
		}
		out.WriteString(strings.Join(strings.Fields(t.Text), " "))
	}
	return out.String()
}
