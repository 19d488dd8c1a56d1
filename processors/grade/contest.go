package grade

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// contest is the grader's state for one contest: a pure function of a prefix of
// one partition of facts, plus a memory of what need not be done again.
type contest struct {
	name     string
	registry tracks.Registry
	usedAt   time.Time

	track   tracks.Track   // that of the first fact
	facts   tracks.Contest // nil before the first fact
	known   map[string]struct{}
	offset  int64 // of the last new fact
	runFact schemas.Fact
	rules   map[string]string
	redo    tracks.Slot[schemas.Redo]
	answers map[taskKey]*tracks.Slot[schemas.Answer]
	broken  error // the track panicked on a fact, so no score can be trusted

	stale     bool                   // facts have come since the last standings
	tasks     map[string]*gradedTask // nil for a task that needs grading
	published map[string]bool        // ids of results
	requested map[taskKey]int        // the last attempt that was published of each job
}

type gradedTask struct {
	tracks.Task
	head string
	jobs schemas.JobCounts
	open []schemas.Job
}

func newContest(name string, registry tracks.Registry) *contest {
	return &contest{
		name: name, registry: registry, usedAt: time.Now(),
		known: map[string]struct{}{}, tasks: map[string]*gradedTask{}, published: map[string]bool{},
		answers: map[taskKey]*tracks.Slot[schemas.Answer]{}, requested: map[taskKey]int{},
	}
}

// add takes in a fact, or says why this contest cannot use it.
func (c *contest) add(fact schemas.Fact, offset int64) error {
	if _, repeat := c.known[fact.ID]; repeat {
		return nil
	}
	var refusal error
	if panicked := guard(func() { refusal = c.apply(fact) }); panicked != nil {
		c.broken = fmt.Errorf("fact %s: %w", fact.ID, panicked)
	}
	if refusal != nil {
		return refusal
	}
	c.known[fact.ID] = struct{}{}
	c.offset, c.stale = offset, true
	return nil
}

func (c *contest) adoptTrack(name string) error {
	if c.facts != nil {
		if name != c.track.Name {
			return fmt.Errorf("the contest belongs to the %s track, not to %q", c.track.Name, name)
		}
		return nil
	}
	track, err := c.registry.Find(name)
	if err != nil {
		return err
	}
	c.track = track // set first, so that it is known even if the track panics
	c.facts = track.NewContest()
	c.rules, err = track.Resolve(nil)
	return err
}

func (c *contest) apply(fact schemas.Fact) error {
	if err := c.adoptTrack(fact.Track); err != nil {
		return err
	}
	switch fact.Kind {
	case schemas.KindRun:
		run, err := c.track.ReadRun(fact)
		if err == nil && fact.Replaces(&c.runFact) {
			c.runFact, c.rules = fact, run.Rules
			c.invalidate(slices.Collect(maps.Keys(c.tasks)))
		}
		return err
	case schemas.KindRedo:
		c.invalidate(slices.Collect(maps.Keys(c.tasks)))
		return c.redo.Offer(fact)
	case schemas.KindAnswer:
		return c.addAnswer(fact)
	}
	changed, err := c.facts.Add(fact)
	c.invalidate(changed)
	return err
}

func (c *contest) invalidate(tasks []string) {
	for _, task := range tasks {
		c.tasks[task] = nil
	}
}

// regrade grades the changed tasks and returns the results that are new, each
// before whatever names it. After an error the contest is as it was.
func (c *contest) regrade() ([]stream.Record, error) {
	if c.broken != nil {
		return nil, c.broken
	}
	ids := slices.Sorted(maps.Keys(c.tasks))
	graded := make([]*gradedTask, len(ids))
	batches := make([][]stream.Record, len(ids))
	failures := make([]error, len(ids))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, id := range ids {
		if graded[i] = c.tasks[id]; graded[i] == nil {
			group.Go(func() error {
				graded[i], batches[i], failures[i] = c.gradeTask(id)
				return failures[i]
			})
		}
	}
	if group.Wait() != nil {
		// The first by task, not by time, so that a replay publishes the same.
		return nil, cmp.Or(failures...)
	}
	standings, err := c.standings(graded)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		c.tasks[id] = graded[i]
		for _, job := range graded[i].open {
			c.requested[taskKey{id, job.Key}] = job.Attempt
		}
		graded[i].open = nil
	}
	records := slices.Concat(batches...)
	for _, record := range records {
		if record.Topic == schemas.TopicResults {
			c.published[record.Header(schemas.HeaderID)] = true
		}
	}
	return append(records, standings), nil
}

func (c *contest) gradeTask(id string) (*gradedTask, []stream.Record, error) {
	var task tracks.Task
	desk := c.newDesk(id)
	if err := guard(func() { task = c.facts.Grade(id, tracks.Run{Rules: c.rules, Jobs: desk}) }); err != nil {
		return nil, nil, fmt.Errorf("task %s: %w", id, err)
	}
	task.Warnings = append(task.Warnings, desk.warnings()...)
	head, results, err := c.encodeTask(task)
	requests, requestErr := c.request(desk.open)
	if err = cmp.Or(err, requestErr); err != nil {
		return nil, nil, fmt.Errorf("task %s: %w", id, err)
	}
	return &gradedTask{Task: task, head: head, jobs: desk.counts, open: desk.open}, append(requests, results...), nil
}

// guard turns a track's panic into an error.
func guard(call func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the track panicked: %v", cause)
		}
	}()
	call()
	return nil
}
