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
)

// Check asks what is wrong with a contest's tasks. It publishes nothing,
// and uses the data folder only for images and what is built in them.
type Check struct {
	Path        string
	Environment Environment
	// Strict makes a warning an error, and Logs tells of the output of each step that failed.
	Strict, Logs bool
	// Print is given a row for each reference solution, bug or step.
	Print func(report.Table) error
}

// Checking is a Check under way.
type Checking struct {
	Host
	Check
	Env   *Runtime
	Blobs *blob.Store
	pool  *evaluator.Pool
}

// Check has a track's run carry one out.
func (h Host) Check(ctx context.Context, check Check, run func(context.Context, *Checking) error) error {
	env, err := h.OpenEnvironment(ctx, check.Environment)
	if err != nil {
		return err
	}
	defer env.Close()
	c := &Checking{Host: h, Check: check, Env: env}
	return c.WithPool(ctx, func() error { return run(ctx, c) })
}

// WithPool provides blobs and workers. On the host's tools, they last only as long as the call.
func (c *Checking) WithPool(ctx context.Context, call func() error) error {
	use := func(blobs *blob.Store, builds string) error {
		c.Blobs, c.pool = blobs, evaluator.NewPool(evaluator.Config{Evaluators: c.Config.Evaluators, Workers: c.Config.Workers,
			Dir: builds, Blobs: blobs, Sandbox: c.Config.Sandbox, Unconfined: c.Config.Unconfined, Logger: c.Config.Logger})
		return call()
	}
	if !c.Env.OnHost() {
		return use(c.Env.places.Blobs, c.Env.places.Builds)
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

// Evaluate runs one job here and now, and decodes its outcome.
func (c *Checking) Evaluate(ctx context.Context, kind, label string, spec, outcome any) error {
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

// ShowLog tells of a step's output, if Logs asks for it.
func (c *Checking) ShowLog(ctx context.Context, task, hash string) error {
	if !c.Logs || hash == "" {
		return nil
	}
	log, err := c.Blobs.Bytes(ctx, hash)
	if err == nil {
		c.Tell("%s:\n%s", task, log)
	}
	return err
}
