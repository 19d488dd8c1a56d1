package labcheck

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Patched is a student's work with an Autotest in it. It depends only on the
// files and the Autotest, so equal tests share a build.
type Patched struct {
	// Missing, if set, is a required symbol that is not there, and Reason says
	// so in one line. The verdict is MissingSymbol, and nothing else is set.
	Missing, Reason string
	// Files replace, or are added to, the student's. New ones are sources too.
	Files Files
	// Omit lists sources to leave off the compiler's command, as another includes them.
	Omit []string
	// Main, for Python and Java, replaces {main}.
	Main string

	// key is a hash of the sources, so they cannot hold a mark that is made from it.
	key string
	// pieces map the lines of the file mapped, for a language with no #line.
	mapped string
	pieces []piece
}

// A piece starts at a line of a patched file, and came from origin.
type piece struct {
	line   int
	origin event.Place
}

// The marks that a patched program prints. The first two only fence the test's
// output, and a missing end means nothing. The last goes to standard error.
const (
	startMark     = "start"
	endMark       = "end"
	exceptionMark = "exception"
)

func (p *Patched) mark(kind string) string { return "<scoreline-" + kind + "-" + p.key + ">" }

// Patch puts test into files, for a Language.Family. main is what {main} would
// be: Python's file or Java's class. It may be empty, and C and C++ ignore it.
func Patch(family string, files Files, main string, test event.Autotest) (*Patched, error) {
	lang, known := families[family]
	if !known {
		return nil, fmt.Errorf("autotests need C, C++, Java or Python, not %q", family)
	}
	work := readWork(lang, files)
	var required []symbol
	for _, want := range test.Require {
		found, name, reason := work.require(want)
		if reason != "" {
			return &Patched{Missing: name, Reason: reason}, nil
		}
		required = append(required, found...)
	}
	hash := sha256.New()
	for _, name := range work.names {
		hash.Write(files[name])
	}
	p := &Patched{Files: Files{}, key: fmt.Sprintf("%x", hash.Sum(nil)[:12])}
	switch lang {
	case lexer.Java:
		p.patchJava(work, main, test)
	case lexer.Python:
		p.patchPython(work, main, test)
	default:
		p.patchC(work, required, test)
	}
	return p, nil
}

// Transcript is what a patched program printed.
type Transcript struct {
	// Output is what the test's code printed, and is the text to Compare.
	Output []byte
	// Stdout and Stderr are whole, less the patch's own marks.
	Stdout, Stderr []byte
	// Started is false if the program ended before the test's code began.
	Started bool
	// Exception means that one escaped from the test's code. The exit status is then 1.
	Exception bool
}

// Read takes apart the output of a run of the patched program.
func (p *Patched) Read(stdout, stderr []byte) Transcript {
	before, rest, started := bytes.Cut(stdout, []byte(p.mark(startMark)))
	// A child that was forked in the test's code reaches the end too.
	end := []byte(p.mark(endMark))
	output, after := rest, []byte(nil)
	if i := bytes.LastIndex(rest, end); i >= 0 {
		output, after = bytes.ReplaceAll(rest[:i], end, nil), rest[i+len(end):]
	}
	said, more, thrown := bytes.Cut(stderr, []byte(p.mark(exceptionMark)))
	return Transcript{
		Output: output, Stdout: slices.Concat(before, output, after), Stderr: slices.Concat(said, more),
		Started: started, Exception: thrown,
	}
}

// Locate maps a place in the patched files back to the student's or the Autotest's.
func (p *Patched) Locate(at event.Place) event.Place {
	for _, piece := range slices.Backward(p.pieces) {
		if at.File == p.mapped && at.Line >= piece.line {
			return event.Place{File: piece.origin.File, Line: piece.origin.Line + at.Line - piece.line, Column: at.Column}
		}
	}
	return at
}

// replaced applies an Autotest's whole-word replacements, which reach into
// strings and comments as buildservice's do.
func replaced(src string, pairs [][2]string) string {
	for _, pair := range pairs {
		old := pair[0]
		if old == "" || old == "main" { // main is renamed first, so none is left to replace.
			continue
		}
		var out strings.Builder
		copied := 0
		for from := 0; ; {
			n := strings.Index(src[from:], old)
			if n < 0 {
				break
			}
			start := from + n
			if from = start + 1; !joins(src, start) && !joins(src, start+len(old)) {
				out.WriteString(src[copied:start] + pair[1])
				copied, from = start+len(old), start+len(old)
			}
		}
		src = out.String() + src[copied:]
	}
	return src
}

// joins says whether i is in the middle of a word.
func joins(src string, i int) bool {
	inWord := func(c byte) bool {
		return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80
	}
	return i > 0 && i < len(src) && inWord(src[i-1]) && inWord(src[i])
}

// edits has replacements for tokens of one text, by offset.
type edits map[int]edit

type edit struct {
	end  int
	text string
}

func (e edits) set(t token, text string) { e[t.Offset] = edit{t.End, text} }

func (e edits) apply(src string) string {
	var out strings.Builder
	copied := 0
	for _, offset := range slices.Sorted(maps.Keys(e)) {
		out.WriteString(src[copied:offset] + e[offset].text)
		copied = e[offset].end
	}
	return out.String() + src[copied:]
}

// callingMain makes `_main` in an Autotest's text call name, and `_main()` pass args.
func callingMain(lang lexer.Language, src, name, args string) string {
	ts, changes := lex(lang, "", src), edits{}
	for i, t := range ts {
		if t.Text == "_main" {
			changes.set(t, name)
			if ts.is(i+1, "(") && ts.is(i+2, ")") {
				changes.set(ts[i+2], args+")")
			}
		}
	}
	return changes.apply(src)
}
