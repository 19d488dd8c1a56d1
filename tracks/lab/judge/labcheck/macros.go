package labcheck

import (
	"slices"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

// These bound the work on macros that grow without end. Past them, text is judged as written.
const (
	maxExpandedTokens = 1 << 19
	maxMacroDepth     = 200
)

// A macro is kept as text, since few of the system's thousands are ever used.
type macro struct {
	definition string
	foreign    bool
}

// An expander replaces macros as the preprocessor does, but remembers whose each
// token is, and where the student wrote what led to it.
type expander struct {
	lang   lexer.Language
	macros map[string]macro
	// keep has the names that stay as they are, unless the student defined them.
	keep map[string]bool
	// everDefined has the name of each macro that the unit defines at any point.
	everDefined map[string]bool
	active      map[string]bool
	work        int
}

func (e *expander) expand(in tokens, depth int) tokens {
	out := make(tokens, 0, len(in))
	partner := in.partners()
	for i := 0; i < len(in); i++ {
		name := in[i]
		result, used := e.replace(&name, in, partner, i+1, depth)
		// A result may end in a macro whose arguments follow the first one's.
		for used >= 0 {
			out, i = append(out, result...), i+used
			if len(result) == 0 || !in.is(i+1, "(") {
				break
			}
			name, out = out[len(out)-1], out[:len(out)-1]
			result, used = e.replace(&name, in, partner, i+1, depth)
		}
		if used < 0 {
			out = append(out, name)
		}
	}
	return out
}

// replace expands name, taking any arguments from in[next:]. It also gives the
// number of tokens taken, or -1 if name stays.
func (e *expander) replace(name *token, in tokens, partner []int, next, depth int) (tokens, int) {
	m, defined := e.macros[name.Text]
	name.spent = name.spent || e.active[name.Text]
	if !defined || name.spent || m.foreign && e.keep[name.Text] || depth > maxMacroDepth || e.work > maxExpandedTokens {
		return nil, -1
	}
	body := lex(e.lang, "", m.definition)
	e.work += len(body)
	args, used := map[string]tokens{}, 0
	if body.is(1, "(") && body[1].Offset == body[0].End {
		end := body.partners()[1]
		if !in.is(next, "(") || partner[next] == len(in) || end == len(body) {
			return nil, -1
		}
		args = bind(body[2:end], in[next+1:partner[next]])
		body, used = body[end:], partner[next]+1-next
	}
	body = body[min(1, len(body)):]
	for i := range body {
		t := &body[i]
		t.file, t.Line, t.Col, t.Offset, t.foreign = name.file, name.Line, name.Col, name.Offset, m.foreign || name.foreign
	}
	e.work += used
	if body = e.substitute(body, args, depth); e.work > maxExpandedTokens {
		return nil, -1
	}
	e.active[name.Text] = true
	defer delete(e.active, name.Text)
	return e.expand(body, depth+1), used
}

// bind pairs a macro's parameters with the arguments of one use.
func bind(params, given tokens) map[string]tokens {
	args := map[string]tokens{}
	partner, start := given.partners(), 0
	for p, param := range params {
		switch {
		case param.Text == "..." && !params.at(p-1).isWord():
			args["__VA_ARGS__"] = given[start:]
		case param.isWord() && params.is(p+1, "..."):
			args[param.Text] = given[start:]
		case param.isWord():
			end := start
			for end < len(given) && given[end].Text != "," {
				end = max(end, partner[end]) + 1
			}
			end = min(end, len(given))
			args[param.Text], start = given[start:end], min(end+1, len(given))
		}
	}
	return args
}

func (e *expander) substitute(body tokens, args map[string]tokens, depth int) tokens {
	var out tokens
	operand := 0 // Where in out the left side of a ## starts.
	for i := 0; i < len(body) && e.work <= maxExpandedTokens; i++ {
		piece, isParam := args[body[i].Text]
		pasted := body.is(i-1, "##")
		switch {
		case body.is(i, "##"):
			continue
		case body.is(i, "#"):
			piece = tokens{{Token: lexer.Token{Kind: lexer.String, Text: `""`}}}
			i++
		case !isParam:
			piece = body[i : i+1]
		case !pasted && !body.is(i+1, "##"):
			piece = e.expand(piece, depth+1)
		}
		if !pasted {
			operand = len(out)
		} else if last := len(out) - 1; last >= operand && len(piece) > 0 && out[last].Text != "," {
			out[last], piece = e.paste(out[last], piece[0]), piece[1:]
		}
		e.work += len(piece)
		out = append(out, piece...)
	}
	return slices.Clip(out)
}

func (e *expander) paste(left, right token) token {
	left.Text += right.Text
	left.foreign, left.spent = left.foreign && right.foreign, false
	left.Kind = lex(e.lang, "", left.Text).at(0).Kind
	e.work += len(left.Text)
	return left
}
