// Package read reads a benchmark in Cerberus's layout or a SWE-bench data set, and the
// patches of repair tools, and publishes them as facts.
package read

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

const metadataFile = "meta-data.json"

// Options are what a benchmark needs besides its own folder.
type Options struct {
	// Bugs picks bugs by task, subject, id or range of ids, or is "all". Empty means all, until Resume.
	Bugs []string
	// Driver is the path of a file of commands.
	Driver string
	// TestSeconds, if set, replaces each bug's test_timeout.
	TestSeconds float64
	// Repos is a folder of git clones, from which a data set's instances take their commits.
	Repos   string
	Machine event.Machine
}

// Benchmark is a benchmark whose metadata has been read.
type Benchmark struct {
	// Name is that of its folder.
	Name     string
	Warnings []string
	// Problems are the entries that were left out.
	Problems publish.Problems

	// dir is empty for a data set.
	dir             string
	options         Options
	driver          driver
	entries, picked []*entry
	// pickedBy is empty if all are picked.
	pickedBy []string
	build    func(ctx context.Context, dir string) (string, error)
}

// RunIn makes Pack put every bug in an image. If build is set, each gets its own instead:
// build returns the id of the one that a folder's Dockerfile makes.
func (b *Benchmark) RunIn(image string, build func(ctx context.Context, dir string) (string, error)) {
	b.options.Machine.Image, b.build = image, build
}

