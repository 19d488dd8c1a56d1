package labcheck

import "github.com/scoreline/scoreline/internal/format/lexer"

// A role is what one occurrence of a name does in C, C++ or Java.
type role int

const (
	// use refers to something that no scope around it declares.
	use role = iota
	// inner is a member, a label, or a use of a name in scope.
	inner
	// prototype declares a function or variable that is defined elsewhere.
	prototype
	function
	// object defines a variable, a constant or a typedef.
	object
	// tag names a struct, class, union, enum or namespace that it defines.
	tag
)

// A mention is one occurrence of a name.
type mention struct {
	role role
	// at is its index, and start that of its statement.
	at, start int
	// global is set outside all functions and classes, member directly in a class
	// or for a method defined outside one, and inClass in anything of a class's.
	global, member, inClass bool
}

var (
	typeWords = setOf(`void char short int long float double signed unsigned bool _Bool boolean byte wchar_t auto`)
	// specifiers come before a type without being part of it.
	specifiers = setOf(`static extern inline register constexpr typedef virtual friend public private protected final abstract synchronized`) //nolint:misspell // A Java keyword.
	qualifiers = setOf(`const volatile restrict __restrict`)
	tagWords   = setOf(`struct class union enum namespace interface record`)
)

// A scope is one pair of brackets.
type scope struct {
	open, start int
	// kind is the word in tagWords that its braces belong to, if any.
	kind            string
	global, inClass bool
	// declaring is set once the statement is known to be a declaration, method
	// once it is known to define one, and assigning within an initialiser.
	declaring, method, assigning bool
	// names last to its end, and pending, from a parameter list or a for, to the statement's.
	names, pending []string
	nextKind       string
}

// A walker tells declarations from uses without knowing any types.
type walker struct {
	lang    lexer.Language
	ts      tokens
	partner []int
	scopes  []*scope
	visible map[string]int
}

// mentions reports each identifier of ts, which has no directives.
func mentions(lang lexer.Language, ts tokens, report func(mention)) {
	w := walker{lang: lang, ts: ts, partner: ts.partners(), visible: map[string]int{}}
	w.scopes = []*scope{{open: -1, global: true}}
	for i, t := range ts {
		s := w.scopes[len(w.scopes)-1]
		switch {
		case w.isTagWord(i):
			if s.nextKind == "" {
				s.nextKind = t.Text
			}
		case t.Kind == lexer.Identifier:
			report(w.name(i, s))
		case ts.is(i, "(", "[", "{"):
			w.enter(i, s)
		case ts.is(i, ")", "]", "}") && len(w.scopes) > 1:
			w.leave(i, s)
		case t.Text == ";", t.Text == ":" && ts.is(i-1, "public", "private", "protected"):
			w.endStatement(i, s)
		case ts.is(i, "=", ",") && !ts.is(i-1, "operator"):
			s.assigning = t.Text == "="
		}
	}
}

func (w *walker) isTagWord(i int) bool {
	return tagWords[w.ts.text(i)] && (w.ts[i].Kind == lexer.Keyword || w.lang == lexer.Java && w.ts.at(i+1).Kind == lexer.Identifier) && !w.ts.is(i-1, ".", "<")
}

func (w *walker) enter(i int, outer *scope) {
	s := &scope{open: i, start: i + 1, inClass: outer.inClass || outer.method}
	if w.ts.is(i, "{") && !outer.assigning && (!w.ts.is(i-1, ")") || outer.nextKind == "record") {
		s.kind = outer.nextKind
	}
	if w.ts.is(i, "(") && outer.nextKind != "record" {
		outer.nextKind = ""
	}
	// A namespace, an extern "C" and a C enum leave their names in the scope around.
	if s.kind == "namespace" || w.ts.is(i-2, "extern") && w.ts.is(i, "{") || s.kind == "enum" && w.lang != lexer.Java {
		s.global = outer.global
	} else if s.kind != "" {
		s.inClass = true
	}
	w.scopes = append(w.scopes, s)
}

func (w *walker) leave(i int, s *scope) {
	w.scopes = w.scopes[:len(w.scopes)-1]
	outer := w.scopes[len(w.scopes)-1]
	w.forget(s.pending)
	switch {
	case s.global, s.kind == "enum", w.ts.is(s.open+1, "*") && w.ts.is(i+1, "(", "["):
		outer.names = append(outer.names, s.names...)
	case w.ts.is(i, "}"):
		w.forget(s.names)
	default:
		outer.pending = append(outer.pending, s.names...)
	}
	if s.kind != "" && s.kind != "namespace" && w.lang != lexer.Java {
		outer.declaring, outer.nextKind = true, ""
	} else if w.ts.is(i, "}") && !outer.assigning && !w.ts.is(i+1, ",", "{") {
		w.endStatement(i, outer)
	}
}

func (w *walker) endStatement(i int, s *scope) {
	w.forget(s.pending)
	s.start, s.pending, s.nextKind = i+1, nil, ""
	s.declaring, s.method, s.assigning = false, false, false
}

func (w *walker) forget(names []string) {
	for _, name := range names {
		w.visible[name]--
	}
}

