package grade

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// contest is the grader's state for one contest: a pure function of a prefix of
// one partition of facts, plus a memory of what need not be done again.
type contest struct {
	name     string
	registry tracks.Registry
	usedAt   time.Time

	track      tracks.Track    // that of the first fact
	pasts      map[int64]*past // by cut-off; empty before the first fact
	known      factSet
	offset     int64 // of the last new fact
	runs       map[string]tracks.Slot[schemas.Run]
	settings   tracks.Slot[schemas.Settings]
	everFrozen bool
	redo       tracks.Slot[schemas.Redo]
	overrides  map[string]tracks.History[schemas.Override] // by slot
	answers    map[taskKey]*tracks.Slot[schemas.Answer]
	broken     error // the track panicked on a fact, so no score can be trusted

	stale     bool // facts have come since the last standings
	boards    map[string]*board
	published map[string]bool // ids of results
	requested map[taskKey]int // the last attempt that was published of each job
}

func newContest(name string, registry tracks.Registry) *contest {
	return &contest{
		name: name, registry: registry, usedAt: time.Now(),
		known: factSet{}, pasts: map[int64]*past{}, runs: map[string]tracks.Slot[schemas.Run]{}, published: map[string]bool{},
		answers: map[taskKey]*tracks.Slot[schemas.Answer]{}, requested: map[taskKey]int{}, overrides: map[string]tracks.History[schemas.Override]{},
	}
}

// add takes in a fact, or says why this contest cannot use it.
func (c *contest) add(fact schemas.Fact, offset int64) error {
	if c.known.has(fact.ID) {
		return nil
	}
	var refusal error
	if panicked := guard(func() { refusal = c.apply(fact) }); panicked != nil {
		c.broken = fmt.Errorf("fact %s: %w", fact.ID, panicked)
	}
	if refusal != nil {
		return refusal
	}
	c.known.add(fact.ID)
	c.offset, c.stale = offset, true
	return nil
}

func (c *contest) adoptTrack(name string) error {
	if len(c.pasts) > 0 {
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
	c.pasts[0] = &past{facts: track.NewContest(), tasks: map[string]bool{}}
	return nil
}

func (c *contest) apply(fact schemas.Fact) error {
	if err := c.adoptTrack(fact.Track); err != nil {
		return err
	}
	switch fact.Kind {
	case schemas.KindRun:
		return c.addRun(fact)
	case schemas.KindSettings:
		return c.addSettings(fact)
	case schemas.KindRedo:
		c.invalidate("")
		return c.redo.Offer(fact)
	case schemas.KindOverride:
		return c.addOverride(fact)
	case schemas.KindAnswer:
		return c.addAnswer(fact)
	}
	for _, until := range slices.Sorted(maps.Keys(c.pasts)) {
		if err := c.addToPast(until, fact); err != nil {
			return err
		}
	}
	return nil
}

func (c *contest) addSettings(fact schemas.Fact) error {
	var settings tracks.Slot[schemas.Settings]
	if err := cmp.Or(c.track.Check(fact), settings.Offer(fact)); err != nil {
		return err
	}
	c.everFrozen = c.everFrozen || settings.Value.FreezeAt != 0
	return c.settings.Offer(fact)
}

func (c *contest) addRun(fact schemas.Fact) error {
	var run tracks.Slot[schemas.Run]
	if err := cmp.Or(c.track.Check(fact), run.Offer(fact)); err != nil {
		return err
	}
	if held := c.runs[run.Value.Name]; fact.Replaces(&held.Fact) {
		c.runs[run.Value.Name] = run
	}
	return nil
}

// invalidate has a task graded again on every board, or with "" all tasks.
func (c *contest) invalidate(task string) {
	for _, b := range c.boards {
		if delete(b.tasks, task); task == "" {
			clear(b.tasks)
		}
	}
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

// factSet holds the first half of each id, which is plenty. With no pointers in
// it, a million ids cost the garbage collector nothing.
type factSet map[[32]byte]struct{}

func halfOf(id string) (half [32]byte) {
	copy(half[:], id)
	return half
}

func (s factSet) add(id string) { s[halfOf(id)] = struct{}{} }

func (s factSet) has(id string) bool {
	_, ok := s[halfOf(id)]
	return ok
}
