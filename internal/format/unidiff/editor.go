package unidiff

import (
	"slices"
	"strings"
	"sync"
)

// editor applies one patch to one file. Every hunk is located in the unchanged
// lines, so their order does not matter.
type editor struct {
	name    string
	lines   []line
	ending  string
	exact   *index
	loose   func() *index
	removed []bool
	added   map[int][]line // by the line they go before
	drift   int            // how far off the last hunk's line number was
	repairs *repairs
	work    *budget
}

func (w *workspace) applyHunks(name, content string, p *patch) (string, error) {
	if len(p.hunks) == 0 {
		return content, nil
	}
	if strings.Contains(content, "\x00") {
		return "", reject(p.line, "%s is a binary file", name)
	}
	// A diff that does not show the byte order mark leaves it where it is.
	mark := ""
	if strings.HasPrefix(content, bom) && !expectsBOM(p) {
		mark = bom
	}
	lines, work := splitLines(content[len(mark):]), &w.work
	e := &editor{
		name: name, lines: lines, ending: usualEnding(lines),
		exact:   newIndex(lines, func(text string) string { return text }, work),
		loose:   sync.OnceValue(func() *index { return newIndex(lines, loosen, work) }),
		removed: make([]bool, len(lines)), added: map[int][]line{},
		repairs: &w.repairs, work: work,
	}
	if !w.fuzz || !e.applyStale(p) {
		if err := e.apply(p); err != nil {
			return "", err
		}
	}
	result := e.render()
	if p.remove && result == "" {
		return "", nil
	}
	return mark + strings.TrimPrefix(result, mark), nil
}

func (e *editor) apply(p *patch) error {
	last := 0
	for i, h := range p.hunks {
		at, problem := e.locate(h, i+1)
		if err := e.work.check(h.line, e.name); err != nil {
			return err
		}
		if len(h.edits) == 0 {
			continue
		}
		if problem != "" {
			return reject(h.line, "%s: hunk %d %s", e.name, i+1, problem)
		}
		if at < last {
			e.repairs.add("%s: put the hunks in order", e.name)
		}
		last = at
		e.record(h, at, p.crlf)
	}
	return nil
}

func expectsBOM(p *patch) bool {
	return slices.ContainsFunc(p.hunks, func(h hunk) bool {
		return slices.ContainsFunc(h.edits, func(l edit) bool { return l.op != '+' && strings.HasPrefix(l.text, bom) })
	})
}

func (e *editor) record(h hunk, at int, crlfDiff bool) {
	faithful := !crlfDiff && e.sameEndings(h, at)
	if !faithful && (crlfDiff != (e.ending == "\r\n") || len(h.edits) > h.count('+') && !e.sameEndings(h, at)) {
		e.repairs.add("%s: kept the file's line endings, which are not the diff's", e.name)
	}
	for _, l := range h.edits {
		if l.op != '+' {
			e.removed[at] = e.removed[at] || l.op == '-'
			at++
			continue
		}
		switch {
		case faithful:
		case l.ended():
			l.eol = e.ending
		default:
			l.eol = ""
		}
		e.added[at] = append(e.added[at], l.line)
	}
}

// sameEndings reports whether h shows the file's line endings as they are. Only
// then are the endings of its new lines meant.
func (e *editor) sameEndings(h hunk, at int) bool {
	shown := len(e.lines) == 0
	for _, l := range h.edits {
		if l.op == '+' {
			continue
		}
		if own := e.lines[at]; own.ended() && l.ended() {
			if own.eol != l.eol {
				return false
			}
			shown = true
		}
		at++
	}
	return shown || e.ending == "\n"
}

func (e *editor) render() string {
	var out strings.Builder
	open := false
	write := func(l line) {
		if open {
			out.WriteString(e.ending)
		}
		out.WriteString(l.text)
		out.WriteString(l.eol)
		open = !l.ended()
	}
	for i := range len(e.lines) + 1 {
		for _, l := range e.added[i] {
			write(l)
		}
		if i < len(e.lines) && !e.removed[i] {
			write(e.lines[i])
		}
	}
	return out.String()
}
