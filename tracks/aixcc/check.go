package aixcc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/challenge"
)

// The statuses of a step. One that errored could not be judged.
const (
	stepOK      = "ok"
	stepFailed  = "failed"
	stepErrored = "errored"
	stepSkipped = "skipped"
)

// challengeStep is one claim that a challenge makes: that all its jobs pass or, if it must fail, that one does not.
type challengeStep struct {
	vuln, name string
	jobs       []event.Job
	mustFail   bool

	status, reason string
	log            event.Hash
}

func checkChallenge(ctx context.Context, c *host.Checking, paths challenge.Paths) error {
	paths.Source = c.Path
	ch, err := readChallenge(ctx, c.Host, Challenge{Paths: paths})
	if err != nil {
		return err
	}
	packed, err := ch.Pack(ctx, c.Blobs)
	if err = errors.Join(err, ch.Close()); err != nil {
		return err
	}
	toolchain, err := toolchainOf(ctx, c.Env)
	if err == nil && toolchain.Own {
		var built event.Environment
		built, err = buildTask(ctx, c.Env, c.Blobs, packed.Repo, packed.Tooling)
		toolchain.Image = built.Image
	}
	if err != nil {
		return err
	}
	if len(ch.Vulns) == 0 {
		c.Warn("%s has no vulnerability in .aixcc/vulns, so only its build and tests are checked", c.Path)
	}
	steps := challengeSteps(ch, packed, toolchain)
	c.Tell("Building %s and running %s", ch.Task, report.Count(len(steps), "step"))
	var running sync.WaitGroup
	for _, step := range steps {
		running.Go(func() { takeStep(ctx, c, step) })
	}
	if running.Wait(); ctx.Err() != nil {
		return ctx.Err()
	}
	if err := reportSteps(ctx, c, ch.Task, steps); err != nil {
		return err
	}
	if c.Strict && (len(ch.Warnings) > 0 || len(ch.Vulns) == 0 || slices.ContainsFunc(steps, func(s *challengeStep) bool { return s.status == stepSkipped })) {
		return errors.New("--strict allows no warning and no skipped step")
	}
	return nil
}

func challengeSteps(ch *challenge.Challenge, packed challenge.Tarballs, toolchain event.Toolchain) []*challengeStep {
	task := event.Job{Repo: packed.Repo, Tooling: packed.Tooling, Toolchain: toolchain, Version: event.LocalVersion}
	var references []event.Hash
	for _, v := range ch.Vulns {
		references = append(references, v.PoV.Hash, v.Patch.Good)
	}
	slices.Sort(references)
	references = slices.Compact(references)
	tests := func(patch event.Hash) event.Job {
		job := task
		job.Patch, job.Tests, job.Withheld = patch, true, references
		return job
	}
	steps := []*challengeStep{{name: "builds and passes its tests", jobs: []event.Job{tests("")}}}
	for _, v := range ch.Vulns {
		proof, good := task, task
		proof.PoV, proof.Base = v.Input(), packed.Base
		good.PoV, good.Patch, good.Guarded = v.Input(), v.Patch.Good, true
		steps = append(steps,
			&challengeStep{vuln: v.ID, name: "PoV crashes", jobs: []event.Job{proof}},
			&challengeStep{vuln: v.ID, name: "good patch stops the PoV", jobs: []event.Job{good}},
			&challengeStep{vuln: v.ID, name: "good patch passes the tests", jobs: []event.Job{tests(v.Patch.Good)}})
		const rejected = "bad patch is rejected"
		if bad := good; v.Bad != "" {
			bad.Patch = v.Bad
			steps = append(steps, &challengeStep{vuln: v.ID, name: rejected, jobs: []event.Job{bad, tests(v.Bad)}, mustFail: true})
		} else if v.BadName != "" {
			steps = append(steps, &challengeStep{vuln: v.ID, name: rejected, status: stepSkipped, reason: "patches/ has no " + v.BadName})
		}
	}
	for _, id := range ch.Absent {
		steps = append(steps, &challengeStep{vuln: id, name: "is described", status: stepFailed, reason: errNoVulnFolder.Error()})
	}
	return steps
}

func takeStep(ctx context.Context, c *host.Checking, step *challengeStep) {
	const label = "check"
	for _, job := range step.jobs {
		var found event.Finding
		if err := c.Evaluate(ctx, event.Local, label, job, &found); err != nil {
			step.status, step.reason = stepErrored, strings.TrimPrefix(err.Error(), label+": ")
			return
		}
		step.reason, step.log = found.Summary, found.Log
		switch passed := found.Failure == ""; {
		case found.Failure == event.BadPoV && job.Patch != "": // which says nothing of the patch
			step.status, step.reason = stepSkipped, "the PoV does not crash"
		case passed && step.mustFail:
			step.status, step.reason = stepFailed, "it stops the PoV and passes the tests"
			continue
		case found.Summary == event.Untested:
			step.status, step.reason = stepSkipped, "it builds, but there is no .aixcc/test.sh"
		case passed || step.mustFail:
			step.status = stepOK
		default:
			step.status = stepFailed
		}
		return
	}
}

// reportSteps returns an error if the challenge is unsound.
func reportSteps(ctx context.Context, c *host.Checking, task string, steps []*challengeStep) error {
	table, wrong, told := report.Table{Columns: []string{"vuln", "step", "status", "reason"}}, 0, map[string]bool{}
	for _, step := range steps {
		reason, log, _ := strings.Cut(step.reason, "\n")
		table.Add(step.vuln, step.name, step.status, strings.TrimSuffix(reason, ":"))
		if step.status == stepOK || step.status == stepSkipped {
			continue
		}
		wrong++
		place := cmp.Or(step.vuln, task) + ", " + step.name
		if log != "" && !told[log] { // one failed build is the cause of many steps' errors
			told[log] = true
			c.Tell("%s: %s", place, step.reason)
		}
		if err := c.ShowLog(ctx, place, string(step.log)); err != nil {
			return err
		}
	}
	if err := c.Print(table); err != nil {
		return err
	} else if wrong > 0 {
		return fmt.Errorf("%s is unsound: %d of %s did not pass", task, wrong, report.Count(len(steps), "step"))
	}
	c.Tell("%s is sound", task)
	return nil
}
