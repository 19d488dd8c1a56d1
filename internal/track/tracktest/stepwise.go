package tracktest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// maxSteps bounds how often checkStepwise grades. Past it, facts come several at a time.
const maxSteps = 80

// checkStepwise feeds a grader fact by fact, among copycats, failed jobs and an organiser's
// decisions. After each, its boards must be those of grading all at once, and each task whole.
func checkStepwise(t *testing.T, tr track.Track, facts []schemas.Fact, sheets []schemas.Sheet, seed uint64) {
	p := plot{t: t, dice: rand.New(rand.NewPCG(seed, 1)), spec: tr.Spec, base: facts, facts: slices.Clone(facts)} //nolint:gosec // it must repeat
	p.addEchoes()
	p.addOverrides(sheets)
	p.addRuns()
	if seed%2 == 1 {
		p.dice.Shuffle(len(p.facts), func(i, j int) { p.facts[i], p.facts[j] = p.facts[j], p.facts[i] })
	}
	plain := tr.Spec
	plain.NewContest = func() grading.Contest { return inseparable{tr.Spec.NewContest()} }
	log, name := stagetest.NewLog(t), facts[0].Contest
	grader := stagetest.Start(t, log, grade.Stage(log, grading.Registry{tr.Spec}, zap.NewNop()))
	s := &Site{t: t, Pipeline: &deployment.Pipeline{Topics: &deployment.Topics{Log: log}}}
	for step := range slices.Chunk(p.facts, 1+len(p.facts)/maxSteps) {
		stagetest.Append(t, log, schemas.TopicFacts, step...)
		must(t, grader.Await())
		whole, err := grade.Recompute(t.Context(), log, grading.Registry{plain}, name, math.MaxInt64)
		must(t, err)
		want := map[string]schemas.Standings{}
		for _, board := range whole.Standings {
			if board.Offset = 0; !board.Retired {
				want[board.Run] = *board
			}
		}
		if diff := cmp.Diff(want, s.results(name).Boards, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("after a fact of the kind %s, the boards differ (-at once +stepwise):\n%s", step[0].Kind, diff)
		}
	}
}

// inseparable hides that a contest is a grading.Separable.
type inseparable struct{ grading.Contest }

func (c inseparable) Splits() []string {
	if splitter, ok := c.Contest.(grading.Splitter); ok {
		return splitter.Splits()
	}
	return nil
}

func (c inseparable) Entrant(name string) string {
	if renamer, ok := c.Contest.(grading.Renamer); ok {
		return renamer.Entrant(name)
	}
	return name
}

// plot adds facts at random to those of a real contest.
type plot struct {
	t           *testing.T
	dice        *rand.Rand
	spec        grading.Spec
	base, facts []schemas.Fact
}

func pick[T any](p *plot, from []T) T { return from[p.dice.IntN(len(from))] }

func (p *plot) insert(fact schemas.Fact) {
	must(p.t, fact.Seal())
	p.facts = slices.Insert(p.facts, p.dice.IntN(len(p.facts)+1), fact)
}

// state inserts one of the grader's own kinds of fact.
func (p *plot) state(fact schemas.Fact, data any) {
	var err error
	fact.Data, err = schemas.Marshal(data)
	must(p.t, err)
	fact.Contest, fact.Track = p.base[0].Contest, p.spec.Name
	if fact.Slot != "" {
		fact.Seq, fact.Time = len(p.facts), p.someTime()
	}
	p.insert(fact)
}

func (p *plot) someTime() int64 { return max(1, pick(p, p.base).Time) }

// addEchoes has others hand in the same work, so that they share its jobs, and has some jobs fail at first.
func (p *plot) addEchoes() {
	for _, fact := range p.base {
		switch {
		case fact.Kind == schemas.KindAnswer && p.dice.IntN(4) == 0:
			var answer schemas.Answer
			must(p.t, schemas.Unmarshal(fact.Data, &answer))
			p.state(fact, schemas.Answer{Key: answer.Key, Status: schemas.Errored, Error: "a fault under " + answer.Key})
		case p.spec.Independent && fact.Entrant != "" && fact.Slot != "" && !grading.IsCommon(fact.Kind):
			for range 2 {
				echo := fact
				echo.Entrant, echo.Slot, echo.Time = pick(p, []string{"a-copycat", "m-copycat", "z-copycat"}), fact.Slot+"/echo", p.someTime()
				p.insert(echo)
			}
		}
	}
	p.state(schemas.Fact{Kind: schemas.KindRedo, Slot: schemas.RetrySlot}, schemas.Redo{Attempt: 1})
}

func (p *plot) addOverrides(sheets []schemas.Sheet) {
	override := func(task, entrant string, o schemas.Override) {
		o.By, o.Reason = "an organiser", "a test"
		p.state(schemas.Fact{Kind: schemas.KindOverride, Task: task, Entrant: entrant, Slot: schemas.OverrideSlot(o.ID(task, entrant))}, o)
	}
	task, entrant := pick(p, sheets).Task, func() string { return pick(p, []string{pick(p, sheets).Entrant, "m-copycat"}) }
	override(task, entrant(), schemas.Override{Action: schemas.OverridePoints, Points: 3})
	override("", entrant(), schemas.Override{Action: schemas.OverridePoints, Points: -2})
	override(task, entrant(), schemas.Override{Action: schemas.OverrideIgnore, Submission: "1"})
	override(pick(p, []string{"", task}), entrant(), schemas.Override{Action: schemas.OverrideIgnore})
}

func (p *plot) addRuns() {
	rules := map[string]string{}
	for _, rule := range p.spec.Rules {
		rules[rule.Name] = pick(p, rule.Values)
	}
	for _, run := range []schemas.Run{
		{Name: "other", Rules: rules},
		{Name: "earlier", Until: p.someTime()},
		{Name: "again", Rescore: schemas.Rescore{Statuses: []schemas.Status{schemas.Passed}}},
	} {
		p.state(schemas.Fact{Kind: schemas.KindRun, Slot: schemas.RunSlot(run.Name)}, run)
	}
	p.state(schemas.Fact{Kind: schemas.KindSettings, Slot: schemas.KindSettings}, schemas.Settings{FreezeAt: p.someTime()})
}
