package judge_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
	"github.com/scoreline/scoreline/tracks/predictions/judge"
	"github.com/scoreline/scoreline/tracks/predictions/read"
)

func TestCasesMatchTheReference(t *testing.T) {
	blobs, err := blob.Open(t.Context(), t.TempDir(), "")
	want.NoError(t, err)
	table, err := os.ReadFile("testdata/expected.csv")
	want.NoError(t, err)
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	want.NoError(t, err)
	for _, row := range rows[1:] {
		labels, err := read.LoadLabels("testdata/" + row[0] + ".labels.csv")
		want.NoError(t, err)
		job := event.ScoreJob{Metric: event.MetricAUROCF1}
		job.Labels, err = blobs.Put(t.Context(), bytes.NewReader(labels.Encode()))
		want.NoError(t, err)
		job.Predictions, err = blobs.PutFile(t.Context(), "testdata/"+row[0]+".predictions.txt")
		want.NoError(t, err)
		spec, err := schemas.Marshal(job)
		want.NoError(t, err)
		outcome, err := judge.Evaluator().Run(t.Context(), &evaluator.Work{Job: schemas.Job{Spec: spec}, Blobs: blobs})
		want.NoError(t, err)
		scored, _ := outcome.Data.(event.Scored)
		for figure, text := range map[string]string{event.AUROC: row[4], event.F1: row[5]} {
			if value, err := strconv.ParseFloat(text, 64); err != nil || !(math.Abs(scored.Figures[figure].Value-value) < 1e-9) {
				t.Errorf("%s: %s = %v, want %s", row[0], figure, scored.Figures[figure], text)
			}
		}
	}
}