func (w *walker) name(i int, s *scope) mention {
	m := mention{at: i, start: s.start, global: s.global, inClass: s.inClass || s.method}
	m.member = s.kind != "" && !s.global
	m.role = w.role(i, s)
	if m.role == function && w.ts.is(i-1, "::") {
		m.global, m.member, s.method = false, true, true
	}
	if m.role == object && w.ts.is(s.open, "(") && w.ts.is(i+1, ")") && w.ts.is(i+2, "(", "[") {
		m.global = w.scopes[len(w.scopes)-2].global // A pointer to a function.
	}
	if m.role >= prototype && m.role != tag {
		s.declaring = true
	}
	if m.role == object || m.role == function && !s.method || m.role == tag && w.lang != lexer.C {
		s.names = append(s.names, w.ts[i].Text)
		w.visible[w.ts[i].Text]++
	}
	return m
}

func (w *walker) role(i int, s *scope) role {
	ts := w.ts
	switch {
	case ts.is(i-1, ".", "->", "goto"), ts.is(i+1, ":") && i == s.start && s.kind == "" && !ts.is(s.open, "(", "["):
		return inner
	case i > 0 && w.isTagWord(i-1):
		if ts.is(i+1, "{", ":", "final", "extends", "implements") || w.lang == lexer.Java {
			return tag
		}
		return inner
	case s.kind == "enum" && s.start == s.open+1 && ts.is(i-1, "{", ","):
		return object
	case ts.is(i+1, "(") && (s.global || s.kind != "") && !s.assigning:
		return w.declared(i, s)
	case !ts.is(i+1, "::") && w.followsType(i, s):
		return w.declared(i, s)
	case w.visible[ts[i].Text] > 0 && !ts.is(i-1, "::"):
		return inner
	}
	return use
}

// declared gives the role of a name that is being declared.
func (w *walker) declared(i int, s *scope) role {
	ts := w.ts
	if !ts.is(i+1, "(") {
		if ts.is(s.start, "extern") && !ts.is(i+1, "=") {
			return prototype
		}
		return object
	}
	after := w.partner[i+1] + 1
	for n := 0; n < maxTypeTokens && (ts.at(after).isWord() || ts.is(after, "->", "::", "<", ">", "*", "&", ".") || w.lang == lexer.Java && ts.is(after, ",")); n++ {
		after++ // Past const, noexcept, throws and a trailing return type.
	}
	first := ts.at(i + 2)
	switch {
	case ts.is(after, "{", ":"):
		return function
	case w.lang == lexer.C && s.global && first.Kind == lexer.Identifier && typeWords[ts.text(w.partner[i+1]+1)]: // K&R style.
		return function
	case w.lang != lexer.CPP, first.Text == ")", first.Kind == lexer.Keyword && !ts.is(i+2, "true", "false", "this", "new"):
		return prototype
	case first.Kind == lexer.Identifier && (s.global || s.kind != ""):
		return prototype
	}
	return object // As in `vector<int> count(n);`.
}

// maxTypeTokens bounds each search for the end of a type.
const maxTypeTokens = 64

// followsType says whether the name at i is a declarator.
func (w *walker) followsType(i int, s *scope) bool {
	ts := w.ts
	j := i - 1
	for i-j < maxTypeTokens && (ts.is(j, "*", "&") || qualifiers[ts.text(j)]) {
		j--
	}
	switch before := ts.at(j); {
	case typeWords[before.Text]:
		return true
	case ts.is(j, ",", "}"):
		return s.declaring && (!ts.is(s.open, "(") || ts.is(s.open-1, "for"))
	case before.Text == "(":
		return ts.is(j+1, "*") && ts.is(i+1, ")") && ts.is(i+2, "(", "[") && w.endsType(j-1)
	case before.Text == "]":
		return w.lang == lexer.Java && ts.is(j-1, "[")
	case before.Kind == lexer.Identifier && j == i-1:
		return true
	case before.Kind != lexer.Identifier && !ts.is(j, ">", ">>"), s.assigning:
		return false
	}
	// `a * b` or `a > b` is a declaration only if all before it could be a type.
	return w.onlyType(s, j) && (!ts.is(i+1, "(") || s.open < 0 || ts.is(s.open, "{") && ts.is(j, ">", ">>"))
}

func (w *walker) endsType(j int) bool {
	if w.ts.is(j, "*") {
		j--
	}
	return typeWords[w.ts.text(j)] || w.ts.at(j).Kind == lexer.Identifier && !w.ts.is(j-1, "=", "return", "(")
}

// onlyType says whether a statement or parameter is nothing but a type up to j.
func (w *walker) onlyType(s *scope, j int) bool {
	angles := 0
	for stop := j - maxTypeTokens; j >= s.start && j > stop; j-- {
		switch t := w.ts[j]; {
		case t.Text == ">", t.Text == ">>":
			angles += len(t.Text)
		case t.Text == "<":
			angles--
		case t.Text == "," && angles == 0:
			return true
		case w.ts.is(j, "return", "case", "throw", "else", "do"), angles <= 0 && !t.isWord() && t.Text != "::":
			return false
		}
	}
	return angles == 0
}
