package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/labpolicy"
	"github.com/scoreline/scoreline/internal/tree"
	"github.com/scoreline/scoreline/producers/benchmark"
	"github.com/scoreline/scoreline/schemas"
)

// checking is `check`. It publishes nothing, and leaves the data folder alone.
type checking struct {
	*app
	options      benchmark.Options
	memcheck     string
	strict, logs bool

	blobs *blob.Store
	pool  *evaluator.Pool
}

func (a *app) check() *cobra.Command {
	c := &checking{app: a}
	cmd := &cobra.Command{
		Use:     "check POLICY|BENCHMARK_DIR",
		Short:   "Say what is wrong with a lab or a benchmark, before anyone is graded",
		Example: "  scoreline check examples/lab/policy.yml\n  scoreline check examples/repair/tinybench",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths[0]) },
	}
	declareBenchmarkFlags(cmd.Flags(), &c.options)
	declareMemcheck(cmd.Flags(), &c.memcheck)
	cmd.Flags().BoolVar(&c.strict, "strict", false, "exit with 1 if anything is wrong")
	cmd.Flags().BoolVar(&c.logs, "logs", false, "print the output of each step that failed")
	return cmd
}

func (c *checking) run(ctx context.Context, path string) error {
	return c.withPool(ctx, func() error {
		if labpolicy.Recognises(path) {
			return c.lab(ctx, path)
		}
		return c.benchmark(ctx, path)
	})
}

// withPool provides blobs and workers that last as long as the call.
func (c *checking) withPool(ctx context.Context, call func() error) error {
	dir, err := os.MkdirTemp("", "scoreline-check-")
	if err != nil {
		return err
	}
	if c.blobs, err = blob.Open(ctx, filepath.Join(dir, "blobs"), ""); err == nil {
		c.pool = evaluator.NewPool(evaluator.Config{Evaluators: c.config.Evaluators, Workers: c.config.Workers,
			Dir: filepath.Join(dir, "builds"), Blobs: c.blobs, Sandbox: c.config.Sandbox, Logger: c.config.Logger})
		err = call()
	}
	return errors.Join(err, tree.Remove(dir))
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
	if !c.logs || hash == "" {
		return nil
	}
	log, err := c.blobs.Bytes(ctx, hash)
	if err == nil {
		c.tell("%s:\n%s", task, log)
	}
	return err
}
