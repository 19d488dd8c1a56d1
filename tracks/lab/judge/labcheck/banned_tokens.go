package labcheck

import (
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

// bannedByToken judges Python and Java, where a method's owner cannot be known.
// A plain name bans functions and methods so called, unless the student defines
// one. A dotted name bans that spelling, and what an import makes equal to it.
func bannedByToken(lang lexer.Language, names []string, files Files) []bannedUse {
	var sources []tokens
	own := definitions{plain: map[string]bool{}, member: map[string]bool{}}
	for _, file := range files.in(lang) {
		ts := lex(lang, file, string(files[file]))
		if lang == lexer.Python {
			ts = withFormatFields(ts)
			own.readPython(ts)
		} else {
			own.readJava(ts)
		}
		sources = append(sources, ts)
	}
	var uses []bannedUse
	for _, ts := range sources {
		imported := readImports(ts)
		for i, t := range ts {
			if t.Kind != lexer.Identifier || imported.within[i] {
				continue
			}
			spellings := imported.spellings(ts, i)
			for _, name := range names {
				if endsWith(spellings, name) && !own.excuse(lang, ts, i, name) {
					uses = append(uses, bannedUse{name, t})
				}
			}
		}
	}
	return uses
}

func endsWith(spellings []string, name string) bool {
	for _, s := range spellings {
		if rest, ok := strings.CutSuffix(s, name); ok && (rest == "" || rest[len(rest)-1] == '.') {
			return true
		}
	}
	return false
}

// definitions has the student's names: those that can stand alone, and those
// that can follow a dot. Variables count only where they are not called.
type definitions struct{ plain, member map[string]bool }

func (d definitions) readPython(ts tokens) {
	partner, header := ts.partners(), 0
	for i, t := range ts {
		switch {
		case t.Kind != lexer.Identifier:
		case ts.is(i-1, "def", "class"):
			isMethod := ts.is(i+2, "self", "cls")
			d.member[t.Text+"("], d.plain[t.Text+"("] = true, d.plain[t.Text+"("] || !isMethod
			if ts.is(i+1, "(") {
				header = partner[i+1]
			}
		case i < header && ts.is(i-1, "(", ",", "*", "**"), ts.is(i-1, "for", "as"), ts.is(i+1, "in") && ts.is(i-1, ","):
			d.plain[t.Text] = true
		case ts.is(i+1, "=") && ts.is(i-1, "."):
			d.member[t.Text] = true
		case ts.is(i+1, "=", ":=") && !ts.is(i-1, "("), ts.is(i+1, ",") && ts.at(i-1).Line < t.Line && !ts.is(i-1, "(", "[", ","):
			d.plain[t.Text] = true
		}
	}
}

func (d definitions) readJava(ts tokens) {
	mentions(lexer.Java, ts, func(m mention) {
		name := ts.text(m.at)
		if m.role == function || m.role == prototype || m.role == tag {
			name += "("
		}
		if m.role >= prototype {
			d.plain[name], d.member[name] = true, true
		}
	})
}

func (d definitions) excuse(lang lexer.Language, ts tokens, i int, banned string) bool {
	word, called := ts.text(i), ts.is(i+1, "(")
	if ts.is(i-1, "def", "class") || ts.is(i+1, "=") {
		return true
	}
	own := d.plain
	if ts.is(i-1, ".", "::") {
		// Arrays.sort is the library's, even beside a sort of the student's.
		owner := ts.text(i - 2)
		foreignClass := lang == lexer.Java && owner != lowerASCII(owner) && owner[0] <= 'Z' && !d.plain[owner+"("] && !d.plain[owner]
		if foreignClass || strings.Contains(banned, ".") {
			return false
		}
		own = d.member
	}
	return own[word+"("] || !called && own[word]
}

// withFormatFields adds the code inside the braces of Python's f-strings.
func withFormatFields(ts tokens) tokens {
	var out tokens
	for _, t := range ts {
		out = append(out, t)
		if t.Kind != lexer.String || !strings.ContainsAny(t.Text[:max(0, strings.IndexAny(t.Text, `"'`))], "fF") {
			continue
		}
		for _, inner := range lex(lexer.Python, t.file, onlyFields(t.Text)) {
			if inner.Line == 1 {
				inner.Col += t.Col - 1
			}
			inner.Line, inner.Offset = inner.Line+t.Line-1, inner.Offset+t.Offset
			out = append(out, inner)
		}
	}
	return out
}

// onlyFields blanks all of an f-string that is not code.
func onlyFields(literal string) string {
	out, depth := []byte(literal), 0
	for i := 0; i < len(out); i++ {
		switch c := out[i]; {
		case depth == 0 && strings.HasPrefix(literal[i:], "{{"):
			out[i], out[i+1] = ' ', ' '
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case depth == 0 && c != '\n' && c != '\r':
			out[i] = ' '
		}
	}
	return string(out)
}

// imports has the full name behind each imported one, and the modules imported whole.
type imports struct {
	full   map[string]string
	starry []string
	// within marks the tokens of import statements, which use nothing yet.
	within map[int]bool
}

func readImports(ts tokens) imports {
	im := imports{full: map[string]string{}, within: map[int]bool{}}
	for i := range ts {
		if !ts.is(i, "import") {
			continue
		}
		module := ""
		if name, start := dottedUpTo(ts, i-1); ts.is(start-1, "from") && ts[start-1].Kind == lexer.Keyword {
			module = name + "."
		}
		im.read(ts, i+1, module)
	}
	return im
}

// read takes the list that follows the word import.
func (im *imports) read(ts tokens, i int, module string) {
	for more := true; more; i++ {
		if ts.is(i, "static", "(") {
			i++
		}
		for ts.is(i+1, ".") {
			im.within[i], i = true, i+2
		}
		name, _ := dottedUpTo(ts, i)
		if ts.is(i, "*") && len(im.starry) < maxTypeTokens {
			im.starry = append(im.starry, module+strings.TrimSuffix(name, "*"))
		}
		if im.within[i] = true; ts.is(i+1, "as") {
			i += 2
		}
		im.full[ts.text(i)], im.within[i] = module+name, true
		i++
		more = ts.is(i, ",")
	}
}

// dottedUpTo gives the dotted name that ends at i, and the index of its start.
func dottedUpTo(ts tokens, i int) (string, int) {
	name, start := ts.text(i), i
	for ts.is(start-1, ".", "::") && ts.at(start-2).isWord() && i-start < maxTypeTokens {
		start -= 2
		name = ts.text(start) + "." + name
	}
	return name, start
}

// spellings lists what the dotted name that ends at i may stand for.
func (im *imports) spellings(ts tokens, i int) []string {
	name, start := dottedUpTo(ts, i)
	all := []string{name}
	if ts.is(start-1, ".") {
		return all
	}
	if full, ok := im.full[ts.text(start)]; ok {
		return append(all, full+name[len(ts.text(start)):])
	}
	for _, module := range im.starry {
		all = append(all, module+name)
	}
	return all
}
