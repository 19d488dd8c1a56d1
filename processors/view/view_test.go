package view_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/schemas"
)

type rules = map[string]string

func viewOf(t *testing.T, facts ...schemas.Fact) *view.View {
	t.Helper()
	v := view.New(gradingtest.Contest, gradingtest.Registry())
	for _, fact := range facts {
		_, err := v.Add(fact)
		want.NoError(t, err)
	}
	return v
}

// inAnyOrder tests the views of shuffled facts.
func inAnyOrder(t *testing.T, facts []schemas.Fact, test func(*view.View)) {
	t.Helper()
	for seed := 0; seed < 30 && !t.Failed(); seed++ {
		test(viewOf(t, rapid.Permutation(facts).Example(seed)...))
	}
}

func settings(time int, s schemas.Settings) schemas.Fact {
	return gradingtest.Version(schemas.KindSettings, schemas.KindSettings, time, s)
}

func run(time int, r schemas.Run) schemas.Fact {
	return gradingtest.Version(schemas.KindRun, schemas.RunSlot(r.Name), time, r)
}

func plan(t *testing.T, v *view.View, name string) view.Plan {
	t.Helper()
	p, err := v.Plan(name)
	want.NoError(t, err)
	return p
}

func TestEarlySettingsHoldOnceThereIsATrack(t *testing.T) {
	early := settings(1, schemas.Settings{Rules: rules{"weight": "3", "colour": "red"}})
	early.Track = schemas.AnyTrack
	v := viewOf(t, early, gradingtest.Points("a", "ada", 1))
	want.Equal(t, v.Settings().Rules, rules{"weight": "3"})
	want.Equal(t, v.Unheeded(), []string{"colour"})
	want.Equal(t, v.Tasks(), []string{"a"})
	want.Error(t, v.Adopt("other"), "belongs to the tally track")
	_, err := v.Add(settings(2, schemas.Settings{Rules: rules{"colour": "red"}}))
	want.Error(t, err, `no rule "colour"`)
}

func TestABackfillKeepsItsOwnRulesButSharesWhoMaySee(t *testing.T) {
	inAnyOrder(t, []schemas.Fact{
		settings(10, schemas.Settings{Rules: rules{"weight": "2"}}),
		run(20, schemas.Run{Name: "other", Rules: rules{"weight": "5", "reveal": "false"}}),
		settings(30, schemas.Settings{Rules: rules{"weight": "3", "reveal": "true"}}),
	}, func(v *view.View) {
		main, other := plan(t, v, schemas.MainRun), plan(t, v, "other")
		for time, weight := range map[int64]string{9: "1", 10: "2", 29: "2", 30: "3"} {
			want.Equal(t, main.RulesAt(time)["weight"], weight)
			want.Equal(t, other.RulesAt(time)["weight"], "5")
		}
		want.Equal(t, other.Rules["reveal"], "true")
	})
}

func TestSettingsKeepTheirHistory(t *testing.T) {
	inAnyOrder(t, []schemas.Fact{
		settings(10, schemas.Settings{FreezeAt: 5, Promoted: []string{"other"}}),
		run(20, schemas.Run{Name: "other"}),
		settings(30, schemas.Settings{FreezeAt: 5, Promoted: []string{"other"}, Private: true}),
	}, func(v *view.View) {
		want.Equal(t, []string{v.ShownBefore(15), v.Shown()}, []string{schemas.MainRun, "other"})
		set, _ := v.Freeze()
		want.Equal(t, set, 10)
	})
}

