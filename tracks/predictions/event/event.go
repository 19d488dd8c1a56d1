// Package event defines the predictions track's facts and its job.
package event

import (
	"fmt"

	"github.com/scoreline/scoreline/schemas"
)

// Track is the track's name.
const Track = "predictions"

// The kinds of fact. Each is a version in a slot.
const (
	// KindLabels has a task, and Labels as its data.
	KindLabels = "labels"
	// KindEntry has a task, an entrant, and an Entry.
	KindEntry = "entry"
)

// The splits.
const (
	Dev  = "dev"
	Test = "test"
)

// LabelsSlot names the slot of a task's Labels.
func LabelsSlot(task, split string) string { return fmt.Sprintf("labels/%q/%s", task, split) }

// EntrySlot names the slot of an entrant's Entry.
func EntrySlot(task, split, entrant string) string {
	return fmt.Sprintf("entry/%q/%s/%q", task, split, entrant)
}

// The verdicts of an entry.
const (
	Accepted = schemas.VerdictScored
	Rejected = schemas.VerdictRejected
)

// The ways to score a task.
const (
	MetricAUROCF1  = "auroc-f1"
	MetricAccuracy = "accuracy"
)

// The figures that they give, as percentages.
const (
	AUROC    = "auroc"
	F1       = "f1"
	Accuracy = "accuracy"
)

// Figures lists those that a metric gives.
func Figures(metric string) []string {
	if metric == MetricAccuracy {
		return []string{Accuracy}
	}
	return []string{AUROC, F1}
}

// Labels define one split of a task.
type Labels struct {
	Split  string `json:"split"`
	Metric string `json:"metric"`
	// Blob holds only the ids and labels, whatever file they came from.
	Blob string `json:"blob"`
	Rows int    `json:"rows"`
}

// Entry is a prediction file, as it was handed in.
type Entry struct {
	Split string `json:"split"`
	Blob  string `json:"blob"`
	File  string `json:"file"`
	About About  `json:"about,omitzero"`
	// Listed means that the organiser named the file, beside the labels.
	Listed bool `json:"listed,omitzero"`
	// Number tells an entry from an equal one before it.
	Number int `json:"number,omitzero"`
	// JobVersion is the CacheVersion when it came, or 0 for the first. It keeps that version's verdict: were a
	// rejected file read after all, it would displace the entry that counts and use up a past day's quota.
	JobVersion int `json:"job_version,omitzero"`
}

// About describes the work behind an Entry.
type About struct {
	Team        string `json:"team,omitzero"`
	Model       string `json:"model,omitzero"`
	Institution string `json:"institution,omitzero"`
	Paper       string `json:"paper,omitzero"`
	Code        string `json:"code,omitzero"`
}

// JobScore takes a ScoreJob and gives Scored.
const JobScore = "predictions.score"

// CacheVersion must be raised when the evaluator would judge a file differently. It holds for new entries.
const CacheVersion = 2

// ScoreJob compares predictions with labels. Both are blobs.
type ScoreJob struct {
	Version     int    `json:"version"`
	Labels      string `json:"labels"`
	Predictions string `json:"predictions"`
	Metric      string `json:"metric"`
}

// Scored is the outcome of a ScoreJob.
type Scored struct {
	// Rejection says, with lines and ids but never a label, why there are no figures.
	Rejection string            `json:"rejection,omitzero"`
	Warnings  []string          `json:"warnings,omitempty"`
	Figures   map[string]Figure `json:"figures,omitempty"`
	// ROC has up to a few hundred pairs of a false and a true positive rate, from 0 to 1.
	ROC [][2]float64 `json:"roc,omitempty"`
}

// Figure is a percentage, with its 95% confidence interval.
type Figure struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}
