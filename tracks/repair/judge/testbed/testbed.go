// Package testbed tests the instances of a SWE-bench data set, and the patches
// for them. Each has its repository at /testbed, and runs all its tests at once.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

const (
	folder = "testbed"
	place  = "/" + folder
)

// Enter makes a job's later runs happen on a machine, or says why this worker cannot.
type Enter func(context.Context, *evaluator.Work, event.Machine) error

// Evaluators returns one for each kind of job that an instance asks for.
func Evaluators(enter Enter) []evaluator.Evaluator {
	return []evaluator.Evaluator{
		evaluator.Handle(event.JobInstanceCheck, enter.check),
		evaluator.Handle(event.JobInstanceApply, enter.apply),
		evaluator.Handle(event.JobInstanceTrial, enter.trial),
		evaluator.Handle(event.JobRecheck, enter.recheck),
	}
}

// bed is an instance that has been set up, once for all jobs on this machine.
type bed struct {
	// Problem says why it cannot be tested, if so.
	Problem string `json:"problem,omitzero"`
	// TestChanges are the test patch's, unless the suite's script applies that.
	TestChanges []unidiff.Change `json:"test_changes,omitempty"`

	work  *evaluator.Work
	spec  event.Testbed
	suite event.Suite
	// dir holds the records, and in "site" the repository. Nothing may change it.
	dir string
	// branch is the job's own version of the site, once it has run anything.
	branch *sandbox.Branch
}

const (
	bedRecord      = "bed.json"
	firstRunRecord = "first-run.json"
)

func (b *bed) site() string       { return filepath.Join(b.dir, "site") }
func (b *bed) repository() string { return filepath.Join(b.site(), folder) }

func (enter Enter) prepare(ctx context.Context, work *evaluator.Work, spec event.Testbed) (b *bed, err error) {
	if err := enter(ctx, work, spec.Machine); err != nil {
		return nil, err
	}
	b = &bed{work: work, spec: spec}
	if err := load(ctx, work, spec.Suite, &b.suite); err != nil {
		return nil, err
	}
	b.dir, err = work.Shared(ctx, []any{event.JobInstanceCheck, event.Version, spec}, func(dir string) error {
		fresh := *b
		fresh.dir = dir
		if err := fresh.setUp(ctx); err != nil {
			return err
		}
		return fresh.writeRecord(bedRecord, fresh)
	})
	if err != nil {
		return nil, err
	}
	return b, b.readRecord(bedRecord, b)
}

// prepareChecked is for an instance that has passed its check, perhaps on another machine.
func (enter Enter) prepareChecked(ctx context.Context, work *evaluator.Work, spec event.Testbed) (*bed, error) {
	b, err := enter.prepare(ctx, work, spec)
	if err == nil && b.Problem != "" {
		err = evaluator.Lasting(fmt.Errorf("the instance passed its check, but on this worker %s; --force-reprocessing sets it up again", b.Problem))
	}
	return b, err
}

// setUp runs the tests once, which gives the check its first run and every later one compiled modules.
func (b *bed) setUp(ctx context.Context) (err error) {
	if b.Problem, err = b.fill(ctx); err != nil || b.Problem != "" {
		return err
	}
	if b.suite.Script == "" && strings.TrimSpace(b.suite.TestPatch) != "" {
		var rejection string
		if b.TestChanges, rejection, err = b.resolve([]byte(b.suite.TestPatch)); err != nil {
			return err
		} else if rejection != "" {
			b.Problem = "its test_patch does not apply: " + rejection
			return nil
		}
	}
	first, err := b.run(ctx, nil, nil)
	if err != nil {
		return err
	}
	return errors.Join(b.keepCompiled(), b.writeRecord(firstRunRecord, first))
}

