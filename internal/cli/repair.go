package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/evaluator/cerberus"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/processors/tracks/repair"
	"github.com/scoreline/scoreline/producers/benchmark"
)

func declareBenchmarkFlags(flags *pflag.FlagSet, o *benchmark.Options) {
	flags.StringSliceVar(&o.Bugs, "bugs", nil, "take only these `bugs`: subject/bug_id, a subject, an id or a range of ids, separated by commas")
	flags.StringVar(&o.Driver, "driver", "", "YAML `file` of commands (deploy, configure, build, test, verify, clean) to use in place of the scripts")
	flags.StringVar(&o.Machine.RootFS, "rootfs", "", "run inside this unpacked file system `folder`, not with the host's tools")
	flags.BoolVar(&o.Machine.Network, "setup-network", false, "open the network while the unpatched program is set up")
	flags.Float64Var(&o.TestSeconds, "test-timeout", 0, "`seconds` for each test, in place of the metadata's test_timeout")
}

func (a *app) readBenchmark(dir string, options benchmark.Options) (*benchmark.Benchmark, error) {
	machine := &options.Machine
	if options.TestSeconds < 0 {
		return nil, usagef("--test-timeout cannot be negative")
	}
	if machine.RootFS != "" {
		if a.noSandbox {
			return nil, usagef("--rootfs needs the sandbox, so it cannot go with --no-sandbox")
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
	machine.Toolchain, machine.Unconfined = cerberus.Toolchain(machine.RootFS), a.noSandbox
	b, err := benchmark.Read(dir, options)
	if err != nil {
		return nil, err
	}
	for _, warning := range b.Warnings {
		a.warn("%s", warning)
	}
	return b, nil
}

// repairScoring is `score repair`.
type repairScoring struct {
	*scoring
	options benchmark.Options
	top     int
}

func (a *app) scoreRepair() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair BENCHMARK_DIR [PATCHES_DIR]",
		Short: "Score repair tools' patches on a Cerberus benchmark",
		Long: `Score repair tools' patches on a Cerberus benchmark. Patches lie at
PATCHES_DIR/<tool>/<subject>/<bug_id>/*, or in a SWE-bench predictions file
given in its place. Without patches, this only defines the tasks.`,
		Example: "  scoreline score repair examples/repair/tinybench examples/repair/patches",
		Args:    cobra.RangeArgs(1, 2),
	}
	s := &repairScoring{scoring: a.newScoring(cmd, repair.Track(), "the benchmark folder's name")}
	declareBenchmarkFlags(cmd.Flags(), &s.options)
	cmd.Flags().IntVar(&s.top, "top", 0, "count only each tool's first `N` patches for a bug (default: all)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if cmd.Flags().Changed("top") && s.top < 1 {
			return usagef("--top must be at least 1")
		}
		return s.score(cmd.Context(), paths)
	}
	return cmd
}

func (s *repairScoring) score(ctx context.Context, paths []string) error {
	if err := s.readRules(map[string]string{}); err != nil {
		return err
	}
	b, err := s.readBenchmark(paths[0], s.options)
	if err != nil {
		return err
	}
	s.problems.Merge(b.Problems)
	patches := &benchmark.Patches{}
	if len(paths) > 1 {
		if patches, err = b.ReadPatches(paths[1]); err != nil {
			return err
		}
		s.problems.Merge(patches.Problems)
		if err := s.needSandbox(); err != nil {
			return err
		}
	}
	s.contest = cmp.Or(s.contest, b.Name)
	return s.run(ctx, func(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error {
		tasks, err := b.Pack(ctx, p.Blobs)
		if err != nil {
			return err
		}
		s.describe(tasks, patches)
		if err := benchmark.PublishTasks(ctx, contest, tasks, s.top); err != nil {
			return err
		}
		return patches.Publish(ctx, contest, p.Blobs)
	})
}

func (s *repairScoring) describe(tasks []benchmark.Task, patches *benchmark.Patches) {
	text := fmt.Sprintf("Read %s and %s", count(len(tasks), "bug"), count(patches.Count, "diff"))
	if patches.OtherBugs > 0 {
		text += fmt.Sprintf("; skipped %s for other bugs", count(patches.OtherBugs, "diff"))
	}
	if patches.Junk > 0 {
		text += "; skipped " + count(patches.Junk, "hidden or stray file")
	}
	s.tell("%s", text)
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
		s.warn("the benchmark has %s; `scoreline check` lists all:%s", count(remarks.Count, "flaw"), remarks)
	}
}
