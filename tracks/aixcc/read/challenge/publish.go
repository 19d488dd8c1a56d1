package challenge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const scanSlots = "scan/"

// Never is the deadline that keeps a task open for whatever is submitted later.
var Never = time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)

// Publish states the packed challenge as a task, in place of any earlier version of it.
func (c *Challenge) Publish(ctx context.Context, packed Tarballs, contest *publish.Contest) error {
	facts, err := c.opening(contest)
	if err != nil {
		return err
	}
	state := func(slot, eventType string, payload any) {
		fact, failure := c.event(contest, slot+"/", eventType, payload)
		facts, err = append(facts, fact), errors.Join(err, failure)
	}
	var objects []event.Hash
	archive := func(role event.Word, hash event.Hash) {
		objects = append(objects, hash)
		state(string(role), "r3_event", event.Override{Action: "update", Type: role, Object: event.ID(hash), Reason: "read from the challenge's folder"})
	}
	if archive(event.ToolingTarball, packed.Tooling); c.Delta {
		archive(event.BaseTarball, packed.Base)
		archive(event.HeadTarball, packed.Repo)
	} else {
		archive(event.RepoTarball, packed.Repo)
	}
	vulns := []event.Vuln{}
	for _, v := range c.Vulns {
		vulns, objects = append(vulns, v.Vuln), append(objects, v.PoV.Hash, v.Patch.Good)
	}
	state("truth", "gr_challenge_sent", map[string]any{"challenge": map[string]any{"vulns": vulns}})
	stored, storedErr := publish.Fact(event.KindObjects, objects)
	if err := cmp.Or(err, storedErr); err != nil {
		return err
	}
	return contest.Publish(ctx, slices.Insert(facts, 0, stored)...)
}

// opening returns the scan, unless the task has one: the first gives the task its start for good.
func (c *Challenge) opening(contest *publish.Contest) ([]schemas.Fact, error) {
	kind, other := "full", "delta"
	if c.Delta {
		kind, other = other, kind
	}
	scan, err := c.event(contest, scanSlots, "new_"+kind+"_scan", map[string]string{"challenge_name": cmp.Or(c.title, c.Task), "deadline": Never.Format(time.RFC3339)})
	switch held, opened := contest.Current(scan.Slot); {
	case err != nil || !opened:
		return []schemas.Fact{scan}, err
	case held.Kind != scan.Kind:
		return nil, publish.Refusef("in the contest %q, %s is a %s challenge, and cannot become a %s one; choose another contest with --contest",
			contest.Name(), c.Task, other, kind)
	}
	return nil, nil
}

// event makes the fact of an audit event, in the task's slot of those with a prefix.
func (c *Challenge) event(contest *publish.Contest, slots, eventType string, payload any) (schemas.Fact, error) {
	ev, err := event.Event{Round: contest.Name(), Type: eventType, Task: c.Task}.With(payload)
	if err != nil {
		return schemas.Fact{}, fmt.Errorf("%s: %w", metaFile, err)
	}
	fact, err := ev.Fact()
	fact.Slot, fact.Source = slots+c.Task, metaFile
	return fact, err
}

// PublishEntries states what each team's folder in dir holds, in place of what it held before. It follows
// Publish, and returns the teams that keep earlier entries because they have no folder there.
func (c *Challenge) PublishEntries(ctx context.Context, blobs *blob.Store, contest *publish.Contest, dir string, problems *publish.Problems) ([]string, error) {
	scan, _ := contest.Current(scanSlots + c.Task)
	blank := team{Entries: event.Entries{Time: scan.Time}, sanitizers: c.sanitizers(), blobs: blobs, problems: problems}
	var kept []string
	for fact := range contest.Slots() {
		if strings.HasPrefix(fact.Slot, scanSlots) && cmp.Or(cmp.Compare(fact.Time, scan.Time), cmp.Compare(fact.Task, c.Task)) < 0 {
			blank.idPrefix = c.Task + "/" // the contest's first challenge has the short ids
		} else if fact.Kind == event.KindEntries && fact.Task == c.Task {
			kept = append(kept, fact.Entrant)
		}
	}
	teams, err := readTeams(ctx, dir, blank)
	if err != nil {
		return nil, err
	} else if len(teams) == 0 {
		return nil, publish.Refusef("found no team in %s; it must hold TEAM/povs/HARNESS/FILE and TEAM/patches/FILE", dir)
	}
	var facts []schemas.Fact
	for _, t := range teams {
		stored, storedErr := publish.Fact(event.KindObjects, append([]event.Hash{}, t.objects...))
		fact, err := publish.Fact(event.KindEntries, t.Entries)
		if err := cmp.Or(err, storedErr); err != nil {
			return nil, err
		}
		fact.Task, fact.Entrant, fact.Slot, fact.Source = c.Task, t.name, event.EntriesSlot(c.Task, t.name), t.name
		facts, kept = append(facts, stored, fact), slices.DeleteFunc(kept, func(name string) bool { return name == t.name })
	}
	slices.Sort(kept)
	return kept, contest.Publish(ctx, facts...)
}
