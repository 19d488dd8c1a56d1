package view

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

func (v *View) addOverride(fact schemas.Fact) (changed []string, err error) {
	if err := grading.OfferUnder(v.overrides, fact.Slot, fact); err != nil {
		return nil, err
	}
	if o := grading.OverrideOf(v.overrides[fact.Slot]); !adjustsTotal(o) {
		changed = []string{o.Task}
	}
	return changed, nil
}

// OverrideVersions yields the history of each override.
func (v *View) OverrideVersions() iter.Seq[grading.History[schemas.Override]] {
	return maps.Values(v.overrides)
}

func adjustsTotal(o grading.Override) bool { return o.Action == schemas.OverridePoints && o.Task == "" }

// Overrides returns, oldest first, those that bear on a task in a split. With
// "", they are those that name no task.
func (v *View) Overrides(task, split string) []grading.Override {
	var found []grading.Override
	for _, versions := range v.overrides {
		o := grading.OverrideOf(versions)
		if (o.Task == task || o.Task == "" && !adjustsTotal(o)) && (o.Split == "" || o.Split == split) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b grading.Override) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.ID(a.Task, a.Entrant), b.ID(b.Task, b.Entrant)))
	})
	if renamer, ok := v.facts.(grading.Renamer); ok {
		return renamed(found, renamer)
	}
	return found
}

// renamed has overrides follow their entrants. Of two that so come to have one aim, the later stays.
func renamed(overrides []grading.Override, renamer grading.Renamer) []grading.Override {
	var kept []grading.Override
	seen := map[string]bool{}
	for _, o := range slices.Backward(overrides) {
		if o.Entrant != "" {
			o.Entrant = renamer.Entrant(o.Entrant)
		}
		if id := o.ID(o.Task, o.Entrant); !seen[id] {
			kept, seen[id] = append(kept, o), true
		}
	}
	slices.Reverse(kept)
	return kept
}
