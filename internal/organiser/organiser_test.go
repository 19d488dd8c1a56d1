package organiser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/deployment/pipelinetest"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

func TestMain(m *testing.M) {
	chdb.Main()
	m.Run()
}

// checked gives each sheet one submission, which takes a job, and scores nothing if it is set to failed.
type checked struct{ grading.Contest }

func (c checked) Grade(id string, run grading.Run) grading.Task {
	task := c.Contest.Grade(id, run)
	for i, sheet := range task.Sheets {
		s := schemas.Submission{ID: "by-" + sheet.Entrant, Verdict: "passed"}
		run.Jobs.Ask(grading.Request{Kind: "check", Spec: s.ID, Entrants: []string{sheet.Entrant}})
		if verdict, _ := run.Overrides.Verdict(sheet.Entrant, s.ID); verdict == "failed" {
			s.Verdict, sheet.Score.Points = verdict, 0
		}
		task.Sheets[i].Submissions = []schemas.Submission{s}
	}
	return task
}

// cup is a contest in which ann has 3 points and bob 2.
type cup struct {
	*testing.T
	ctx  context.Context
	p    *deployment.Pipeline
	name string
}

// TestOrganising runs on one deployment, since each takes an engine.
func TestOrganising(t *testing.T) {
	spec := gradingtest.Registry()[0]
	spec.Settable.Submission = []string{"passed", "failed"}
	spec.NewContest = func() grading.Contest { return checked{gradingtest.Registry()[0].NewContest()} }
	pass := func(context.Context, *evaluator.Work) (evaluator.Outcome, error) {
		return evaluator.Outcome{Passed: true}, nil
	}
	p, err := deployment.Open(t.Context(), deployment.Config{
		Data: t.TempDir(), Prefix: deployment.DefaultPrefix, Workers: 1, Logger: zap.NewNop(), Progress: io.Discard,
		Tracks: grading.Registry{spec}, Evaluators: []evaluator.Evaluator{{Kind: "check", Run: pass}},
	}, deployment.Scorer)
	want.NoError(t, err)
	defer func() { want.NoError(t, p.Close()) }()
	for name, test := range map[string]func(cup){
		"override": overriding, "backfill": backfilling, "promote": promoting, "set": setting, "remove": removing,
	} {
		t.Run(name, func(t *testing.T) {
			ann, bob := gradingtest.Points("t", "ann", 3), gradingtest.Points("t", "bob", 2)
			ann.Contest, bob.Contest = name, name
			pipelinetest.Score(t, p, ann, bob)
			test(cup{t, t.Context(), p, name})
		})
	}
}

// wantBoard waits for all that is published, and compares a run's scores.
func (c cup) wantBoard(run, scores string) {
	c.Helper()
	pipelinetest.Score(c.T, c.p)
	standings, err := lookup.StandingsOf(c.ctx, c.p, c.name, run)
	want.NoError(c, err)
	var got []string
	for _, entry := range standings.Entries {
		got = append(got, fmt.Sprint(entry.Entrant, " ", *entry.Score))
	}
	want.Equal(c, strings.Join(got, ", "), scores)
}

func (c cup) override(action, value string, target Target) (OverrideResult, error) {
	return Override(c.ctx, c.p, nil, OverrideRequest{Contest: c.name, Action: action, Value: value, Target: target, By: "eve", Reason: "appeal"})
}

func (c cup) backfill(run, weight string) (replaced bool) {
	c.Helper()
	replaced, err := Backfill(c.ctx, c.p, BackfillRequest{Contest: c.name, Run: run, Rules: map[string]string{"weight": weight}})
	want.NoError(c, err)
	return replaced
}

func (c cup) set(contest string, values map[string]string) (SettingsResult, error) {
	return Set(c.ctx, c.p, host.Host{}, nil, SettingsRequest{Contest: contest, Values: values})
}

func overriding(c cup) {
	made, err := c.override(schemas.OverridePoints, "5", Target{Entrant: "BOB"})
	want.NoError(c, err)
	c.wantBoard("", "bob 7, ann 3")
	moves, err := made.Moves(c.ctx, c.p)
	want.NoError(c, err)
	changes := map[string]float64{}
	for _, move := range moves {
		changes[move.Entrant] = move.Change
	}
	want.Equal(c, changes, map[string]float64{"ann": 0, "bob": 5})

	made, err = c.override(schemas.OverrideVerdict, "Failed", Target{Entrant: "ann"})
	want.NoError(c, err)
	want.Equal(c, made.Submission, "by-ann")
	c.wantBoard("", "bob 7, ann 0")

	_, err = c.override(schemas.OverrideVerdict, "splendid", Target{Submission: "by-ann"})
	want.Error(c, err, "choose from passed, failed")
	_, err = c.override(schemas.OverrideVerdict, "failed", Target{Task: "t"})
	want.Error(c, err, "could mean any of")
	_, err = c.override(schemas.OverrideIgnore, "", Target{Entrant: "cy"})
	want.Error(c, err, `no entrant "cy"`)
	_, err = c.override(Withdraw, "", Target{})
	want.Error(c, err, "name a --submission")

	_, err = c.override(Withdraw, "", Target{Entrant: "bob"})
	want.NoError(c, err)
	c.wantBoard("", "bob 2, ann 0")
	_, err = c.override(Withdraw, "", Target{Entrant: "bob"})
	want.Error(c, err, "0 overrides in force")
}

