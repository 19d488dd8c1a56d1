package host

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
	labevent "github.com/scoreline/scoreline/tracks/lab/event"
	labread "github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// trial is how a reference solution fared.
type trial struct {
	// verdict is that of the build if it failed, and else of the first test that did.
	verdict, reason string
	slowestMillis   int64
}

func (c *checking) try(ctx context.Context, reference labpolicy.Reference, a labevent.Assignment) (trial, error) {
	handIn, err := labread.Pack(ctx, c.blobs, reference.Path, a.Recipe)
	if err != nil || handIn.Problem != "" {
		return trial{verdict: labevent.NoSources, reason: handIn.Problem}, err
	}
	var build labevent.Build
	err = c.evaluate(ctx, labevent.JobBuild, "build "+reference.Name,
		labevent.BuildJob{Version: labevent.CacheVersion, Source: handIn.Source, Recipe: a.Recipe, Banned: a.Banned}, &build)
	switch {
	case err != nil || build.Verdict != labevent.Pass:
		return trial{verdict: build.Verdict, reason: build.Reason}, errors.Join(err, c.showLog(ctx, reference.Name, build.Log))
	case len(build.Hits) > 0:
		return trial{verdict: labevent.Banned, reason: fmt.Sprintf("%s: uses %s", build.Hits[0].Place, build.Hits[0].Function)}, nil
	}
	outcomes := make([]labevent.Outcome, len(a.Tests))
	group, running := errgroup.WithContext(ctx)
	for i, test := range a.Tests {
		group.Go(func() error {
			return c.evaluate(running, labevent.JobTest, reference.Name+", test "+test.Name,
				labevent.TestJob{Version: labevent.CacheVersion, Source: handIn.Source, Recipe: a.Recipe, Checker: a.Checker, Case: test.Case}, &outcomes[i])
		})
	}
	err = group.Wait()
	return summarise(a.Tests, outcomes), err
}

func summarise(tests []labevent.Test, outcomes []labevent.Outcome) trial {
	t := trial{verdict: labevent.Pass}
	for i, outcome := range slices.Backward(outcomes) {
		if outcome.Verdict != labevent.Pass && !tests[i].Unjudged {
			t.verdict, t.reason = outcome.Verdict, fmt.Sprintf("test %s: %s", tests[i].Name, outcome.Reason)
		}
		for _, run := range outcome.Runs {
			t.slowestMillis = max(t.slowestMillis, run.CPUMillis)
		}
	}
	return t
}

// meets reports whether a solution did what its package says of it.
func (t trial) meets(expect string) bool {
	switch expect {
	case labpolicy.Accepted:
		return t.verdict == labevent.Pass
	case "wrong_answer":
		return t.verdict == labevent.WrongOutput
	case "time_limit_exceeded":
		return t.verdict == labevent.Timeout
	case "run_time_error":
		return slices.Contains([]string{labevent.Crash, labevent.NonzeroExit, labevent.MemoryLimit}, t.verdict)
	}
	return !slices.Contains([]string{labevent.CompileError, labevent.NoSources}, t.verdict) && (t.verdict != labevent.Pass || expect == "partially_accepted")
}

// runnable leaves out solutions in a language that this machine has no tools for.
func runnable(references []labpolicy.Reference, recipe labevent.Recipe) []labpolicy.Reference {
	return slices.DeleteFunc(slices.Clone(references), func(r labpolicy.Reference) bool {
		extension := filepath.Ext(r.Path)
		return len(recipe.Languages) > 1 && extension != "" && !slices.ContainsFunc(recipe.Languages, func(l labevent.Language) bool {
			return l.Toolchain != "" && slices.Contains(l.Extensions, extension)
		})
	})
}

// calibrate gives a package that states no time limit that of its slowest
// accepted solution, times its multiplier, in whole seconds. It keeps an earlier
// measurement of the same things, since a new one could differ and rerun every test.
func (c *checking) calibrate(ctx context.Context, policy *labpolicy.Policy, a *labevent.Assignment, before *labevent.Calibration) error {
	if _, err := policy.Pack(ctx, c.blobs); err != nil {
		return err
	}
	references := slices.DeleteFunc(runnable(policy.References, a.Recipe), func(r labpolicy.Reference) bool { return r.Expect != labpolicy.Accepted })
	if len(references) == 0 {
		return fmt.Errorf("%s states no time limit, and this machine can run none of its accepted solutions to find one", policy.Name)
	}
	measured := []any{policy.TimeMultiplier, a.Recipe}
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
		a.Calibration = &labevent.Calibration{Of: digest.Key, Seconds: 1}
		plain := *a
		plain.Checker = labevent.Checker{Mode: labevent.Off}
		for _, reference := range references {
			t, err := c.try(ctx, reference, plain)
			if err != nil {
				return err
			}
			a.Calibration.Seconds = max(a.Calibration.Seconds, math.Ceil(float64(t.slowestMillis)*policy.TimeMultiplier/1000))
		}
		c.tell("The time limit is %g s: the slowest accepted solution times %g, rounded up", a.Calibration.Seconds, policy.TimeMultiplier)
	}
	for i := range a.Tests {
		limits := &a.Tests[i].Case.Limits
		limits.CPUSeconds, limits.WallSeconds = a.Calibration.Seconds, 2*a.Calibration.Seconds+2
	}
	return nil
}

func (c *checking) lab(ctx context.Context, path string) error {
	policy, err := c.readPolicy(path)
	if err != nil {
		return err
	}
	if err := c.env.enterLab(ctx, path); err != nil {
		return err
	}
	assignment, err := c.packPolicy(ctx, policy, c.blobs, c.Memcheck, c.env)
	if err == nil && policy.TimeMultiplier > 0 {
		err = c.calibrate(ctx, policy, &assignment, nil)
	}
	if err != nil {
		return err
	}
	references := runnable(policy.References, assignment.Recipe)
	table, wrong := report.Table{Columns: []string{"solution", "status", "expected", "verdict", "reason"}}, 0
	for _, reference := range references {
		t, err := c.try(ctx, reference, assignment)
		if err != nil {
			return err
		}
		status := "ok"
		if !t.meets(reference.Expect) {
			status = "wrong"
			wrong++
		}
		table.Add(reference.Name, status, reference.Expect, t.verdict, t.reason)
	}
	c.tell("%s is well formed, with %s; memory checker: %s", policy.Name, count(len(assignment.Tests), "test"), assignment.Checker.Mode)
	if skipped := len(policy.References) - len(references); skipped > 0 {
		c.warn("skipped %s in a language that this machine cannot run", count(skipped, "solution"))
	} else if len(references) == 0 {
		c.tell("It names no reference solution, so its tests were not run.")
	}
	err = c.Print(table)
	switch {
	case wrong > 0:
		return fmt.Errorf("the tests disagree with %s", count(wrong, "reference solution"))
	case c.Strict && len(policy.Warnings) > 0:
		return errors.New("--strict allows no warning")
	}
	return err
}
