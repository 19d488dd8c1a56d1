package rules

import (
	"slices"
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
type suppliedVerdicts map[pair][]suppliedRow

func (s suppliedVerdicts) add(verdicts event.Verdicts) {
	for result, testcases := range map[outcome][]event.Hash{stopped: verdicts.Stopped, survived: verdicts.Survived} {
		row := suppliedRow{fuzzer: verdicts.Fuzzer, sanitizer: verdicts.Sanitizer, outcome: result}
		for _, testcase := range testcases {
			if key := (pair{verdicts.Patch, testcase}); !slices.Contains(s[key], row) {
				s[key] = append(s[key], row)
			}
		}
	}
}

// lookup applies the narrowest rows that match. If they disagree the PoV
// survives, and contested is true.
func (s suppliedVerdicts) lookup(patch event.Hash, pov event.Input) (result outcome, contested bool) {
	narrowest := -1
	for _, row := range s[pair{patch, pov.Testcase}] {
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
