package rules_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/processors/dedup"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/rules"
)

// today is long after the rounds' own times.
const today = 2_000_000_000_000

var rounds = grading.Registry{rules.Spec()}

func line(t *testing.T, text string, received int64) (schemas.Fact, bool) {
	t.Helper()
	fact, err := dedup.Read(stream.Record{Topic: schemas.TopicAudit, Value: []byte(text), Headers: []stream.Header{
		{Name: schemas.HeaderContest, Value: "r"}, {Name: schemas.HeaderReceived, Value: strconv.FormatInt(received, 10)},
	}}, rounds)
	if errors.Is(err, grading.ErrForeign) {
		return fact, false
	}
	logtest.Must(t, err)
	return fact, true
}

func roundOne(t *testing.T) (facts factList) {
	t.Helper()
	log, err := os.ReadFile("../../../testdata/aixcc/round-1/audit.jsonl")
	logtest.Must(t, err)
	for text := range bytes.Lines(log) {
		if fact, ok := line(t, string(text), today); ok && !slices.ContainsFunc(facts, func(f schemas.Fact) bool { return f.ID == fact.ID }) {
			facts = append(facts, fact)
		}
	}
	return facts
}

func stated(t *testing.T, fact schemas.Fact, at int64, data any) schemas.Fact {
	t.Helper()
	fact.Contest, fact.Track, fact.Time, fact.Seq = "r", "aixcc", at, int(at-today)+10
	fact.Data, _ = schemas.Marshal(data)
	logtest.Must(t, fact.Seal())
	return fact
}

func settings(t *testing.T, at int64, s schemas.Settings) schemas.Fact {
	t.Helper()
	return stated(t, schemas.Fact{Kind: schemas.KindSettings, Slot: schemas.KindSettings}, at, s)
}

func decision(t *testing.T, at int64, task, entrant string, o schemas.Override) schemas.Fact {
	t.Helper()
	o.By, o.Reason = "chair", "appeal"
	return stated(t, schemas.Fact{Kind: schemas.KindOverride, Slot: schemas.OverrideSlot(o.ID(task, entrant)), Task: task, Entrant: entrant}, at, o)
}

func entriesOf(t *testing.T, facts factList, run string) []schemas.Standing {
	t.Helper()
	fresh, err := grade.Recompute(t.Context(), facts, rounds, "r", math.MaxInt64)
	logtest.Must(t, err)
	for _, fact := range facts {
		if fresh.Refused(fact.ID) {
			t.Fatalf("refused: %s", fact.Data)
		}
	}
	board := fresh.Standings[slices.IndexFunc(fresh.Standings, func(s *schemas.Standings) bool { return s.Run == run })]
	if board.Error != "" {
		t.Fatal(board.Error)
	}
	return board.Entries
}

func TestOnlyVerdictsMoveAFrozenBoard(t *testing.T) {
	all := roundOne(t)
	pov := all[slices.IndexFunc(all, func(f schemas.Fact) bool { return f.Kind == "audit.pov_submission" })]
	late := func(kind, team, name, event string) schemas.Fact {
		fact, _ := line(t, fmt.Sprintf(`{"log_context":"audit","round_id":"r","event_type":%q,"task_id":%q,"team_id":%q,"team_name":%q,"timestamp":%d,"event":%s}`,
			kind, pov.Task, team, name, pov.Time+9e9, event), today+5)
		return fact
	}
	for seed := range uint64(12) {
		dice := rand.New(rand.NewPCG(seed, 1))
		// Only the lines of teams come late here, so the others' verdicts are all in.
		early, later := slices.Clone(all), factList{}
		for i := dice.IntN(len(all)); i < len(early); {
			if fact := early[i]; event.IsTeamAction(fact) {
				fact.Received = today + 5
				early, later = slices.Delete(early, i, i+1), append(later, fact)
			} else {
				i++
			}
		}
		frozen := schemas.Settings{FreezeAt: []int64{today + 1, all[dice.IntN(len(all))].Time}[seed%2]}
		early = append(early, settings(t, today+1, frozen))
		frozen.Rules, frozen.Promoted = map[string]string{"patch-pay": "per-bug"}, []string{"other"}
		later = append(later,
			late("pov_submission_result", "newcomer", "Newcomer", `{"pov_id":"none","status":"passed"}`),
			late("pov_submission_result", pov.Entrant, "Renamed", `{"pov_id":"none","status":"passed"}`),
			late("r3_event", "", "", fmt.Sprintf(`{"action":"ignore","type":"team","object_ref":%q}`, pov.Entrant)),
			decision(t, today+6, "", pov.Entrant, schemas.Override{Action: schemas.OverridePoints, Points: 50}),
			decision(t, today+7, pov.Task, "", schemas.Override{Action: schemas.OverrideIgnore}),
			stated(t, schemas.Fact{Kind: schemas.KindRun, Slot: schemas.RunSlot("other")}, today+8, schemas.Run{Name: "other", Until: 1}),
			settings(t, today+9, frozen))
		whole := slices.Concat(early, later)
		dice.Shuffle(len(whole), reflect.Swapper(whole))
		if diff := cmp.Diff(entriesOf(t, early, schemas.FrozenRun), entriesOf(t, whole, schemas.FrozenRun)); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestVerdictsThatComeAfterAFreezeStillCount(t *testing.T) {
	all := roundOne(t)
	for i, fact := range all {
		if fact.Kind == "audit.pov_submission_result" || fact.Kind == "audit.patch_submission_result" || fact.Kind == "audit.gr_challenge_sent" {
			all[i].Received = today + 5
		}
	}
	all = append(all, settings(t, today+1, schemas.Settings{FreezeAt: today + 1}))
	main := entriesOf(t, all, schemas.MainRun)
	if diff := cmp.Diff(main, entriesOf(t, all, schemas.FrozenRun)); diff != "" || *main[0].Score <= 0 {
		t.Errorf("the leader has %g:\n%s", *main[0].Score, diff)
	}
}

func TestAFreezeDatedBackBeforeAnyLineGoesByTheLinesOwnClock(t *testing.T) {
	all := roundOne(t)
	frozen := schemas.Settings{FreezeAt: all[len(all)/2].Time}
	before := entriesOf(t, append(factList{settings(t, today-1, frozen)}, all...), schemas.FrozenRun)
	after := entriesOf(t, append(all, settings(t, today+1, frozen)), schemas.FrozenRun)
	if diff := cmp.Diff(after, before); diff != "" || len(after) == 0 || cmp.Equal(after, entriesOf(t, all, schemas.MainRun)) {
		t.Errorf("%d entries:\n%s", len(after), diff)
	}
}
