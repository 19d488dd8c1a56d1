package unidiff

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const devNull = "/dev/null"

// patch is the part of a diff that concerns one file.
type patch struct {
	line             int
	oldName, newName string // as written, prefixes included
	from, to         string // of a git rename or copy
	create, remove   bool
	copied           bool
	// diff -N dates an absent file 1970, but so may a real file be dated.
	oldEpoch, newEpoch bool
	executable         *bool
	crlf               bool // the headers end in CRLF, so the hunks' endings say nothing
	hunks              []hunk
	// A part about no text file has a refusal.
	binary, link bool
	refusal      error
}

func (p *patch) name() string {
	if p.create {
		return p.bare(p.newName)
	}
	return cmp.Or(p.from, p.bare(p.oldName))
}

type parser struct {
	lines   []line
	at      int
	patches []*patch
	repairs *repairs
	knows   func(name string) bool // whether a header's name leads to a file
	// partwise leaves a refusal with its part. gitEnd is the line after the last git header.
	partwise bool
	gitEnd   int
}

func parse(lines []line, repairs *repairs, knows func(string) bool, partwise bool) ([]*patch, error) {
	p := &parser{lines: lines, repairs: repairs, knows: knows, partwise: partwise, gitEnd: -1}
	for p.at < len(lines) {
		if err := p.next(); err != nil {
			return nil, err
		}
	}
	if len(p.patches) == 0 {
		return nil, reject(1, "the text holds no unified or context diff")
	}
	return p.patches, nil
}

// text is "" past the end.
func (p *parser) text(i int) string {
	if i < 0 || i >= len(p.lines) {
		return ""
	}
	return p.lines[i].text
}

func (p *parser) starts(i int, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(p.text(i), prefix) {
			return true
		}
	}
	return false
}

func (p *parser) skipBlank(i int) int {
	for i < len(p.lines) && p.lines[i].text == "" {
		i++
	}
	return i
}

func (p *parser) isUnifiedHeader(i int) bool { return p.starts(i, "--- ") && p.starts(i+1, "+++ ") }

func (p *parser) isContextHeader(i int) bool {
	return p.starts(i, "*** ") && p.starts(i+1, "--- ") && p.starts(i+2, contextRule)
}

func (p *parser) next() error {
	text := p.text(p.at)
	if p.partwise {
		text = strings.TrimRight(text, " \t")
	}
	switch {
	case p.starts(p.at, "diff --git "):
		return p.gitHeader()
	case p.isUnifiedHeader(p.at), p.isContextHeader(p.at):
		return p.fileHeader(p.begin())
	case p.starts(p.at, "@@"):
		return p.addHunk(p.unifiedHunk)
	case p.starts(p.at, contextRule) && p.starts(p.at+1, "*** "):
		return p.addHunk(p.contextHunk)
	case text == "GIT binary patch", p.starts(p.at, "Binary files ") && strings.HasSuffix(text, " differ"):
		return p.binaryPart()
	case p.starts(p.at, "--- ", "+++ ") && p.starts(p.at+1, "@@"):
		return reject(p.at+1, "a file's header needs both a --- and a +++ line")
	case strings.TrimSpace(text) != "" && !p.starts(p.at, "diff ", "Index: ", "=====", "Only in "):
		p.repairs.add("ignored the text around the diff")
	}
	p.at++
	return nil
}

func (p *parser) begin() *patch {
	file := &patch{line: p.at + 1, crlf: p.lines[p.at].eol != "\n"}
	p.patches = append(p.patches, file)
	return file
}

func (p *parser) addHunk(read func(*patch) (hunk, error)) error {
	if len(p.patches) == 0 {
		return reject(p.at+1, "no --- and +++ lines name the file of this hunk")
	}
	file := p.patches[len(p.patches)-1]
	h, err := read(file)
	file.hunks = append(file.hunks, h)
	if slices.ContainsFunc(h.edits, func(l edit) bool { return strings.Contains(l.text, "\x00") }) {
		// A NUL that is added to a text file is damage to the diff.
		file.binary = file.binary || file.create || strings.Contains(strings.Join(h.side('-'), ""), "\x00")
		file.refusal = reject(h.line, "the diff holds binary data")
	}
	return err
}

// refuse rejects one file's part or, unless the parts stand alone, the diff.
func (p *parser) refuse(file *patch, format string, args ...any) error {
	if file.refusal = reject(p.at+1, format, args...); p.partwise {
		return nil
	}
	return file.refusal
}

// binaryPart reads a "Binary files" line, or git's encoded content.
func (p *parser) binaryPart() error {
	if p.at != p.gitEnd {
		file := p.begin()
		names := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(p.text(p.at)), "Binary files "), " differ")
		oldName, newName, _ := strings.Cut(names, " and ")
		file.oldName, file.newName = unquote(oldName), unquote(newName)
		file.create, file.remove = oldName == devNull, newName == devNull
	}
	file := p.patches[len(p.patches)-1]
	file.binary = true
	if err := cmp.Or(p.refuse(file, "the diff changes a binary file"), checkNames(file)); err != nil {
		return err
	}
	for p.at++; p.starts(p.at, "literal ", "delta "); p.at = p.skipBlank(p.at) {
		p.at++
		for p.text(p.at) != "" && !strings.Contains(p.text(p.at), " ") {
			p.at++
		}
	}
	return nil
}

