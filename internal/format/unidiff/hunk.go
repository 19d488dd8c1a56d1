package unidiff

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// edit is one line of a hunk.
type edit struct {
	op byte // ' ', '-' or '+'
	line
}

type hunk struct {
	line     int
	numbered bool
	start    int // the old side's first line or, if it has none, the line before
	newStart int
	edits    []edit
	// chopped counts the context lines that the diff's end lacks. A miscounted hunk is wrong in another way.
	chopped    int
	miscounted bool
}

// side returns the hunk's text before ('-') or after ('+') the change.
func (h hunk) side(op byte) []string {
	texts := make([]string, 0, len(h.edits))
	for _, e := range h.edits {
		if e.op == ' ' || e.op == op {
			texts = append(texts, e.text)
		}
	}
	return texts
}

func (h hunk) count(op byte) int {
	n := 0
	for _, e := range h.edits {
		if e.op == op {
			n++
		}
	}
	return n
}

// endFile honours "\ No newline at end of file".
func endFile(edits []edit) {
	if len(edits) > 0 {
		last := &edits[len(edits)-1]
		last.eol = strings.TrimSuffix(last.eol, "\n")
	}
}

var unifiedRange = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^@@ *-(\d{1,9})(?:, *(\d{1,9}))? *\+(\d+)(?:, *(\d{1,9}))?`)
})

func number(digits string, absent int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return absent
}

func (p *parser) unifiedHunk(file *patch) (hunk, error) {
	h := hunk{line: p.at + 1}
	oldCount, newCount := -1, -1
	if m := unifiedRange().FindStringSubmatch(p.text(p.at)); m != nil {
		h.numbered, h.start, h.newStart = true, number(m[1], 0), number(m[3], 0)
		oldCount, newCount = number(m[2], 1), number(m[4], 1)
	}
	p.at++
	end, counted := p.bodyEnd(oldCount, newCount)
	if h.numbered && !counted {
		p.repairs.add("%s: recounted the lines of hunk %d", file.name(), len(file.hunks)+1)
	}
	h.edits = make([]edit, 0, end-p.at)
	bare := false
	for ; p.at < end; p.at++ {
		switch l := p.lines[p.at]; {
		case p.starts(p.at, `\`):
			endFile(h.edits)
		case p.starts(p.at, " ", "-", "+"):
			h.edits = append(h.edits, edit{l.text[0], line{l.text[1:], l.eol}})
		default:
			h.edits, bare = append(h.edits, edit{' ', l}), true
		}
	}
	if lacking := oldCount - len(h.edits) + h.count('+'); !counted {
		even := lacking == newCount-len(h.edits)+h.count('-')
		if h.miscounted = !even || lacking < 0 || lacking > maxChopped || p.skipBlank(p.at) < len(p.lines); !h.miscounted {
			h.chopped = lacking
		}
	}
	if bare {
		p.repairs.add("%s: restored the leading space of context lines", file.name())
	}
	return h, nil
}

// bodyEnd finds where the hunk that starts at p.at ends, and whether its counts
// agree. They are believed only if no change follows the lines they cover, so
// that low counts cannot drop a part of a fix.
func (p *parser) bodyEnd(oldCount, newCount int) (end int, counted bool) {
	limit, met := p.at, -1
	for ; limit < len(p.lines) && !p.isBoundary(limit, oldCount, newCount); limit++ {
		switch {
		case p.starts(limit, `\`):
		case p.starts(limit, "-"):
			oldCount--
		case p.starts(limit, "+"):
			newCount--
		default:
			oldCount, newCount = oldCount-1, newCount-1
		}
		if oldCount == 0 && newCount == 0 {
			met = limit + 1
		}
	}
	if met >= 0 && p.isProse(met, limit) && p.isMarked(met-1) {
		return met, true
	}
	end = limit
	for end > p.at && (!p.starts(end-1, "+", "-") || p.isListItem(end-1)) {
		end--
	}
	for end < limit && p.isMarked(end) && !p.startsList(end, limit) {
		end++
	}
	for end > p.at && p.text(end-1) == "" {
		end--
	}
	return end, false
}

// isMarked reports whether a line looks like one of a hunk.
func (p *parser) isMarked(i int) bool {
	return p.text(i) == "" || p.starts(i, " ", "+", "-", `\`, "\t")
}

// isProse reports whether the lines from..limit, which follow those that a
// hunk's counts cover, are no part of the hunk.
func (p *parser) isProse(from, limit int) bool {
	if from == limit || p.text(from) == "-- " && (from+1 == limit || !p.isMarked(from+1)) {
		return true
	}
	if p.text(from) != "" && p.isMarked(from) {
		return false
	}
	if next := p.skipBlank(from); next > from && !p.isMarked(next) && !p.starts(limit, "@@") && p.text(limit) != "```" {
		return true
	}
	for i := from; i < limit; i++ {
		if p.starts(i, "+", "-") && !p.isListItem(i) {
			return false
		}
	}
	return true
}

// isListItem reports whether a line could be Markdown's rather than a removal.
func (p *parser) isListItem(i int) bool {
	text := p.text(i)
	return text == "---" || len(text) > 2 && text[:2] == "- " && !p.starts(i, "-  ", "- \t", "- * ", "- */")
}

// startsList reports whether a list of sentences follows the empty line i, in
// a place where only prose or the end of the text comes after it.
func (p *parser) startsList(i, limit int) bool {
	return p.text(i) == "" && limit == len(p.lines) && p.isListItem(i+1) && strings.Count(p.text(i+1), " ") > 2
}

// isBoundary reports whether line i cannot belong to a hunk that is still owed
// the given numbers of lines.
func (p *parser) isBoundary(i, oldCount, newCount int) bool {
	text := p.text(i)
	switch {
	case p.isUnifiedHeader(i):
		// Changing "-- x" to "++ y" looks the same as a header.
		name, _ := headerName(text[4:])
		if next := p.skipBlank(i + 2); !p.starts(next, "@@") {
			return (oldCount == 0 && newCount == 0 || p.text(i+1) == "+++ "+devNull) && p.knows(name)
		}
		return oldCount != 1 || newCount != 1 || name == devNull || p.knows(name)
	case text == "-- " || text == "--":
		// The signature of git format-patch is git's version.
		next := p.text(i + 1)
		return next != "" && '0' <= next[0] && next[0] <= '9'
	}
	return p.isContextHeader(i) ||
		p.starts(i, "@@", "```", "~~~", "diff -", "Index: ", "Only in ", "Binary files ", "GIT binary patch") ||
		p.starts(i, "From ") && strings.HasSuffix(text, " 2001")
}
