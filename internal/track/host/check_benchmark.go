package host

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/report"
	repairevent "github.com/scoreline/scoreline/tracks/repair/event"
)

func (c *checking) benchmark(ctx context.Context, dir string) error {
	b, err := c.readBenchmark(dir, c.Options, c.Environment)
	if err != nil {
		return err
	}
	tasks, err := packBenchmark(ctx, b, c.blobs, c.env)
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
	if err := c.Print(table); err != nil {
		return err
	}
	c.tell("%d of %s can run", len(tasks)-broken, count(len(tasks), "bug"))
	if b.Problems.Count > 0 {
		c.warn("left out %s of the input:%s", count(b.Problems.Count, "unusable part"), b.Problems)
	}
	if c.Strict && broken+b.Problems.Count > 0 {
		return errors.New("--strict allows no broken bug and no unusable input")
	}
	return nil
}
