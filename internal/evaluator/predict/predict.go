// Package predict scores a prediction file against a task's labels.
package predict

import (
	"context"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/metrics"
	"github.com/scoreline/scoreline/internal/predictevent"
	"github.com/scoreline/scoreline/internal/predictfile"
)

// Evaluator runs jobs of the kind predictevent.JobScore. It needs no sandbox.
func Evaluator() evaluator.Evaluator { return evaluator.Handle(predictevent.JobScore, score) }

func score(ctx context.Context, work *evaluator.Work, job predictevent.ScoreJob) (evaluator.Outcome, error) {
	stored, err := work.Blobs.Bytes(ctx, job.Labels)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	labels, err := predictfile.DecodeLabels(stored)
	if err != nil {
		return evaluator.Outcome{}, evaluator.Lasting(err)
	}
	content, err := work.Blobs.Bytes(ctx, job.Predictions)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	classes := job.Metric == predictevent.MetricAccuracy
	given, rejection := predictfile.ReadPredictions(content, labels, classes)
	scored := predictevent.Scored{Warnings: given.Warnings}
	switch {
	case rejection != nil:
		scored.Rejection = rejection.Error()
	case classes:
		scored.Figures = metrics.Accuracy(given.Positives, given.Negatives)
	default:
		curve := metrics.NewCurve(given.Positives, given.Negatives)
		scored.Figures, scored.ROC = curve.Ranked(), curve.Points()
	}
	return evaluator.Outcome{Passed: rejection == nil, Data: scored}, nil
}
