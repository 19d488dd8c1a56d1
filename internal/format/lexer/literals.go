package lexer

import "strings"

// maxRawDelimiter is the C++ standard's limit on the delimiter of a raw string.
const maxRawDelimiter = 16

func (s *scanner) restOfLine(i int) int {
	for i < len(s.src) && s.lineBreak(i) == 0 {
		i = s.pastSplices(i + 1)
	}
	return i
}

func (s *scanner) blockComment(i int) int {
	for ; i < len(s.src); i++ {
		if s.src[i] != '*' {
			continue
		}
		if next := s.pastSplices(i + 1); s.at(next) == '/' {
			return next + 1
		}
	}
	return len(s.src)
}

// quoted scans the literal whose opening quote is at i.
func (s *scanner) quoted(i int) (Kind, int) {
	quote, kind := s.src[i], String
	if quote == '\'' && s.lang != Python {
		kind = Char
	}
	if kind == String && !s.lang.preprocessed() && s.at(i+1) == quote && s.at(i+2) == quote {
		return kind, s.closedBy(i+3, s.src[i:i+3], true)
	}
	return kind, s.closedBy(i+1, s.src[i:i+1], false)
}

// closedBy returns the end of the first closer from i that no backslash escapes.
func (s *scanner) closedBy(i int, closer string, multiLine bool) int {
	for i < len(s.src) {
		switch c := s.src[i]; {
		case c == '\\':
			i += max(2, s.splice(i))
		case c == closer[0] && strings.HasPrefix(s.src[i:], closer):
			return i + len(closer)
		case !multiLine && s.lineBreak(i) > 0:
			return i
		default:
			i++
		}
	}
	return len(s.src)
}

// prefixed scans the literal at i if prefix belongs to it, and else returns no kind.
func (s *scanner) prefixed(prefix string, i int) (Kind, int) {
	if c := s.at(i); c != '"' && c != '\'' || s.lang == Java {
		return 0, 0
	}
	if s.lang == Python {
		if len(prefix) <= 2 && strings.Trim(prefix, "rbfutRBFUT") == "" {
			return s.quoted(i)
		}
		return 0, 0
	}
	switch prefix {
	case "L", "u", "U", "u8":
		return s.quoted(i)
	case "R", "LR", "uR", "UR", "u8R": // GNU C has raw strings too.
		return s.raw(i)
	}
	return 0, 0
}

func (s *scanner) raw(i int) (Kind, int) {
	delimiter, _, opens := strings.Cut(s.src[i+1:min(len(s.src), i+2+maxRawDelimiter)], "(")
	if s.src[i] != '"' || !opens || strings.ContainsAny(delimiter, " )\\\t\r\n") {
		return 0, 0
	}
	_, rest, _ := strings.Cut(s.src[i+len(delimiter)+2:], ")"+delimiter+`"`)
	return String, len(s.src) - len(rest)
}
