package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/repairevent"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/tree"
	"github.com/scoreline/scoreline/producers/benchmark"
	"github.com/scoreline/scoreline/schemas"
)

// checking is `check`. It publishes nothing, and leaves the data folder alone.
type checking struct {
	*app
	options      benchmark.Options
	strict, logs bool

	blobs *blob.Store
	pool  *evaluator.Pool
}

func (a *app) check() *cobra.Command {
	c := &checking{app: a}
	cmd := &cobra.Command{
		Use:     "check BENCHMARK_DIR",
		Short:   "Say what is wrong with a benchmark, before anyone is graded",
		Example: "  scoreline check examples/repair/tinybench",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths[0]) },
	}
	declareBenchmarkFlags(cmd.Flags(), &c.options)
	cmd.Flags().BoolVar(&c.strict, "strict", false, "exit with 1 if anything is wrong")
	cmd.Flags().BoolVar(&c.logs, "logs", false, "print the output of each step that failed")
	return cmd
}

// checkerFor picks the check that suits a path.
func (c *checking) checkerFor(string) func(ctx context.Context, path string) error {
	return c.benchmark
}

func (c *checking) run(ctx context.Context, path string) error {
	dir, err := os.MkdirTemp("", "scoreline-check-")
	if err != nil {
		return err
	}
	if c.blobs, err = blob.Open(ctx, filepath.Join(dir, "blobs"), ""); err == nil {
		c.pool = evaluator.NewPool(evaluator.Config{Evaluators: c.config.Evaluators, Workers: c.config.Workers,
			Dir: filepath.Join(dir, "builds"), Blobs: c.blobs, Sandbox: c.config.Sandbox, Logger: c.config.Logger})
		err = c.checkerFor(path)(ctx, path)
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

func (c *checking) benchmark(ctx context.Context, dir string) error {
	b, err := c.readBenchmark(dir, c.options)
	if err != nil {
		return err
	}
	tasks, err := b.Pack(ctx, c.blobs)
	if err != nil {
		return err
	}
	outcomes := make([]repairevent.Checked, len(tasks))
	group, running := errgroup.WithContext(ctx)
	for i, task := range tasks {
		if task.Bug.Problem != "" {
			outcomes[i].Fault = &repairevent.Fault{Reason: task.Bug.Problem}
			continue
		}
		group.Go(func() error {
			return c.evaluate(running, repairevent.JobCheck, "check "+task.ID, repairevent.CheckOf(task.Bug), &outcomes[i])
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	table, broken := report.Table{Columns: []string{"task", "status", "reason", "notes"}}, 0
	for i, task := range tasks {
		status, reason := "ok", ""
		if fault := outcomes[i].Fault; fault != nil {
			status, reason = repairevent.BrokenBug, fault.Reason
			broken++
			if err := c.showLog(ctx, task.ID, fault.Log); err != nil {
				return err
			}
		}
		table.Add(task.ID, status, reason, strings.Join(task.Notes, "; "))
	}
	if err := c.print(table); err != nil {
		return err
	}
	c.tell("%d of %s can run", len(tasks)-broken, count(len(tasks), "bug"))
	if b.Problems.Count > 0 {
		c.warn("left out %s of the input:%s", count(b.Problems.Count, "unusable part"), b.Problems)
	}
	if c.strict && broken+b.Problems.Count > 0 {
		return errors.New("--strict allows no broken bug and no unusable input")
	}
	return nil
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
