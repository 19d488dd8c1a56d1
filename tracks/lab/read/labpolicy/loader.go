package labpolicy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/format/spelling"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	maxTests  = 10_000
	maxListed = 50 // of faults, and of warnings
)

// loader builds a Policy. It carries on past a fault, so that all are found.
type loader struct {
	Policy
	dir              string // empty for a task that has no folder
	faults, warnings []remark
	sections         map[*yaml.Node]*section
	known            []event.Language
	testPlaces       map[string]value  // by name
	folders          map[string]string // hashes, by what they were made from
	// timed holds the tests whose time limit an optional key has set.
	timed map[string]bool
	// runOnly holds the tests that are meant to check no result.
	runOnly map[string]bool
	// blanks, unless nil, takes the expected outputs that are missing, which are then no fault.
	blanks *[]Blank
}

// remark is a fault or a warning.
type remark struct {
	place event.Place
	text  string
}

func newLoader(dir string) *loader {
	return &loader{
		Policy: Policy{contents: map[string]content{}}, dir: dir, known: Languages(),
		sections: map[*yaml.Node]*section{}, testPlaces: map[string]value{}, folders: map[string]string{},
		timed: map[string]bool{}, runOnly: map[string]bool{},
	}
}

// add takes a test, whose name is given at place.
func (l *loader) add(place value, test event.Test) {
	if _, taken := l.testPlaces[test.Name]; taken {
		place.fail("another test is already named %q", test.Name)
	}
	l.testPlaces[test.Name] = place
	l.assignment.Tests = append(l.assignment.Tests, test)
}

// tests gives the items of a list of tests, or none if they are too many.
func tests(list value) []value {
	items := list.items()
	if len(items) > maxTests {
		list.fail("has %d tests, past the limit of %d", len(items), maxTests)
		return nil
	}
	return items
}

func (l *loader) finish(file, name string) (*Policy, error) {
	for _, s := range l.sections {
		s.warnOfUnknownKeys()
	}
	l.Name, l.Warnings = cmp.Or(l.Name, name), listed(l.warnings)
	if len(l.faults) == 0 {
		return &l.Policy, nil
	}
	// A mistyped key is often the cause of a fault.
	lines := append([]string{file + " cannot be used:"}, listed(l.faults)...)
	for _, warning := range l.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	return nil, errors.New(strings.Join(lines, "\n  "))
}

func listed(remarks []remark) []string {
	slices.SortFunc(remarks, func(a, b remark) int {
		return cmp.Or(cmp.Compare(a.place.File, b.place.File), cmp.Compare(a.place.Line, b.place.Line), cmp.Compare(a.text, b.text))
	})
	remarks = slices.Compact(remarks)
	var lines []string
	for i, r := range remarks {
		if i == maxListed {
			return append(lines, fmt.Sprintf("and %d more", len(remarks)-i))
		}
		lines = append(lines, printable(r.place.String()+": "+r.text))
	}
	return lines
}

// section is a mapping, and the keys that have been asked of it. Those are the
// known keys, so there is no second list to keep in step.
type section struct {
	entries []entry
	byKey   map[string]value
	asked   map[string]bool
}

func (s *section) warnOfUnknownKeys() {
	if len(s.asked) == 0 {
		return
	}
	known := slices.Sorted(maps.Keys(s.asked))
	for _, e := range s.entries {
		if key := plainKey(e.key); !s.asked[key] {
			e.warn("is not a known key, and is ignored; did you mean %q?", nearestKey(key, known))
		}
	}
}

// keyWords lead from words that people write to those that the keys have.
var keyWords = map[string]string{
	"due": "deadline", "late": "deadline", "penalty": "deadline", "stdout": "expected", "answer": "expected",
	"stdin": "input", "timeout": "limits", "marks": "points", "score": "points", "ram": "memory",
}

// nearestKey prefers the keys that share the most words with an unknown one.
func nearestKey(key string, known []string) string {
	var nearest []string
	most := 0
	for _, candidate := range known {
		shared, words := 0, strings.Split(candidate, "_")
		for word := range strings.SplitSeq(key, "_") {
			if slices.Contains(words, word) || slices.Contains(words, keyWords[word]) {
				shared++
			}
		}
		if shared > most {
			nearest, most = nil, shared
		}
		if shared == most {
			nearest = append(nearest, candidate)
		}
	}
	if suggest(key, known) != "" { // a slip of the fingers
		nearest = known
	}
	return spelling.Nearest(key, nearest)
}

// suggest ends a message with the choice that word is a likely typo of, if any.
func suggest(word string, choices []string) string {
	hint, best := "", min(3, len(word)/2+1)
	for _, choice := range choices {
		if max(len(word)-len(choice), len(choice)-len(word)) >= best {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); distance < best {
			hint, best = fmt.Sprintf("; did you mean %q?", choice), distance
		}
	}
	return hint
}

// printable keeps a user's text from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
}
