package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// trial is how a reference solution fared.
type trial struct {
	// verdict is that of the build if it failed, and else of the first test that did.
	verdict, reason string
	// outcomes are those of the tests, if it was built.
	outcomes []event.Outcome
}

func try(ctx context.Context, c *host.Checking, reference labpolicy.Reference, a event.Assignment) (trial, error) {
	handIn, err := packReference(ctx, c.Blobs, reference, a.Recipe)
	if err != nil || handIn.Problem != "" {
		return trial{verdict: event.NoSources, reason: handIn.Problem}, err
	}
	var build event.Build
	err = c.Evaluate(ctx, event.JobBuild, "build "+reference.Name,
		event.BuildJob{Version: event.CacheVersion, Source: handIn.Source, Recipe: a.Recipe, Banned: a.Banned}, &build)
	switch {
	case err != nil || build.Verdict != event.Pass:
		return trial{verdict: build.Verdict, reason: build.Reason}, errors.Join(err, c.ShowLog(ctx, reference.Name, build.Log))
	case len(build.Hits) > 0:
		return trial{verdict: event.Banned, reason: fmt.Sprintf("%s: uses %s", build.Hits[0].Place, build.Hits[0].Function)}, nil
	}
	outcomes := make([]event.Outcome, len(a.Tests))
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return tryUnitTests(running, c, reference.Name, handIn.Source, a, outcomes) })
	for i, test := range a.Tests {
		if test.Unit != nil {
			continue
		}
		group.Go(func() error {
			return c.Evaluate(running, event.JobTest, reference.Name+", test "+test.Name,
				event.TestJob{Version: event.CacheVersion, Source: handIn.Source, Recipe: a.Recipe, Checker: a.Checker, Case: test.Case}, &outcomes[i])
		})
	}
	err = group.Wait()
	return summarise(a.Tests, outcomes), err
}

func summarise(tests []event.Test, outcomes []event.Outcome) trial {
	t := trial{verdict: event.Pass, outcomes: outcomes}
	for i, outcome := range slices.Backward(outcomes) {
		if outcome.Verdict != event.Pass && !tests[i].Unjudged {
			t.verdict, t.reason = outcome.Verdict, fmt.Sprintf("test %s: %s", tests[i].Name, outcome.Reason)
		}
	}
	return t
}

func (t trial) slowestMillis() (slowest int64) {
	for _, outcome := range t.outcomes {
		for _, run := range outcome.Runs {
			slowest = max(slowest, run.CPUMillis)
		}
	}
	return slowest
}

// runnable leaves out solutions in a language that this machine has no tools for.
func runnable(references []labpolicy.Reference, recipe event.Recipe) []labpolicy.Reference {
	return slices.DeleteFunc(slices.Clone(references), func(r labpolicy.Reference) bool {
		extension := filepath.Ext(r.Path)
		return len(recipe.Languages) > 1 && extension != "" && !slices.ContainsFunc(recipe.Languages, func(l event.Language) bool {
			return l.Toolchain != "" && slices.Contains(l.Extensions, extension)
		})
	})
}

// calibrate gives a package that states no time limit that of its slowest
// accepted solution, times its multiplier, rounded up to its resolution. It keeps an earlier
// measurement of the same things, since a new one could differ and rerun every test.
func calibrate(ctx context.Context, c *host.Checking, policy *labpolicy.Policy, a *event.Assignment, before *event.Calibration) error {
	if _, err := policy.Pack(ctx, c.Blobs); err != nil {
		return err
	}
	references := slices.DeleteFunc(runnable(policy.References, a.Recipe), func(r labpolicy.Reference) bool { return !slices.ContainsFunc(a.Tests, r.Times) })
	if len(references) == 0 {
		return fmt.Errorf("%s states no time limit, and this machine can run none of its accepted solutions to find one", policy.Name)
	}
	measured := []any{policy.TimeMultiplier, a.Recipe}
	step := policy.TimeResolution
	if step != 1 {
		measured = append(measured, step)
	}
	for _, test := range a.Tests {
		measured = append(measured, test.Case)
	}
	content, err := schemas.Marshal(measured)
	if err != nil {
		return err
	}
	digest := schemas.Job{Spec: content}
	if digest.Seal(); before != nil && before.Of == digest.Key {
		a.Calibration = before
	} else {
		a.Calibration = &event.Calibration{Of: digest.Key, Seconds: step}
		plain := *a
		plain.Checker = event.Checker{Mode: event.Off}
		for _, reference := range references {
			plain.Tests = slices.DeleteFunc(slices.Clone(a.Tests), func(test event.Test) bool { return !reference.Times(test) })
			t, err := try(ctx, c, reference, plain)
			if err != nil {
				return err
			}
			a.Calibration.Seconds = max(a.Calibration.Seconds, step*math.Ceil(float64(t.slowestMillis())*policy.TimeMultiplier/1000/step))
		}
		c.Tell("The time limit is %g s: the slowest accepted solution times %g, rounded up", a.Calibration.Seconds, policy.TimeMultiplier)
	}
	for i := range a.Tests {
		limits := &a.Tests[i].Case.Limits
		limits.CPUSeconds, limits.WallSeconds = a.Calibration.Seconds, 2*a.Calibration.Seconds+2
	}
	return nil
}

// Check runs a lab's reference solutions. The memory checker, unless empty, replaces the policy's.
func Check(ctx context.Context, c *host.Checking, checker string) error {
	path := c.Path
	policy, err := readPolicy(c.Host, path)
	if err != nil {
		return err
	}
	if err := enterLab(ctx, c.Env, path); err != nil {
		return err
	}
	assignment, err := packPolicy(ctx, c.Host, policy, c.Blobs, checker, c.Env)
	if err == nil && policy.TimeMultiplier > 0 {
		err = calibrate(ctx, c, policy, &assignment, nil)
	}
	if err != nil {
		return err
	}
	references := runnable(policy.References, assignment.Recipe)
	table, wrong := report.Table{Columns: []string{"solution", "status", "expected", "verdict", "reason"}}, 0
	for _, reference := range references {
		t, err := try(ctx, c, reference, assignment)
		if err != nil {
			return err
		}
		p, err := assess(ctx, c.Blobs, assignment, t)
		if err != nil {
			return fmt.Errorf("%s: %w", reference.Name, err)
		}
		met, why := p.meets(reference)
		status, reason := "ok", cmp.Or(why, t.reason)
		if p.scores != nil && why == "" {
			reason = strings.TrimSuffix(fmt.Sprintf("scores %.6g of %.6g; %s", p.scores["."], assignment.Subtasks.Max, reason), "; ")
		}
		if !met {
			status = "wrong"
			wrong++
		}
		table.Add(reference.Name, status, reference.Expect, t.verdict, reason)
	}
	c.Tell("%s is well formed, with %s; memory checker: %s", policy.Name, report.Count(len(assignment.Tests), "test"), assignment.Checker.Mode)
	if skipped := len(policy.References) - len(references); skipped > 0 {
		c.Warn("skipped %s in a language that this machine cannot run", report.Count(skipped, "solution"))
	} else if len(references) == 0 {
		c.Tell("It names no reference solution, so its tests were not run.")
	}
	err = c.Print(table)
	switch {
	case wrong > 0:
		return fmt.Errorf("the tests disagree with %s", report.Count(wrong, "reference solution"))
	case c.Strict && len(policy.Warnings) > 0:
		return errors.New("--strict allows no warning")
	}
	return err
}
