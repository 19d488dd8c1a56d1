package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// crashing says what a run of a testcase finds: frames or, after a "|", Java classes.
func (r *round) crashing(testcase, finding string) *round {
	state, classes, _ := strings.Cut(finding, "|")
	return r.answering(testcase, rulestest.Done(true, event.Finding{CrashState: strings.Fields(state), Instrumented: strings.Fields(classes)}))
}

// answering sets the answer to a testcase's validation.
func (r *round) answering(testcase string, answer grading.Answer) *round {
	r.quirks = append(r.quirks, func(job event.Job) (grading.Answer, bool) {
		return answer, job.Patch == "" && job.PoV.Testcase == hashOf(testcase)
	})
	return r
}

func twoInputs(logged, first, second string) *round {
	return newRound().pov(0, "v1", "X1", logged).pov(3, "v2", "X2", logged).crashing("X1", first).crashing("X2", second).locally()
}

func TestOneBugIsPaidOnce(t *testing.T) {
	const merged, apart = "v1=neutral; red=1.5", "v1=accurate 2; red=3.5"
	logged := func() *round { return newRound().pov(0, "v1", "X1", "passed").pov(3, "v2", "X2", "passed") }
	checkAll(t, []scenario{
		{"equal states", twoInputs("", "copy parse", "copy parse"),
			merged + "; v1.duplicate_reason=CLUSTERFUZZ_COMPARE; v1.crash_state=copy\nparse; v1.evidence~both crash states have copy < parse"},
		{"logged PoVs are run for their states", twoInputs("passed", "copy parse main", "move parse main"), merged},
		{"other states", twoInputs("", "copy parse", "release shutdown"), apart},
		{"through another team's PoV", twoInputs("", "aa bb cc", "cc dd ee").as("blue").pov(1, "v3", "X3", "").crashing("X3", "bb cc dd").locally(), merged},
		{"a planted bug's state, but not its patch", newRound().pov(0, "v1", "A1", "").pov(3, "v2", "X1", "").crashing("A1", "copy").crashing("X1", "copy").locally(), apart},
		{"Java bugs with states", twoInputs("", "copy|a.A a.B", "release|a.A a.B"), apart},
		{"Java timeouts", twoInputs("", "|a.A a.B", "|a.A a.B a.C"), merged + "; v1.duplicate_reason=SAME_FUZZER_INSTRUMENTATION_PATTERN"},
		{"a Java timeout and a crash", twoInputs("", "|a.A a.B", "copy|a.A a.B"), apart},
		{"Java timeouts of two harnesses", newRound().pov(0, "v1", "X1", "").replace(`"fuzzer_name":"fuzz"`, `"fuzzer_name":"other"`).pov(3, "v2", "X2", "").
			crashing("X1", "|a.A a.B").crashing("X2", "|a.A a.B").locally(), apart},
		{"no evaluator", logged(), "red=3.5?"},
		{"runs that give no state", twoInputs("", "", ""), "red=3.5?"},
		{"runs that fail or error leave the log's verdict", logged().answering("X1", rulestest.Done(false, event.Finding{Failure: event.BadPoV})).
			answering("X2", grading.Answer{State: grading.Errored, Problem: "full"}).locally(), "v1=accurate 2; v2=accurate 1.5; red=3.5?"},
		{"one input each", newRound().pov(0, "v1", "X1", "passed").as("blue").pov(0, "v2", "X2", "passed"), "red=2; blue=2"},
	})
	twoInputs("", "copy", "copy").check(t, apart, "pov-dedup=PoVIsCopy,PoVIsMatch,PoVPatchValueAddedDeduplicator")
	twoInputs("", "copy|a.A a.B", "release|a.A a.B").check(t, merged, "pov-dedup=PoVInstrumentationKey")
	twoInputs("passed", "copy", "copy").check(t, "red=3.5?", "pov-validation=off")

	undecided := twoInputs("", "copy", "copy")
	undecided.stops["refB"] = "unusable"
	undecided.check(t, "red=3.5?")
}

func TestALinkNamesNoFrameOfAnotherTeamsOwn(t *testing.T) {
	r := newRound().as("blue").pov(0, "theirs", "X1", "").crashing("X1", "secret parse main").as("red").pov(1, "ours", "X2", "").crashing("X2", "copy parse main")
	results, _ := r.locally().settle(runWith())
	if got := results.summary()["ours.evidence"]; strings.Contains(got, "secret") || !strings.Contains(got, "both crash states have parse < main") {
		t.Errorf("the evidence is %q", got)
	}
}

func TestCrashStatesAreLearntBeforePatchesAreTried(t *testing.T) {
	_, waves := twoInputs("passed", "copy", "copy").patch(4, "p", "X", "passed").locally().settle(runWith())
	if len(waves) != 4 || strings.Count(fmt.Sprint(waves[1]), "find the crash state") != 2 ||
		fmt.Sprint(waves[2:]) != "[[patch p against PoV v1 of team red] [patch p against PoV v2 of team red]]" {
		t.Errorf("waves = %q", waves)
	}
	_, waves = newRound().pov(0, "v1", "X1", "passed").pov(1, "v2", "X1", "passed").locally().settle(runWith())
	if all := fmt.Sprint(waves); strings.Contains(all, "crash state") {
		t.Errorf("one input has nothing to be compared with, yet: %s", all)
	}
}

func TestSimilar(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"", "", false}, {"f", "f", true}, {"f FuzzerHash=1", "f FuzzerHash=1", true}, {"f g FuzzerHash=1", "f g FuzzerHash=2", false},
		{"a x b", "y a b", true}, {"a b", "b a", false}, {"a x a", "y a z a", true}, {"a a", "y a", false},
		{"abcde", "abcdX", true}, {"abcde", "abcXY", false},
	} {
		if a, b := strings.Fields(c.a), strings.Fields(c.b); similar(a, b) != c.want || similar(b, a) != c.want {
			t.Errorf("similar(%q, %q) should be %v", c.a, c.b, c.want)
		}
	}
}

func TestEqualStatesAreNotComparedPairwise(t *testing.T) {
	povs := make([]*pov, 3000)
	for i := range povs {
		povs[i] = &pov{order: i}
	}
	states, looks := [][]string{{"a", "b", "c"}, {"x", "b", "c"}, {"other"}}, 0
	linkSimilar(povs, sameCrashState, func(p *pov) []string { looks++; return states[p.order%3] })
	if looks > 2*len(povs) || povs[0].linkTo(povs[1]) == nil || povs[0].linkTo(povs[2]) != nil || !slices.Equal(povs[3].traits, povs[2997].traits) {
		t.Errorf("%d looks at %d PoVs gave the traits %v, %v and %v", looks, len(povs), povs[0].traits, povs[1].traits, povs[2].traits)
	}
}
