// Package lexer splits C, C++, Java and Python into tokens. It takes any bytes,
// since students hand in code that does not compile: every byte is white space
// or part of one token, and time is linear in the input.
package lexer

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// Kind is a token's class.
type Kind uint8

// The kinds of token.
const (
	Identifier Kind = iota + 1
	Keyword
	Number
	// String includes its prefix and quotes. The <name> of an #include is one too.
	String
	Char
	// Operator is any punctuation, or a byte that belongs nowhere else.
	Operator
	// Directive is the head of a preprocessor line. Its Text has no spaces, as
	// in "#define". The rest of the line follows as tokens with InDirective set.
	Directive
	Comment
)

// Token is one token. Lines and columns start at 1, and columns count bytes.
type Token struct {
	Kind Kind
	// InDirective is set for each token of a preprocessor line, its head included.
	InDirective bool
	// Text is src[Offset:End], except that names, numbers and directives lose
	// their line splices.
	Text        string
	Offset, End int
	Line, Col   int
}

const byteOrderMark = "\uFEFF"

// Tokens yields the tokens of src in order. A string left open ends with its
// line; a comment or a multi-line string left open ends with src.
func Tokens(lang Language, src string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		s := scanner{lang: lang, src: src, line: 1, lineIsBlank: true}
		if strings.HasPrefix(src, byteOrderMark) {
			s.pos, s.lineStart = len(byteOrderMark), len(byteOrderMark)
		}
		for s.skipSpace(); s.pos < len(src); s.skipSpace() {
			if !yield(s.next()) {
				return
			}
		}
	}
}

type scanner struct {
	lang                 Language
	src                  string
	pos, line, lineStart int
	// lineIsBlank says that the logical line has held only comments so far.
	lineIsBlank, inDirective, wantsHeader bool
}

// at returns the byte at i, or 0 past the end.
func (s *scanner) at(i int) byte {
	if i < len(s.src) {
		return s.src[i]
	}
	return 0
}

// lineBreak returns the length of the line break at i, or 0.
func (s *scanner) lineBreak(i int) int {
	switch c := s.at(i); {
	case c == '\r' && s.at(i+1) == '\n':
		return 2
	case c == '\r' || c == '\n':
		return 1
	}
	return 0
}

// splice returns the length of the backslash and line break at i, or 0.
func (s *scanner) splice(i int) int {
	if s.at(i) != '\\' || s.lang == Java || s.lineBreak(i+1) == 0 {
		return 0
	}
	return 1 + s.lineBreak(i+1)
}

// pastSplices skips the splices at i where they can fall inside a token.
func (s *scanner) pastSplices(i int) int {
	for s.splice(i) > 0 && s.lang.preprocessed() {
		i += s.splice(i)
	}
	return i
}

// advance moves to end, counting lines.
func (s *scanner) advance(end int) {
	for i := s.pos; i < end; i++ {
		if c := s.src[i]; c == '\n' || c == '\r' && s.at(i+1) != '\n' {
			s.line, s.lineStart = s.line+1, i+1
		}
	}
	s.pos = end
}

func (s *scanner) skipSpace() {
	for {
		switch s.at(s.pos) {
		case ' ', '\t', '\f', '\v':
			s.pos++
		case '\r', '\n':
			s.advance(s.pos + 1)
			s.lineIsBlank, s.inDirective, s.wantsHeader = true, false, false
		default:
			n := s.splice(s.pos)
			if n == 0 {
				return
			}
			s.advance(s.pos + n)
		}
	}
}

func (s *scanner) next() Token {
	kind, end := s.scan(s.pos)
	t := Token{Kind: kind, Text: s.src[s.pos:end], Offset: s.pos, End: end, Line: s.line, Col: s.pos - s.lineStart + 1}
	s.advance(end)
	if kind == Directive || s.line > t.Line && (kind == Identifier || kind == Number) {
		t.Text = strings.Map(dropSpacing, t.Text)
	}
	if kind == Identifier && keywords[s.lang][t.Text] {
		t.Kind = Keyword
	}
	s.inDirective = s.inDirective || kind == Directive
	t.InDirective = s.inDirective
	if kind != Comment {
		s.lineIsBlank = false
		s.wantsHeader = kind == Directive && strings.HasPrefix(t.Text, "#include")
	}
	return t
}

func dropSpacing(r rune) rune {
	if r == '\\' || r <= ' ' {
		return -1
	}
	return r
}

// scan returns the kind and end of the token at i.
func (s *scanner) scan(i int) (Kind, int) {
	switch c, after := s.src[i], s.pastSplices(i+1); {
	case isLetter(c):
		end := s.name(i)
		if kind, literalEnd := s.prefixed(s.src[i:end], end); kind != 0 {
			return kind, literalEnd
		}
		return Identifier, end
	case isDigit(c) || c == '.' && isDigit(s.at(after)):
		return Number, s.number(i)
	case c == '"' || c == '\'':
		return s.quoted(i)
	case c == '#' && s.lang == Python, c == '/' && s.at(after) == '/' && s.lang != Python:
		return Comment, s.restOfLine(i)
	case c == '/' && s.at(after) == '*' && s.lang != Python:
		return Comment, s.blockComment(after + 1)
	case c == '#' && s.lineIsBlank && s.lang.preprocessed():
		for s.at(after) == ' ' || s.at(after) == '\t' {
			after = s.pastSplices(after + 1)
		}
		return Directive, max(i+1, s.name(after))
	case c == '<' && s.wantsHeader:
		return String, s.closedBy(i+1, ">", false)
	}
	return Operator, i + operatorLength(s.lang, s.src[i:])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func isWord(c byte) bool { return isLetter(c) || isDigit(c) }

func (s *scanner) name(end int) int {
	for i := end; isWord(s.at(i)); i = s.pastSplices(end) {
		end = i + 1
	}
	return end
}

// number takes what C calls a preprocessing number, which covers the others' too.
func (s *scanner) number(start int) int {
	end := start + 1
	exponent := byte('e')
	if s.at(end)|0x20 == 'x' {
		exponent = 'p'
	}
	for {
		i := s.pastSplices(end)
		c := s.at(i)
		sign := (c == '+' || c == '-') && s.src[end-1]|0x20 == exponent
		separator := c == '\'' && s.lang.preprocessed() && isWord(s.at(i+1))
		if !isWord(c) && c != '.' && !sign && !separator {
			return end
		}
		end = i + 1
	}
}
