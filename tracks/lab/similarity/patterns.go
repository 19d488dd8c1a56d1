package similarity

import (
	"github.com/scoreline/scoreline/internal/format/lexer"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	// flagScore is the score from which autOScan flags a pattern.
	flagScore = 0.7
	// patternWords is shorter than gramWords, since patterns are often a few lines.
	patternWords = 6
)

// Match is how much of one pattern a submission holds.
type Match struct {
	Pattern event.Pattern
	// Score is the part of the pattern that was found, from 0 to 1.
	Score  float64
	Places []Place
}

// Flagged reports whether enough was found to deserve a look.
func (m Match) Flagged() bool { return m.Score >= flagScore }

// Dictionary looks for patterns, outside the starter code.
type Dictionary struct {
	patterns []event.Pattern
	// grams holds each pattern as read in each language, since none names its own.
	grams map[lexer.Language][][]uint64
}

// A snippet's variables are used outside it, so none of it is taken for padding.
var snippets = reading{length: patternWords, shortest: patternWords, window: 1, keepPadding: true}

// NewDictionary prepares patterns.
func NewDictionary(patterns []event.Pattern, starter []File) *Dictionary {
	d := &Dictionary{patterns: patterns, grams: map[lexer.Language][][]uint64{}}
	given := snippets.everyGram(starter)
	for _, lang := range []lexer.Language{lexer.C, lexer.CPP, lexer.Java, lexer.Python} {
		for _, pattern := range patterns {
			var code document
			snippets.add(&code, split(lang, File{Text: pattern.Code}))
			d.grams[lang] = append(d.grams[lang], code.hashes(given))
		}
	}
	return d
}

// Match scores each pattern, in order, by the file that holds most of it.
func (d *Dictionary) Match(files []File) []Match {
	matches := make([]Match, len(d.patterns))
	for i, pattern := range d.patterns {
		matches[i].Pattern = pattern
	}
	for _, file := range files {
		lang, known := lexer.LanguageOf(file.Path)
		if !known {
			continue
		}
		code := snippets.read([]File{file})
		starts := map[uint64][]int{}
		for _, g := range code.grams {
			starts[g.hash] = append(starts[g.hash], g.statement)
		}
		for i, wanted := range d.grams[lang] {
			if score, places := code.find(wanted, starts); score > matches[i].Score {
				matches[i].Score, matches[i].Places = score, places
			}
		}
	}
	return matches
}

// find returns the part of wanted that d holds, and where.
func (d document) find(wanted []uint64, starts map[uint64][]int) (float64, []Place) {
	found, hits := 0, make([]int, len(d.statements))
	for _, h := range wanted {
		found += min(1, len(starts[h]))
		for _, i := range starts[h] {
			hits[i]++
		}
	}
	// Idioms of the pattern turn up all over a file, so only the stretches that
	// hold at least half as much as the best are shown.
	var places []Place
	var sizes []int
	last, largest := -1, 0
	for i, n := range hits {
		if n == 0 {
			continue
		}
		if !d.follows(last, i) || d.statements[last].function != d.statements[i].function {
			places, sizes = append(places, d.statements[i].place), append(sizes, 0)
		}
		places[len(places)-1].reach(d.statements[i].place)
		sizes[len(sizes)-1] += n
		last, largest = i, max(largest, sizes[len(sizes)-1])
	}
	var shown []Place
	for i, place := range places {
		if 2*sizes[i] >= min(largest, found) {
			shown = append(shown, place)
		}
	}
	return float64(found) / float64(max(1, len(wanted))), shown
}