// Read reads the metadata of the benchmark in dir, or the data set in that file.
func Read(dir string, options Options) (*Benchmark, error) {
	if IsDataset(dir) {
		return readDataset(dir, options)
	}
	if filepath.Base(dir) == metadataFile {
		dir = filepath.Dir(dir)
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	b := &Benchmark{Name: filepath.Base(absolute), dir: dir, options: options}
	name := filepath.Join(dir, metadataFile)
	text, err := readText(name, maxTextBytes)
	if err != nil {
		return nil, fmt.Errorf("a benchmark is a folder with a %s: %w", metadataFile, err)
	}
	if err := b.parseMetadata(name, text); err != nil {
		return nil, err
	}
	if options.Driver != "" {
		if b.driver, err = readDriver(options.Driver); err != nil {
			return nil, err
		}
	}
	return b, b.pick(options.Bugs)
}

func (b *Benchmark) pick(wanted []string) error {
	wanted = tidy(slices.Clone(wanted))
	if len(wanted) == 1 && strings.EqualFold(wanted[0], "all") && b.lacks(wanted[0]) {
		wanted = nil
	}
	b.picked, b.pickedBy = nil, wanted
	for _, want := range wanted {
		if b.lacks(want) {
			return fmt.Errorf("--bugs: the benchmark has no bug %q; give a task such as %s, a subject, an id or a range of ids", want, b.entries[0].task)
		}
	}
	for _, e := range b.entries {
		if len(wanted) == 0 || slices.ContainsFunc(wanted, e.goesBy) {
			b.picked = append(b.picked, e)
		}
	}
	return nil
}

func (b *Benchmark) lacks(name string) bool {
	return !slices.ContainsFunc(b.entries, func(e *entry) bool { return e.goesBy(name) })
}

// Resume picks the bugs as a contest's scope did, unless the Options pick some.
// It reports whether that leaves any out.
func (b *Benchmark) Resume(held event.Scope) (narrowed bool, err error) {
	if len(b.options.Bugs) > 0 || held.All || len(held.Tasks) == 0 {
		return false, nil
	}
	wanted := held.Bugs
	if len(wanted) == 0 {
		if !slices.ContainsFunc(b.entries, func(e *entry) bool { return !slices.Contains(held.Tasks, e.task) }) {
			return false, nil
		}
		wanted = held.Tasks
	}
	if wanted = slices.DeleteFunc(slices.Clone(wanted), b.lacks); len(wanted) == 0 {
		return false, publish.Refusef("the benchmark has none of the contest's bugs, such as %s; pick others with --bugs, or --bugs all", held.Tasks[0])
	}
	err = b.pick(wanted)
	return len(b.picked) < len(b.entries), err
}

func (e *entry) goesBy(name string) bool {
	name = strings.Trim(name, " /")
	from, to, _ := strings.Cut(name, "-")
	low, errLow := strconv.Atoi(from)
	high, errHigh := strconv.Atoi(to)
	id, errID := strconv.Atoi(e.id)
	return slices.Contains([]string{e.task, e.folder(), e.subject, e.id}, name) || errors.Join(errLow, errHigh, errID) == nil && low <= id && id <= high
}

// Task is a bug that is ready to be published or checked.
type Task struct {
	ID  string
	Bug event.Bug
	// Notes say what is odd about it without keeping it from running.
	Notes []string

	source string
}

// Pack stores the files of the picked bugs, and defines each.
func (b *Benchmark) Pack(ctx context.Context, blobs *blob.Store) ([]Task, error) {
	packer := &packer{blobs: blobs, trees: map[string]string{}, images: map[string]string{}}
	var tasks []Task
	for _, e := range b.picked {
		d := &definition{entry: e, benchmark: b, dir: filepath.Join(b.dir, e.folder())}
		if problem := d.define(); problem != nil {
			d.bug = event.Bug{Title: d.bug.Title, Problem: problem.Error()}
		} else if err := packer.pack(ctx, d); err != nil {
			return nil, fmt.Errorf("bug %s: %w", e.task, err)
		}
		tasks = append(tasks, Task{ID: e.task, Bug: d.bug, Notes: d.notes, source: e.source})
	}
	return tasks, nil
}

// packer packs or builds a folder once, however many bugs share it.
type packer struct {
	blobs         *blob.Store
	trees, images map[string]string
}

// build gives a bug the image of the Dockerfile that is nearest to it.
func (p *packer) build(ctx context.Context, d *definition) (err error) {
	for _, dir := range []string{d.dir, filepath.Join(d.benchmark.dir, d.subject), d.benchmark.dir} {
		if _, err := os.Stat(filepath.Join(dir, "Dockerfile")); err != nil {
			continue
		}
		if p.images[dir] == "" {
			p.images[dir], err = d.benchmark.build(ctx, dir)
		}
		d.bug.Program.Machine.Image = p.images[dir]
		return err
	}
	return fmt.Errorf("--environment own needs a Dockerfile in %s, or in its subject's or the benchmark's folder; add one, or use --image", d.dir)
}

func (p *packer) pack(ctx context.Context, d *definition) (err error) {
	if d.benchmark.build != nil {
		if err := p.build(ctx, d); err != nil {
			return err
		}
	}
	if d.bug.Program.Files, err = p.tree(ctx, d.dir, d.belongs); err != nil {
		return err
	}
	if d.base != "" {
		if d.bug.Program.Base, err = p.tree(ctx, d.base, nil); err != nil {
			return err
		}
	}
	if d.reference != "" {
		d.bug.Reference, err = p.blobs.PutFile(ctx, d.reference)
	}
	return err
}

func (p *packer) tree(ctx context.Context, dir string, keep func(string, fs.DirEntry) bool) (hash string, err error) {
	if p.trees[dir] == "" {
		p.trees[dir], err = p.blobs.PutTree(ctx, os.DirFS(dir), keep)
	}
	return p.trees[dir], err
}

// PublishTasks makes these tasks, and no others, the contest's. top is how many
// of a tool's patches for one bug count, or 0 for all.
func (b *Benchmark) PublishTasks(ctx context.Context, contest *publish.Contest, tasks []Task, top int) error {
	scope := event.Scope{Bugs: b.pickedBy, All: len(b.pickedBy) == 0, Top: top}
	var facts []schemas.Fact
	for _, task := range tasks {
		fact, err := publish.Fact(event.KindBug, task.Bug)
		if err != nil {
			return err
		}
		fact.Task, fact.Slot, fact.Source = task.ID, bugSlot(task.ID), task.source
		facts, scope.Tasks = append(facts, fact), append(scope.Tasks, task.ID)
	}
	if err := contest.Set(ctx, event.KindScope, scope); err != nil {
		return err
	}
	return contest.Publish(ctx, facts...)
}

func bugSlot(task string) string { return "bug/" + task }
