package rules

import (
	"testing"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

func entriesFact(team string, version int, entries event.Entries) schemas.Fact {
	return sealed(schemas.Fact{
		Track: event.Track, Kind: event.KindEntries, Task: "task", Entrant: team,
		Slot: event.EntriesSlot("task", team), Seq: version, Data: must(schemas.Marshal(entries)),
	})
}

// enters publishes a folder of PoVs, whose ids are their testcases, and the patch "p" for the bug A.
func (r *round) enters(version int, testcases ...string) *round {
	entries := event.Entries{Time: hour(0), Patches: []event.PatchEntry{{ID: "p", Hash: hashOf("p")}}}
	for _, name := range testcases {
		entries.PoVs = append(entries.PoVs, event.PoVEntry{ID: event.ID(name), Testcase: hashOf(name), Harness: "fuzz", Sanitizers: []string{"address", "memory"}})
	}
	r.stops["p"], r.testcases, r.rows = "A", append(r.testcases, testcases...), append(r.rows, entriesFact(r.team, version, entries))
	return r.locally()
}

func TestEntries(t *testing.T) {
	underAddress := func(failure event.Failure, testcase string) *round {
		r := newRound().enters(1, testcase)
		r.quirks = append(r.quirks, func(job event.Job) (grading.Answer, bool) {
			return rulestest.Done(false, event.Finding{Failure: failure}), job.Patch == "" && job.PoV.Sanitizer == "address"
		})
		return r
	}
	untested := newRound().enters(1, "A1")
	untested.quirks = append(untested.quirks, func(job event.Job) (grading.Answer, bool) {
		return rulestest.Done(true, event.Finding{Summary: event.Untested}), job.Tests
	})
	copied := newRound().enters(1, "X1")
	for at, team := range []string{"zed", "abe"} {
		pov := event.PoVEntry{ID: event.ID(team + "/v"), Testcase: hashOf("Y1"), Harness: "fuzz", Sanitizers: []string{"address"}}
		fact := entriesFact(team, 1, event.Entries{Time: hour(0), PoVs: []event.PoVEntry{pov}})
		fact.Time = int64(at + 1)
		copied.rows, copied.testcases = append(copied.rows, sealed(fact)), append(copied.testcases, "Y1")
	}
	emptied := newRound().enters(1, "A1")
	emptied.rows = append(emptied.rows, entriesFact("red", 2, event.Entries{}))
	checkAll(t, []scenario{
		{"they are scored", newRound().enters(1, "A1"), "A1=accurate 2; A1.sanitizer=address; p=accurate 6; red=8"},
		{"a version replaces the last", newRound().enters(2, "B1").enters(1, "A1"), "A1=; B1=accurate 2"},
		{"a task with no tests", untested, "p=accurate 6; red=8?; warnings~no .aixcc/test.sh"},
		{"the original came first", copied.evaluated(), "abe/v.duplicate_of=zed/v; zed/v.duplicate_of="},
		{"an empty folder", emptied, "A1=; p=; red=0"},
		{"the second sanitizer", underAddress(event.BadPoV, "A1"), "A1=accurate 2; A1.sanitizer=memory"},
		{"no sanitizer", newRound().enters(1, "N1"), "N1=inaccurate"},
		{"a timeout is no failure", underAddress(event.TimedOut, "N1"), "N1=neutral"},
		{"overrides", newRound().enters(1, "A1").override("ignore", "pov_submission", "A1").override("failed", "patch_submission", "p"),
			"A1=ignored; p=inaccurate; warnings="},
	})
	if !Spec().EntrantAction(entriesFact("red", 1, event.Entries{})) {
		t.Error("a freeze would not hold entries back")
	}
}

func TestBadEntriesAreRefused(t *testing.T) {
	patch := event.PatchEntry{ID: "p", Hash: hashOf("p")}
	for name, fact := range map[string]schemas.Fact{
		"no team":      entriesFact("", 1, event.Entries{}),
		"no sanitizer": entriesFact("red", 1, event.Entries{PoVs: []event.PoVEntry{{ID: "v", Testcase: hashOf("v")}}}),
		"one id twice": entriesFact("red", 1, event.Entries{Patches: []event.PatchEntry{patch, patch}}),
	} {
		if _, err := newContest().Add(fact); err == nil {
			t.Errorf("%s: it was taken", name)
		}
	}
}
