package unidiff

import (
	"regexp"
	"strings"
	"sync"
)

// contextRule opens each hunk of the context format (diff -c).
const contextRule = "***************"

var contextRange = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\*\*\*|---) (\d{1,9})(?:,(\d{1,9}))? (?:\*\*\*|---)`)
})

func (p *parser) contextHunk(file *patch) (hunk, error) {
	h := hunk{line: p.at + 1, numbered: true}
	p.at++
	start, before, okBefore := p.contextSide('-')
	_, after, okAfter := p.contextSide('+')
	h.start, h.newStart = start, start
	var agree bool
	if h.edits, agree = mergeSides(before, after); !agree || !okBefore || !okAfter {
		return h, reject(h.line, "%s: hunk %d is not valid context format", file.name(), len(file.hunks)+1)
	}
	return h, nil
}

// contextSide reads a range and its lines, which are absent if they are all context.
func (p *parser) contextSide(op byte) (start int, edits []edit, ok bool) {
	m := contextRange().FindStringSubmatch(p.text(p.at))
	if m == nil {
		return 0, nil, false
	}
	start = number(m[1], 0)
	count := number(m[2], start) - start + 1
	changed := false
	for p.at++; p.at < len(p.lines); p.at++ {
		l := p.lines[p.at]
		mark := (l.text[:min(2, len(l.text))] + "  ")[:2]
		if mark[0] == '\\' {
			endFile(edits)
			continue
		}
		e := edit{' ', line{l.text[min(2, len(l.text)):], l.eol}}
		if mark == "! " || mark == string(op)+" " {
			e.op, changed = op, true
		} else if mark != "  " {
			break
		}
		edits = append(edits, e)
	}
	// Blank lines after the hunk are not its context.
	for len(edits) > 0 && (len(edits) > count || !changed && len(edits) < count) {
		if last := edits[len(edits)-1]; last.op != ' ' || strings.TrimSpace(last.text) != "" {
			break
		}
		edits = edits[:len(edits)-1]
	}
	if !changed {
		edits = nil
	}
	return start, edits, true
}

// mergeSides interleaves two sides, and reports whether their context agrees.
func mergeSides(before, after []edit) (edits []edit, agree bool) {
	if len(before) == 0 || len(after) == 0 {
		return append(before, after...), true
	}
	for len(before)+len(after) > 0 {
		switch {
		case len(before) > 0 && before[0].op != ' ':
			edits, before = append(edits, before[0]), before[1:]
		case len(after) > 0 && after[0].op != ' ':
			edits, after = append(edits, after[0]), after[1:]
		case len(before) == 0 || len(after) == 0:
			edits, before, after = append(append(edits, before...), after...), nil, nil
		case loosen(before[0].text) != loosen(after[0].text):
			return nil, false
		default:
			edits, before, after = append(edits, before[0]), before[1:], after[1:]
		}
	}
	return edits, true
}