// fill puts the repository in its place, with nothing that is later than its commit.
func (b *bed) fill(ctx context.Context) (problem string, err error) {
	root := b.work.Image().Dir
	if root != "" && !image.Has(root, "/bin/bash") && !image.Has(root, "/usr/bin/bash") && !image.Has(root, "/usr/local/bin/bash") {
		return "its image has no bash", nil
	}
	if err := os.MkdirAll(b.site(), 0o755); err != nil {
		return "", err
	}
	script := indexScript
	switch {
	case b.spec.Tree != "":
		err = b.work.Blobs.Unpack(ctx, b.spec.Tree, b.repository())
	case root != "" && isFolder(filepath.Join(root, folder)):
		script, err = forgetScript+indexScript, tree.Copy(filepath.Join(root, folder), b.repository())
	default:
		return "its image has no folder " + place + "; to take the repository from a clone, pass --repos and --image", nil
	}
	if err != nil {
		return "", err
	}
	result, err := b.work.Run(ctx, b.complete(sandbox.Spec{
		Mounts:    []sandbox.Mount{{Source: b.repository(), Target: place, Writable: true}},
		Processes: []sandbox.Process{{Args: []string{"bash", "-c", script}}},
	}, setUpTime))
	if err == nil && !result.Exits[0].OK() {
		problem = "its repository's history cannot be prepared: " + result.Exits[0].String()
	}
	return problem, err
}

// isFolder follows no link, as one in an image would lead to the host's files.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// resolve works out what one of the data set's own diffs does. Its binary parts, which no diff there carries, are passed over.
func (b *bed) resolve(diff []byte) (changes []unidiff.Change, rejection string, err error) {
	source, err := os.OpenRoot(b.repository())
	if err != nil {
		return nil, "", err
	}
	defer source.Close()
	parts, err := unidiff.ApplyParts(source.FS(), diff, true)
	if _, rejected := errors.AsType[*unidiff.Rejection](err); rejected || errors.Is(err, unidiff.ErrEmpty) {
		return nil, err.Error(), nil
	}
	for _, misfit := range parts.Misfits {
		if !misfit.Binary {
			return nil, misfit.Rejection.Error(), nil
		}
	}
	return parts.Changes, "", err
}

// keepCompiled takes the Python modules that the last run has compiled into the repository. The branch is of no use afterwards.
func (b *bed) keepCompiled() error {
	const maxCompiledBytes = 256 << 20
	compiled, room := map[string][]byte{}, int64(maxCompiledBytes)
	err := b.branch.Visit(func(dir string) error {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		// What cannot be read is compiled again by each run.
		return fs.WalkDir(root.FS(), folder, func(name string, d fs.DirEntry, _ error) error {
			if d != nil && d.IsDir() && d.Name() == ".git" {
				return fs.SkipDir
			}
			if d == nil || !d.Type().IsRegular() || !strings.HasSuffix(name, ".pyc") || filepath.Base(filepath.Dir(name)) != cacheFolder {
				return nil
			}
			if info, err := d.Info(); err == nil && info.Size() <= room {
				room -= info.Size()
				compiled[name], _ = root.ReadFile(name)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	site, err := os.OpenRoot(b.site())
	if err != nil {
		return err
	}
	defer site.Close()
	for name, content := range compiled {
		if info, err := site.Lstat(filepath.Dir(filepath.Dir(name))); err != nil || !info.IsDir() || len(content) == 0 {
			continue
		}
		if err := errors.Join(site.MkdirAll(filepath.Dir(name), 0o755), site.WriteFile(name, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

const cacheFolder = "__pycache__"

func (b *bed) writeRecord(name string, value any) error {
	content, err := schemas.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.dir, name), content, 0o600)
}

func (b *bed) readRecord(name string, value any) error {
	content, err := os.ReadFile(filepath.Join(b.dir, name))
	if err != nil {
		return err
	}
	return schemas.Unmarshal(content, value)
}

func store(ctx context.Context, work *evaluator.Work, value any) (string, error) {
	content, err := schemas.Marshal(value)
	if err != nil {
		return "", err
	}
	return work.Blobs.PutBytes(ctx, content)
}

// load leaves value as it is if there is no blob.
func load(ctx context.Context, work *evaluator.Work, blob string, value any) error {
	if blob == "" {
		return nil
	}
	content, err := work.Blobs.Bytes(ctx, blob)
	if err != nil {
		return err
	}
	if err := schemas.Unmarshal(content, value); err != nil {
		return evaluator.Lasting(err)
	}
	return nil
}
