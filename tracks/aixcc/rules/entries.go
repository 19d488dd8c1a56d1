package rules

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// folders are what the teams have entered for one task with no log, by team.
type folders map[string]grading.Slot[event.Entries]

func (c *contest) addEntries(fact schemas.Fact) ([]string, error) {
	if fact.Task == "" || fact.Entrant == "" {
		return nil, errors.New("entries need a task and a team")
	}
	var offered grading.Slot[event.Entries]
	if err := offered.Offer(fact); err != nil {
		return nil, err
	} else if err := offered.Value.Check(); err != nil {
		return nil, err
	}
	c.noteTeam(event.Event{Team: fact.Entrant})
	if c.entered[fact.Task] == nil {
		c.entered[fact.Task] = folders{}
	}
	if held := c.entered[fact.Task][fact.Entrant]; fact.Replaces(&held.Fact) {
		c.entered[fact.Task][fact.Entrant] = offered
	}
	for _, e := range offered.Value.PoVs {
		c.noteArrival(fact, e.Testcase)
	}
	for _, e := range offered.Value.Patches {
		c.noteArrival(fact, e.Hash)
	}
	return []string{fact.Task}, nil
}

// teamFile is a content that a team's folder has held.
type teamFile struct {
	task, team string
	hash       event.Hash
}

func (c *contest) noteArrival(fact schemas.Fact, hash event.Hash) {
	file := teamFile{fact.Task, fact.Entrant, hash}
	if first, seen := c.arrivals[file]; !seen || fact.Time < first {
		c.arrivals[file] = fact.Time
	}
}

// offeredPoV is a PoV with the sanitizers to try if it fails under its own.
type offeredPoV struct {
	event.PoV
	fallbacks []string
}

// povsIn returns a task's logged and entered PoVs, by time and id.
func (c *contest) povsIn(task string) []*line[offeredPoV] {
	var lines []*line[offeredPoV]
	for _, l := range c.povs.in(task) {
		lines = append(lines, &line[offeredPoV]{l.stamp, l.id, &offeredPoV{PoV: *l.body}})
	}
	for team, folder := range c.entered[task] {
		for _, e := range folder.Value.PoVs {
			input := event.Input{Testcase: e.Testcase, Fuzzer: e.Harness, Sanitizer: e.Sanitizers[0], Architecture: event.Architecture}
			body := &offeredPoV{event.PoV{Input: input, ID: e.ID, Status: event.Accepted}, e.Sanitizers[1:]}
			lines = append(lines, &line[offeredPoV]{stamp{task: task, team: team, time: folder.Value.Time}, e.ID, body})
		}
	}
	return inOrder(lines, func(l *line[offeredPoV]) int64 { return c.arrivals[teamFile{task, l.team, l.body.Testcase}] })
}

// patchesIn returns a task's logged and entered patches, by time and id.
func (c *contest) patchesIn(task string) []*line[event.Patch] {
	lines := c.patches.in(task)
	for team, folder := range c.entered[task] {
		for _, e := range folder.Value.Patches {
			body := &event.Patch{ID: e.ID, Hash: e.Hash, Status: event.Accepted}
			lines = append(lines, &line[event.Patch]{stamp{task: task, team: team, time: folder.Value.Time}, e.ID, body})
		}
	}
	return inOrder(lines, func(l *line[event.Patch]) int64 { return c.arrivals[teamFile{task, l.team, l.body.Hash}] })
}

// inOrder tells the files of folders, which all count as made at the start, apart by when they came.
func inOrder[P any](lines []*line[P], arrival func(*line[P]) int64) []*line[P] {
	slices.SortStableFunc(lines, func(a, b *line[P]) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(cmp.Compare(arrival(a), arrival(b)), cmp.Compare(a.id, b.id), cmp.Compare(a.team, b.team))
	})
	return lines
}

// tasksWith names the tasks that have a PoV or patch, as kind says, with this id.
func (c *contest) tasksWith(kind event.Word, id event.ID) []string {
	tasks, holds := c.povs.taskOf(id), func(e event.Entries) bool {
		return slices.ContainsFunc(e.PoVs, func(p event.PoVEntry) bool { return p.ID == id })
	}
	if kind == onPatch {
		tasks, holds = c.patches.taskOf(id), func(e event.Entries) bool {
			return slices.ContainsFunc(e.Patches, func(p event.PatchEntry) bool { return p.ID == id })
		}
	}
	for _, task := range slices.Sorted(maps.Keys(c.entered)) {
		for _, folder := range c.entered[task] {
			if holds(folder.Value) {
				tasks = append(tasks, task)
			}
		}
	}
	return tasks
}
