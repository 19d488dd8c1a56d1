// Package tracktest is the suite that every track passes, and a small deployment for tests.
package tracktest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// Run checks what the engine takes for granted of a track. The inputs are
// scored in turn, into one contest, in which some submission must earn points.
func Run(t *testing.T, tr track.Track, inputs ...host.Input) {
	checkDeclarations(t, tr)
	s := Start(t, track.List{tr}, deployment.StageDedup, deployment.StageEvaluate, deployment.StageGrade)
	var contest string
	for _, input := range inputs {
		contest = s.Score(input)
	}
	want := s.results(contest)
	if jobs := want.Boards[schemas.MainRun].AllJobs; jobs.Open+jobs.Errored > 0 || s.deadLetters() > 0 {
		t.Fatalf("the inputs leave %d dead letters, and the jobs %+v", s.deadLetters(), jobs)
	}
	var facts []schemas.Fact
	must(t, publish.EachFact(t.Context(), s.Log, schemas.TopicFacts, contest, func(fact schemas.Fact) error {
		facts = append(facts, fact)
		return nil
	}))
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("shuffled by seed ", seed), func(t *testing.T) { replay(t, tr, facts, seed).wantResults(contest, want) })
	}
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("stepwise by seed ", seed), func(t *testing.T) { checkStepwise(t, tr, facts, want.Sheets, seed) })
	}
	s.checkJunk(facts, want)
	s.checkIgnoring(contest, want)
}

func checkDeclarations(t *testing.T, tr track.Track) {
	must(t, schemas.CheckName(tr.Spec.Name))
	if tr.Commands == nil {
		t.Error("the track has no Commands")
	}
	taken := map[string]bool{"field file": true, "field entrant": true, "field task": true, "field server": true, "field token": true}
	claim := func(kind, name string) {
		if name == "" || taken[kind+" "+name] {
			t.Errorf("the %s %q needs a name of its own", kind, name)
		}
		taken[kind+" "+name] = true
	}
	for _, field := range tr.Uploads.Fields {
		claim("field", field.Name)
	}
	for _, e := range tr.Evaluators {
		claim("evaluator", e.Kind)
	}
	for _, setting := range tr.Settings {
		claim("setting", setting.Key)
	}
	for _, rule := range tr.Spec.Rules {
		claim("setting", rule.Name)
		if values, err := tr.Spec.Resolve(map[string]string{rule.Name: rule.Default()}); err != nil || values[rule.Name] != rule.Default() {
			t.Errorf("the default of the rule %s reads back as %q: %v", rule.Name, values[rule.Name], err)
		}
	}
}

// replay gives a new deployment each fact twice, in any order, and restarts it
// on the way. The jobs' answers are among the facts, so it evaluates nothing.
func replay(t *testing.T, tr track.Track, facts []schemas.Fact, seed uint64) *Site {
	facts = slices.Concat(facts, facts)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
	s := Start(t, track.List{tr}, deployment.StageDedup, deployment.StageGrade)
	s.send(schemas.TopicSubmissions, facts[:len(facts)/3])
	s.stop()
	s.start()
	s.send(schemas.TopicSubmissions, facts[len(facts)/3:])
	return s
}

// checkJunk sends a fact of an unknown kind, and one of each known kind with data that fits none.
// They go straight to the grader too, so that they meet a contest that has other facts.
func (s *Site) checkJunk(facts []schemas.Fact, want results) {
	var junk []schemas.Fact
	for _, fact := range facts {
		if grading.IsCommon(fact.Kind) || slices.ContainsFunc(junk, func(f schemas.Fact) bool { return f.Kind == fact.Kind }) {
			continue
		}
		fact.Seq++
		if junk == nil {
			junk = append(junk, fact)
			junk[0].Kind = "junk"
		}
		fact.Data = []byte(`"junk"`)
		junk = append(junk, fact)
	}
	for i := range junk {
		must(s.t, junk[i].Seal())
	}
	s.send(schemas.TopicSubmissions, junk)
	s.send(schemas.TopicFacts, junk)
	if got := s.deadLetters(); got != 2*len(junk) {
		s.t.Errorf("%d junk facts were refused, of %d", got, 2*len(junk))
	}
	s.wantResults(facts[0].Contest, want)
}

// checkIgnoring overrides the submission with the most points.
func (s *Site) checkIgnoring(name string, before results) {
	var best schemas.Submission
	var at schemas.Sheet
	for _, sheet := range before.Sheets {
		for _, submission := range sheet.Submissions {
			if submission.Points > best.Points {
				best, at = submission, sheet
			}
		}
	}
	if best.Points == 0 {
		s.t.Fatal("no submission earns points")
	}
	contest, err := s.Contest(s.t.Context(), name, "")
	must(s.t, err)
	o := schemas.Override{Action: schemas.OverrideIgnore, Submission: best.ID, By: "an organiser", Reason: "a test"}
	fact := schemas.Fact{Kind: schemas.KindOverride, Task: at.Task, Entrant: at.Entrant, Slot: schemas.OverrideSlot(o.ID(at.Task, at.Entrant))}
	must(s.t, contest.Put(s.t.Context(), fact, o))
	s.settle()
	var after schemas.Submission
	for _, sheet := range s.results(name).Sheets {
		for _, submission := range sheet.Submissions {
			if sheet.Task == at.Task && sheet.Entrant == at.Entrant && submission.ID == best.ID && submission.Kind == best.Kind {
				after = submission
			}
		}
	}
	if after.Verdict != schemas.VerdictIgnored || after.Points != 0 {
		s.t.Errorf("%s of %s was ignored, but has the verdict %q and %v points", best.ID, at.Entrant, after.Verdict, after.Points)
	}
}

func (s *Site) send(topic string, facts []schemas.Fact) {
	records := make([]stream.Record, len(facts))
	for i, fact := range facts {
		var err error
		records[i], err = stream.Event(topic, fact.Contest, fact.ID, &fact)
		must(s.t, err)
	}
	must(s.t, s.Log.Append(s.t.Context(), records))
	s.settle()
}

func (s *Site) deadLetters() int {
	ends, err := s.Log.Ends(s.t.Context(), schemas.TopicDeadLetters)
	must(s.t, err)
	return int(ends[0])
}

// results are a contest's current boards, which name their sheets by hash, and the sheets of the main one.
type results struct {
	Boards map[string]schemas.Standings
	Sheets []schemas.Sheet
}

func (s *Site) results(contest string) results {
	r, byID := results{Boards: map[string]schemas.Standings{}}, map[string]schemas.Result{}
	must(s.t, s.Log.Scan(s.t.Context(), schemas.TopicResults, contest, func(record stream.Record) error {
		result, err := schemas.DecodeResult(record.Value)
		byID[result.ID] = result
		if board := result.Standings; board != nil {
			board, err = board.Whole(schemas.FetchFrom(byID))
			must(s.t, err)
			board.Offset = 0 // it counts refused facts too
			if r.Boards[board.Run] = *board; board.Retired {
				delete(r.Boards, board.Run)
			}
		}
		return err
	}))
	tasks, err := schemas.Assemble(new(r.Boards[schemas.MainRun]), byID)
	must(s.t, err)
	for _, task := range tasks {
		r.Sheets = append(r.Sheets, task.Sheets...)
	}
	return r
}

func (s *Site) wantResults(contest string, want results) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.results(contest)); diff != "" {
		s.t.Errorf("the results differ (-want +got):\n%s", diff)
	}
}
