// Package judge scores a prediction file against a task's labels, with D2A's figures as percentages.
package judge

import (
	"context"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/predictions/event"
	"github.com/scoreline/scoreline/tracks/predictions/read"
)

// Evaluator runs jobs of the kind event.JobScore. It needs no sandbox.
func Evaluator() evaluator.Evaluator { return evaluator.Handle(event.JobScore, score) }

func score(ctx context.Context, work *evaluator.Work, job event.ScoreJob) (evaluator.Outcome, error) {
	stored, err := work.Blobs.Bytes(ctx, job.Labels)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	labels, err := read.DecodeLabels(stored)
	if err != nil {
		return evaluator.Outcome{}, evaluator.Lasting(err)
	}
	content, err := work.Blobs.Bytes(ctx, job.Predictions)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	classes := job.Metric == event.MetricAccuracy
	given, rejection := read.ParsePredictions(content, labels, classes)
	scored := event.Scored{Warnings: given.Warnings}
	switch {
	case rejection != nil:
		scored.Rejection = rejection.Error()
	case classes:
		scored.Figures = Accuracy(given.Positives, given.Negatives)
	default:
		curve := NewCurve(given.Positives, given.Negatives)
		scored.Figures, scored.ROC = curve.Ranked(), curve.Points()
	}
	return evaluator.Outcome{Passed: rejection == nil, Data: scored}, nil
}
