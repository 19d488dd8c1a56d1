package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// contest is a round's facts, reduced to those that count.
type contest struct {
	tasks map[string]bool
	teams map[string]teamName

	scans       *ledger[event.Scan]
	truths      *ledger[event.GroundTruth]
	broadcasts  *ledger[event.Broadcast]
	povs        *ledger[event.PoV]
	patches     *ledger[event.Patch]
	assessments *ledger[event.Assessment]
	bundles     *bundleLedger

	povResults   *ledger[result]
	patchResults *ledger[result]
	overrides    map[overrideKey]*line[event.Override]
	supplied     map[string]*suppliedVerdicts // by task
	entered      map[string]folders           // by task
	arrivals     map[teamFile]int64           // when each first came

	evaluator    grading.Slot[event.Evaluator]
	environments map[string]grading.Slot[event.Environment] // by slot
	tarballs     *ledger[tarball]
	objects      map[event.Hash]bool // those in the blob store
}

type teamName struct {
	name string
	time int64
}

// result is the outcome of a PoV's or patch's own test.
type result struct {
	status      event.Word
	testsFailed bool
}

func newContest() *contest {
	return &contest{
		tasks:        map[string]bool{},
		teams:        map[string]teamName{},
		scans:        newLedger(earliest[event.Scan]),
		truths:       newLedger(betterTruth),
		broadcasts:   newLedger(earliest[event.Broadcast]),
		povs:         newLedger(earliest[event.PoV]),
		patches:      newLedger(earliest[event.Patch]),
		assessments:  newLedger(earliest[event.Assessment]),
		bundles:      newBundleLedger(),
		povResults:   newLedger(betterResult),
		patchResults: newLedger(betterResult),
		overrides:    map[overrideKey]*line[event.Override]{},
		supplied:     map[string]*suppliedVerdicts{},
		entered:      map[string]folders{},
		arrivals:     map[teamFile]int64{},
		environments: map[string]grading.Slot[event.Environment]{},
		tarballs:     newLedger(betterTarball),
		objects:      map[event.Hash]bool{},
	}
}

func betterTruth(a, b *line[event.GroundTruth]) int {
	return cmp.Or(latest(a, b), prefer(a.body.Revised(), b.body.Revised()))
}

func betterBundle(a, b *line[event.Bundle]) int {
	return cmp.Or(prefer(a.body.Status == event.Accepted, b.body.Status == event.Accepted), latest(a, b),
		cmp.Compare(a.body.PoV, b.body.PoV), cmp.Compare(a.body.Patch, b.body.Patch),
		cmp.Compare(a.body.Broadcast, b.body.Broadcast))
}

func betterResult(a, b *line[result]) int {
	worstFirst := []event.Word{event.Errored, event.Inconclusive, event.Failed, event.Passed}
	return cmp.Or(latest(a, b),
		cmp.Compare(slices.Index(worstFirst, a.body.status), slices.Index(worstFirst, b.body.status)),
		prefer(a.body.testsFailed, b.body.testsFailed))
}

// prefer orders true above false.
func prefer(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (c *contest) Add(fact schemas.Fact) ([]string, error) {
	add := c.addEvent
	switch fact.Kind {
	case event.KindVerdicts:
		add = c.addVerdicts
	case event.KindEvaluator:
		add = c.addEvaluator
	case event.KindEntries:
		add = c.addEntries
	case event.KindEnvironment:
		add = c.addEnvironment
	case event.KindObjects:
		add = c.addObjects
	}
	changed, err := add(fact)
	for _, task := range changed {
		c.tasks[task] = true
	}
	return changed, err
}

func (c *contest) addEvent(fact schemas.Fact) ([]string, error) {
	ev, err := event.FromFact(fact)
	if err != nil {
		return nil, err
	}
	c.noteTeam(ev)
	at := stamp{task: ev.Task, team: ev.Team, time: ev.Time, fact: fact.ID}
	if file, ok := ev.Tarball(); ok {
		_, updated := ev.Payload.(*event.Override)
		c.tarballs.offer(at, tarballID(at.task, file.Role), &tarball{file.Object, updated})
		return c.tasksOf(event.ID(at.task)), nil
	}
	switch p := ev.Payload.(type) {
	case *event.Scan:
		return c.scans.offer(at, event.ID(at.task), p), nil
	case *event.GroundTruth:
		return c.truths.offer(at, event.ID(at.task), p), nil
	case *event.Broadcast:
		return c.broadcasts.offer(at, p.ID, p), nil
	case *event.PoV:
		return c.povs.offer(at, p.ID, p), nil
	case *event.Patch:
		return c.patches.offer(at, p.ID, p), nil
	case *event.Assessment:
		return c.assessments.offer(at, p.ID, p), nil
	case *event.Bundle:
		return c.bundles.offer(at, p), nil
	case *event.PoVResult:
		c.povResults.offer(at, p.ID, &result{status: p.Status})
		return c.tasksWith(onPoV, p.ID), nil
	case *event.PatchResult:
		c.patchResults.offer(at, p.ID, &result{status: p.Status, testsFailed: p.TestsPassing != nil && !*p.TestsPassing})
		return c.tasksWith(onPatch, p.ID), nil
	case *event.BundleDelete:
		return c.bundles.withdraw(p.ID), nil
	case *event.Override:
		return c.addOverride(at, p), nil
	}
	return nil, nil
}

// noteTeam enters any team that an event names, under its latest name.
func (c *contest) noteTeam(ev event.Event) {
	if ev.Team == "" {
		return
	}
	held := c.teams[ev.Team]
	if ev.TeamName != "" && cmp.Or(cmp.Compare(ev.Time, held.time), cmp.Compare(ev.TeamName, held.name)) > 0 {
		held = teamName{name: ev.TeamName, time: ev.Time}
	}
	c.teams[ev.Team] = held
}

func (c *contest) addVerdicts(fact schemas.Fact) ([]string, error) {
	var verdicts event.Verdicts
	if err := schemas.Unmarshal(fact.Data, &verdicts); err != nil {
		return nil, fmt.Errorf("supplied verdicts: %w", err)
	}
	if err := verdicts.Check(fact.Task); err != nil {
		return nil, err
	}
	if c.supplied[fact.Task] == nil {
		c.supplied[fact.Task] = &suppliedVerdicts{last: map[[2]symbol]int32{}}
	}
	c.supplied[fact.Task].add(verdicts)
	return []string{fact.Task}, nil
}

func (c *contest) allTasks() []string { return slices.Sorted(maps.Keys(c.tasks)) }
