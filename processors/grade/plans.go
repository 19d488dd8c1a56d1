package grade

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// plan is all that tells one of a contest's boards from another.
type plan struct {
	name    string
	rules   map[string]string
	until   int64
	rescore rescore
	// retired boards are published empty, so that readers drop them.
	retired bool
	// split is one of splits, if the track has any.
	split  string
	splits []string
}

// rescore says which jobs a run asks for again, and under what salt.
type rescore struct {
	schemas.Rescore
	salt string
	// before is when the run was asked for. A later verdict is fresh enough.
	before int64
}

// shown names the run that readers get. One that does not exist cannot be shown.
func (c *contest) shown() string {
	if name := c.settings.Value.Shown(); c.runs[name].Fact.ID != "" {
		return name
	}
	return schemas.MainRun
}

// plans lists the boards that the facts call for.
func (c *contest) plans() ([]plan, error) {
	if c.broken != nil {
		return nil, c.broken
	}
	// Readers learn of a freeze or a promotion from main, so it comes after the boards that those name.
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.runs)), func(name string) bool { return name == schemas.MainRun })
	if c.everFrozen {
		names = append(names, schemas.FrozenRun)
	}
	var plans []plan
	for _, name := range append(names, schemas.MainRun) {
		p, err := c.planRun(name)
		if err != nil {
			return nil, err
		}
		for i := range max(1, len(p.splits)) {
			if len(p.splits) > 0 {
				p.split = p.splits[i]
			}
			if i > 0 {
				p.name = schemas.BoardName(name, p.split)
			}
			plans = append(plans, p)
		}
	}
	return plans, nil
}

func (c *contest) planRun(name string) (p plan, err error) {
	settings, run := c.settings.Value, c.runs[name]
	p = plan{name: name, until: run.Value.Until, retired: settings.Removed}
	if name == schemas.FrozenRun {
		run = c.runs[c.shown()]
		p.until, p.retired = min(settings.FreezeAt, cmp.Or(run.Value.Until, settings.FreezeAt)), p.retired || settings.FreezeAt == 0
	}
	if len(run.Value.Rescore.Statuses) > 0 {
		p.rescore = rescore{run.Value.Rescore, "run:" + run.Value.Name, run.Fact.Time}
	}
	if split, ok := c.pasts[0].facts.(tracks.Splitter); ok {
		p.splits = split.Splits()
	}
	if p.rules, err = c.track.Resolve(settings.Rules, run.Value.Rules); err != nil {
		return p, err
	}
	main, err := c.track.Resolve(settings.Rules, c.runs[schemas.MainRun].Value.Rules)
	for _, rule := range c.track.Rules {
		if rule.Shared {
			p.rules[rule.Name] = main[rule.Name]
		}
	}
	return p, err
}
