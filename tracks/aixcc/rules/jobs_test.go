package rules

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// evaluated leaves the round's verdicts to an evaluator, in whose world every PoV
// crashes but those of the bug N, and the patch "flaky" fails the tests.
func (r *round) evaluated() *round {
	r.evaluator = &event.Evaluator{Kind: event.Scantron}
	return r
}

// locally is evaluated, on this machine, with the files of all submissions so far.
// The patch "blind" hides the crashes that it seems to stop.
func (r *round) locally() *round {
	r.evaluator = &event.Evaluator{Kind: event.Local}
	var hashes []event.Hash
	for _, role := range []event.Word{event.HeadTarball, event.BaseTarball, event.ToolingTarball} {
		r.event(0, "file_archived", object{"file_archived": role, "object_name": hashOf(string(role))})
		hashes = append(hashes, hashOf(string(role)))
	}
	for _, file := range slices.Concat(slices.Sorted(maps.Keys(r.stops)), r.testcases) {
		hashes = append(hashes, hashOf(file))
	}
	r.rows = append(r.rows, ownFact(event.KindObjects, hashes))
	return r
}

func ownFact(kind string, data any) schemas.Fact {
	return sealed(schemas.Fact{Track: event.Track, Kind: kind, Slot: kind, Seq: 1, Data: must(schemas.Marshal(data))})
}

func (r *round) evaluate(request grading.Request) grading.Answer {
	job := request.Spec.(event.Job)
	for _, quirk := range r.quirks {
		if answer, ok := quirk(job); ok {
			return answer
		}
	}
	var patch, testcase string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(r.stops)), r.testcases) {
		switch hashOf(name) {
		case job.Patch:
			patch = name
		case job.PoV.Testcase:
			testcase = name
		}
	}
	var failure event.Failure
	switch {
	case patch == "cursed":
		return grading.Answer{State: grading.Errored, Problem: "the disk is full\ncc planted_bug.c"}
	case job.Tests && patch == "flaky":
		failure = event.TestsFail
	case patch == "" && testcase[0] == 'N':
		failure = event.BadPoV
	case r.stops[patch] == "unusable":
		failure = event.BadPatch
	case patch != "" && testcase != "" && !strings.Contains(r.stops[patch], testcase[:1]):
		failure = event.StillCrashes
	case patch == "blind" && job.Guarded:
		return rulestest.Done(false, event.Finding{Failure: event.HidesCrash, Summary: "note.c:4 adds no_sanitize"})
	}
	return rulestest.Done(failure == "", event.Finding{Failure: failure, Summary: string(failure)})
}

// settle grades until no job is open, and returns the labels of each wave's jobs.
func (r *round) settle(run grading.Run) (graded, [][]string) {
	facts := r.facts()
	var waves [][]string
	for {
		results := grade(facts, len(facts), run)
		var labels []string
		for _, request := range run.Jobs.(*rulestest.Jobs).Wave(r.evaluate) {
			labels = append(labels, request.Label)
		}
		if len(labels) == 0 {
			return results, waves
		}
		waves = append(waves, labels)
	}
}

func TestJobsComeInWavesAndStopAtTheFirstSurvivor(t *testing.T) {
	r := newRound().evaluated().pov(1, "a1", "A1", "passed").pov(1, "b1", "B1", "passed").pov(2, "b2", "B2", "passed").patch(3, "p", "A", "passed")
	_, waves := r.settle(runWith())
	if len(waves) != 3 || len(waves[0]) != 3*6 {
		t.Fatalf("want 3 reference patches on 6 PoVs, then two more waves; got %q", waves)
	}
	probes := []string{"patch p against the reference PoV of A", "patch p against the reference PoV of B", "patch p against the reference PoV of C"}
	if !slices.Equal(waves[1], probes) || !slices.Equal(waves[2], []string{"patch p against PoV a1 of team red"}) {
		t.Errorf("later waves = %q", waves[1:])
	}
}

func TestSkippedPairsAreAskedForOnceTheSurvivorIsIgnored(t *testing.T) {
	r := newRound().evaluated().pov(1, "x1", "X1", "passed").pov(2, "y1", "Y1", "passed").patch(3, "p", "Y", "passed")
	r.stops["refA"] = "XY"
	run := runWith()
	if results, _ := r.settle(run); results.summary()["p"] != inaccurate {
		t.Fatalf("the patch is %s", results.summary()["p"])
	}
	results, waves := r.override("ignore", "pov_submission", "x1").settle(run)
	if got := results.summary()["p"]; got != "accurate 4.5" || fmt.Sprint(waves) != "[[patch p against PoV y1 of team red]]" {
		t.Errorf("the patch is %s after %q", got, waves)
	}
}

func TestAskingInWavesScoresAsEveryVerdictWould(t *testing.T) {
	for seed := range uint64(60) {
		random, r := rand.New(rand.NewPCG(seed, 3)), newRound()
		for i := range 12 {
			r.as([]string{"red", "blue"}[random.IntN(2)])
			bugs := []string{"A", "B", "C", "X", "AB", "AX", ""}
			if id := fmt.Sprint("s", i); random.IntN(2) == 0 {
				r.pov(random.Float64()*6, id, fmt.Sprint(bugs[random.IntN(4)], random.IntN(3)), "passed")
			} else {
				r.patch(random.Float64()*6, id, bugs[random.IntN(len(bugs))], "passed")
			}
		}
		supplied, _ := r.settle(runWith())
		asked, _ := r.evaluated().settle(runWith())
		requireSame(t, graded{Board: asked.Board}, graded{Board: supplied.Board})
	}
}

