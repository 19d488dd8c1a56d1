package similarity

import (
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

// word is a token without what a copier can change for free.
type word struct {
	// text is empty for a name, and the same for all numbers and for all strings.
	text string
	// name numbers the file's identifiers from 1.
	name int32
	// variable is set for a name that is neither called nor a member.
	variable bool
}

// statement is a simple statement or the head of a block.
type statement struct {
	words []word
	// depth is the nesting, and function numbers the enclosing function from 1.
	depth, function int
	// declares says that a type came first.
	declares bool
	place    Place
}

// spellings folds tokens together. Those that map to nothing are left out.
var spellings = func() map[string]string {
	all := map[string]string{">": "<", ">=": "<=", "->": ".", "elif": "if"}
	for text := range strings.FieldsSeq(`auto bool boolean byte char const constexpr double extern final float
		inline int long private protected public register short signed static struct unsigned void volatile`) {
		all[text] = ""
	}
	return all
}()

// splitter cuts a file into statements, whatever its layout and optional braces.
type splitter struct {
	python     bool
	statements []statement
	open       statement
	names      map[string]int32
	// words backs all statements; the open one starts at first.
	words []word
	first int
	// inside is the function being read, whose head is at functionDepth.
	brackets, depth, functions, inside, functionDepth int
}

func split(lang lexer.Language, file File) []statement {
	s := splitter{python: lang == lexer.Python, names: map[string]int32{}, words: make([]word, 0, len(file.Text)/4)}
	var last lexer.Token
	skipping := false
	for token := range lexer.Tokens(lang, file.Text) {
		if token.Kind == lexer.Comment {
			continue
		}
		gap := file.Text[last.End:token.Offset]
		newLine := s.python && s.brackets == 0 && strings.ContainsAny(gap, "\r\n") && !strings.HasPrefix(strings.TrimLeft(gap, " \t"), `\`)
		if newLine || token.Kind == lexer.Directive || last.InDirective && !token.InDirective {
			s.end()
		}
		if s.python && (newLine || last.Kind == 0) {
			s.nest(token.Col)
		}
		if token.Kind == lexer.Directive {
			skipping = token.Text != "#define"
		} else if !token.InDirective || !skipping {
			s.take(token, file.Path)
		}
		last = token
	}
	s.end()
	return s.statements
}

func (s *splitter) nest(depth int) {
	if s.depth = depth; depth <= s.functionDepth {
		s.inside = 0
	}
}

func (s *splitter) head() string {
	if len(s.words) == s.first {
		return ""
	}
	return s.words[s.first].text
}

func isCondition(head string) bool {
	return head == "if" || head == "for" || head == "while" || head == "switch" || head == "catch"
}

func (s *splitter) take(token lexer.Token, path string) {
	text := token.Text
	if s.separates(text) {
		return
	}
	if s.open.place.Line == 0 {
		s.open = statement{depth: s.depth, place: Place{File: path, Line: token.Line, Col: token.Col}}
	}
	s.open.place.EndLine, s.open.place.EndCol = endOf(token)
	s.add(token)
	switch text {
	case "(", "[", "{":
		s.brackets++
	case ")", "]", "}":
		if s.brackets = max(0, s.brackets-1); s.brackets == 0 && !s.python && isCondition(s.head()) {
			s.end()
		}
	case "else", "do":
		if !s.python {
			s.end()
		}
	case "def":
		if s.python {
			s.enterFunction()
		}
	}
}

func endOf(token lexer.Token) (line, col int) {
	if i := strings.LastIndexByte(token.Text, '\n'); i >= 0 {
		return token.Line + strings.Count(token.Text, "\n"), len(token.Text) - i - 1
	}
	return token.Line, token.Col + len(token.Text) - 1
}

// separates ends the open statement if text is what stands between two.
func (s *splitter) separates(text string) bool {
	switch {
	case text == "{" && !s.python:
		for _, w := range s.words[s.first:] {
			if w.text == "(" {
				s.enterFunction()
			}
		}
		s.end()
		s.depth++
	case text == "}" && !s.python:
		s.end()
		s.nest(max(0, s.depth-1))
	case s.brackets == 0 && (text == ";" || text == "," && !s.python || text == ":" && s.python && s.head() != ""):
		s.end()
	default:
		return false
	}
	return true
}

func (s *splitter) enterFunction() {
	if s.inside == 0 {
		s.functions++
		s.inside, s.functionDepth = s.functions, s.depth
	}
}

func (s *splitter) add(token lexer.Token) {
	previous := &word{}
	if len(s.words) > s.first {
		previous = &s.words[len(s.words)-1]
	}
	w := word{text: token.Text}
	switch token.Kind {
	case lexer.Identifier:
		if s.names[token.Text] == 0 {
			s.names[token.Text] = int32(len(s.names) + 1)
		}
		w = word{name: s.names[token.Text], variable: previous.text != "."}
		if previous.text == "++" || previous.text == "--" {
			w, *previous = *previous, w
		}
	case lexer.Number:
		if w.text = "1"; token.Text == "0" && isCondition(s.head()) && len(s.words)-s.first <= 2 {
			w.text = "false"
		}
	case lexer.String, lexer.Char:
		if w.text = `""`; previous.text == w.text {
			return
		}
	default:
		if spelling, folded := spellings[w.text]; folded {
			w.text = spelling
		}
		if w.text == "" {
			s.open.declares = s.open.declares || len(s.words) == s.first
			return
		}
		previous.variable = previous.variable && w.text != "("
	}
	if token.Text == "1" && (previous.text == "+=" || previous.text == "-=") {
		previous.text = strings.Repeat(previous.text[:1], 2)
		return
	}
	s.words = append(s.words, w)
}

func (s *splitter) end() {
	switch s.head() {
	case "import", "from", "package", "using":
	default:
		if len(s.words) > s.first {
			s.open.words, s.open.function = s.words[s.first:], s.inside
			s.statements = append(s.statements, s.open)
		}
	}
	s.open, s.first, s.brackets = statement{}, len(s.words), 0
}
