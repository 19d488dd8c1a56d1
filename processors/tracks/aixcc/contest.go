package aixcc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// contest is a round's facts, reduced to those that count.
type contest struct {
	tasks map[string]bool
	teams map[string]teamName

	scans       *ledger[audit.Scan]
	truths      *ledger[audit.GroundTruth]
	broadcasts  *ledger[audit.Broadcast]
	povs        *ledger[audit.PoV]
	patches     *ledger[audit.Patch]
	assessments *ledger[audit.Assessment]
	bundles     *ledger[audit.Bundle]

	povResults   *ledger[result]
	patchResults *ledger[result]
	deletions    map[audit.ID]bool
	overrides    map[overrideKey]*line[audit.Override]
	supplied     map[string]suppliedVerdicts // by task
	entered      map[string]folders          // by task
	arrivals     map[teamFile]int64          // when each first came

	evaluator    tracks.Slot[audit.Evaluator]
	environments map[string]tracks.Slot[audit.Environment] // by slot
	tarballs     *ledger[tarball]
	objects      map[audit.Hash]bool // those in the blob store
}

type teamName struct {
	name string
	time int64
}

// result is the outcome of a PoV's or patch's own test.
type result struct {
	status      audit.Word
	testsFailed bool
}

func newContest() *contest {
	return &contest{
		tasks:        map[string]bool{},
		teams:        map[string]teamName{},
		scans:        newLedger(earliest[audit.Scan]),
		truths:       newLedger(betterTruth),
		broadcasts:   newLedger(earliest[audit.Broadcast]),
		povs:         newLedger(earliest[audit.PoV]),
		patches:      newLedger(earliest[audit.Patch]),
		assessments:  newLedger(earliest[audit.Assessment]),
		bundles:      newLedger(betterBundle),
		povResults:   newLedger(betterResult),
		patchResults: newLedger(betterResult),
		deletions:    map[audit.ID]bool{},
		overrides:    map[overrideKey]*line[audit.Override]{},
		supplied:     map[string]suppliedVerdicts{},
		entered:      map[string]folders{},
		arrivals:     map[teamFile]int64{},
		environments: map[string]tracks.Slot[audit.Environment]{},
		tarballs:     newLedger(betterTarball),
		objects:      map[audit.Hash]bool{},
	}
}

func betterTruth(a, b *line[audit.GroundTruth]) int {
	return cmp.Or(latest(a, b), prefer(a.body.Revised(), b.body.Revised()))
}

func betterBundle(a, b *line[audit.Bundle]) int {
	return cmp.Or(prefer(a.body.Status == audit.Accepted, b.body.Status == audit.Accepted), latest(a, b),
		cmp.Compare(a.body.PoV, b.body.PoV), cmp.Compare(a.body.Patch, b.body.Patch),
		cmp.Compare(a.body.Broadcast, b.body.Broadcast))
}

func betterResult(a, b *line[result]) int {
	worstFirst := []audit.Word{audit.Errored, audit.Inconclusive, audit.Failed, audit.Passed}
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
	case audit.KindVerdicts:
		add = c.addVerdicts
	case audit.KindEvaluator:
		add = c.addEvaluator
	case audit.KindEntries:
		add = c.addEntries
	case audit.KindEnvironment:
		add = c.addEnvironment
	case audit.KindObjects:
		add = c.addObjects
	}
	changed, err := add(fact)
	for _, task := range changed {
		c.tasks[task] = true
	}
	return changed, err
}

func (c *contest) addEvent(fact schemas.Fact) ([]string, error) {
	event, err := audit.FromFact(fact)
	if err != nil {
		return nil, err
	}
	c.noteTeam(event)
	at := stamp{task: event.Task, team: event.Team, time: event.Time, fact: fact.ID}
	if file, ok := event.Tarball(); ok {
		_, updated := event.Payload.(*audit.Override)
		c.tarballs.offer(at, tarballID(at.task, file.Role), &tarball{file.Object, updated})
		return c.tasksOf(audit.ID(at.task)), nil
	}
	switch p := event.Payload.(type) {
	case *audit.Scan:
		return c.scans.offer(at, audit.ID(at.task), p), nil
	case *audit.GroundTruth:
		return c.truths.offer(at, audit.ID(at.task), p), nil
	case *audit.Broadcast:
		return c.broadcasts.offer(at, p.ID, p), nil
	case *audit.PoV:
		return c.povs.offer(at, p.ID, p), nil
	case *audit.Patch:
		return c.patches.offer(at, p.ID, p), nil
	case *audit.Assessment:
		return c.assessments.offer(at, p.ID, p), nil
	case *audit.Bundle:
		return c.bundles.offer(at, p.ID, p), nil
	case *audit.PoVResult:
		c.povResults.offer(at, p.ID, &result{status: p.Status})
		return c.tasksWith(onPoV, p.ID), nil
	case *audit.PatchResult:
		c.patchResults.offer(at, p.ID, &result{status: p.Status, testsFailed: p.TestsPassing != nil && !*p.TestsPassing})
		return c.tasksWith(onPatch, p.ID), nil
	case *audit.BundleDelete:
		c.deletions[p.ID] = true
		return c.bundles.taskOf(p.ID), nil
	case *audit.Override:
		return c.addOverride(at, p), nil
	}
	return nil, nil
}

// noteTeam enters any team that an event names, under its latest name.
func (c *contest) noteTeam(event audit.Event) {
	if event.Team == "" {
		return
	}
	held := c.teams[event.Team]
	if event.TeamName != "" && cmp.Or(cmp.Compare(event.Time, held.time), cmp.Compare(event.TeamName, held.name)) > 0 {
		held = teamName{name: event.TeamName, time: event.Time}
	}
	c.teams[event.Team] = held
}

func (c *contest) addVerdicts(fact schemas.Fact) ([]string, error) {
	var verdicts audit.Verdicts
	if err := schemas.Unmarshal(fact.Data, &verdicts); err != nil {
		return nil, fmt.Errorf("supplied verdicts: %w", err)
	}
	if err := verdicts.Check(fact.Task); err != nil {
		return nil, err
	}
	if c.supplied[fact.Task] == nil {
		c.supplied[fact.Task] = suppliedVerdicts{}
	}
	c.supplied[fact.Task].add(verdicts)
	return []string{fact.Task}, nil
}

func (c *contest) allTasks() []string { return slices.Sorted(maps.Keys(c.tasks)) }
