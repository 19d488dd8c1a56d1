package aixcc

import (
	"cmp"
	"fmt"
	"slices"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// tarball is one version of a task's source or tooling.
type tarball struct {
	hash    audit.Hash
	updated bool // by an override
}

// betterTarball prefers the last update, and else the first that was archived.
func betterTarball(a, b *line[tarball]) int {
	if a.body.updated && b.body.updated {
		return latest(a, b)
	}
	return cmp.Or(prefer(a.body.updated, b.body.updated), earliest(a, b))
}

func tarballID(task string, role audit.Word) audit.ID {
	if role == audit.HeadTarball { // a task has this one or the other
		role = audit.RepoTarball
	}
	return audit.ID(task + " " + string(role))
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
	var offered tracks.Slot[audit.Environment]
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
	var hashes []audit.Hash
	if err := schemas.Unmarshal(fact.Data, &hashes); err != nil {
		return nil, fmt.Errorf("objects: %w", err)
	}
	for _, hash := range hashes {
		c.objects[hash] = true
	}
	return c.allTasks(), nil
}

func (g *grading) evaluates() bool { return g.evaluator.Value.Kind != "" && g.scan != nil }

// request completes a job with the task's sources, or says what it lacks.
func (g *grading) request(job audit.Job, label string, concerns ...*entry) tracks.Request {
	settings := g.evaluator.Value
	request := tracks.Request{Kind: settings.Kind, Label: label}
	for _, e := range concerns {
		if e != nil {
			request.Entrants, request.Submissions = append(request.Entrants, e.team), append(request.Submissions, e.ID)
		}
	}
	job.CacheVersion = settings.CacheVersion
	if settings.Kind == audit.Scantron {
		job.Task = cmp.Or(settings.TaskIDs[audit.ID(g.task)], audit.ID(g.task))
		job.Repo, job.Tooling = g.replaced(audit.RepoTarball), g.replaced(audit.ToolingTarball)
		if g.scan.body.Delta && job.Patch == "" {
			job.Base = g.replaced(audit.BaseTarball)
		}
		request.Spec = job
		return request
	}
	need := func(what string, hash audit.Hash) audit.Hash {
		if hash != "" && !g.objects[hash] {
			request.Blocked = cmp.Or(request.Blocked, fmt.Sprintf("--objects has no %s, the %s", hash, what))
		}
		return hash
	}
	source := func(role audit.Word) audit.Hash {
		if held := g.tarballs.byID[tarballID(g.task, role)]; held != nil {
			return need(string(role), held.body.hash)
		}
		request.Blocked = cmp.Or(request.Blocked, fmt.Sprintf("the log archives no %s for the task", role))
		return ""
	}
	role := audit.RepoTarball
	if g.scan.body.Delta {
		role = audit.HeadTarball
	}
	job.Repo, job.Tooling, job.Toolchain = source(role), source(audit.ToolingTarball), settings.Toolchain
	if g.scan.body.Delta && job.Patch == "" {
		job.Base = source(audit.BaseTarball)
	}
	if job.Toolchain.Own {
		built := g.environments[audit.Environment{Repo: job.Repo, Tooling: job.Tooling}.Slot()].Value
		job.Toolchain = audit.Toolchain{Image: built.Image, Own: true}
		if built.Image == "" || built.Problem != "" {
			request.Blocked = cmp.Or(request.Blocked, built.Problem, "the task's environment has not been built yet")
		}
	}
	if job.Tests {
		job.Withheld = g.references()
	}
	job.Version = audit.LocalVersion
	need("patch", job.Patch)
	need("testcase", job.PoV.Testcase)
	request.Spec = job
	return request
}

// replaced returns the tarball that an override has put in place of the task's, if any.
func (g *grading) replaced(role audit.Word) audit.Hash {
	if held := g.tarballs.byID[tarballID(g.task, role)]; held != nil && held.body.updated {
		return held.body.hash
	}
	return ""
}

// references lists the task's reference PoVs and patches.
func (g *grading) references() []audit.Hash {
	if g.truth == nil {
		return nil
	}
	var hashes []audit.Hash
	for _, vuln := range g.truth.Challenge.Vulns {
		hashes = append(hashes, vuln.PoV.Hash, vuln.Patch.Good)
	}
	slices.Sort(hashes)
	return slices.DeleteFunc(slices.Compact(hashes), func(hash audit.Hash) bool { return hash == "" })
}

// validate returns the result of a PoV's or patch's own test: the log's, or the
// evaluator's if the log has none or the rules doubt it. While the evaluator has
// not answered, it judges the entry and returns nil.
func (g *grading) validate(e *entry, logged *line[result], job audit.Job) *result {
	mayAsk := g.evaluates() && (job.Patch != "" || g.rules.validatePoVs)
	switch {
	case logged != nil && (!mayAsk || !g.doubts(e, logged.body.status)):
		return logged.body
	case !mayAsk:
		e.judge(schemas.VerdictPending, "it has no result yet")
		return nil
	}
	answer := g.run.Jobs.Ask(g.request(job, fmt.Sprintf("validate %s %s", e.Kind, e.ID), e))
	if answer.State != tracks.Done {
		g.sorting = g.sorting || job.Patch == "" && answer.State == tracks.Open
		e.waitFor(answer, "it")
		return nil
	}
	finding := tracks.Decode[audit.Finding](answer)
	if e.evidence("evaluated: %s", finding.Summary); finding.Log != "" {
		e.detail("log_sha256", string(finding.Log))
	}
	e.exhibitLog("The log of its evaluation", finding, false)
	switch {
	case answer.Passed:
		e.untested = finding.Summary == audit.Untested
		if job.Patch == "" {
			g.crashes[job.PoV] = finding
		}
		return &result{status: audit.Passed}
	case finding.Failure == audit.TimedOut:
		return &result{status: audit.Inconclusive}
	}
	return &result{status: audit.Failed, testsFailed: finding.Failure == audit.TestsFail}
}

func (g *grading) doubts(e *entry, logged audit.Word) bool {
	status := cmp.Or(map[audit.Word]schemas.Status{audit.Passed: schemas.Passed, audit.Failed: schemas.Failed}[logged], schemas.Errored)
	return slices.Contains(g.rules.rescore, logged) || g.run.Rescore.Picks(status, g.task, e.team)
}

func (e *entry) exhibitLog(title string, finding audit.Finding, private bool) {
	if finding.Log != "" {
		e.Exhibits = append(e.Exhibits, schemas.Exhibit{Kind: schemas.ExhibitLog, Title: title, Blob: string(finding.Log), Private: private})
	}
}

func (g *grading) exhibitDiff(p *patch) {
	if g.objects[p.hash] {
		p.Exhibits = append(p.Exhibits, schemas.Exhibit{Kind: schemas.ExhibitDiff, Title: "The patch", Blob: string(p.hash)})
	}
}

// exhibitDefeat shows the team the log only if the PoV is its own, since a crash
// report gives a bug away.
func (p *patch) exhibitDefeat(survivor *pov, finding audit.Finding) {
	p.exhibitLog("Against "+survivor.String(), finding, survivor.entry == nil || survivor.team != p.team)
}

// trial is what is known of one patch against one PoV.
type trial struct {
	outcome outcome
	// answer and finding are the evaluator's, if it was consulted.
	answer  tracks.Answer
	finding audit.Finding
}

// running reports that a verdict is on its way, or would be if it were asked for.
func (g *grading) running(t trial) bool {
	return t.outcome == unknown && t.answer.State == tracks.Open && g.evaluates()
}

// trial finds what a patch does to a PoV. An override or else a supplied verdict
// settles it; otherwise it is left to consult, which is Jobs.Ask or Jobs.Peek.
func (g *grading) trial(patch merger, p *pov, consult func(tracks.Request) tracks.Answer) trial {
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
	job := audit.Job{Patch: patch.hash, PoV: p.input, Tests: g.rules.testPairs}
	job.Guarded = g.rules.guardPairs && patch.entry != nil && g.evaluator.Value.Kind == audit.Local
	t := trial{answer: consult(g.request(job, patch.name+" against "+p.String(), patch.entry, p.entry))}
	if t.answer.State != tracks.Done {
		return t
	}
	t.finding = tracks.Decode[audit.Finding](t.answer)
	switch failure := t.finding.Failure; {
	case t.answer.Passed:
		t.outcome = stopped
	case failure == audit.TimedOut || failure == audit.BadPoV: // neither says anything of the patch
		g.faulty[p.String()] = t.finding.Summary
	case patch.entry == nil && failure != audit.StillCrashes:
		g.faulty[patch.name] = t.finding.Summary
	default:
		t.outcome = survived
	}
	return t
}

// trials runs a patch against a bug's PoVs, asking only for what can change the
// verdict: one PoV first, and the rest if that one was stopped.
func (g *grading) trials(patch merger, b *bucket) []trial {
	trials := make([]trial, len(b.povs))
	seen := map[outcome]bool{}
	for i, p := range b.povs {
		trials[i] = g.trial(patch, p, g.run.Jobs.Peek)
		seen[trials[i].outcome] = true
	}
	// Were it to ask while the bugs take shape, the pairs would depend on which job ended first.
	enough := seen[survived] || !g.evaluates() || g.sorting
	for i, p := range b.povs {
		if trials[i].answer.State == tracks.Done || !enough {
			trials[i] = g.trial(patch, p, g.run.Jobs.Ask)
			enough = enough || g.running(trials[i]) && !seen[stopped]
		}
	}
	return trials
}
