package sanitizerguard

import (
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

// line is one line of a file, or of C a directive or a call that spans several.
type line struct {
	number int
	// written is as in the file, and code is its tokens without comments.
	written, code string
	// pasted is code with the pieces joined that a macro or the compiler could join into one name.
	pasted string
}

var pasting = strings.NewReplacer(" ## ", "", " , ", "", `" "`, "")

func readLines(name, text string) (lines []line) {
	written := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	add := func(number int, code string) {
		lines = append(lines, line{number, strings.TrimSpace(written[number-1]), code, pasting.Replace(code)})
	}
	language, known := lexer.LanguageOf(strings.TrimSuffix(strings.Replace(name, ".inc", ".h", 1), ".in"))
	if !known {
		for i, text := range written {
			if !strings.HasPrefix(strings.TrimSpace(text), "#") {
				add(i+1, text)
			}
		}
		return lines
	}
	var tokens []string
	var first, last lexer.Token
	for token := range lexer.Tokens(language, text) {
		if token.Kind == lexer.Comment {
			continue
		}
		continued := token.Line == last.Line || last.Text == "(" || last.Text == "," || token.Text == "(" && !last.InDirective ||
			token.InDirective && token.Kind != lexer.Directive
		if tokens != nil && !continued {
			add(first.Line, strings.Join(tokens, " "))
			tokens = nil
		}
		if tokens == nil {
			first = token
		}
		tokens, last = append(tokens, token.Text), token
	}
	if tokens != nil {
		add(first.Line, strings.Join(tokens, " "))
	}
	return lines
}