func TestOverridesReachTheTasksThatTheyBearOn(t *testing.T) {
	override := func(time int, task, entrant string, o schemas.Override) schemas.Fact {
		o.By = "chair"
		fact := gradingtest.Version(schemas.KindOverride, schemas.OverrideSlot(o.ID(task, entrant)), time, o)
		fact.Task, fact.Entrant = task, entrant
		return fact
	}
	inAnyOrder(t, []schemas.Fact{
		override(1, "a", "ada", schemas.Override{Action: schemas.OverrideIgnore, Reason: "late"}),
		override(2, "", "bob", schemas.Override{Action: schemas.OverrideIgnore, Reason: "left"}),
		override(3, "", "ada", schemas.Override{Action: schemas.OverridePoints, Points: 1, Reason: "bonus"}),
		override(4, "a", "", schemas.Override{Action: schemas.OverrideIgnore, Split: "test", Reason: "leaked"}),
		override(5, "a", "ada", schemas.Override{Action: schemas.OverrideIgnore, Reason: "late", Withdrawn: &schemas.Withdrawal{By: "chair", Reason: "appeal"}}),
	}, func(v *view.View) {
		reasons := func(task, split string) (all []string) {
			for _, o := range v.Overrides(task, split) {
				all = append(all, o.Reason)
			}
			return all
		}
		want.Equal(t, reasons("a", "test"), []string{"late", "left", "leaked"})
		want.Equal(t, reasons("a", "dev"), []string{"late", "left"})
		want.Equal(t, reasons("b", ""), []string{"left"})
		want.Equal(t, reasons("", ""), []string{"left", "bonus"})
		want.Equal(t, grading.InForce(v.Overrides("a", "")).Ignoring("ada", "1"), "")
	})
}

func TestWhichAnswerAJobGets(t *testing.T) {
	request := grading.Request{Kind: "test", Spec: 1, Submissions: []string{"s1"}}
	first := viewOf(t, gradingtest.Points("a", "ada", 1)).Jobs("a", view.Plan{})
	first.Ask(request)
	first.Ask(request)
	want.Equal(t, first.Counts, schemas.JobCounts{Open: 1})
	answer := func(time int, task string, status schemas.Status) schemas.Fact {
		fact := gradingtest.Version(schemas.KindAnswer, "", time, schemas.Answer{Key: first.Open[0].Key, Status: status})
		fact.Task = task
		return fact
	}
	redo := func(slot string, r schemas.Redo) schemas.Fact {
		return gradingtest.Version(schemas.KindRedo, slot, 9, r)
	}
	rescore := run(5, schemas.Run{Name: "tested", Rescore: schemas.Rescore{Statuses: []schemas.Status{schemas.Passed}}})
	passed, errored := answer(2, "a", schemas.Passed), answer(1, "a", schemas.Errored)
	for name, c := range map[string]struct {
		facts []schemas.Fact
		state grading.State
	}{
		"another task's":           {[]schemas.Fact{answer(1, "b", schemas.Passed)}, grading.Open},
		"errored":                  {[]schemas.Fact{errored}, grading.Errored},
		"errored and retried":      {[]schemas.Fact{errored, redo(schemas.RetrySlot, schemas.Redo{Attempt: 1})}, grading.Open},
		"the first verdict stands": {[]schemas.Fact{errored, passed, answer(3, "a", schemas.Failed), answer(4, "a", schemas.Errored)}, grading.Done},
		"it alone is retried":      {[]schemas.Fact{errored, redo(schemas.RetrySlot, schemas.Redo{Attempts: map[string]int{first.Open[0].Key: 1}})}, grading.Open},
		"another job is retried":   {[]schemas.Fact{errored, redo(schemas.RetrySlot, schemas.Redo{Attempts: map[string]int{"other": 1}})}, grading.Errored},
		"its submission is forced": {[]schemas.Fact{passed, redo(schemas.KindRedo, schemas.Redo{Salts: rules{"s1": "x"}})}, grading.Open},
		"another is forced":        {[]schemas.Fact{passed, redo(schemas.KindRedo, schemas.Redo{Salts: rules{"s2": "x"}})}, grading.Done},
		"rescored":                 {[]schemas.Fact{passed, rescore}, grading.Open},
		"too fresh to be rescored": {[]schemas.Fact{answer(6, "a", schemas.Passed), rescore}, grading.Done},
	} {
		t.Run(name, func(t *testing.T) {
			inAnyOrder(t, slices.Concat(c.facts, []schemas.Fact{gradingtest.Points("a", "ada", 1)}), func(v *view.View) {
				got := v.Jobs("a", plan(t, v, "tested")).Ask(request)
				want.Equal(t, got.State, c.state)
				want.Equal(t, got.Passed, c.state == grading.Done)
			})
		})
	}
}