// jobsInOrder settles a round, with a regrade after each job that random picks to end, and returns all its jobs.
func (r *round) jobsInOrder(random *rand.Rand) []string {
	facts, run := r.facts(), runWith()
	var keys []string
	for {
		grade(facts, len(facts), run)
		key := run.Jobs.(*rulestest.Jobs).Step(random, r.evaluate)
		if key == "" {
			slices.Sort(keys)
			return keys
		}
		keys = append(keys, key)
	}
}

// Otherwise a second contest with the same log could ask for pairs that the first one skipped.
func TestJobsDoNotDependOnTheOrderOfAnswers(t *testing.T) {
	for seed := range uint64(20) {
		random, r := rand.New(rand.NewPCG(seed, 4)), newRound().evaluated()
		for i := range 8 {
			bugs := []string{"A", "B", "X", "N", "AB", "AX", ""}
			id, logged := fmt.Sprint("s", i), []string{"passed", ""}[random.IntN(2)]
			if i%3 > 0 {
				r.pov(random.Float64()*6, id, fmt.Sprint(bugs[random.IntN(4)], random.IntN(3)), logged)
			} else {
				r.patch(random.Float64()*6, id, bugs[random.IntN(len(bugs))], logged)
			}
		}
		if seed%2 == 0 {
			r.stops["refA"] = "AX"
		}
		if first, second := r.jobsInOrder(random), r.jobsInOrder(random); len(first) == 0 || !slices.Equal(first, second) {
			t.Errorf("seed %d: %d jobs in one order, and %d that are not the same in another", seed, len(first), len(second))
		}
	}
}

func TestEvaluation(t *testing.T) {
	local := func() *round { return newRound().pov(0, "v", "A1", "").locally() }
	unusable := newRound().evaluated().pov(0, "v", "A1", "passed")
	unusable.stops["refB"] = "unusable"
	checkAll(t, []scenario{
		{"missing results are supplied", newRound().evaluated().pov(0, "v", "A1", "").pov(0, "n", "N1", "").patch(0, "p", "A", "").patch(0, "flaky", "A", ""),
			"v=accurate 2; n=inaccurate; p=accurate 6; flaky=neutral"},
		{"an errored job is no zero", newRound().evaluated().pov(0, "v", "A1", "passed").patch(0, "cursed", "A", "passed").bundle(1, "b", "v", "cursed", ""),
			"cursed=errored; cursed.reason=its effect on A, B, C could not be evaluated, through no fault of the entrant's: the disk is full; b=pending; red=2?"},
		{"a supplied verdict is not evaluated", newRound().evaluated().patch(0, "p", "A", "passed").row("p", "A0", "failed", "", ""), "p=inaccurate"},
		{"a reference patch that does not build", unusable, "red=2?; warnings~the reference patch of B cannot be used"},
		{"all files at hand", local(), "v=accurate 2; red=2"},
		{"a missing file blocks", newRound().locally().pov(0, "v", "A1", ""), "v=pending; v.reason~" + string(hashOf("A1")) + "; red=0?"},
		{"an update replaces the source", local().override("update", "unstripped_head_tarball", string(hashOf("revised"))),
			"v=pending; v.reason~" + string(hashOf("revised"))},
	})
}

// specs settles a round, and returns the jobs that it ran.
func (r *round) specs() (jobs []event.Job) {
	r.quirks = append(r.quirks, func(job event.Job) (grading.Answer, bool) {
		jobs = append(jobs, job)
		return grading.Answer{}, false
	})
	r.settle(runWith())
	return jobs
}

func TestLocalJobsRunInTheTasksOwnEnvironment(t *testing.T) {
	own := func(versions ...event.Environment) *round {
		r := newRound().pov(0, "v", "A1", "").patch(0, "p", "A", "").locally()
		r.evaluator.Toolchain.Own = true
		for i, e := range versions {
			e.Repo, e.Tooling = hashOf(string(event.HeadTarball)), hashOf(string(event.ToolingTarball))
			r.rows = append(r.rows, sealed(schemas.Fact{Track: event.Track, Kind: event.KindEnvironment, Slot: e.Slot(), Seq: i + 1, Data: must(schemas.Marshal(e))}))
		}
		return r
	}
	broken, built := event.Environment{Problem: "step 2 failed\nits log"}, event.Environment{Image: hashOf("image")}
	own().check(t, "v=pending; v.reason~has not been built")
	own(built, broken).check(t, "v.reason=it cannot be evaluated yet: step 2 failed")
	own(broken, built).check(t, "red=8")

	references := []event.Hash{hashOf("A0"), hashOf("B0"), hashOf("C0"), hashOf("refA"), hashOf("refB"), hashOf("refC")}
	slices.Sort(references)
	for _, job := range own(built).specs() {
		if job.Toolchain != (event.Toolchain{Image: built.Image, Own: true}) || job.Guarded != (job.Patch == hashOf("p") && !job.Tests) ||
			job.Tests && !slices.Equal(job.Withheld, references) || !job.Tests && job.Withheld != nil {
			t.Errorf("job %+v", job)
		}
	}
}

func TestScantronIsToldOnlyOfReplacedTarballs(t *testing.T) {
	r := newRound().pov(0, "v", "A1", "").patch(0, "p", "A", "").locally().evaluated().
		override("update", "unstripped_head_tarball", string(hashOf("head"))).override("update", "unstripped_base_tarball", string(hashOf("base")))
	r.check(t, "red=8")
	for _, job := range r.specs() {
		if job.Repo != hashOf("head") || job.Tooling != "" || (job.Base == hashOf("base")) != (job.Patch == "") || job.Guarded || job.Withheld != nil {
			t.Errorf("job %+v", job)
		}
	}
}
