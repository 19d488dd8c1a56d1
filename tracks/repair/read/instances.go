package read

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// defaultSuiteSeconds is the harness's limit on one instance.
const defaultSuiteSeconds = 1800

const unprepared = "the instance had no prediction, so it has no environment yet; run `scoreline score repair` on the data set again"

// Preparation says which instances get an environment, and where from.
type Preparation struct {
	Blobs *blob.Store
	// Fetch, unless nil, stores the image of that name and returns its id.
	Fetch func(ctx context.Context, name string) (string, error)
	// Contest and Patches limit the work to the instances that have a patch in either, or that
	// the Options pick. Without Patches, all are prepared.
	Contest *publish.Contest
	Patches *Patches
}

// PackInstances defines each picked instance of a data set. lacking lists those that need an environment and have none.
func (b *Benchmark) PackInstances(ctx context.Context, p Preparation) (tasks []Task, lacking publish.Problems, err error) {
	wanted := p.wanted()
	all := p.Patches == nil || len(b.options.Bugs) > 0 && len(b.pickedBy) > 0
	for _, e := range b.picked {
		var held event.Bug
		if p.Contest != nil {
			if held, err = publish.Value[event.Bug](p.Contest, bugSlot(e.task)); err != nil {
				return nil, lacking, err
			}
		}
		needed := all || wanted[e.task]
		bug, err := b.defineInstance(ctx, p, e, held, needed)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, lacking, fmt.Errorf("instance %s: %w", e.task, err)
		}
		if needed && bug.Instance != nil && bug.Instance.Missing != "" {
			lacking.Add(e.source, fmt.Errorf("%s cannot run yet: %s", e.task, bug.Instance.Missing))
		}
		tasks = append(tasks, Task{ID: e.task, Bug: bug, source: e.source})
	}
	return tasks, lacking, nil
}

func (p Preparation) wanted() map[string]bool {
	wanted := map[string]bool{}
	if p.Patches == nil {
		return wanted
	}
	for _, task := range p.Contest.Tasks(event.KindPatches) {
		wanted[task] = true
	}
	for _, byTask := range p.Patches.byTool {
		for task := range byTask {
			wanted[task] = true
		}
	}
	return wanted
}

// defineInstance keeps the definition that a contest holds while its origin is the same, unless a newer one is needed and can be had.
func (b *Benchmark) defineInstance(ctx context.Context, p Preparation, e *entry, held event.Bug, needed bool) (event.Bug, error) {
	suite, problem := e.suite(b.options.Repos != "")
	if problem == nil && suite.Script != "" && b.options.Machine.Unconfined {
		problem = errors.New("its eval_script works in /testbed, which only the sandbox can give it; drop --no-sandbox")
	}
	if problem != nil {
		return event.Bug{Problem: problem.Error()}, nil //nolint:nilerr // the data set's fault, not ours
	}
	testbed := event.Testbed{Seconds: cmp.Or(b.options.TestSeconds, defaultSuiteSeconds), Machine: b.options.Machine}
	origin, err := schemas.Marshal([]any{suite, testbed, e.verbatim("patch"), e.subject, e.text("base_commit"), e.image(), b.options.Repos != ""})
	if err != nil {
		return event.Bug{}, err
	}
	bug := event.Bug{Origin: fmt.Sprintf("%.16x", sha256.Sum256(origin))}
	if held.Origin != bug.Origin {
		held = event.Bug{}
	}
	missing := unprepared
	if needed {
		missing = ""
		if err := b.furnish(ctx, p, e, &testbed, held); err != nil {
			missing = err.Error()
		}
	}
	switch {
	case missing != "" && held.Instance != nil:
		return held, nil
	case missing != "":
		return event.Bug{Instance: &event.Instance{Missing: missing}}, nil
	}
	bug.Instance = &event.Instance{Testbed: testbed}
	content, err := schemas.Marshal(suite)
	if err == nil {
		bug.Instance.Testbed.Suite, err = p.Blobs.PutBytes(ctx, content)
	}
	if err == nil && e.text("patch") != "" {
		bug.Instance.Gold, err = p.Blobs.PutBytes(ctx, []byte(e.verbatim("patch")))
	}
	return bug, err
}

var fullCommit = regexp.MustCompile(`^[0-9a-f]{40}$`)

// furnish gives a testbed its image or its tree.
func (b *Benchmark) furnish(ctx context.Context, p Preparation, e *entry, testbed *event.Testbed, held event.Bug) (err error) {
	if p.Fetch != nil {
		testbed.Machine.Image, err = p.Fetch(ctx, e.image())
	}
	if b.options.Repos == "" {
		return err
	}
	commit := e.text("base_commit")
	if commit == "" {
		return errors.New("it has no base_commit")
	}
	if held.Instance != nil && fullCommit.MatchString(commit) {
		testbed.Tree = held.Instance.Testbed.Tree
		if _, err := p.Blobs.Path(ctx, testbed.Tree); err == nil {
			return nil
		}
	}
	clone, err := findClone(b.options.Repos, e.subject)
	if err == nil {
		testbed.Tree, err = packCommit(ctx, p.Blobs, clone, commit)
	}
	return err
}