func backfilling(c cup) {
	jobs, err := PreviewBackfill(c.ctx, c.p, BackfillRequest{Contest: c.name, Run: "again", Entrant: "ANN"})
	want.NoError(c, err)
	want.Equal(c, []int{jobs.Open, jobs.Done}, []int{1, 1})
	c.wantBoard("", "ann 3, bob 2")
	_, err = lookup.StandingsOf(c.ctx, c.p, c.name, "again")
	want.Error(c, err, "no run")

	want.Equal(c, []bool{c.backfill("heavy", "2"), c.backfill("heavy", "2"), c.backfill("heavy", "10")}, []bool{false, false, true})
	c.wantBoard("heavy", "ann 30, bob 20")
	c.wantBoard("", "ann 3, bob 2")

	for _, r := range []BackfillRequest{
		{Run: schemas.MainRun}, {Run: "a/b"}, {Run: "r", Rescore: []string{"odd"}}, {Run: "r", Rules: map[string]string{"reveal": "true"}},
	} {
		r.Contest = c.name
		if _, err := Backfill(c.ctx, c.p, r); !errors.As(err, new(publish.UsageError)) {
			c.Errorf("Backfill(%+v) = %v, want a usage error", r, err)
		}
	}
}

func promoting(c cup) {
	c.backfill("heavy", "2")
	c.wantBoard("heavy", "ann 6, bob 4")
	want.Error(c, Promote(c.ctx, c.p, c.name, "heav"), `The nearest is "heavy"`)
	want.Error(c, Promote(c.ctx, c.p, c.name, schemas.FrozenRun), "cannot be promoted")
	for range 2 {
		want.NoError(c, Promote(c.ctx, c.p, c.name, "heavy"))
	}
	result, err := c.set(c.name, map[string]string{"weight": "5"})
	want.NoError(c, err)
	want.Equal(c, result, SettingsResult{Shown: "heavy", Kept: []string{"weight=2"}})
	c.wantBoard("", "ann 6, bob 4")

	want.Error(c, UndoPromotion(c.ctx, c.p, c.name, "other"), "the run that is shown is heavy")
	want.NoError(c, UndoPromotion(c.ctx, c.p, c.name, ""))
	c.wantBoard("", "ann 15, bob 10")
	want.Error(c, UndoPromotion(c.ctx, c.p, c.name, ""), "no promotion to undo")
}

func setting(c cup) {
	_, err := c.set(c.name, map[string]string{"weight": "2", "visibility": "dim"})
	want.Error(c, err, "public or private")
	_, err = c.set(strings.ToUpper(c.name), map[string]string{"weight": "2"})
	want.Error(c, err, "did you mean")
	c.wantBoard("", "ann 3, bob 2")

	values := map[string]string{"weight": "2", "visibility": "Private", "freeze": "2100-01-01 00:00"}
	result, err := c.set("later", values)
	want.NoError(c, err)
	want.Equal(c, result.New, true)
	want.Equal(c, len(values), 3)
	first := gradingtest.Points("t", "cy", 4)
	first.Contest, c.name = "later", "later"
	pipelinetest.Score(c.T, c.p, first)
	c.wantBoard("", "cy 8")
	contest, err := c.p.Contest(c.ctx, c.name, "")
	want.NoError(c, err)
	want.Equal(c, contest.View.Settings(), schemas.Settings{Private: true, FreezeAt: 4102444800000, Rules: map[string]string{"weight": "2"}})
}

func removing(c cup) {
	want.NoError(c, SetRemoved(c.ctx, c.p, c.name, true))
	pipelinetest.Score(c.T, c.p)
	_, err := lookup.StandingsOf(c.ctx, c.p, c.name, "")
	want.Error(c, err, "no contest")
	want.Error(c, Promote(c.ctx, c.p, c.name, schemas.MainRun), "it was removed")
	want.NoError(c, SetRemoved(c.ctx, c.p, c.name, false))
	c.wantBoard("", "ann 3, bob 2")
	want.Error(c, SetRemoved(c.ctx, c.p, "unheard-of", true), "no contest")
}
