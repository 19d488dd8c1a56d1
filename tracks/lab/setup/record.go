package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// Record writes the expected outputs that are missing or empty, from the first accepted
// reference solution. It writes none unless that runs cleanly on all those tests.
func Record(ctx context.Context, c *host.Checking) error {
	policy, blanks, err := labpolicy.Blanks(c.Path)
	if err != nil {
		return err
	}
	if len(blanks) == 0 {
		c.Tell("No expected output is missing. To record one again, delete its file.")
		return nil
	}
	if err := enterLab(ctx, c.Env, c.Path); err != nil {
		return err
	}
	a, err := packPolicy(ctx, c.Host, policy, c.Blobs, event.Off, c.Env)
	if err != nil {
		return err
	}
	references := runnable(policy.References, a.Recipe)
	at := slices.IndexFunc(references, func(r labpolicy.Reference) bool { return r.Expect == labpolicy.Accepted })
	if at < 0 {
		return fmt.Errorf("%s has no reference solution to record from; name one with `reference:`", policy.Name)
	}
	outputs, err := outputsOf(ctx, c, references[at], a, blanks)
	if err != nil {
		return fmt.Errorf("nothing was recorded from %s: %w", references[at].Name, err)
	}
	for file, content := range outputs {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644)); err != nil {
			return err
		}
	}
	c.Tell("Recorded %s from %s. Read them: students are held to them.", report.Count(len(outputs), "expected output"), references[at].Name)
	return nil
}

// outputsOf returns what a solution gives for each blank, by file.
func outputsOf(ctx context.Context, c *host.Checking, reference labpolicy.Reference, a event.Assignment, blanks []labpolicy.Blank) (map[string][]byte, error) {
	handIn, err := read.Pack(ctx, c.Blobs, reference.Path, a.Recipe)
	if err != nil {
		return nil, err
	} else if handIn.Problem != "" {
		return nil, fmt.Errorf("%s", handIn.Problem)
	}
	outputs := map[string][]byte{}
	for _, blank := range blanks {
		test := a.Tests[blank.Test]
		var outcome event.Outcome
		job := event.TestJob{Version: event.CacheVersion, Source: handIn.Source, Recipe: a.Recipe, Checker: a.Checker, Case: test.Case}
		if err := c.Evaluate(ctx, event.JobTest, "record test "+test.Name, job, &outcome); err != nil {
			return nil, err
		}
		if outcome.Verdict != event.Pass {
			return nil, fmt.Errorf("test %s: %s: %s", test.Name, outcome.Verdict, outcome.Reason)
		}
		hash := outcome.Runs[blank.Process].Stdout
		if test.Case.Processes[blank.Process].Produces != "" {
			hash = outcome.Runs[blank.Process].Output
		}
		var content []byte
		if hash != "" {
			if content, err = c.Blobs.Bytes(ctx, hash); err != nil {
				return nil, err
			}
		}
		if earlier, shared := outputs[blank.File]; shared && !slices.Equal(earlier, content) {
			return nil, fmt.Errorf("test %s shares %s with another test, but gives other output", test.Name, blank.File)
		}
		outputs[blank.File] = content
	}
	return outputs, nil
}
