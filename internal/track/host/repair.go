package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/producers/publish"
	repairevent "github.com/scoreline/scoreline/tracks/repair/event"
	repairjudge "github.com/scoreline/scoreline/tracks/repair/judge"
	repairread "github.com/scoreline/scoreline/tracks/repair/read"
)

// Repair is a Cerberus benchmark, with any patches for it.
type Repair struct {
	Common
	repairread.Options
	Environment Environment
	// Benchmark and Patches are paths. Without the second, this only defines the tasks.
	Benchmark, Patches string
	// Top counts only so many of a tool's patches for a bug, or all if it is negative. 0 keeps the contest's.
	Top int
}

// Repair reads a benchmark, and finds the patches.
func (h Host) Repair(r Repair) (*Input, error) {
	in, err := h.newInput(repairevent.Track, r.Common, nil)
	if err != nil {
		return nil, err
	}
	b, err := h.readBenchmark(r.Benchmark, r.Options, r.Environment)
	if err != nil {
		return nil, err
	}
	in.Problems.Merge(b.Problems)
	patches := &repairread.Patches{}
	if r.Patches != "" {
		if patches, err = b.ReadPatches(r.Patches); err == nil && h.evaluates() {
			_, err = h.Config.Sandbox() // so that no job is published that could not be run
		}
		if err != nil {
			return nil, err
		}
		in.Problems.Merge(patches.Problems)
	}
	in.publish = func(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) error {
		held, err := publish.Value[repairevent.Scope](contest, repairevent.KindScope)
		if err != nil {
			return err
		}
		narrowed, err := b.Resume(held)
		if narrowed && r.Patches != "" {
			patches, err = b.ReadPatches(r.Patches)
		}
		if err != nil {
			return err
		} else if narrowed {
			h.tell("The contest keeps the bugs that were picked before; --bugs all takes the whole benchmark")
		}
		if r.Top == 0 && held.Top > 0 {
			h.tell("The contest keeps --top %d; --top all lifts it", held.Top)
		}
		env, err := h.openEnvironment(ctx, r.Environment)
		if err != nil {
			return err
		}
		defer env.close()
		tasks, err := packBenchmark(ctx, b, p.Blobs, env)
		if err != nil {
			return err
		}
		h.describe(tasks, patches)
		if err := b.PublishTasks(ctx, contest, tasks, max(0, cmp.Or(r.Top, held.Top))); err != nil {
			return err
		}
		kept, err := patches.Publish(ctx, contest, p.Blobs)
		if kept > 0 {
			h.tell("Kept %s that came by `scoreline submit` or the API", count(kept, "diff"))
		}
		return err
	}
	return in.named(b.Name)
}

func (h Host) readBenchmark(dir string, options repairread.Options, e Environment) (*repairread.Benchmark, error) {
	if options.TestSeconds < 0 {
		return nil, publish.Usagef("--test-timeout cannot be negative")
	}
	if err := h.checkEnvironment(e); err != nil {
		return nil, err
	}
	if e.onHost() { // an image's id stands for its tools
		options.Machine.Toolchain, options.Machine.Unconfined = repairjudge.Toolchain(""), h.NoSandbox
	}
	b, err := repairread.Read(dir, options)
	if err != nil {
		return nil, err
	}
	for _, warning := range b.Warnings {
		h.warn("%s", warning)
	}
	return b, nil
}

// packBenchmark stores the bugs, each with the image that it runs in.
func packBenchmark(ctx context.Context, b *repairread.Benchmark, blobs *blob.Store, env *environment) ([]repairread.Task, error) {
	needBash := func(id string) error {
		files, err := env.unpacked(ctx, id)
		if err == nil && !slices.ContainsFunc([]string{"/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"}, func(path string) bool { return image.Has(files.Dir, path) }) {
			err = errors.New("the image has no bash, which runs a benchmark's scripts; install it there")
		}
		return err
	}
	switch {
	case env.Own:
		b.RunIn("", func(ctx context.Context, dir string) (string, error) {
			id, err := env.build(ctx, dir, image.Defaults{})
			if err == nil {
				err = needBash(id)
				env.close() // all bugs' images together may not fit the cache
			}
			if err != nil {
				return "", fmt.Errorf("%s: %w", dir, err)
			}
			return id, nil
		})
	case env.image != "":
		if err := needBash(env.image); err != nil {
			return nil, err
		}
		b.RunIn(env.image, nil)
	}
	return b.Pack(ctx, blobs)
}

func (h Host) describe(tasks []repairread.Task, patches *repairread.Patches) {
	text := fmt.Sprintf("Read %s and %s", count(len(tasks), "bug"), count(patches.Count, "diff"))
	if patches.OtherBugs > 0 {
		text += fmt.Sprintf("; skipped %s for other bugs", count(patches.OtherBugs, "diff"))
	}
	if patches.Junk > 0 {
		text += "; skipped " + count(patches.Junk, "hidden or stray file")
	}
	h.tell("%s", text)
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
		h.warn("the benchmark has %s; `scoreline check` lists all:%s", count(remarks.Count, "flaw"), remarks)
	}
}
