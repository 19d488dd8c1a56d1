package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// overrideKey is an override's effect. It finds its object by type and id alone.
type overrideKey struct {
	action, kind event.Word
	object       event.ID
}

const (
	actionIgnore event.Word = "ignore"
	actionFail   event.Word = "failed"
	actionUpdate event.Word = "update"

	onTeam  event.Word = "team"
	onTask  event.Word = "task"
	onPoV   event.Word = "pov_submission"
	onPatch event.Word = "patch_submission"
)

func (c *contest) addOverride(at stamp, override *event.Override) []string {
	key := overrideKey{override.Action, override.Type, override.Object}
	offered := &line[event.Override]{stamp: at, id: override.Object, body: override}
	if held := c.overrides[key]; held == nil || cmp.Or(latest(offered, held), cmp.Compare(at.fact, held.fact)) > 0 {
		c.overrides[key] = offered
	}
	switch key.kind {
	case onTeam:
		return c.allTasks()
	case onTask:
		return c.tasksOf(key.object)
	case onPoV, onPatch:
		return c.tasksWith(key.kind, key.object)
	}
	return nil
}

func (c *contest) tasksOf(task event.ID) []string {
	if c.tasks[string(task)] {
		return []string{string(task)}
	}
	return nil
}

// overridden words an override for a submission's reason; "" if there is none.
func (c *contest) overridden(action, kind event.Word, object event.ID) string {
	override := c.overrides[overrideKey{action, kind, object}]
	if override == nil {
		return ""
	}
	verb := map[event.Word]string{actionIgnore: "ignores", actionFail: "fails"}[action]
	noun := map[event.Word]string{onTeam: "the team", onTask: "the task", onPoV: "this PoV", onPatch: "this patch"}[kind]
	text := fmt.Sprintf("an override of %s %s %s", clock(override.time), verb, noun)
	if override.body.Reason != "" {
		text += ": " + override.body.Reason
	}
	return text
}

// overrideWarnings lists the overrides that have no effect, which an organiser
// would otherwise take to have been applied.
func (c *contest) overrideWarnings() []string {
	var warnings []string
	for key := range c.overrides {
		var found bool
		switch {
		case key.action == actionUpdate:
			continue
		case key.action == actionIgnore && key.kind == onTeam:
			_, found = c.teams[string(key.object)]
		case key.action == actionIgnore && key.kind == onTask:
			found = c.tasks[string(key.object)]
		case key.action == actionIgnore && key.kind == onPoV,
			(key.action == actionIgnore || key.action == actionFail) && key.kind == onPatch:
			found = len(c.tasksWith(key.kind, key.object)) > 0
		default:
			warnings = append(warnings, fmt.Sprintf("the override \"%s %s %s\" is of an unknown kind and has no effect",
				key.action, key.kind, key.object))
			continue
		}
		if !found {
			warnings = append(warnings, fmt.Sprintf("the override \"%s %s %s\" names nothing in the log",
				key.action, key.kind, key.object))
		}
	}
	slices.Sort(warnings)
	return warnings
}

// heedVerdict applies a verdict that an organiser set, which outranks all that the log says.
func (g *gradedTask) heedVerdict(e *entry) {
	verdict, reason := g.run.Overrides.Verdict(e.team, e.ID)
	switch {
	case verdict == "":
	case verdict == setPassed || verdict == accurate:
		e.upheld = true
	case verdict == setFailed && e.Kind == kindPatch:
		e.struck = true
		e.judge(g.rules.overriddenPatch, "%s", reason)
	case verdict == neutral:
		e.judge(neutral, "%s", reason)
	default:
		e.struck = true
		e.judge(inaccurate, "%s", reason)
	}
}

// overriddenPair is what an organiser says that a team's patch does to a PoV.
// It holds for every PoV with the same input, as an evaluation would.
func (g *gradedTask) overriddenPair(patch *entry, p *pov) outcome {
	if patch == nil || len(g.run.Overrides) == 0 {
		return unknown
	}
	at := patchOnInput{patch, p.input}
	said, known := g.overriddenPairs[at]
	if known {
		return said
	}
	for _, twin := range g.povsByInput[p.input] {
		verdict, _ := g.run.Overrides.PairVerdict(patch.team, patch.ID, twin.ref())
		said = max(said, map[string]outcome{setPassed: stopped, setFailed: survived}[verdict])
	}
	if g.overriddenPairs == nil {
		g.overriddenPairs = map[patchOnInput]outcome{}
	}
	g.overriddenPairs[at] = said
	return said
}

type patchOnInput struct {
	patch *entry
	input event.Input
}
