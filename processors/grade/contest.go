package grade

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/scoreline/scoreline/internal/stream/idset"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/schemas"
)

// contest is the grader's state for one contest: a pure function of a prefix of
// one partition of facts, plus a memory of what need not be done again.
type contest struct {
	name     string
	registry grading.Registry
	usedAt   time.Time

	*view.View                  // of all facts
	pasts      map[cutOff]*past // those that the boards are graded on, the whole among them
	known      idset.Set
	offset     int64 // of the last new fact
	firstLine  int64 // when the first fact with a time of its own was received, or 0
	broken     error // a fact is of a newer format, or the track panicked on one, so no score can be trusted

	stale     bool // facts have come since the last standings
	boards    map[string]*board
	otherJobs map[string]*otherJobs    // by task
	published map[string]bool          // ids of results
	requested map[view.TaskJob]request // the last that was published of each open job
}

func newContest(name string, registry grading.Registry) *contest {
	whole := newPast(name, registry)
	return &contest{
		name: name, registry: registry, usedAt: time.Now(), View: whole.View, pasts: map[cutOff]*past{{}: whole},
		published: map[string]bool{}, requested: map[view.TaskJob]request{},
	}
}

// add takes in a fact, or says why this contest cannot use it.
func (c *contest) add(fact schemas.Fact, offset int64) error {
	if c.known.Has(fact.ID) {
		return nil
	}
	var refusal error
	if panicked := guard(func() { refusal = c.apply(fact) }); panicked != nil {
		c.broken = fmt.Errorf("fact %s: %w", fact.ID, panicked)
	}
	if refusal != nil {
		return refusal
	}
	if fact.Slot == "" && fact.Time != 0 && !grading.IsCommon(fact.Kind) {
		c.firstLine = min(max(1, fact.Received), cmp.Or(c.firstLine, math.MaxInt64))
	}
	c.known.Add(fact.ID)
	c.offset, c.stale = offset, true
	return nil
}

// holdBack stops grading the contest, since scores that passed over a fact would be wrong.
func (c *contest) holdBack(cause error, offset int64) {
	c.broken = cmp.Or(c.broken, fmt.Errorf("the contest is held back at offset %d of its facts: %w", offset, cause))
	c.offset, c.stale = max(c.offset, offset), true
}

func (c *contest) apply(fact schemas.Fact) error {
	if err := c.addToPast(cutOff{}, fact); err != nil {
		return err
	}
	for cut := range c.pasts {
		if cut != (cutOff{}) {
			_ = c.addToPast(cut, fact) // the contest as a whole has taken it
		}
	}
	return nil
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
