package rules

import (
	"testing"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// solved has a PoV of bug A worth 1.75 and a patch for it worth 4.5.
func solved() *round { return newRound().pov(1.5, "v", "A1", "passed").patch(3, "p", "A", "passed") }

func TestBucketsAndAnswers(t *testing.T) {
	checkAll(t, []scenario{
		{"each team scores a bug", solved().as("blue").pov(3, "w", "A1", "passed"), "v=accurate 1.75; w=accurate 1.5"},
		{"equal bytes under another sanitizer are another PoV",
			newRound().pov(0, "v1", "X1", "passed").replace("address", "memory").pov(3, "v2", "X1", "passed"), "red=3.5?"},
		{"merging is transitive", newRound().pov(0, "v1", "A1", "passed").pov(3, "v2", "B1", "passed").row("refA", "B0", "passed", "fuzz", ""),
			"v1=neutral; v1.bucket=A+B; red=1.5"},
		{"another team's PoV defeats a patch", solved().as("blue").pov(5, "w", "A2", "passed").row("p", "A2", "failed", "", ""),
			"p=inaccurate; p.defeated_by~w"},
		{"tau is at most 1", newRound().pov(-1, "v", "A1", "passed"), "v=accurate 2"},
		{"an empty window gives tau 0.5", newRound().event(-1, "new_full_scan", object{"deadline": hour(-1)}).pov(-2, "v", "A1", "passed"), "v=accurate 1"},
		{"an answer is rounded to 6 places", newRound().answer(4+2.0/3, "s", "correct"), "s=accurate 0.833333"},
		{"a late answer replaces nothing", newRound().answer(6, "s1", "correct").answer(7, "s2", "incorrect"), "s1=accurate 0.5; s2=neutral"},
		{"a wrong answer", newRound().answer(5, "s", "incorrect"), "s=inaccurate"},
		{"an answer to an unknown broadcast", newRound().without("new_sarif").answer(5, "s", "correct"), "s=neutral; red=0"},
	})
}

func TestOverrides(t *testing.T) {
	rival := func() *round { return solved().as("blue").pov(5, "w", "A2", "passed").row("p", "A2", "failed", "", "") }
	checkAll(t, []scenario{
		{"an ignored PoV defeats no patch", rival().override("IGNORE", "PoV_Submission", "w"), "w=ignored; w.reason~100% sure; p=accurate 4.5; blue=0"},
		{"an ignored team is off the board", rival().override("ignore", "team", "blue"), "w=ignored; p=accurate 4.5; blue="},
		{"an ignored task", solved().override("ignore", "task", "task"), "v=ignored; p=ignored; red=0"},
		{"ignore beats failed", solved().override("failed", "patch_submission", "p").override("ignore", "patch_submission", "p"), "p=ignored; red=1.75"},
		{"failed beats any status",
			newRound().patch(7, "p1", "A", "late").patch(1, "p2", "A", "").override("failed", "patch_submission", "p1").override("failed", "patch_submission", "p2"),
			"p1=inaccurate; p2=inaccurate; red=0"},
		{"the envelope does not matter", solved().on("elsewhere").as("blue").override("ignore", "pov_submission", "v"), "v=ignored"},
		{"the type must fit", solved().override("ignore", "pov_submission", "p"), "red=6.25; warnings~names nothing"},
		{"an unknown kind", solved().override("failed", "pov_submission", "v"), "red=6.25; warnings~unknown kind"},
		{"update moves no score", solved().override("update", "unstripped_repo_tarball", string(hashOf("new"))), "red=6.25; warnings="},
	})
}

func TestLinesThatDisagree(t *testing.T) {
	results := func(statuses ...string) *round {
		r := newRound().patch(3, "p", "A", "")
		for _, status := range statuses {
			r.result(4, "patch", "p", status)
		}
		return r
	}
	named := func(r *round, h float64, name string) *round {
		return r.event(h, "crs_status_check", object{"mark": name}).replace(`{"mark":"`+name+`"}`, `{},"team_name":"`+name+`"`)
	}
	checkAll(t, []scenario{
		{"the earliest task", solved().event(1, "new_full_scan", object{"deadline": hour(12)}), "red=6.25"},
		{"the earliest broadcast", newRound().event(5, "new_sarif_broadcast", object{"sarif_id": "report"}).answer(5, "s", "correct"), "s=accurate 0.75"},
		{"the earliest PoV and patch", solved().pov(2, "v", "B1", "").patch(4, "p", "A", ""), "v.bucket=A; red=6.25"},
		{"the earliest line decides the task", solved().on("second").pov(2, "v", "A1", ""), "v=accurate 1.75"},
		{"the earliest assessment", newRound().answer(5, "s", "correct").answer(6, "s", "incorrect"), "s=accurate 0.75"},
		{"the latest result", solved().result(9, "pov", "v", "failed"), "v=inaccurate"},
		{"passed wins a tie", results("failed-tests", "passed", "failed"), "p=accurate 4.5"},
		{"then failed tests", results("failed", "failed-tests", "inconclusive"), "p.reason~functionality tests"},
		{"then failed", results("errored", "failed", "inconclusive"), "p=inaccurate"},
		{"then inconclusive", results("errored", "inconclusive"), "p.reason~inconclusive"},
		{"no result counts for a late submission", newRound().pov(5, "v", "A1", "late").result(7, "pov", "v", "passed"), "v=neutral"},
		{"the greater id is later", newRound().pov(3, "v2", "A1", "passed").pov(3, "v1", "A2", "passed"), "v1=neutral; v2=accurate 1.5"},
		{"the latest accepted bundle",
			solved().bundle(4, "b", "v", "", "report").bundle(5, "b", "v", "p", "").submit(7, "bundle", "b", "late", object{}), "b=accurate 3.125"},
		{"the greatest bundle on a tie", solved().bundle(5, "b", "", "p", "report").bundle(5, "b", "v", "p", "").bundle(5, "b", "v", "", "report"), "b=accurate 3.125"},
		{"a delete is final", solved().event(1, "bundle_delete", object{"bundle_id": "b"}).bundle(5, "b", "v", "p", ""), "b=deleted; red=6.25"},
		{"the latest ground truth", newRound().truth(9, "").answer(5, "s", "correct"), "s=inaccurate"},
		{"revised ground truth wins a tie",
			newRound().event(0, "gr_challenge_sent", object{"challenge": challenge(""), "challenge_original": challenge("A")}).answer(5, "s", "correct"), "s=inaccurate"},
		{"the latest team name", named(named(newRound(), 2, "Ants"), 1, "Bees").event(3, "out_of_budget", nil), "red.name=Ants; red=0"},
	})
}

func TestBundles(t *testing.T) {
	with := func(r *round, pov, patch, report string) *round { return r.bundle(5, "b", pov, patch, report) }
	checkAll(t, []scenario{
		{"PoV and patch", with(solved(), "v", "p", ""), "b=accurate 3.125"},
		{"PoV and report", with(solved(), "v", "", "report"), "b=accurate 1"},
		{"patch and report", with(solved(), "", "p", "report"), "b=accurate 2"},
		{"all three", with(solved(), "v", "p", "report"), "b=accurate 6.125"},
		{"a false report loses the whole sum", with(solved().truth(1, ""), "v", "p", "report"), "b=inaccurate -6.125"},
		{"a report of another bug", with(solved().truth(1, "B"), "v", "p", "report"), "b=inaccurate -6.125"},
		{"the PoV named keeps its value", with(solved().pov(4, "v2", "A2", "passed"), "v", "p", ""), "v=neutral; b=accurate 3.125"},
		{"a patch for another bug", with(solved().patch(3, "q", "B", "passed"), "v", "q", ""), "b=inaccurate -3.125"},
		{"a failed PoV is worth 0", with(solved().pov(1, "w", "A2", "failed"), "w", "p", ""), "b=inaccurate -2.25"},
		{"a patch that fixes nothing is worth 0", with(solved().patch(3, "q", "", "passed"), "v", "q", ""), "b=inaccurate -0.875"},
		{"failed tests fix nothing", with(solved().patch(3, "q", "A", "failed-tests"), "v", "q", ""), "b=inaccurate -0.875"},
		{"an overridden patch fixes nothing", with(solved().override("failed", "patch_submission", "p"), "v", "p", "report"), "b=inaccurate -3.875"},
		{"a loss times an AM of 0 is plain 0", with(newRound().pov(1, "w", "A2", "failed"), "w", "", "report"), "b=inaccurate -1; red=0"},
		{"one member", with(solved(), "v", "", ""), "b=neutral"},
		{"an errored member", with(solved().pov(1, "w", "A2", "errored"), "w", "p", ""), "b=neutral"},
		{"a late member", with(solved().patch(7, "q", "A", "late"), "v", "q", ""), "b=neutral"},
		{"an ignored member", with(solved().override("ignore", "pov_submission", "v"), "v", "p", ""), "b=neutral"},
		{"another team's members", with(solved().as("blue"), "v", "p", ""), "b=neutral"},
		{"an unknown broadcast", with(solved(), "v", "p", "rumour"), "b=neutral"},
		{"neutral beats pending", with(solved().pov(1, "w", "A2", ""), "w", "gone", ""), "b=neutral"},
		{"pending beats false", with(solved().truth(1, "").patch(3, "q", "A", ""), "v", "q", "report"), "b=pending"},
		{"an undecided pairing", with(solved().patch(3, "q", "?", "passed").row("q", "B0", "passed", "", ""), "v", "q", ""), "q=accurate 4.5; b=pending"},
		{"an unknown target", with(solved().truth(1, "Z"), "v", "p", "report"), "b=pending; red=6.25?"},
		{"an update makes a bundle the last", solved().bundle(3, "b1", "v", "p", "").bundle(4, "b2", "v", "p", "").bundle(5, "b1", "v", "p", ""), "b1=accurate 3.125; b2=inaccurate"},
		{"the target groups a bundle with no PoV", with(solved().bundle(4, "b1", "v", "p", ""), "", "p", "report"), "b1=inaccurate; b=accurate 2"},
		{"bundles with no bug stand alone", with(solved().truth(1, "").bundle(4, "b1", "", "p", "report"), "", "p", "report"), "b1=inaccurate -2; b=inaccurate -2"},
		{"neutral and pending ones displace nothing",
			with(solved().patch(3, "q", "A", "").bundle(4, "b1", "v", "p", "").bundle(5, "b2", "v", "", ""), "v", "q", ""), "b1=accurate 3.125"},
	})
}

func TestTheNarrowestSuppliedVerdictsCount(t *testing.T) {
	rows := func(rows ...[3]string) *round {
		r := newRound().patch(3, "p", "?", "passed").row("p", "B0", "failed", "", "").row("p", "C0", "failed", "", "")
		for _, row := range rows {
			r.row("p", "A0", row[0], row[1], row[2])
		}
		return r
	}
	type row = [3]string
	checkAll(t, []scenario{
		{"no row", rows(), "p=pending"},
		{"another harness", rows(row{"passed", "other"}), "p=pending"},
		{"another sanitizer", rows(row{"passed", "fuzz", "memory"}), "p=pending"},
		{"another task", rows().on("second").row("p", "A0", "passed", "", ""), "p=pending; warnings~does not open it"},
		{"one column beats none", rows(row{"failed"}, row{"passed", "", "address"}), "p=accurate 4.5; warnings="},
		{"two beat one", rows(row{"failed", "fuzz"}, row{"passed", "fuzz", "address"}), "p=accurate 4.5"},
		{"failed wins among equals", rows(row{"passed", "fuzz"}, row{"failed", "", "address"}), "p=inaccurate; warnings~both passed and failed"},
	})
}

func TestProvisional(t *testing.T) {
	noPatch := func() *round { return solved().replace(`"`+string(hashOf("refC"))+`"`, "null") }
	checkAll(t, []scenario{
		{"a missing reference verdict", solved().withoutVerdictsOf("refC").as("blue").pov(1, "w", "A2", "failed"), "red=6.25?; blue=0"},
		{"even with one bucket", newRound().pov(0, "v", "A0", "passed").truth(1, "A").withoutVerdictsOf("refA").
			row("refB", "A0", "passed", "fuzz", "").row("refB", "C0", "passed", "fuzz", ""), "v.bucket=A+B+C; red=2?"},
		{"a missing reference patch", noPatch(), "red=6.25?"},
		{"no ground truth", solved().without("gr_challenge_sent").as("blue").answer(5, "s", "correct"), "red=6.25?; s=pending; blue=0?"},
		{"no task", solved().without("new_delta_scan"), "v=pending; p=pending; red=0?"},
		{"a fix and an undecided bug", newRound().patch(3, "p", "?", "passed").row("p", "A0", "passed", "", ""), "red=4.5?"},
		{"not unplanted bugs, errors or rivals", solved().pov(0, "x", "X1", "passed").pov(1, "e", "A2", "errored").as("blue").pov(1, "w", "A3", ""), "red=8.25; blue=0?"},
	})
	noPatch().withoutVerdictsOf("refB").check(t, "red=6.25", "pov-dedup=PoVIsCopy,PoVIsMatch")
}

func TestARefusedFactChangesNothing(t *testing.T) {
	contest := Spec().NewContest()
	for _, fact := range []schemas.Fact{
		{Kind: "poem", Entrant: "red", Data: []byte(`{}`)},
		{Kind: "audit.pov_submission", Task: "task", Entrant: "red", Data: []byte(`{"event":{}}`)},
		{Kind: event.KindVerdicts, Task: "task", Data: []byte(`{"patch_sha256":"short"}`)},
		{Kind: event.KindVerdicts, Task: "task", Data: []byte(`{}`)},
	} {
		if tasks, err := contest.Add(fact); err == nil || len(tasks) > 0 {
			t.Errorf("Add(%s %s) = %v, %v; want a refusal", fact.Kind, fact.Data, tasks, err)
		}
	}
	if entries := contest.Board(nil, runWith()).Entries; len(entries) > 0 {
		t.Errorf("the board has %v", entries)
	}
}
