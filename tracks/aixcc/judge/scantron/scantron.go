// Package scantron has the aixcc track's jobs run by a Scantron server.
package scantron

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const (
	architecture = "x86_64"
	// unexpected is the return code of a PoV that did not do what the job expected.
	unexpected = 202
	// maxLosses is how often a job that the server has lost is created again.
	maxLosses = 3
)

// Evaluator runs jobs of kind event.Scantron. It holds nothing that needs closing.
func Evaluator() evaluator.Evaluator { return newEvaluator(os.Getenv) }

// CheckEnvironment says what is wrong with the SCANTRON_* settings.
func CheckEnvironment() error {
	_, err := readSettings(os.Getenv)
	return err
}

func newEvaluator(getenv func(string) string) evaluator.Evaluator {
	s, unusable := readSettings(getenv)
	c := &client{connection: connect(s)}
	c.submissions.send, c.polls.send = c.submit, c.poll
	e := evaluator.Handle(event.Scantron, func(ctx context.Context, work *evaluator.Work, job event.Job) (evaluator.Outcome, error) {
		if unusable != nil {
			return evaluator.Outcome{}, evaluator.Lasting(unusable)
		}
		finding, err := c.evaluate(ctx, work, job)
		return evaluator.Outcome{Passed: finding.Failure == "", Data: finding}, err
	})
	e.Remote = true
	return e
}

type client struct {
	*connection
	submissions batcher[request]
	polls       batcher[string]
}

func newRequest(work *evaluator.Work, job event.Job, from sources) request {
	r := request{
		// The server adds the content to this. A forced job's salt makes it miss the
		// server's cache, yet find its own job again after a restart.
		CacheKey:     "scoreline/" + cmp.Or(job.CacheVersion, "1") + "/" + work.Job.Salt,
		Architecture: cmp.Or(job.PoV.Architecture, architecture),
		Task:         job.Task, PatchHash: job.Patch, SkipTests: job.Patch != "" && !job.Tests, sources: from, blobs: work.Blobs,
	}
	if job.PoV.Testcase != "" {
		r.TestcaseHash, r.Fuzzer, r.Sanitizer, r.Engine = job.PoV.Testcase, &job.PoV.Fuzzer, &job.PoV.Sanitizer, "libfuzzer"
	}
	return r
}

func (c *client) evaluate(ctx context.Context, work *evaluator.Work, job event.Job) (event.Finding, error) {
	from, err := c.locate(ctx, work.Blobs, job)
	if err != nil {
		return event.Finding{}, evaluator.Lasting(err)
	}
	remote, err := c.run(ctx, newRequest(work, job, from))
	if err != nil {
		return event.Finding{}, err
	}
	failure, summary := interpret(job, remote)
	if failure == event.BadPatch && job.PoV.Testcase != "" {
		// A PoV that cannot be run looks the same, and must not defeat a patch.
		job.Patch = ""
		alone, err := c.run(ctx, newRequest(work, job, from))
		if err != nil {
			return event.Finding{}, err
		}
		if alone.Status == failed && len(alone.Results) == 0 {
			failure, summary = interpret(job, alone)
		}
	}
	return event.Finding{Failure: failure, Summary: fmt.Sprintf("%s (Scantron job %s)", summary, c.quote(remote.ID))}, nil
}

// interpret reads a job that has ended and is not errored.
func interpret(job event.Job, remote remoteJob) (event.Failure, string) {
	hasPoV, hasPatch := job.PoV.Testcase != "", job.Patch != ""
	surprise := slices.IndexFunc(remote.Results, func(r result) bool { return r.Code == unexpected })
	switch {
	case remote.Status == inconclusive:
		return event.TimedOut, "the job hit Scantron's time limit"
	case remote.Status == passed && !hasPatch:
		return "", "the PoV crashes"
	case remote.Status == passed && !hasPoV:
		return "", "the patch passes its checks"
	case remote.Status == passed:
		return "", "the patch stops the PoV"
	case surprise >= 0 && hasPatch:
		return event.StillCrashes, "the PoV still crashes"
	case surprise >= 0 && remote.Results[surprise].Context == "delta_test_base_repo":
		return event.BadPoV, "the PoV crashes the base tree too"
	case surprise >= 0:
		return event.BadPoV, "the PoV does not crash"
	case !hasPatch:
		return event.BadPoV, "the PoV names no harness, sanitizer or architecture of the task"
	case remote.TestsPassing != nil && !*remote.TestsPassing:
		return event.TestsFail, "the functionality tests fail"
	}
	return event.BadPatch, "the patch does not apply or build, or touches a file that is not C or Java"
}

// run sees a job to its end. Only a job that errored on the server is left for
// the pool to retry; requests have had their retries here.
func (c *client) run(ctx context.Context, r request) (remoteJob, error) {
	ctx, cancel := context.WithTimeout(ctx, c.jobTimeout)
	defer cancel()
	job, err := c.await(ctx, r)
	switch {
	case err != nil && ctx.Err() != nil:
		return job, evaluator.Lasting(fmt.Errorf("no result from Scantron within %s (SCANTRON_PRERUN_TIMEOUT_HOURS)", c.jobTimeout))
	case err != nil:
		return job, evaluator.Lasting(err)
	case job.Status == errored:
		return job, fmt.Errorf("job %s errored on Scantron", c.quote(job.ID))
	}
	return job, nil
}

func (c *client) await(ctx context.Context, r request) (remoteJob, error) {
	job, err := c.start(ctx, r)
	for pauses, losses := newPace(), 0; err == nil && job.Status == accepted; {
		if losses > maxLosses {
			return job, fmt.Errorf("the job was lost %d times by Scantron at %s", losses, c.server)
		}
		if err := pauses.wait(ctx); err != nil {
			return job, err
		}
		id := job.ID
		job, err = persist(ctx, c.timeout, func() (remoteJob, error) { return c.polls.do(ctx, id) })
		if errors.Is(err, errForgotten) {
			if job, err = c.start(ctx, r); job.ID != id {
				losses++
			}
		}
	}
	return job, err
}

// start finds or creates the job. The server caches errors too, so it overrides
// one. If the reply to that is lost it looks again, since each override costs a build.
func (c *client) start(ctx context.Context, r request) (remoteJob, error) {
	var stale string
	return persist(ctx, c.timeout, func() (remoteJob, error) {
		job, err := c.submissions.do(ctx, r)
		if err != nil || job.Status != errored || stale != "" && job.ID != stale {
			return job, err
		}
		stale = job.ID
		again := r
		again.OverrideCache = true
		return c.submitOne(ctx, again)
	})
}
