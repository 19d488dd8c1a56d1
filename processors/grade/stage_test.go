package grade

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/schemas"
)

func points(task, entrant, data string) schemas.Fact {
	return schemas.Fact{Contest: "c", Track: "sums", Kind: "points", Task: task, Entrant: entrant, Data: []byte(data)}
}

// grader is the stage at work on a log of its own.
type grader struct {
	stagetest.Running
	t    *testing.T
	log  stream.Log
	seen int
}

func newGrader(t *testing.T) *grader {
	g := &grader{t: t, log: stagetest.NewLog(t)}
	g.start()
	return g
}

func (g *grader) start() {
	g.Running = stagetest.Start(g.t, g.log, Stage(g.log, registry, zap.NewNop()))
}

func (g *grader) restart() {
	g.Stop()
	g.start()
}

// grade appends facts and returns the results that they cause.
func (g *grader) grade(facts ...schemas.Fact) []schemas.Result {
	g.t.Helper()
	stagetest.Append(g.t, g.log, schemas.TopicFacts, facts...)
	logtest.Must(g.t, g.Await())
	results := stagetest.Events(g.t, g.log, schemas.TopicResults, schemas.DecodeResult)[g.seen:]
	g.seen += len(results)
	return results
}

// wantResults compares results, in order, with a few words on each.
func wantResults(t *testing.T, results []schemas.Result, want ...string) {
	t.Helper()
	var got []string
	for _, r := range results {
		switch {
		case r.Sheet != nil:
			got = append(got, fmt.Sprintf("sheet %s %s of %d", r.Sheet.Task, r.Sheet.Entrant, len(r.Sheet.Submissions)))
		case r.Head != nil:
			got = append(got, fmt.Sprintf("head %s of %d", r.Head.Task, len(r.Head.Sheets)))
		default:
			got = append(got, fmt.Sprintf("standings of %d at %d", len(r.Standings.Heads), r.Standings.Offset))
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("results = %q, want %q", got, want)
	}
}

func wantBoard(t *testing.T, results []schemas.Result, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range results[len(results)-1].Standings.Entries {
		text := fmt.Sprint(entry.Rank, " ", entry.Entrant)
		if entry.Score != nil {
			text += fmt.Sprintf(" %.6g", *entry.Score)
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("leaderboard = %q, want %q", got, want)
	}
}

func TestResultsComeBeforeWhatNamesThem(t *testing.T) {
	r := newGrader(t).grade(points("t2", "ann", "1"), points("t1", "bob", "2"), points("t1", "ann", "3"))
	wantResults(t, r, "sheet t1 ann of 1", "sheet t1 bob of 1", "head t1 of 2",
		"sheet t2 ann of 1", "head t2 of 1", "standings of 2 at 2")
	named := slices.Concat(r[2].Head.Sheets, r[4].Head.Sheets, r[5].Standings.Heads)
	if want := []string{r[0].ID, r[1].ID, r[3].ID, r[2].ID, r[4].ID}; !slices.Equal(named, want) {
		t.Errorf("heads and standings name %q, want %q", named, want)
	}
}

func TestOnlyWhatChangedIsPublished(t *testing.T) {
	g := newGrader(t)
	g.grade(points("t1", "ann", "1"), points("t1", "bob", "2"), points("t2", "ann", "3"))
	results := g.grade(points("t1", "bob", "4"))
	wantResults(t, results, "sheet t1 bob of 2", "head t1 of 2", "standings of 2 at 3")
	wantBoard(t, results, "1 bob 6", "2 ann 4")
	wantResults(t, g.grade(points("t1", "bob", "4")))
}

func TestALongSheetHasItsScoreOnAPageOfItsOwn(t *testing.T) {
	facts := make([]schemas.Fact, pageSubmissions+1)
	for i := range facts {
		facts[i] = points("t", "ann", "1")
		facts[i].Time = int64(i + 1)
	}
	g := newGrader(t)
	wantResults(t, g.grade(facts[1:]...), "sheet t ann of 16", "head t of 1", "standings of 1 at 15")
	results := g.grade(facts[0])
	if first := results[0].Sheet; first.Score.Points != 17 || len(first.Submissions) > 0 || results[1].Sheet.Score != nil {
		t.Errorf("the first pages are %+v and %+v, want the score alone and then submissions", first, results[1].Sheet)
	}
}

func TestTiesShareARankAndTheUnscoredComeLast(t *testing.T) {
	results := newGrader(t).grade(points("t", "abe", "null"), points("t", "dee", "-1"), points("t", "cat", "0"),
		points("t", "bob", "0.1"), points("u", "bob", "0.2"), points("t", "ann", "0.3"), points("t", "eve", "null"))
	wantBoard(t, results, "1 ann 0.3", "1 bob 0.3", "3 cat 0", "4 dee -1", "0 abe", "0 eve")
}

func TestLatestRulesRegradeEveryTask(t *testing.T) {
	rules := func(seq int, weight string) schemas.Fact {
		return schemas.Fact{Contest: "c", Track: "sums", Kind: schemas.KindRun, Slot: "run", Seq: seq,
			Data: fmt.Appendf(nil, `{"name":"main","rules":{"weight":%q}}`, weight)}
	}
	g := newGrader(t)
	wantBoard(t, g.grade(points("t1", "ann", "1"), points("t2", "ann", "2")), "1 ann 3")
	wantBoard(t, g.grade(rules(2, "2"), rules(1, "1")), "1 ann 6")
	wantBoard(t, g.grade(rules(3, "1")), "1 ann 3")
}

func TestRestartGivesTheSameResults(t *testing.T) {
	unwanted := points("t1", "ann", "9")
	unwanted.Kind = "unwanted"
	steady, restarted := newGrader(t), newGrader(t)
	for i, fact := range []schemas.Fact{
		points("t1", "ann", "1"), points("t2", "bob", "2"), unwanted, points("t1", "ann", "1"), points("t1", "bob", "3"),
	} {
		restarted.restart()
		got, want := restarted.grade(fact), steady.grade(fact)
		if !slices.EqualFunc(got, want, func(a, b schemas.Result) bool { return a.ID == b.ID }) {
			t.Errorf("fact %d: results after a restart = %+v, want %+v", i, got, want)
		}
	}
	if letters := stagetest.DeadLetters(t, restarted.log); len(letters) != 1 {
		t.Errorf("dead letters = %+v, want the unwanted fact once", letters)
	}
}

func TestPanicFailsOnlyItsOwnContest(t *testing.T) {
	for kind, track := range map[string]string{
		"panic in Add": "sums", "panic in Grade": "sums", "panic in Board": "sums", "panic in NewContest": "stillborn",
	} {
		t.Run(kind, func(t *testing.T) {
			bad := schemas.Fact{Contest: "broken", Track: track, Kind: kind, Task: "t", Entrant: "ann", Data: []byte("1")}
			results := newGrader(t).grade(bad, points("t", "bob", "2"))
			wantResults(t, results, "standings of 0 at 0", "sheet t bob of 1", "head t of 1", "standings of 1 at 1")
			if got := results[0].Standings; !strings.Contains(got.Error, "panicked: a bug") || len(got.Entries) > 0 || got.Track != track {
				t.Errorf("standings = %+v, want the panic and no entries", got)
			}
			wantBoard(t, results, "1 bob 2")
		})
	}
}

func TestUnusableFactsAreDeadLetters(t *testing.T) {
	g, otherTrack := newGrader(t), points("t", "bob", "5")
	otherTrack.Track = "stillborn"
	logtest.Must(t, g.log.Append(t.Context(), logtest.Keyed("c", "{", `{"v":1,"contest":"d"}`)))
	wantBoard(t, g.grade(points("t", "ann", "1"), otherTrack), "1 ann 1")
	got, want := stagetest.DeadLetters(t, g.log), []string{"end of JSON", "key must be its contest", "belongs to the sums track"}
	if !slices.EqualFunc(got, want, func(d schemas.DeadLetter, reason string) bool { return strings.Contains(d.Reason, reason) }) {
		t.Errorf("dead letters = %+v, want %q", got, want)
	}
}

func TestAFactOfANewerFormatHoldsBackOnlyItsContest(t *testing.T) {
	g := newGrader(t)
	logtest.Must(t, g.log.Append(t.Context(), logtest.Keyed("c", `{"v":2,"msg":"junk"}`)))
	wantBoard(t, g.grade(points("t", "ann", "1")), "1 ann 1")
	logtest.Must(t, g.log.Append(t.Context(), logtest.Keyed("c", `{"contest":"c","v":2}`)))
	for _, data := range []string{"2", "3"} {
		results := g.grade(points("t", "bob", data))
		if last := results[len(results)-1].Standings; !strings.Contains(last.Error, "offset 2") || !strings.Contains(last.Error, "newer release") {
			t.Errorf("standings = %+v, want them held back", last)
		}
		other := points("t", "cy"+data, data)
		other.Contest += data
		wantBoard(t, g.grade(other), "1 cy"+data+" "+data)
		g.restart()
	}
	if letters := stagetest.DeadLetters(t, g.log); len(letters) != 1 || !strings.Contains(letters[0].Reason, "no event of Scoreline's") {
		t.Errorf("dead letters = %+v, want the junk", letters)
	}
}
