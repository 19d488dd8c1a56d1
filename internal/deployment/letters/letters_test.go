package letters_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/deployment/letters"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/dedup"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

func TestALetterIsRetriedOnlyOnceItsRecordIsMended(t *testing.T) {
	log, registry := stagetest.NewLog(t), gradingtest.Registry()
	broken := gradingtest.Points("a", "ada", 0)
	broken.Data = []byte(`"seven"`)
	stagetest.Append(t, log, schemas.TopicSubmissions, gradingtest.Points("a", "bob", 1), broken)
	stagetest.Drain(t, log, dedup.Stage(log, registry))
	picked := stagetest.DeadLetters(t, log)
	record, err := letters.Record(t.Context(), log, picked[0])
	want.NoError(t, err)

	for reason, fix := range map[string]letters.Fix{
		"no number of points":      {},
		stream.ErrTooLarge.Error(): {Value: make([]byte, stream.MaxRecordBytes+1)},
	} {
		outcome, err := letters.Retry(t.Context(), log, registry, picked, fix)
		if err != nil || outcome.Retried != 0 || !strings.Contains(outcome.Left.String(), reason) {
			t.Errorf("outcome = %+v, %v; want it left for %q", outcome, err, reason)
		}
	}
	outcome, err := letters.Retry(t.Context(), log, registry, picked, letters.Fix{Value: bytes.Replace(record.Value, broken.Data, []byte("7"), 1)})
	want.NoError(t, err)
	want.Equal(t, outcome.Retried, 1)
	stagetest.Drain(t, log, dedup.Stage(log, registry))
	want.Equal(t, string(stagetest.Events(t, log, schemas.TopicFacts, schemas.DecodeFact)[1].Data), "7")
	closed := picked[0]
	closed.Closed = "retried"
	want.Equal(t, stagetest.DeadLetters(t, log), []schemas.DeadLetter{picked[0], closed})
}

func TestWhatIsNoInputCanOnlyBeDismissed(t *testing.T) {
	log := stagetest.NewLog(t)
	unread, err := publish.DeadLetter("cup", "audit.jsonl:3", "too long", "")
	want.NoError(t, err)
	want.NoError(t, log.Append(t.Context(), []stream.Record{unread, {Topic: schemas.TopicResults, Value: []byte("junk")}}))
	picked := append(stagetest.DeadLetters(t, log), schemas.DeadLetter{ID: "result", Position: "results/0@0"})

	outcome, err := letters.Retry(t.Context(), log, gradingtest.Registry(), picked, letters.Fix{})
	want.NoError(t, err)
	if left := outcome.Left.String(); !strings.Contains(left, "audit.jsonl:3: it never reached a topic") || !strings.Contains(left, "a record of the results topic") {
		t.Errorf("left: %s", left)
	}
	want.NoError(t, letters.Dismiss(t.Context(), log, picked))
	var closings []string
	for _, letter := range stagetest.DeadLetters(t, log) {
		closings = append(closings, letter.Closed)
	}
	want.Equal(t, closings, []string{"", "dismissed", "dismissed"})
}
