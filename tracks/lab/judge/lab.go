// Package judge builds students' programs and runs a lab's tests on them.
package judge

import (
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// The families of language.
const (
	plainC = "c"
	cpp    = "c++"
	java   = "java"
	python = "python"
)

const (
	maxLineBytes = 400
	// maxListed bounds each list in an outcome.
	maxListed = 50
)

// Evaluators returns those of the track's jobs.
func Evaluators() []evaluator.Evaluator {
	return append(unitEvaluators(),
		evaluator.Handle(event.JobBuild, func(ctx context.Context, work *evaluator.Work, job event.BuildJob) (evaluator.Outcome, error) {
			build, err := runBuild(ctx, work, job)
			return evaluator.Outcome{Passed: build.Verdict == event.Pass, Data: build}, err
		}),
		evaluator.Handle(event.JobTest, func(ctx context.Context, work *evaluator.Work, job event.TestJob) (evaluator.Outcome, error) {
			outcome, err := runTest(ctx, work, job)
			outcome.Reason = oneLine(outcome.Reason)
			return evaluator.Outcome{Passed: outcome.Verdict == event.Pass, Data: outcome}, err
		}),
	)
}

func runBuild(ctx context.Context, work *evaluator.Work, job event.BuildJob) (event.Build, error) {
	p, err := openHandIn(ctx, work, job.Source, job.Recipe)
	if err != nil {
		return event.Build{}, err
	}
	if p.absent != "" {
		return p.noSources(), nil
	}
	report := event.Build{Verdict: event.Pass}
	if !job.Recipe.SkipPlainBuild {
		b, err := p.build(ctx, plan{Flags: job.Recipe.Flags})
		if err != nil {
			return report, err
		}
		report = b.Report
	}
	report.Language, report.Notes = p.language.Name, p.notes
	report.Hits, err = p.banned(ctx, job.Banned)
	return report, err
}

// oneLine makes a short line of valid text, which may quote a student's bytes.
func oneLine(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > maxLineBytes {
		text = strings.ToValidUTF8(text[:maxLineBytes], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// keep stores a text as a blob, unless it is empty.
func keep(ctx context.Context, work *evaluator.Work, text []byte) (string, error) {
	if len(text) == 0 {
		return "", nil
	}
	return work.Blobs.PutBytes(ctx, text)
}
