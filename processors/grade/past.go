package grade

import (
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// past is a contest's facts without what entrants did after some time.
type past struct {
	facts tracks.Contest
	tasks map[string]bool
}

// cutOff is the key of the past that a plan is graded on. That of all facts is 0.
func (c *contest) cutOff(p plan) int64 {
	if c.track.EntrantAction == nil {
		return 0
	}
	return p.until
}

// addToPast gives a track's fact to one past, unless it came too late for it.
func (c *contest) addToPast(until int64, fact schemas.Fact) error {
	if until != 0 && fact.Time > until && c.track.EntrantAction(fact) {
		return nil
	}
	changed, err := c.pasts[until].facts.Add(fact)
	for _, task := range changed {
		c.pasts[until].tasks[task] = true
		for _, b := range c.boards {
			if c.cutOff(b.plan) == until {
				delete(b.tasks, task)
			}
		}
	}
	return err
}

// replay visits the facts that a contest has taken, once more.
type replay func(visit func(schemas.Fact)) error

// preparePasts makes the pasts that plans need and drops all others. Facts are
// not kept in memory, so a new one is filled from history.
func (c *contest) preparePasts(plans []plan, history replay) error {
	needed, fresh := map[int64]*past{0: c.pasts[0]}, []int64{}
	for _, p := range plans {
		until := c.cutOff(p)
		if needed[until] != nil {
			continue
		}
		if needed[until] = c.pasts[until]; needed[until] == nil {
			needed[until], fresh = &past{facts: c.track.NewContest(), tasks: map[string]bool{}}, append(fresh, until)
		}
	}
	if c.pasts = needed; len(fresh) == 0 {
		return nil
	}
	seen := factSet{}
	return history(func(fact schemas.Fact) {
		if c.known.has(fact.ID) && !seen.has(fact.ID) && !tracks.IsCommon(fact.Kind) {
			seen.add(fact.ID)
			for _, until := range fresh {
				_ = c.addToPast(until, fact) // the contest as a whole has taken it
			}
		}
	})
}
