package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// mostShown bounds the files, messages and banned uses that a result lists.
const mostShown = 50

func first[T any](items []T) []T { return items[:min(len(items), mostShown)] }

func sourceExhibits(handIn event.HandIn) []schemas.Exhibit {
	var exhibits []schemas.Exhibit
	for _, file := range handIn.Files {
		if file.Blob != "" {
			exhibits = append(exhibits, schemas.Exhibit{Kind: schemas.ExhibitSource, Title: file.Path, Blob: file.Blob})
		}
	}
	return first(exhibits)
}

func describeHit(hit event.Hit) string {
	return fmt.Sprintf("%s: uses the banned function %s: %s", hit.Place, hit.Function, hit.Snippet)
}

func buildEvidence(build event.Build) []string {
	evidence := slices.Clone(build.Notes)
	for _, d := range first(build.Diagnostics) {
		evidence = append(evidence, strings.TrimPrefix(fmt.Sprintf("%s: %s: %s", d.Place, d.Severity, d.Message), ": "))
	}
	for _, hit := range first(build.Hits) {
		evidence = append(evidence, describeHit(hit))
	}
	return evidence
}

func buildExhibits(build event.Build) []schemas.Exhibit {
	if build.Log == "" {
		return nil
	}
	return []schemas.Exhibit{{Kind: schemas.ExhibitLog, Title: "Compiler messages", Blob: build.Log}}
}

// testExhibits show what went wrong. A test that passes needs none.
func testExhibits(test event.Test, outcome event.Outcome) []schemas.Exhibit {
	if outcome.Build != nil {
		return buildExhibits(*outcome.Build)
	}
	if outcome.Verdict == event.Pass && !test.Unjudged {
		return nil
	}
	var exhibits []schemas.Exhibit
	for i, run := range outcome.Runs[:min(len(outcome.Runs), len(test.Case.Processes))] {
		process := test.Case.Processes[i]
		for _, exhibit := range runExhibits(process, run, test.Unjudged) {
			if len(outcome.Runs) > 1 {
				exhibit.Title += " of " + process.Program
			}
			exhibits = append(exhibits, exhibit)
		}
	}
	return exhibits
}

func runExhibits(process event.Process, run event.Run, unjudged bool) []schemas.Exhibit {
	var exhibits []schemas.Exhibit
	log := func(title, blob string, private bool) {
		if blob != "" {
			exhibits = append(exhibits, schemas.Exhibit{Kind: schemas.ExhibitLog, Title: title, Blob: blob, Private: private})
		}
	}
	log("Input", process.Stdin, false)
	switch {
	case run.Verdict == event.WrongOutput && len(process.Expected) > 0:
		output := run.Output
		if process.Produces == "" {
			output = cmp.Or(output, run.Stdout)
		}
		exhibits = append(exhibits,
			schemas.Exhibit{Kind: schemas.ExhibitOutput, Title: cmp.Or(process.Produces, "Output"), Blob: output},
			schemas.Exhibit{Kind: schemas.ExhibitExpected, Title: "Expected", Blob: process.Expected[0]})
	case unjudged || run.Matched == nil || !*run.Matched:
		log("Output", run.Stdout, false)
	}
	log("Error output", run.Stderr, false)
	log("Backtrace", run.Backtrace, false)
	if len(run.Faults) > 0 {
		log("Memory report", run.Report, false)
	}
	log("Judge's message", run.JudgeMessage, true)
	return exhibits
}
