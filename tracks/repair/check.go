package repair

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/read"
)

func check(ctx context.Context, c *host.Checking, options read.Options) error {
	b, err := readBenchmark(c.Host, c.Path, options, c.Environment)
	if err != nil {
		return err
	}
	var tasks []read.Task
	if b.IsDataset() {
		tasks, _, err = packInstances(ctx, b, c.Env, read.Preparation{Blobs: c.Blobs})
	} else {
		tasks, err = packBenchmark(ctx, b, c.Blobs, c.Env)
	}
	if err != nil {
		return err
	}
	outcomes := make([]event.Checked, len(tasks))
	group, running := errgroup.WithContext(ctx)
	for i, task := range tasks {
		if task.Bug.Problem != "" {
			outcomes[i].Fault = &event.Fault{Reason: task.Bug.Problem}
			continue
		}
		group.Go(func() error {
			if task.Bug.Instance != nil {
				return checkInstance(running, c, &tasks[i], &outcomes[i])
			}
			return c.Evaluate(running, event.JobCheck, "check "+task.ID, event.CheckOf(task.Bug), &outcomes[i])
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	blocked := 0
	table, broken := report.Table{Columns: []string{"task", "status", "reason", "notes", "builds"}}, 0
	for i, task := range tasks {
		status, reason := "ok", ""
		if fault := outcomes[i].Fault; fault != nil {
			status, reason = event.BrokenBug, fault.Reason
			if task.Bug.Instance != nil && task.Bug.Instance.Missing != "" {
				status, blocked = "blocked", blocked+1
			}
			broken++
			if err := c.ShowLog(ctx, task.ID, fault.Log); err != nil {
				return err
			}
		}
		table.Add(task.ID, status, reason, strings.Join(slices.Concat(task.Notes, outcomes[i].Unguarded), "; "), outcomes[i].Builds)
	}
	if err := c.Print(table); err != nil {
		return err
	}
	c.Tell("%d of %s can run", len(tasks)-broken, report.Count(len(tasks), "bug"))
	if b.Problems.Count > 0 {
		c.Warn("left out %s of the input:%s", report.Count(b.Problems.Count, "unusable part"), b.Problems)
	}
	if blocked == len(tasks) {
		return errors.New("no instance has an environment")
	}
	if c.Strict && broken+b.Problems.Count > 0 {
		return errors.New("--strict allows no broken bug and no unusable input")
	}
	return nil
}
