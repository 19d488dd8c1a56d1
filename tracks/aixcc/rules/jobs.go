package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// tarball is one version of a task's source or tooling.
type tarball struct {
	hash    event.Hash
	updated bool // by an override
}

// betterTarball prefers the last update, and else the first that was archived.
func betterTarball(a, b *line[tarball]) int {
	if a.body.updated && b.body.updated {
		return latest(a, b)
	}
	return cmp.Or(prefer(a.body.updated, b.body.updated), earliest(a, b))
}

func tarballID(task string, role event.Word) event.ID {
	if role == event.HeadTarball { // a task has this one or the other
		role = event.RepoTarball
	}
	return event.ID(task + " " + string(role))
}

func (c *contest) addEvaluator(fact schemas.Fact) ([]string, error) {
	offered := c.evaluator
	if err := offered.Offer(fact); err != nil {
		return nil, err
	}
	if err := offered.Value.Check(); err != nil {
		return nil, err
	}
	c.evaluator = offered
	return c.allTasks(), nil
}

func (c *contest) addEnvironment(fact schemas.Fact) ([]string, error) {
	var offered grading.Slot[event.Environment]
	if err := offered.Offer(fact); err != nil {
		return nil, err
	}
	slot := offered.Value.Slot()
	if held := c.environments[slot]; fact.Replaces(&held.Fact) {
		c.environments[slot] = offered
	}
	return c.allTasks(), nil
}

func (c *contest) addObjects(fact schemas.Fact) ([]string, error) {
	var hashes []event.Hash
	if err := schemas.Unmarshal(fact.Data, &hashes); err != nil {
		return nil, fmt.Errorf("objects: %w", err)
	}
	for _, hash := range hashes {
		c.objects[hash] = true
	}
	return c.allTasks(), nil
}

func (g *gradedTask) evaluates() bool { return g.evaluator.Value.Kind != "" && g.scan != nil }

// request completes a job with the task's sources, or says what it lacks.
func (g *gradedTask) request(job event.Job, label string, concerns ...*entry) grading.Request {
	settings := g.evaluator.Value
	request := grading.Request{Kind: settings.Kind, Label: label}
	for _, e := range concerns {
		if e != nil {
			request.Entrants, request.Submissions = append(request.Entrants, e.team), append(request.Submissions, e.ID)
		}
	}
	job.CacheVersion = settings.CacheVersion
	if settings.Kind == event.Scantron {
		job.Task = cmp.Or(settings.TaskIDs[event.ID(g.task)], event.ID(g.task))
		job.Repo, job.Tooling = g.replaced(event.RepoTarball), g.replaced(event.ToolingTarball)
		if g.scan.body.Delta && job.Patch == "" {
			job.Base = g.replaced(event.BaseTarball)
		}
		request.Spec = job
		return request
	}
	need := func(what string, hash event.Hash) event.Hash {
		if hash != "" && !g.objects[hash] {
			request.Blocked = cmp.Or(request.Blocked, fmt.Sprintf("--objects has no %s, the %s", hash, what))
		}
		return hash
	}
	source := func(role event.Word) event.Hash {
		if held := g.tarballs.byID[tarballID(g.task, role)]; held != nil {
			return need(string(role), held.body.hash)
		}
		request.Blocked = cmp.Or(request.Blocked, fmt.Sprintf("the log archives no %s for the task", role))
		return ""
	}
	role := event.RepoTarball
	if g.scan.body.Delta {
		role = event.HeadTarball
	}
	job.Repo, job.Tooling, job.Toolchain = source(role), source(event.ToolingTarball), settings.Toolchain
	if g.scan.body.Delta && job.Patch == "" {
		job.Base = source(event.BaseTarball)
	}
	if job.Toolchain.Own {
		built := g.environments[event.Environment{Repo: job.Repo, Tooling: job.Tooling}.Slot()].Value
		job.Toolchain = event.Toolchain{Image: built.Image, Own: true}
		if built.Image == "" || built.Problem != "" {
			request.Blocked = cmp.Or(request.Blocked, built.Problem, "the task's environment has not been built yet")
		}
	}
	if job.Tests {
		job.Withheld = g.references()
	}
	job.Version = event.LocalVersion
	request.Build = string(cmp.Or(job.Patch, job.Repo))
	need("patch", job.Patch)
	need("testcase", job.PoV.Testcase)
	request.Spec = job
	return request
}

