package scoring

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/internal/evaluator/cerberus"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/internal/repairevent"
	"github.com/scoreline/scoreline/producers/benchmark"
)

// Repair is a Cerberus benchmark, with any patches for it.
type Repair struct {
	Common
	benchmark.Options
	// Benchmark and Patches are paths. Without the second, this only defines the tasks.
	Benchmark, Patches string
	// Top, unless 0, counts only so many of a tool's patches for a bug.
	Top int
}

// Repair reads a benchmark, and finds the patches.
func (h Host) Repair(r Repair) (*Input, error) {
	in, err := h.newInput(repairevent.Track, r.Common, nil)
	if err != nil {
		return nil, err
	}
	b, err := h.readBenchmark(r.Benchmark, r.Options)
	if err != nil {
		return nil, err
	}
	in.Problems.Merge(b.Problems)
	patches := &benchmark.Patches{}
	if r.Patches != "" {
		if patches, err = b.ReadPatches(r.Patches); err == nil && h.evaluates() {
			_, err = h.Config.Sandbox() // so that no job is published that could not be run
		}
		if err != nil {
			return nil, err
		}
		in.Problems.Merge(patches.Problems)
	}
	in.publish = func(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error {
		tasks, err := b.Pack(ctx, p.Blobs)
		if err != nil {
			return err
		}
		h.describe(tasks, patches)
		if err := benchmark.PublishTasks(ctx, contest, tasks, r.Top); err != nil {
			return err
		}
		return patches.Publish(ctx, contest, p.Blobs)
	}
	return in.named(b.Name)
}

func (h Host) readBenchmark(dir string, options benchmark.Options) (*benchmark.Benchmark, error) {
	machine := &options.Machine
	if options.TestSeconds < 0 {
		return nil, inputs.Usagef("--test-timeout cannot be negative")
	}
	if machine.RootFS != "" {
		if h.NoSandbox {
			return nil, inputs.Usagef("--rootfs needs the sandbox, so it cannot go with --no-sandbox")
		}
		var err error
		if machine.RootFS, err = filepath.Abs(machine.RootFS); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc([]string{"bin/bash", "usr/bin/bash", "usr/local/bin/bash"}, func(name string) bool {
			_, err := os.Lstat(filepath.Join(machine.RootFS, name))
			return err == nil
		}) {
			return nil, fmt.Errorf("--rootfs %s is not an unpacked file system with bash in it", machine.RootFS)
		}
	}
	machine.Toolchain, machine.Unconfined = cerberus.Toolchain(machine.RootFS), h.NoSandbox
	b, err := benchmark.Read(dir, options)
	if err != nil {
		return nil, err
	}
	for _, warning := range b.Warnings {
		h.warn("%s", warning)
	}
	return b, nil
}

func (h Host) describe(tasks []benchmark.Task, patches *benchmark.Patches) {
	text := fmt.Sprintf("Read %s and %s", count(len(tasks), "bug"), count(patches.Count, "diff"))
	if patches.OtherBugs > 0 {
		text += fmt.Sprintf("; skipped %s for other bugs", count(patches.OtherBugs, "diff"))
	}
	if patches.Junk > 0 {
		text += "; skipped " + count(patches.Junk, "hidden or stray file")
	}
	h.tell("%s", text)
	var remarks inputs.Problems
	for _, task := range tasks {
		if task.Bug.Problem != "" {
			remarks.Add(task.ID, fmt.Errorf("cannot run: %s", task.Bug.Problem))
		}
		for _, note := range task.Notes {
			remarks.Add(task.ID, fmt.Errorf("%s", note))
		}
	}
	if remarks.Count > 0 {
		h.warn("the benchmark has %s; `scoreline check` lists all:%s", count(remarks.Count, "flaw"), remarks)
	}
}
