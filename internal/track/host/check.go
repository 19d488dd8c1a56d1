package host

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/read/challenge"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
	repairread "github.com/scoreline/scoreline/tracks/repair/read"
)

// Check asks what is wrong with a lab, a benchmark or a challenge. It publishes nothing,
// and uses the data folder only for images and what is built in them.
type Check struct {
	repairread.Options
	Path, Memcheck string
	Environment    Environment
	// Tooling and Diff are for a challenge.
	Tooling, Diff string
	// Strict makes a warning an error, and Logs tells of the output of each step that failed.
	Strict, Logs bool
	// Print is given a row for each reference solution, bug or step.
	Print func(report.Table) error
}

type checking struct {
	Host
	Check
	env   *environment
	blobs *blob.Store
	pool  *evaluator.Pool
}

// Check runs the reference solutions of a lab, the unpatched programs of a benchmark, or a challenge's own PoVs and patches.
func (h Host) Check(ctx context.Context, check Check) error {
	env, err := h.openEnvironment(ctx, check.Environment)
	if err != nil {
		return err
	}
	defer env.close()
	c := &checking{Host: h, Check: check, env: env}
	return c.withPool(ctx, func() error {
		if c.Tooling != "" || challenge.Recognises(c.Path) {
			return c.challenge(ctx)
		}
		if labpolicy.Recognises(c.Path) {
			return c.lab(ctx, c.Path)
		}
		return c.benchmark(ctx, c.Path)
	})
}

// withPool provides blobs and workers. On the host's tools, they last only as long as the call.
func (c *checking) withPool(ctx context.Context, call func() error) error {
	use := func(blobs *blob.Store, builds string) error {
		c.blobs, c.pool = blobs, evaluator.NewPool(evaluator.Config{Evaluators: c.Config.Evaluators, Workers: c.Config.Workers,
			Dir: builds, Blobs: blobs, Sandbox: c.Config.Sandbox, Unconfined: c.Config.Unconfined, Logger: c.Config.Logger})
		return call()
	}
	if !c.env.onHost() {
		return use(c.env.places.Blobs, c.env.places.Builds)
	}
	temp, err := scratch.NewFolder("check")
	if err != nil {
		return err
	}
	blobs, err := blob.Open(ctx, filepath.Join(temp.Path, "blobs"), "")
	if err == nil {
		err = use(blobs, filepath.Join(temp.Path, "builds"))
	}
	return errors.Join(err, temp.Remove())
}

// evaluate runs one job here and now, and decodes its outcome.
func (c *checking) evaluate(ctx context.Context, kind, label string, spec, outcome any) error {
	content, err := schemas.Marshal(spec)
	if err != nil {
		return err
	}
	job := schemas.Job{Kind: kind, Spec: content, Label: label}
	job.Seal()
	verdict, err := c.pool.Evaluate(ctx, job)
	if err != nil {
		return err
	}
	if verdict.Status == schemas.Errored {
		return fmt.Errorf("%s: %s", label, verdict.Error)
	}
	return schemas.Unmarshal(verdict.Outcome, outcome)
}

func (c *checking) showLog(ctx context.Context, task, hash string) error {
	if !c.Logs || hash == "" {
		return nil
	}
	log, err := c.blobs.Bytes(ctx, hash)
	if err == nil {
		c.tell("%s:\n%s", task, log)
	}
	return err
}
