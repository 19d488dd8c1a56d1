package grade

import (
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/stream/idset"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/schemas"
)

// cutOff says which facts a past has. The zero value means all.
type cutOff struct {
	// until, unless 0, leaves out what entrants did after it.
	until  int64
	freeze freeze
}

// past is a contest as it was at some time.
type past struct {
	*view.View
	// early has the tasks that there were before a freeze. It is nil without one.
	early map[string]bool
}

func newPast(name string, registry grading.Registry) *past {
	return &past{View: view.New(name, registry)}
}

func (p *past) taskIDs() []string {
	if p.early != nil {
		return slices.Sorted(maps.Keys(p.early))
	}
	return p.Tasks()
}

// cutAt is the cut-off of a run up to a time.
func (c *contest) cutAt(until int64) cutOff {
	if c.Track().EntrantAction == nil { // the track heeds the time itself
		return cutOff{}
	}
	return cutOff{until: until}
}

// addToPast gives one past as much of a fact as did not come too late for it.
func (c *contest) addToPast(cut cutOff, fact schemas.Fact) error {
	if cut.until != 0 && fact.Time > cut.until && c.Track().EntrantAction(fact) {
		return nil
	}
	p, late := c.pasts[cut], cut.freeze.excludes(fact)
	if late {
		var judges bool
		if fact, judges = judgement(c.Track(), fact); !judges {
			return nil
		}
	}
	changed, err := p.Add(fact)
	if p.early != nil && !late && !grading.IsCommon(fact.Kind) && slices.Contains(changed, fact.Task) {
		p.early[fact.Task] = true
	}
	for _, b := range c.boards {
		if b.cut == cut && err == nil {
			b.outdate(p.Facts(), fact, changed)
		}
	}
	return err
}

// replay visits the facts that a contest has taken, once more.
type replay func(visit func(schemas.Fact)) error

// preparePasts makes the pasts that the runs need and drops all others. Facts are
// not kept in memory, so a new one is filled from history.
func (c *contest) preparePasts(history replay) error {
	needed, fresh := map[cutOff]*past{{}: c.pasts[cutOff{}]}, []cutOff{}
	for _, name := range c.runNames() {
		cut := c.cutOf(name)
		if needed[cut] != nil {
			continue
		}
		if needed[cut] = c.pasts[cut]; needed[cut] != nil {
			continue
		}
		needed[cut], fresh = newPast(c.name, c.registry), append(fresh, cut)
		if cut.freeze.at != 0 {
			needed[cut].early = map[string]bool{}
		}
		if err := needed[cut].Adopt(c.Track().Name); err != nil {
			return err
		}
	}
	if c.pasts = needed; len(fresh) == 0 {
		return nil
	}
	var seen idset.Set
	return history(func(fact schemas.Fact) {
		if c.known.Has(fact.ID) && !seen.Has(fact.ID) {
			seen.Add(fact.ID)
			for _, cut := range fresh {
				_ = c.addToPast(cut, fact) // the contest as a whole has taken it
			}
		}
	})
}
