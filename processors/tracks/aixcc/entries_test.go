package aixcc

import (
	"testing"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/trackstest"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

func entriesFact(team string, version int, entries audit.Entries) schemas.Fact {
	return sealed(schemas.Fact{
		Track: audit.Track, Kind: audit.KindEntries, Task: "task", Entrant: team,
		Slot: audit.EntriesSlot("task", team), Seq: version, Data: must(schemas.Marshal(entries)),
	})
}

// enters publishes a folder of PoVs, whose ids are their testcases, and the patch "p" for the bug A.
func (r *round) enters(version int, testcases ...string) *round {
	entries := audit.Entries{Time: hour(0), Patches: []audit.PatchEntry{{ID: "p", Hash: hashOf("p")}}}
	for _, name := range testcases {
		entries.PoVs = append(entries.PoVs, audit.PoVEntry{ID: audit.ID(name), Testcase: hashOf(name), Harness: "fuzz", Sanitizers: []string{"address", "memory"}})
	}
	r.stops["p"], r.testcases, r.rows = "A", append(r.testcases, testcases...), append(r.rows, entriesFact(r.team, version, entries))
	return r.locally()
}

func TestEntries(t *testing.T) {
	underAddress := func(failure audit.Failure, testcase string) *round {
		r := newRound().enters(1, testcase)
		r.quirks = append(r.quirks, func(job audit.Job) (tracks.Answer, bool) {
			return trackstest.Done(false, audit.Finding{Failure: failure}), job.Patch == "" && job.PoV.Sanitizer == "address"
		})
		return r
	}
	untested := newRound().enters(1, "A1")
	untested.quirks = append(untested.quirks, func(job audit.Job) (tracks.Answer, bool) {
		return trackstest.Done(true, audit.Finding{Summary: audit.Untested}), job.Tests
	})
	copied := newRound().enters(1, "X1")
	for at, team := range []string{"zed", "abe"} {
		pov := audit.PoVEntry{ID: audit.ID(team + "/v"), Testcase: hashOf("Y1"), Harness: "fuzz", Sanitizers: []string{"address"}}
		fact := entriesFact(team, 1, audit.Entries{Time: hour(0), PoVs: []audit.PoVEntry{pov}})
		fact.Time = int64(at + 1)
		copied.rows, copied.testcases = append(copied.rows, sealed(fact)), append(copied.testcases, "Y1")
	}
	emptied := newRound().enters(1, "A1")
	emptied.rows = append(emptied.rows, entriesFact("red", 2, audit.Entries{}))
	checkAll(t, []scenario{
		{"they are scored", newRound().enters(1, "A1"), "A1=accurate 2; A1.sanitizer=address; p=accurate 6; red=8"},
		{"a version replaces the last", newRound().enters(2, "B1").enters(1, "A1"), "A1=; B1=accurate 2"},
		{"a task with no tests", untested, "p=accurate 6; red=8?; warnings~no .aixcc/test.sh"},
		{"the original came first", copied.evaluated(), "abe/v.duplicate_of=zed/v; zed/v.duplicate_of="},
		{"an empty folder", emptied, "A1=; p=; red=0"},
		{"the second sanitizer", underAddress(audit.BadPoV, "A1"), "A1=accurate 2; A1.sanitizer=memory"},
		{"no sanitizer", newRound().enters(1, "N1"), "N1=inaccurate"},
		{"a timeout is no failure", underAddress(audit.TimedOut, "N1"), "N1=neutral"},
		{"overrides", newRound().enters(1, "A1").override("ignore", "pov_submission", "A1").override("failed", "patch_submission", "p"),
			"A1=ignored; p=inaccurate; warnings="},
	})
	if !Track().EntrantAction(entriesFact("red", 1, audit.Entries{})) {
		t.Error("a freeze would not hold entries back")
	}
}

func TestBadEntriesAreRefused(t *testing.T) {
	patch := audit.PatchEntry{ID: "p", Hash: hashOf("p")}
	for name, fact := range map[string]schemas.Fact{
		"no team":      entriesFact("", 1, audit.Entries{}),
		"no sanitizer": entriesFact("red", 1, audit.Entries{PoVs: []audit.PoVEntry{{ID: "v", Testcase: hashOf("v")}}}),
		"one id twice": entriesFact("red", 1, audit.Entries{Patches: []audit.PatchEntry{patch, patch}}),
	} {
		if _, err := newContest().Add(fact); err == nil {
			t.Errorf("%s: it was taken", name)
		}
	}
}