func (p *parser) fileHeader(file *patch) error {
	file.oldName, file.oldEpoch = headerName(p.text(p.at)[4:])
	file.newName, file.newEpoch = headerName(p.text(p.at + 1)[4:])
	file.create = file.create || file.oldName == devNull
	file.remove = file.remove || file.newName == devNull
	p.at += 2
	if next := p.skipBlank(p.at); p.starts(next, " ", "+", "-") && !p.isUnifiedHeader(next) {
		return reject(next+1, "%s: the hunk lacks its @@ line", file.name())
	}
	return checkNames(file)
}

func checkNames(file *patch) error {
	if max(len(file.oldName), len(file.newName), len(file.from), len(file.to)) > maxPathBytes {
		return reject(file.line, "a path is past the limit of %d bytes", maxPathBytes)
	}
	return nil
}

func (p *parser) gitHeader() error {
	file := p.begin()
	file.oldName, file.newName = gitNames(strings.TrimPrefix(p.text(p.at), "diff --git "))
	for p.at++; ; p.at++ {
		field, value := gitField(p.text(p.at))
		switch field {
		case "":
			p.gitEnd = p.at
			if p.isUnifiedHeader(p.at) && !p.namesAnotherFile(file) {
				return p.fileHeader(file)
			}
			return checkNames(file)
		case "rename from", "copy from":
			file.from, file.copied = unquote(value), field == "copy from"
		case "rename to", "copy to":
			file.to = unquote(value)
		case "new file mode", "new mode", "deleted file mode", "old mode":
			mode, err := strconv.ParseUint(strings.TrimSpace(value), 8, 32)
			if kind := mode &^ 0o7777; err != nil || kind != 0 && kind != 0o100000 {
				file.link = true
				if err := p.refuse(file, "%.200s: mode %.20s is not that of a regular file", file.name(), value); err != nil {
					return err
				}
			}
			file.create = file.create || field == "new file mode"
			file.remove = file.remove || field == "deleted file mode"
			if strings.HasPrefix(field, "new") {
				file.executable = new(mode&0o100 != 0)
			}
		case "index":
			if strings.HasSuffix(value, " 120000") || strings.HasSuffix(value, " 160000") {
				file.link = true
				if err := p.refuse(file, "%.200s is a symbolic link or a submodule", file.name()); err != nil {
					return err
				}
			}
		}
	}
}

// namesAnotherFile tells a plain diff that follows a bare rename or mode change
// from that change's own --- and +++ lines.
func (p *parser) namesAnotherFile(file *patch) bool {
	if file.from == "" && file.executable == nil || file.create {
		return false
	}
	name, _ := headerName(p.text(p.at)[4:])
	return baseName(name) != baseName(file.name())
}

func gitField(text string) (field, value string) {
	for _, field := range []string{
		"index", "old mode", "new mode", "new file mode", "deleted file mode", "rename from",
		"rename to", "copy from", "copy to", "similarity index", "dissimilarity index",
	} {
		if value, found := strings.CutPrefix(text, field+" "); found {
			return field, value
		}
	}
	return "", ""
}

// gitNames relies on the two names being equally long, as they are unless
// other header lines give them again.
func gitNames(both string) (oldName, newName string) {
	both = strings.TrimSpace(both)
	if middle := len(both) / 2; len(both)%2 == 1 && both[middle] == ' ' {
		return unquote(both[:middle]), unquote(both[middle+1:])
	}
	oldName, newName, _ = strings.Cut(both, " ")
	return unquote(oldName), unquote(newName)
}

// timestamp finds a date whose tab became spaces on the way.
var timestamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(` +(\d{4}-\d\d-\d\d|[A-Z][a-z]{2} [A-Z][a-z]{2} +\d+) \d\d:\d\d.*$`)
})

func headerName(text string) (name string, epoch bool) {
	name, date, tabbed := strings.Cut(strings.TrimSpace(text), "\t")
	if !tabbed && strings.Contains(name, ":") {
		date = timestamp().FindString(name)
		name = strings.TrimSuffix(name, date)
	}
	name = unquote(name)
	if name == "a/dev/null" || name == "b/dev/null" || name == "dev/null" {
		name = devNull
	}
	return name, strings.Contains(date, "1970") && !strings.Contains(date, ".") ||
		strings.Contains(date, "1970-01-01") || strings.Contains(date, "1969-12-31")
}

func unquote(name string) string {
	name = strings.TrimSpace(name)
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return strings.ReplaceAll(name, `\`, "/")
}
