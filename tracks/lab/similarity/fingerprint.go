package similarity

import (
	"slices"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

const (
	// gramWords is the length of a hashed run, and shortestGram that of one cut
	// short by the end of its thread.
	gramWords, shortestGram = 12, 5
	// window is winnowing's: of so many runs in a row, one at least is kept.
	window = 4
)

// gram is the hash of a run of words that starts in a statement.
type gram struct {
	hash      uint64
	statement int
}

// reading is one way to turn files into grams.
type reading struct {
	length, shortest, window int
	keepPadding              bool
}

// winnowed gives the fingerprints by which submissions are compared.
var winnowed = reading{length: gramWords, shortest: shortestGram, window: window}

// document is files as they are compared.
type document struct {
	statements []statement
	grams      []gram
}

func (r reading) read(files []File) document {
	var d document
	for _, file := range files {
		if lang, known := lexer.LanguageOf(file.Path); known {
			r.add(&d, split(lang, file))
		}
	}
	return d
}

// add hashes one file. A run that passes the end of its statement goes on in
// the next statement that shares a variable, so it is blind to whatever was
// put between the two.
func (r reading) add(d *document, statements []statement) {
	if !r.keepPadding {
		statements = withoutPadding(statements)
	}
	next := threads(statements)
	var run []word
	var hashes []uint64
	for i, s := range statements {
		run, hashes = append(run[:0], s.words...), hashes[:0]
		want := len(s.words) + r.length - 1
		for j := next[i]; j > 0 && len(run) < want; j = next[j] {
			run = append(run, statements[j].words[:min(len(statements[j].words), want-len(run))]...)
		}
		for start := 0; start < len(s.words) && len(run)-start >= r.shortest; start++ {
			hashes = append(hashes, hash(run[start:min(len(run), start+r.length)]))
		}
		for start := range min(len(hashes), max(1, len(hashes)-r.window+1)) {
			least := gram{slices.Min(hashes[start:min(len(hashes), start+r.window)]), len(d.statements) + i}
			if len(d.grams) == 0 || d.grams[len(d.grams)-1] != least {
				d.grams = append(d.grams, least)
			}
		}
	}
	d.statements = append(d.statements, statements...)
}

// threads gives for each statement the next one of its function that shares a
// variable with it, or 0.
func threads(statements []statement) []int {
	next := make([]int, len(statements))
	nextUse := map[[2]int]int{}
	for i, s := range slices.Backward(statements) {
		for _, w := range s.words {
			if !w.variable {
				continue
			}
			key := [2]int{s.function, int(w.name)}
			if j := nextUse[key]; j > i && (next[i] == 0 || j < next[i]) {
				next[i] = j
			}
			nextUse[key] = i
		}
	}
	return next
}

// hash spells a name as the place of its first use in the run. That keeps which
// names are the same, and depends on nothing outside the run.
func hash(run []word) uint64 {
	const odd = 0x9E3779B97F4A7C15
	h := uint64(len(run))
	for _, w := range run {
		var symbol uint64
		for i := range len(w.text) {
			symbol = symbol*257 + uint64(w.text[i])
		}
		if w.name != 0 {
			for run[symbol].name != w.name {
				symbol++
			}
		}
		h = (h ^ symbol) * odd
		h ^= h >> 32
	}
	return h
}

// everyGram returns all grams of files, so that none is missed for having
// other neighbours, or for being unused, before a student adds to them.
func (r reading) everyGram(files []File) map[uint64]bool {
	all := map[uint64]bool{}
	r.window = 1
	for _, r.keepPadding = range []bool{false, true} {
		for _, g := range r.read(files).grams {
			all[g.hash] = true
		}
	}
	return all
}

// hashes returns the distinct hashes that are not excluded, in order.
func (d document) hashes(excluded map[uint64]bool) []uint64 {
	var hashes []uint64
	for _, g := range d.grams {
		if !excluded[g.hash] {
			hashes = append(hashes, g.hash)
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
