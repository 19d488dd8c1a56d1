package testbed

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/tracks/repair/testlog"
)

// proof is how well the witness bears out what a log says of a test. A patch needs as much as the gold program has.
type proof uint8

const (
	// byFunction means that a test of the same function ended so. Some log formats garble a test's parameters.
	byFunction proof = 1 << iota
	byName
	// outermost means that the runner was not started by another Python process, such as the program's.
	outermost
)

func (p proof) covers(other proof) bool { return p&other == other }

// sighting is how a test ended in one runner.
type sighting struct {
	id      string
	status  witness.Status
	message string
	proof   proof
}

// sightings are indexed by each name that a log may give a test.
type sightings map[string][]sighting

func index(record witness.Record) sightings {
	all := sightings{}
	for _, runner := range record.Runners {
		where := outermost
		if runner.Inside {
			where = 0
		}
		for _, test := range runner.Tests {
			if test.Problem {
				continue
			}
			id := strings.ReplaceAll(test.ID, "::()", "")
			word, _, _ := strings.Cut(id, " ")
			for name, how := range map[string]proof{functionOf(id): byFunction, word: byFunction | byName, id: byFunction | byName} {
				all[name] = append(all[name], sighting{id, test.Status, test.Message, how | where})
			}
		}
	}
	return all
}

// functionOf ends in a bracket, so that it is no test's own name.
func functionOf(id string) string {
	function, _, _ := strings.Cut(id, "[")
	return function + "[]["
}

// unittestName is how unittest prints a test. From Python 3.11 the brackets hold the method too.
var unittestName = regexp.MustCompile(`^(\w+) \(([\w.]+)\)$`)

// of returns the sightings of a listed test, or else those of its function.
func (all sightings) of(test string) []sighting {
	name := strings.ReplaceAll(test, "::()", "")
	if m := unittestName.FindStringSubmatch(name); m != nil {
		name = strings.TrimSuffix(m[2], "."+m[1]) + "." + m[1]
	}
	if len(all[name]) == 0 {
		name = functionOf(name)
	}
	return all[name]
}

// proves looks for a sighting that agrees with the log. For a test that failed there, any will do.
func (all sightings) proves(o testlog.Outcome) (p proof) {
	seen := all.of(o.Test)
	if o.OK && oneFails(seen) {
		return 0
	}
	for _, s := range seen {
		if !o.OK || !s.status.Failed() && (s.status != witness.Skip || o.Status == testlog.Skipped) {
			p = max(p, s.proof)
		}
	}
	return p
}

// oneFails reports whether any of the tests that share a name in the log, which cuts off their parameters, failed in each of its runs.
func oneFails(seen []sighting) bool {
	passed := map[string]bool{}
	for _, s := range seen {
		passed[s.id] = passed[s.id] || !s.status.Failed()
	}
	return slices.ContainsFunc(seen, func(s sighting) bool { return s.proof.covers(byName|outermost) && !passed[s.id] })
}

// complaint says why a test that failed in the log did so, if the witness knows.
func (all sightings) complaint(o testlog.Outcome) string {
	for _, s := range all.of(o.Test) {
		if !o.OK && s.status.Failed() {
			return shorten(strings.Join(strings.Fields(s.message), " "), maxQuote)
		}
	}
	return ""
}
