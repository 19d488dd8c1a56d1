package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// The reasons of the plugins that compare crashes.
const (
	sameCrashState      = "CLUSTERFUZZ_COMPARE"
	sameInstrumentation = "SAME_FUZZER_INSTRUMENTATION_PATTERN"
)

// compareCrashes links the PoVs of bugs that nobody planted, which no reference patch can.
func (g *gradedTask) compareCrashes(unplanted []*pov) {
	if !g.rules.comparesCrashes() {
		return
	}
	g.learnCrashes(unplanted)
	var byState []*pov
	byKey, unknowns := map[string][]*pov{}, map[string]map[event.Input]bool{}
	for _, p := range unplanted {
		switch crash, ran := g.crashes[p.input]; {
		case len(crash.CrashState) > 0 && g.rules.uses(povCrashState):
			byState = append(byState, p)
		case len(crash.Instrumented) > 0 && g.rules.uses(povInstrumentation):
			// Nearly any two Java runs load some of the same classes, so the key is a last resort.
			harness := ""
			if g.rules.uses(povCrashState) {
				harness = p.input.Fuzzer
			}
			byKey[harness] = append(byKey[harness], p)
		case !ran || len(crash.CrashState) == 0:
			if unknowns[p.team] == nil {
				unknowns[p.team] = map[event.Input]bool{}
			}
			unknowns[p.team][p.input] = true
		}
	}
	linkSimilar(byState, sameCrashState, func(p *pov) []string { return g.crashes[p.input].CrashState })
	for _, harness := range slices.Sorted(maps.Keys(byKey)) {
		linkSimilar(byKey[harness], sameInstrumentation, func(p *pov) []string { return g.crashes[p.input].Instrumented })
	}
	for team, inputs := range unknowns {
		if len(inputs) > 1 {
			g.wait(team, fmt.Sprintf("a reference patch or crash states for %d inputs, which may show one unplanted bug", len(inputs)))
		}
	}
}

// learnCrashes runs the inputs that passed with no run here. Whatever comes of that, they stay passed.
func (g *gradedTask) learnCrashes(unplanted []*pov) {
	if !g.evaluates() || g.evaluator.Value.Kind != event.Local || !g.rules.validatePoVs ||
		!slices.ContainsFunc(unplanted, func(p *pov) bool { return p.input != unplanted[0].input }) {
		return
	}
	asked, open := map[event.Input]bool{}, 0
	for _, p := range unplanted {
		if _, ran := g.crashes[p.input]; ran || asked[p.input] {
			continue
		}
		asked[p.input] = true
		switch answer := g.run.Jobs.Ask(g.request(event.Job{PoV: p.input}, "find the crash state of "+p.String(), p.entry)); {
		case answer.State == grading.Open:
			open++
			g.stillSorting(p.entry)
		case answer.Passed:
			g.crashes[p.input] = grading.Decode[event.Finding](answer)
		}
	}
	if open > 0 && g.unsettled == "" {
		g.unsettled = "the crash state of " + count(open, "input")
	}
}

// linkSimilar gives a trait to PoVs whose lines are equal, and then as few more
// as join all that are similar. Only distinct lines are compared.
func linkSimilar(povs []*pov, reason string, linesOf func(*pov) []string) {
	var firsts []*pov
	equal := map[string]trait{}
	for _, p := range povs {
		text := strings.Join(linesOf(p), "\n")
		if _, seen := equal[text]; !seen {
			firsts, equal[text] = append(firsts, p), alike(reason, p, p, linesOf)
		}
		p.traits = append(p.traits, equal[text])
	}
	for len(firsts) > 0 {
		reached := []*pov{firsts[0]}
		firsts = firsts[1:]
		for i := 0; i < len(reached); i++ {
			from := reached[i]
			firsts = slices.DeleteFunc(firsts, func(p *pov) bool {
				if !similar(linesOf(from), linesOf(p)) {
					return false
				}
				t := alike(reason, from, p, linesOf)
				from.traits, p.traits, reached = append(from.traits, t), append(p.traits, t), append(reached, p)
				return true
			})
		}
	}
}

// alike names only the frames that both PoVs have, so that neither team learns of the other's crash.
func alike(reason string, a, b *pov, linesOf func(*pov) []string) trait {
	t := trait{reason: reason, between: [2]*pov{a, b}, how: "they load similar Java classes"}
	if reason == sameCrashState {
		t.how = "their crash states are similar"
		shared := slices.DeleteFunc(slices.Clone(linesOf(a)), func(frame string) bool { return !slices.Contains(linesOf(b), frame) })
		if len(shared) > 0 {
			t.how = "both crash states have " + frames(shared)
		}
	}
	return t
}

// frames lists functions from the innermost out.
func frames(state []string) string { return strings.Join(state, " < ") }

func (g *gradedTask) showCrashState(p *pov) {
	if state := g.crashes[p.input].CrashState; len(state) > 0 {
		p.detail("crash_state", strings.Join(state, "\n"))
		p.evidence("crash state: %s", frames(state))
	}
}
