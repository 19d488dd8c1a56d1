package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/read"
)

// checkDatasetFlags finds the flags that a data set lacks, or that only the other kind of benchmark takes.
func checkDatasetFlags(path string, options read.Options, e host.Environment) error {
	switch isDataset := read.IsDataset(path); {
	case !isDataset && options.Repos != "":
		return publish.Usagef("--repos is for a SWE-bench data set, which is a .json, .jsonl or .parquet file")
	case !isDataset:
		return nil
	case options.Driver != "" || options.Machine.Network:
		return publish.Usagef("--driver and --setup-network are for a Cerberus benchmark; an instance has its eval_script, and no network")
	case options.Repos == "" && e.OnHost():
		return publish.Usagef("a SWE-bench data set needs its repositories: pass --environment own to run each instance in its own image, " +
			"or --repos DIR to take them from git clones")
	case options.Repos == "":
		return nil
	case e.Own:
		return publish.Usagef("--repos cannot go with --environment own, whose images hold the repositories; choose one")
	}
	if info, err := os.Stat(options.Repos); err != nil || !info.IsDir() {
		return fmt.Errorf("--repos: there is no folder %s", options.Repos)
	}
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("--repos needs git; install it")
	}
	return nil
}

func packInstances(ctx context.Context, b *read.Benchmark, env *host.Runtime, p read.Preparation) ([]read.Task, publish.Problems, error) {
	if b.RunIn(env.ImageID, nil); env.Own {
		p.Fetch = env.Fetch
	}
	return b.PackInstances(ctx, p)
}

// packPredicted tells of the instances that lack an environment. That is an error only if none has one.
func (r Input) packPredicted(ctx context.Context, in *host.Batch, b *read.Benchmark, env *host.Runtime, p read.Preparation) ([]read.Task, error) {
	if len(r.Patches) == 0 {
		p.Patches = nil
	}
	tasks, lacking, err := packInstances(ctx, b, env, p)
	if err != nil || lacking.Count == 0 {
		return tasks, err
	}
	if !slices.ContainsFunc(tasks, func(t read.Task) bool { return t.Bug.Instance != nil && t.Bug.Instance.Missing == "" }) {
		in.Unfit = fmt.Errorf("no instance has an environment:%s", lacking)
		return tasks, nil
	}
	in.Problems.Merge(lacking)
	return tasks, nil
}

// checkInstance adds what the check has found to the task's notes.
func checkInstance(ctx context.Context, c *host.Checking, task *read.Task, outcome *event.Checked) error {
	if missing := task.Bug.Instance.Missing; missing != "" {
		outcome.Fault = &event.Fault{Reason: missing}
		return nil
	}
	var checked event.InstanceChecked
	err := c.Evaluate(ctx, event.JobInstanceCheck, "check "+task.ID, task.Bug.Instance.Check(), &checked)
	outcome.Fault, task.Notes = checked.Fault, checked.Notes
	return err
}
