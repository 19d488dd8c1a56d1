// Package rules ranks prediction files against hidden labels.
// docs/predictions.md states the rules.
package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

const (
	ruleCounts = "counts"
	ruleCap    = "daily-cap"
	ruleReveal = "reveal"
)

// Spec returns the predictions track.
func Spec() grading.Spec {
	return grading.Spec{
		Name:     event.Track,
		Revision: 1,
		Rules: []grading.Rule{
			{Name: ruleCounts, Values: []string{"latest", "best"}, Meaning: "Which of an entrant's scored entries is ranked."},
			{Name: ruleCap, Values: []string{capAuto, "none"}, Count: true,
				Meaning: fmt.Sprintf("How many entries are scored in a UTC day, for each entrant, task and split; auto is %d on a revealed test split.", autoCap)},
			{Name: ruleReveal, Values: []string{"false", "true"}, Shared: true, Meaning: "Whether entrants and the public see the scores of the test split."},
		},
		EntrantAction: func(fact schemas.Fact) bool { return fact.Kind == event.KindEntry },
		Settable:      grading.Settable{Submission: []string{event.Accepted, event.Rejected}},
		Independent:   true,
		NewContest:    func() grading.Contest { return &contest{parts: map[partKey]*part{}} },
	}
}

type partKey struct{ task, split string }

// part is one split of one task.
type part struct {
	labels  grading.Slot[event.Labels]
	entries map[string]grading.History[event.Entry] // by entrant
}

type contest struct{ parts map[partKey]*part }

func (c *contest) Add(fact schemas.Fact) ([]string, error) {
	var named grading.Slot[struct {
		Split string `json:"split"`
	}]
	if err := named.Offer(fact); err != nil {
		return nil, err
	}
	key := partKey{fact.Task, named.Value.Split}
	if key.task == "" || key.split != event.Dev && key.split != event.Test {
		return nil, fmt.Errorf("%s: it needs a task, and the split dev or test", fact.Kind)
	}
	p := cmp.Or(c.parts[key], &part{entries: map[string]grading.History[event.Entry]{}})
	if err := p.add(fact); err != nil {
		return nil, err
	}
	c.parts[key] = p
	return []string{fact.Task}, nil
}

// Concerns makes contest a grading.Separable.
func (c *contest) Concerns(fact schemas.Fact) string {
	if fact.Kind != event.KindEntry {
		return ""
	}
	return fact.Entrant
}

func (p *part) add(fact schemas.Fact) error {
	switch {
	case fact.Kind == event.KindLabels:
		return p.labels.Offer(fact)
	case fact.Kind != event.KindEntry:
		return fmt.Errorf("the predictions track has no fact of kind %q", fact.Kind)
	case fact.Entrant == "":
		return fmt.Errorf("%s: the entrant is missing", fact.Kind)
	}
	return grading.OfferUnder(p.entries, fact.Entrant, fact)
}

// Entries returns an entrant's, oldest first, from the facts of a contest of this track.
func Entries(facts grading.Contest, task, split, entrant string) grading.History[event.Entry] {
	if c, ok := facts.(*contest); ok && c.parts[partKey{task, split}] != nil {
		return c.parts[partKey{task, split}].entries[entrant]
	}
	return nil
}

func (c *contest) Splits() []string {
	splits := map[string]bool{}
	for key, p := range c.parts {
		if p.labels.Fact.ID != "" {
			splits[key.split] = true
		}
	}
	return slices.Sorted(maps.Keys(splits))
}
