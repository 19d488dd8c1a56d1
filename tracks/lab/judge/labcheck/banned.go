package labcheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	maxSnippetBytes = 80
	maxHits         = 1000
)

// PreprocessFlags make gcc and clang print what Banned reads.
func PreprocessFlags() []string { return []string{"-E", "-dD", "-w"} }

// Banned finds the uses of names in a Language.Family, in order of place, up to
// 1,000. For C and C++, preprocessed has one output for each source; other
// families pass nil. A use through a macro is placed where the macro is used.
//
// A name may be qualified, as in std::sort, os.system or Arrays.sort.
func Banned(family string, names []string, files Files, preprocessed [][]byte) []event.Hit {
	lang, known := families[family]
	if !known || len(names) == 0 {
		return nil
	}
	var uses []bannedUse
	if lang == lexer.Java || lang == lexer.Python {
		uses = bannedByToken(lang, names, files)
	} else {
		uses = bannedInC(lang, names, files, preprocessed)
	}
	order := func(a, b bannedUse) int {
		return cmp.Or(cmp.Compare(a.at.file, b.at.file), cmp.Compare(a.at.Offset, b.at.Offset), cmp.Compare(a.name, b.name))
	}
	slices.SortFunc(uses, order)
	uses = slices.CompactFunc(uses, func(a, b bannedUse) bool { return order(a, b) == 0 })
	var hits []event.Hit
	for _, u := range uses[:min(len(uses), maxHits)] {
		hits = append(hits, event.Hit{
			Function: u.name,
			Place:    event.Place{File: u.at.file, Line: u.at.Line, Column: u.at.Col},
			Snippet:  snippet(files[u.at.file], u.at),
		})
	}
	return hits
}

type bannedUse struct {
	name string
	at   token
}

// snippet gives the token's line, or the part of a long line that starts with it.
func snippet(src []byte, at token) string {
	start := at.Offset - (at.Col - 1)
	if at.Col > maxSnippetBytes/2 {
		if lead := strings.TrimSpace(string(src[start:at.Offset])); len(lead) > maxSnippetBytes/2 {
			start = at.Offset
		}
	}
	text := strings.TrimLeft(string(src[start:min(len(src), at.Offset+2*maxSnippetBytes)]), blanks)
	text = text[:strings.IndexAny(text+"\n", "\r\n")]
	return strings.TrimSpace(clip(strings.ToValidUTF8(text, "?"), maxSnippetBytes))
}

func bannedInC(lang lexer.Language, names []string, files Files, preprocessed [][]byte) []bannedUse {
	spelt, keep := map[string]string{}, map[string]bool{}
	for _, name := range names {
		word := name[strings.LastIndex(name, ":")+1:]
		spelt[word], spelt["__builtin_"+word], keep[word] = name, name, true
	}
	// A use is excused if the student defines that name: excuse says as what.
	type suspect struct {
		bannedUse
		excuses []string
	}
	var suspects []suspect
	defined := map[string]bool{}
	for _, output := range preprocessed {
		unit := readUnit(string(output), files)
		e := expander{lang: lang, everDefined: unit.macroNames(map[string]bool{}), macros: map[string]macro{}, keep: keep, active: map[string]bool{}}
		ts := e.replay(unit, files, nil)
		mentions(lang, ts, func(m mention) {
			t := ts[m.at]
			name, banned := spelt[t.Text]
			switch {
			case !banned || t.foreign || m.role == inner:
			case m.role == use:
				if excuses, possible := excusesFor(lang, ts, m); possible {
					suspects = append(suspects, suspect{bannedUse{name, t}, excuses})
				}
			case m.member:
				defined["."+t.Text] = true
			case m.global && (m.role == function || m.role == object) && !ts.is(m.start, "static", "typedef"):
				defined[t.Text] = true
			}
		})
	}
	var uses []bannedUse
	for _, s := range suspects {
		if !slices.ContainsFunc(s.excuses, func(e string) bool { return defined[e] }) {
			uses = append(uses, s.bannedUse)
		}
	}
	return uses
}

// excusesFor lists the definitions that would make a use the student's own: a
// global's name, or a dot and a member's. It is false if the use cannot be of a
// library's function at all.
func excusesFor(lang lexer.Language, ts tokens, m mention) (excuses []string, possible bool) {
	word, root := ts.text(m.at), m.at
	if ts.is(m.at+1, "=", "[", ".", "->", "::", "++", "--", "+=", "-=") {
		return nil, false
	}
	for ts.is(root-1, "::") && ts.at(root-2).Kind == lexer.Identifier && m.at-root < maxTypeTokens {
		root -= 2
	}
	switch {
	case root < m.at:
		return nil, ts.is(root, "std", "ranges")
	case strings.HasPrefix(word, "__builtin_"):
		return nil, true
	case lang == lexer.CPP && m.inClass && !ts.is(m.at-1, "::"):
		return []string{word, "." + word}, true
	}
	return []string{word}, true
}
