// Package unidiff applies the diffs that repair tools and language models emit:
// unified, git or context format, with prose around them, foreign paths, wrong
// numbers or other line endings. It mends a diff's form and says so, but never
// its content: Apply has no fuzz, no reversal and no partial application.
// ApplyParts lets each file's part stand alone, and takes stale context if asked.
//
// A diff may be 16 MiB long and a patched file 64 MiB. A diff that needs more
// searching than a fixed budget allows is rejected, which keeps time near linear.
package unidiff

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

const (
	maxDiffBytes = 16 << 20
	maxFileBytes = 64 << 20
	maxPathBytes = 1024
	maxNameBytes = 255

	// The budget is counted in comparisons of two lines.
	maxWork    = 500_000_000
	lookupWork = 500 // to ask the tree about one path
	rereadWork = 4   // per byte of a file that is patched or copied again
)

// ErrEmpty means blank text, or a diff that changes nothing.
var ErrEmpty = errors.New("the diff changes nothing")

// Rejection says why a diff does not apply.
type Rejection struct { //nolint:errname // a verdict on the diff, named as the domain names it
	Line   int // of the diff, from 1
	Reason string
}

func (r *Rejection) Error() string { return fmt.Sprintf("line %d: %s", r.Line, r.Reason) }

func reject(line int, format string, args ...any) error {
	return &Rejection{Line: line, Reason: printable(fmt.Sprintf(format, args...))}
}

// Change is the new state of one file. A rename is a deletion and a new file.
type Change struct {
	Path               string // relative, with slashes, and through no symbolic link
	Content            []byte
	Delete, Executable bool
}

// Result is what a diff does to a tree.
type Result struct {
	Changes []Change // sorted by path; only files that really differ
	Repairs []string // each repair made to the diff, for people
}

// Apply works out what text does to tree. It only reads, and follows no link
// out of the tree. The error is ErrEmpty, a *Rejection, or else an I/O fault.
func Apply(tree fs.FS, text []byte) (Result, error) {
	w := newWorkspace(tree)
	patches, err := w.read(text, false)
	if err != nil {
		return Result{}, err
	}
	for _, p := range patches {
		if err := w.apply(p); err != nil {
			return Result{}, err
		}
	}
	changes := w.changes()
	if len(changes) == 0 {
		return Result{}, ErrEmpty
	}
	return Result{Changes: changes, Repairs: w.repairs.list}, nil
}

// read parses a diff. If partwise, a part about a binary file or a link does not reject the rest.
func (w *workspace) read(text []byte, partwise bool) ([]*patch, error) {
	if len(text) > maxDiffBytes {
		return nil, reject(1, "the diff is past the limit of %d MiB", maxDiffBytes>>20)
	}
	lines, err := decode(text, &w.repairs, partwise)
	if err != nil {
		return nil, err
	}
	patches, err := parse(lines, &w.repairs, w.knows, partwise)
	if err == nil {
		w.learnPrefixes(patches)
	}
	return patches, err
}

// repairs lists each repair once, in the order made.
type repairs struct {
	list []string
	seen map[string]bool
}

func (r *repairs) add(format string, args ...any) {
	text := printable(fmt.Sprintf(format, args...))
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	if !r.seen[text] {
		r.seen[text] = true
		r.list = append(r.list, text)
	}
}

// keep forgets all but the first n repairs.
func (r *repairs) keep(n int) {
	for _, text := range r.list[n:] {
		delete(r.seen, text)
	}
	r.list = r.list[:n]
}

func printable(message string) string { return strings.ToValidUTF8(message, "\uFFFD") }

type budget int

func (b *budget) spend(work int) { *b -= budget(work) }

func (b *budget) check(line int, name string) error {
	if *b < 0 {
		return reject(line, "%s: the diff is past the limit on searching; give right paths and line numbers, and each file once", name)
	}
	return nil
}