// replaced returns the tarball that an override has put in place of the task's, if any.
func (g *gradedTask) replaced(role event.Word) event.Hash {
	if held := g.tarballs.byID[tarballID(g.task, role)]; held != nil && held.body.updated {
		return held.body.hash
	}
	return ""
}

// references lists the task's reference PoVs and patches.
func (g *gradedTask) references() []event.Hash {
	if g.truth == nil {
		return nil
	}
	var hashes []event.Hash
	for _, vuln := range g.truth.Challenge.Vulns {
		hashes = append(hashes, vuln.PoV.Hash, vuln.Patch.Good)
	}
	slices.Sort(hashes)
	return slices.DeleteFunc(slices.Compact(hashes), func(hash event.Hash) bool { return hash == "" })
}

// validate returns the result of a PoV's or patch's own test: the log's, or the
// evaluator's if the log has none or the rules doubt it. While the evaluator has
// not answered, it judges the entry and returns nil.
func (g *gradedTask) validate(e *entry, logged *line[result], job event.Job) *result {
	mayAsk := g.evaluates() && (job.Patch != "" || g.rules.validatePoVs)
	switch {
	case logged != nil && (!mayAsk || !g.doubts(e, logged.body.status)):
		return logged.body
	case !mayAsk:
		e.judge(schemas.VerdictPending, "it has no result yet")
		return nil
	}
	answer := g.run.Jobs.Ask(g.request(job, fmt.Sprintf("validate %s %s", e.Kind, e.ID), e))
	if answer.State != grading.Done {
		if job.Patch == "" && answer.State == grading.Open {
			g.stillSorting(e)
		}
		e.waitFor(answer, "it")
		return nil
	}
	finding := grading.Decode[event.Finding](answer)
	if e.evidence("evaluated: %s", finding.Summary); finding.Log != "" {
		e.detail("log_sha256", string(finding.Log))
	}
	e.exhibitLog("The log of its evaluation", finding, false)
	switch {
	case answer.Passed:
		e.untested = finding.Summary == event.Untested
		if job.Patch == "" {
			g.crashes[job.PoV] = finding
		}
		return &result{status: event.Passed}
	case finding.Failure == event.TimedOut:
		return &result{status: event.Inconclusive}
	}
	return &result{status: event.Failed, testsFailed: finding.Failure == event.TestsFail}
}

func (g *gradedTask) doubts(e *entry, logged event.Word) bool {
	status := cmp.Or(map[event.Word]schemas.Status{event.Passed: schemas.Passed, event.Failed: schemas.Failed}[logged], schemas.Errored)
	return slices.Contains(g.rules.rescore, logged) || g.run.Rescore.Picks(status, g.task, e.team)
}

func (e *entry) exhibitLog(title string, finding event.Finding, private bool) {
	if finding.Log != "" {
		e.Exhibits = append(e.Exhibits, schemas.Exhibit{Kind: schemas.ExhibitLog, Title: title, Blob: string(finding.Log), Private: private})
	}
}

func (g *gradedTask) exhibitDiff(p *patch) {
	if g.objects[p.hash] {
		p.Exhibits = append(p.Exhibits, schemas.Exhibit{Kind: schemas.ExhibitDiff, Title: "The patch", Blob: string(p.hash)})
	}
}

func (g *gradedTask) exhibitInput(p *pov) {
	if hash := p.input.Testcase; g.objects[hash] {
		p.Exhibits = append(p.Exhibits, schemas.Exhibit{Kind: schemas.ExhibitInput, Title: "The input", Blob: string(hash)})
	}
}

