package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/judge"
	"github.com/scoreline/scoreline/tracks/repair/read"
)

// Input is a Cerberus benchmark or a SWE-bench data set, with any patches for it.
type Input struct {
	host.Common
	read.Options
	Environment host.Environment
	// Benchmark and Patches are paths. Without the second, this only defines the tasks.
	Benchmark string
	Patches   []string
	// Report is where to write the SWE-bench harness's summary, if anywhere.
	Report string
	// Top counts only so many of a tool's patches for a bug, or all if it is negative. 0 keeps the contest's.
	Top int
}

// Read reads a benchmark, and finds the patches.
func (r Input) Read(_ context.Context, h host.Host) (*host.Batch, error) {
	in, err := h.NewBatch(event.Track, r.Common, nil)
	if err != nil {
		return nil, err
	}
	b, err := readBenchmark(h, r.Benchmark, r.Options, r.Environment)
	if err != nil {
		return nil, err
	}
	if r.Report != "" && h.PublishOnly {
		return nil, publish.Usagef("--report needs the results, so it cannot go with --no-wait")
	} else if info, err := os.Stat(filepath.Dir(r.Report)); err != nil || !info.IsDir() {
		return nil, publish.Usagef("--report: there is no folder %s", filepath.Dir(r.Report))
	}
	in.Problems.Merge(b.Problems)
	patches := &read.Patches{}
	if len(r.Patches) > 0 {
		if patches, err = b.ReadPatches(r.Patches...); err == nil && h.Evaluates() {
			_, err = h.Config.Sandbox() // so that no job is published that could not be run
		}
		if err != nil {
			return nil, err
		}
		in.Problems.Merge(patches.Problems)
	}
	var tasks []read.Task
	in.Publisher = func(ctx context.Context, p *deployment.Topics, contest *publish.Contest) error {
		held, err := publish.Value[event.Scope](contest, event.KindScope)
		if err != nil {
			return err
		}
		narrowed, err := b.Resume(held)
		if narrowed && len(r.Patches) > 0 {
			patches, err = b.ReadPatches(r.Patches...)
		}
		if err != nil {
			return err
		} else if narrowed {
			h.Tell("The contest keeps the bugs that were picked before; --bugs all takes the whole benchmark")
		}
		if r.Top == 0 && held.Top > 0 {
			h.Tell("The contest keeps --top %d; --top all lifts it", held.Top)
		}
		env, err := h.OpenEnvironment(ctx, r.Environment)
		if err != nil {
			return err
		}
		defer env.Close()
		if b.IsDataset() {
			tasks, err = r.packPredicted(ctx, in, b, env, read.Preparation{Blobs: p.Blobs, Contest: contest, Patches: patches})
		} else {
			tasks, err = packBenchmark(ctx, b, p.Blobs, env)
		}
		if err != nil {
			return err
		}
		describe(h, tasks, patches)
		if err := b.PublishTasks(ctx, contest, tasks, max(0, cmp.Or(r.Top, held.Top))); err != nil {
			return err
		}
		kept, err := patches.Publish(ctx, contest, p.Blobs)
		if kept > 0 {
			h.Tell("Kept %s that came by `scoreline submit` or the API", report.Count(kept, "diff"))
		}
		return err
	}
	if r.Report != "" {
		in.Reviewer = func(ctx context.Context, p *deployment.Pipeline, _ *schemas.Standings) error {
			return writeReports(ctx, h, p, in.Contest, r.Report, tasks, patches.Tools())
		}
	}
	return in.Named(b.Name)
}

func readBenchmark(h host.Host, dir string, options read.Options, e host.Environment) (*read.Benchmark, error) {
	if options.TestSeconds < 0 {
		return nil, publish.Usagef("--test-timeout cannot be negative")
	}
	if err := h.CheckEnvironment(e); err != nil {
		return nil, err
	}
	if err := checkDatasetFlags(dir, options, e); err != nil {
		return nil, err
	}
	if e.OnHost() { // an image's id stands for its tools
		options.Machine.Toolchain, options.Machine.Unconfined = judge.Toolchain(""), h.Config.Unconfined
	}
	b, err := read.Read(dir, options)
	if err != nil {
		return nil, err
	}
	for _, warning := range b.Warnings {
		h.Warn("%s", warning)
	}
	return b, nil
}

// packBenchmark stores the bugs, each with the image that it runs in.
func packBenchmark(ctx context.Context, b *read.Benchmark, blobs *blob.Store, env *host.Runtime) ([]read.Task, error) {
	needBash := func(id string) error {
		files, err := env.Unpacked(ctx, id)
		if err == nil && !slices.ContainsFunc([]string{"/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"}, func(path string) bool { return image.Has(files.Dir, path) }) {
			err = errors.New("the image has no bash, which runs a benchmark's scripts; install it there")
		}
		return err
	}
	switch {
	case env.Own:
		b.RunIn("", func(ctx context.Context, dir string) (string, error) {
			id, err := env.Build(ctx, dir, image.Defaults{})
			if err == nil {
				err = needBash(id)
				env.Close() // all bugs' images together may not fit the cache
			}
			if err != nil {
				return "", fmt.Errorf("%s: %w", dir, err)
			}
			return id, nil
		})
	case env.ImageID != "":
		if err := needBash(env.ImageID); err != nil {
			return nil, err
		}
		b.RunIn(env.ImageID, nil)
	}
	return b.Pack(ctx, blobs)
}

func describe(h host.Host, tasks []read.Task, patches *read.Patches) {
	text := fmt.Sprintf("Read %s and %s", report.Count(len(tasks), "bug"), report.Count(patches.Count, "diff"))
	if patches.OtherBugs > 0 {
		text += fmt.Sprintf("; skipped %s for other bugs", report.Count(patches.OtherBugs, "diff"))
	}
	if patches.Junk > 0 {
		text += "; skipped " + report.Count(patches.Junk, "hidden or stray file")
	}
	h.Tell("%s", text)
	if patches.Blank.Count > 0 {
		h.Tell("Counted %s as empty:%s", report.Count(patches.Blank.Count, "prediction"), patches.Blank)
	}
	var remarks publish.Problems
	for _, task := range tasks {
		if task.Bug.Problem != "" {
			remarks.Add(task.ID, fmt.Errorf("cannot run: %s", task.Bug.Problem))
		}
		for _, note := range task.Notes {
			remarks.Add(task.ID, fmt.Errorf("%s", note))
		}
	}
	if remarks.Count > 0 {
		h.Warn("the benchmark has %s; `scoreline check` lists all:%s", report.Count(remarks.Count, "flaw"), remarks)
	}
}
