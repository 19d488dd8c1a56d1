package rules_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/processors/dedup"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
)

type factList []schemas.Fact

func (l factList) Scan(_ context.Context, _, _ string, visit func(stream.Record) error) error {
	for i, fact := range l {
		record, err := stream.Event(schemas.TopicFacts, fact.Contest, fact.ID, &fact)
		if record.Offset = int64(i); err == nil {
			err = visit(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func TestUntilEqualsALogWithoutTheLaterActions(t *testing.T) {
	actions := []string{"pov_submission", "patch_submission", "sarif_assessment", "sarif_submission", "bundle_submission", "bundle_delete"}
	for _, round := range []string{"round-1", "round-2", "round-3"} {
		log, err := os.ReadFile("../../../testdata/aixcc/" + round + "/audit.jsonl")
		logtest.Must(t, err)
		all, isAction, times := suppliedVerdicts(t, round), map[string]bool{}, []int64{}
		for line := range bytes.Lines(log) {
			fact, err := dedup.Read(stream.Record{Topic: schemas.TopicAudit, Value: line}, rounds)
			if errors.Is(err, grading.ErrForeign) {
				continue
			}
			var event struct {
				Type string `json:"event_type"`
			}
			logtest.Must(t, errors.Join(err, json.Unmarshal(line, &event)))
			if all = append(all, fact); slices.Contains(actions, event.Type) {
				isAction[fact.ID], times = true, append(times, fact.Time)
			}
		}
		rapid.Check(t, func(rt *rapid.T) {
			until := rapid.SampledFrom(times).Draw(rt, "an action's time") + rapid.Int64Range(-1, 1).Draw(rt, "nudge")
			run := schemas.Fact{Contest: round, Track: "aixcc", Kind: schemas.KindRun, Slot: schemas.RunSlot("past"), Seq: 1}
			run.Data, _ = schemas.Marshal(schemas.Run{Name: "past", Until: until})
			logtest.Must(t, run.Seal())
			board := func(facts factList, name string) []any {
				fresh, err := grade.Recompute(t.Context(), facts, rounds, round, math.MaxInt64)
				logtest.Must(t, err)
				boards := fresh.Standings
				found := boards[slices.IndexFunc(boards, func(s *schemas.Standings) bool { return s.Run == name })]
				return []any{found.Entries, found.Heads, found.Error}
			}
			cut := slices.DeleteFunc(slices.Clone(all), func(f schemas.Fact) bool { return isAction[f.ID] && f.Time > until })
			whole := slices.Insert(slices.Clone(all), rapid.IntRange(0, len(all)).Draw(rt, "when it is asked for"), run)
			if diff := cmp.Diff(board(cut, schemas.MainRun), board(whole, "past")); diff != "" {
				rt.Fatal(diff)
			}
		})
	}
}

func suppliedVerdicts(t *testing.T, round string) factList {
	t.Helper()
	verdicts, err := auditlog.ReadVerdicts("../../../testdata/aixcc/" + round + "/verdicts.csv")
	logtest.Must(t, err)
	facts, err := verdicts.Facts()
	logtest.Must(t, err)
	for i := range facts {
		facts[i].Contest, facts[i].Track = round, "aixcc"
		logtest.Must(t, facts[i].Seal())
	}
	return facts
}
