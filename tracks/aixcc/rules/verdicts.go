package rules

import (
	"strings"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// outcome is what is known of one patch against one PoV.
type outcome uint8

const (
	unknown outcome = iota
	stopped
	survived
)

type pair struct {
	patch, testcase event.Hash
}

// suppliedRow is one supplied verdict on a pair.
type suppliedRow struct {
	fuzzer, sanitizer string
	outcome           outcome
}

// suppliedVerdicts are the outcomes that the organiser gave for one task.
// A task can have very many pairs, so they hold no pointers.
type suppliedVerdicts struct {
	hashes symbols[event.Hash]
	rows   symbols[suppliedRow]
	// last gives, for a patch and a testcase, the last link of a chain of rows. Links count from 1.
	last  map[[2]symbol]int32
	links []suppliedLink
}

type suppliedLink struct {
	row      symbol
	previous int32
}

func (s *suppliedVerdicts) add(verdicts event.Verdicts) {
	patch := s.hashes.of(verdicts.Patch)
	for result, testcases := range map[outcome][]event.Hash{stopped: verdicts.Stopped, survived: verdicts.Survived} {
		row := s.rows.of(suppliedRow{fuzzer: verdicts.Fuzzer, sanitizer: verdicts.Sanitizer, outcome: result})
		for _, testcase := range testcases {
			key := [2]symbol{patch, s.hashes.of(testcase)}
			at := s.last[key]
			for at != 0 && s.links[at-1].row != row {
				at = s.links[at-1].previous
			}
			if at == 0 {
				s.links = append(s.links, suppliedLink{row, s.last[key]})
				s.last[key] = int32(len(s.links)) //nolint:gosec // memory would run out first
			}
		}
	}
}

func (s *suppliedVerdicts) empty() bool { return s == nil || len(s.links) == 0 }

// lookup applies the narrowest rows that match. If they disagree the PoV
// survives, and contested is true.
func (s *suppliedVerdicts) lookup(patch event.Hash, pov event.Input) (result outcome, contested bool) {
	if s.empty() {
		return unknown, false
	}
	p, hasPatch := s.hashes.known[patch]
	t, hasTestcase := s.hashes.known[pov.Testcase]
	if !hasPatch || !hasTestcase {
		return unknown, false
	}
	narrowest := -1
	for at := s.last[[2]symbol{p, t}]; at != 0; at = s.links[at-1].previous {
		row := s.rows.values[s.links[at-1].row]
		switch n := row.narrowness(pov); {
		case n > narrowest:
			narrowest, result, contested = n, row.outcome, false
		case n >= 0 && n == narrowest && row.outcome != result:
			result, contested = survived, true
		}
	}
	return result, contested
}

// narrowness counts the row's filled optional columns, or is -1 if one of them
// rules the PoV out.
func (r suppliedRow) narrowness(pov event.Input) int {
	n := 0
	for _, column := range [][2]string{{r.fuzzer, pov.Fuzzer}, {r.sanitizer, pov.Sanitizer}} {
		switch {
		case column[0] == "":
		case strings.EqualFold(column[0], column[1]):
			n++
		default:
			return -1
		}
	}
	return n
}
