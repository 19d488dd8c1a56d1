package live

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// wholeBoard is what a reader gets of a contest.
type wholeBoard struct {
	Entries   []schemas.Standing
	Aliases   map[string]string
	OpenUntil map[string]int64
	Weights   map[string]float64
	Tasks     []schemas.TaskResults
}

func boardOf(s *schemas.Standings, tasks []schemas.TaskResults) wholeBoard {
	return wholeBoard{s.Entries, s.Aliases, s.OpenUntil, s.Weights, tasks}
}

// modelOf asks the track itself, with nothing published.
func modelOf(ledger gradingtest.Ledger) wholeBoard {
	model := wholeBoard{OpenUntil: map[string]int64{}}
	var tasks []grading.Task
	for _, id := range slices.Sorted(maps.Keys(ledger)) {
		task := ledger.Grade(id, grading.Run{})
		tasks, model.OpenUntil[id] = append(tasks, task), task.OpenUntil
		model.Tasks = append(model.Tasks, schemas.TaskResults{ID: id, Sheets: task.Sheets})
	}
	board := ledger.Board(tasks, grading.Run{})
	model.Entries, model.Aliases, model.Weights = schemas.Rank(board.Entries), board.Aliases, board.Weights
	return model
}

func (b wholeBoard) wantIn(t *testing.T, reader string, got wholeBoard) {
	t.Helper()
	model, err := schemas.Marshal(b)
	want.NoError(t, err)
	read, err := schemas.Marshal(got)
	want.NoError(t, err)
	if string(read) != string(model) {
		t.Fatalf("%s differs from the whole board (-want +got):\n%s", reader, cmp.Diff(b, got, cmpopts.EquateEmpty()))
	}
}

func (b wholeBoard) wantInSQL(t *testing.T, store *clickhouse.Store) {
	t.Helper()
	var entries, submissions []string
	for _, e := range b.Entries {
		var rank, score any
		if e.Score != nil {
			rank, score = e.Rank, *e.Score
		}
		entries = append(entries, fmt.Sprint([]any{rank, e.Entrant, score, e.Provisional, e.Labels["name"], e.Figures}))
	}
	for sheet, s := range schemas.Submissions(b.Tasks) {
		submissions = append(submissions, fmt.Sprint([]any{sheet.Task, sheet.Entrant, s.ID}))
	}
	for query, model := range map[string][]string{
		"SELECT rank, entrant, score, provisional, name, figures FROM leaderboard WHERE shown":        entries,
		"SELECT task, entrant, submission FROM submission_results ORDER BY 1, 2, toInt64(submission)": submissions,
	} {
		_, rows, err := store.Query(t.Context(), query, nil)
		want.NoError(t, err)
		var got []string
		for _, row := range rows {
			got = append(got, fmt.Sprint(row))
		}
		want.Equal(t, got, model)
	}
}

func TestEveryReaderSeesTheWholeBoardAfterAnyChanges(t *testing.T) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(18, 1))
	log, store := backEnds(t)
	registry, ledger, now := gradingtest.LedgerRegistry(), gradingtest.Ledger{}, int64(0)
	grader := stagetest.Start(t, log, grade.Stage(log, registry, zap.NewNop()))
	hub, err := Open(ctx, log, store, nil, zap.NewNop())
	want.NoError(t, err)
	seen := func(hub *Hub) wholeBoard {
		visible, err := hub.See(access.Grant{Role: access.Organiser}, Query{Contest: gradingtest.Contest})
		want.NoError(t, err)
		tasks, err := visible.Details(ctx, "")
		want.NoError(t, err)
		return boardOf(visible.Standings(), tasks)
	}

	// The board grows into parts and into several branches, and with the size 0 shrinks out of them.
	for step, size := range []int{40, 400, 1, 3, 1600, 1, 20, 1, 0, 2} {
		var facts []schemas.Fact
		add := func(task, entrant string, points int) {
			fact := gradingtest.Points(task, entrant, points)
			now++
			fact.Time = now
			_, err := ledger.Add(fact)
			want.NoError(t, err)
			facts = append(facts, fact)
		}
		for range size {
			task, entrant := "wide", fmt.Sprint("e", random.IntN(4000))
			switch random.IntN(8) {
			case 0:
				task = fmt.Sprint("t", random.IntN(100))
			case 1:
				add(task, "busy", 1+random.IntN(40))
			}
			add(task, entrant, random.IntN(40)-1)
		}
		if size == 0 {
			for _, entrant := range slices.Sorted(maps.Keys(ledger["wide"]))[10:] {
				add("wide", entrant, -1)
			}
			for _, task := range slices.Sorted(maps.Keys(ledger))[:80] {
				for _, entrant := range slices.Sorted(maps.Keys(ledger[task])) {
					add(task, entrant, -1)
				}
			}
		}
		if step == 6 {
			grader.Stop()
			grader = stagetest.Start(t, log, grade.Stage(log, registry, zap.NewNop()))
		}
		stagetest.Append(t, log, schemas.TopicFacts, facts...)
		want.NoError(t, grader.Await())
		model := modelOf(ledger)

		want.NoError(t, hub.catchUp(ctx))
		model.wantIn(t, "the hub", seen(hub))

		stagetest.Drain(t, log, store.Stage())
		stored, err := store.Board(ctx, gradingtest.Contest, "", "")
		want.NoError(t, err)
		tasks, err := store.Tasks(ctx, gradingtest.Contest, stored, "")
		want.NoError(t, err)
		model.wantIn(t, "the store", boardOf(stored, tasks))
		model.wantInSQL(t, store)

		if step%4 == 1 {
			fresh, err := Open(ctx, log, store, nil, zap.NewNop())
			want.NoError(t, err)
			model.wantIn(t, "a new hub", seen(fresh))
			wantAsInOneBatch(t, log, store, stored)
		}
	}
}

// wantAsInOneBatch checks that every record of grading all facts at once is stored.
func wantAsInOneBatch(t *testing.T, log stream.Log, store *clickhouse.Store, stored *schemas.Standings) {
	t.Helper()
	once, err := grade.Recompute(t.Context(), log, gradingtest.LedgerRegistry(), gradingtest.Contest, math.MaxInt64)
	want.NoError(t, err)
	want.Equal(t, once.Standings[0].Heads, stored.Heads)
	audit := store.Audit(gradingtest.Contest)
	want.NoError(t, log.Scan(t.Context(), schemas.TopicFacts, gradingtest.Contest, audit.Expect))
	for _, record := range once.Results {
		want.NoError(t, audit.Expect(record))
	}
	findings, err := audit.Findings(t.Context(), stored, true)
	want.NoError(t, err)
	want.Equal(t, findings, nil)
}