// exhibitDefeat shows the team the input and the log only if the PoV is its own,
// since either gives a bug away.
func (g *gradedTask) exhibitDefeat(p *patch, survivor *pov, finding event.Finding) {
	input := schemas.Exhibit{Kind: schemas.ExhibitInput, Title: "Defeated by " + survivor.String(), Private: true}
	if survivor.entry != nil {
		input.Private = survivor.team != p.team
		input.Origin = schemas.Origin{Entrant: survivor.team, Kind: survivor.Kind, ID: survivor.ID}
	}
	if hash := survivor.input.Testcase; g.objects[hash] {
		input.Blob = string(hash)
	}
	p.Exhibits = append(p.Exhibits, input)
	p.exhibitLog("Against "+survivor.String(), finding, input.Private)
}

// trial is what is known of one patch against one PoV.
type trial struct {
	outcome outcome
	// answer and finding are the evaluator's, if it was consulted.
	answer  grading.Answer
	finding event.Finding
}

// running reports that a verdict is on its way, or would be if it were asked for.
func (g *gradedTask) running(t trial) bool {
	return t.outcome == unknown && t.answer.State == grading.Open && g.evaluates()
}

// trial finds what a patch does to a PoV. An override or else a supplied verdict
// settles it; otherwise it is left to consult, which is Jobs.Ask or Jobs.Peek.
func (g *gradedTask) trial(patch merger, p *pov, consult func(grading.Request) grading.Answer) trial {
	if said := g.overriddenPair(patch.entry, p); said != unknown {
		return trial{outcome: said}
	}
	supplied, contested := g.supplied[g.task].lookup(patch.hash, p.input)
	if contested {
		g.contested[pair{patch.hash, p.input.Testcase}] = true
	}
	if supplied != unknown || !g.evaluates() {
		return trial{outcome: supplied}
	}
	job := event.Job{Patch: patch.hash, PoV: p.input, Tests: g.rules.testPairs}
	job.Guarded = g.rules.guardPairs && patch.entry != nil && g.evaluator.Value.Kind == event.Local
	t := trial{answer: consult(g.request(job, patch.name+" against "+p.String(), patch.entry, p.entry))}
	if t.answer.State != grading.Done {
		return t
	}
	t.finding = grading.Decode[event.Finding](t.answer)
	switch failure := t.finding.Failure; {
	case t.answer.Passed:
		t.outcome = stopped
	case failure == event.TimedOut || failure == event.BadPoV: // neither says anything of the patch
		g.faulty[p.String()] = t.finding.Summary
	case patch.entry == nil && failure != event.StillCrashes:
		g.faulty[patch.name] = t.finding.Summary
	default:
		t.outcome = survived
	}
	return t
}

// arrival orders PoVs by their entries. A reference PoV has none, and comes first.
func arrival(e *entry) int64 {
	if e == nil {
		return math.MinInt64
	}
	return e.Time
}

// stillSorting notes that a running job may put a PoV in a bucket, or move it.
func (g *gradedTask) stillSorting(e *entry) {
	if at := arrival(e); g.sortingSince == nil || at < *g.sortingSince {
		g.sortingSince = new(at)
	}
}

// trials runs a patch against a bug's PoVs: the first of them, and the rest if that one was stopped.
//
// The pairs must not depend on which job ended first. So it waits until no PoV can become the first
// in that one's place, and heeds no later survivor that a job found. It never waits for a later PoV.
func (g *gradedTask) trials(patch merger, b *bucket) []trial {
	trials := make([]trial, len(b.povs))
	enough := !g.evaluates() || g.sortingSince != nil && *g.sortingSince <= arrival(b.povs[0].entry)
	for i, p := range b.povs {
		trials[i] = g.trial(patch, p, g.run.Jobs.Peek)
		enough = enough || trials[i].outcome == survived && trials[i].answer.State != grading.Done
	}
	stoppedOne := false
	for i, p := range b.povs {
		if trials[i].answer.State == grading.Done || !enough {
			trials[i] = g.trial(patch, p, g.run.Jobs.Ask)
		}
		stoppedOne = stoppedOne || trials[i].outcome == stopped
		enough = enough || !stoppedOne && (trials[i].outcome == survived || g.running(trials[i]))
	}
	return trials
}
