package grade

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/schemas"
)

// plan is all that tells one of a contest's boards from another.
type plan struct {
	view.Plan
	name string
	cut  cutOff
	// retired boards are published empty, so that readers drop them.
	retired bool
	// splits are the track's, if it has any.
	splits []string
}

// runNames has main last. Readers learn of a freeze or a promotion from it, so it
// comes after the boards that those name.
func (c *contest) runNames() []string {
	names := slices.DeleteFunc(c.Runs(), func(name string) bool { return name == schemas.MainRun })
	if _, ever := c.Freeze(); ever {
		names = append(names, schemas.FrozenRun)
	}
	return append(names, schemas.MainRun)
}

// cutOf says which facts a run is graded on.
func (c *contest) cutOf(name string) cutOff {
	if name != schemas.FrozenRun {
		return c.cutAt(c.RunBefore(name, view.Now).Until)
	}
	f := c.freeze()
	shown := c.RunBefore(c.ShownBefore(f.closed+1), f.closed+1)
	cut := c.cutAt(min(f.at, cmp.Or(shown.Until, f.at)))
	cut.freeze = f
	return cut
}

// plans lists the boards that the facts call for.
func (c *contest) plans() ([]plan, error) {
	if c.broken != nil {
		return nil, c.broken
	}
	var plans []plan
	for _, name := range c.runNames() {
		p, err := c.planRun(name)
		if err != nil {
			return nil, err
		}
		for i := range max(1, len(p.splits)) {
			if len(p.splits) > 0 {
				p.Split = p.splits[i]
			}
			if i > 0 {
				p.name = schemas.BoardName(name, p.Split)
			}
			plans = append(plans, p)
		}
	}
	return plans, nil
}

func (c *contest) planRun(name string) (p plan, err error) {
	p = plan{name: name, cut: c.cutOf(name), retired: c.Settings().Removed}
	if split, ok := c.Facts().(grading.Splitter); ok {
		p.splits = split.Splits()
	}
	if name != schemas.FrozenRun {
		p.Plan, err = c.Plan(name)
		return p, err
	}
	// The frozen board keeps the run and the rules that it had.
	past, at := c.pasts[p.cut], p.cut.freeze.at
	if p.Plan, err = past.Plan(past.Shown()); err != nil {
		return p, err
	}
	p.Earlier = append(p.Earlier, grading.PastRules{Before: view.Now, Rules: maps.Clone(p.Rules)}) // a later reveal does not reach back
	c.Share(p.Rules)
	p.Until, p.retired = min(at, cmp.Or(p.Until, at)), p.retired || at == 0
	return p, nil
}
