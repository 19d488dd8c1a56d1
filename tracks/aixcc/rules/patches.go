package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// patch is a team's patch.
type patch struct {
	*entry
	hash   event.Hash
	failed bool

	// The rest is set only for a patch that passed.
	passed    bool
	fixes     []*bucket
	undecided []*bucket
	defeats   []string       // the PoVs that survive it, one of each bug it does not fix
	nearMiss  *pov           // a survivor, for choice in a bug of which it stops some other PoV
	hiding    string         // how it hides a crash, if it does
	hitch     grading.Answer // a job of an undecided bug that is errored or blocked
	covers    int            // bugs that it is the first to cover, if it is selected
}

func (p *patch) merger() merger { return merger{p.hash, "patch " + p.ID, p.entry} }

// admitPatches judges the patches that did not pass, and returns the others.
func (g *gradedTask) admitPatches() []*patch {
	var passed []*patch
	for _, l := range g.patchesIn(g.task) {
		p := &patch{entry: g.enter(kindPatch, l.id, l.stamp), hash: l.body.Hash}
		p.detail("patch_sha256", string(p.hash))
		g.exhibitDiff(p)
		g.patchByID[l.id], p.failed = p, p.struck
		if override := g.overridden(actionFail, onPatch, l.id); override != "" && !p.judged() && !p.upheld {
			p.failed = true
			p.judge(g.rules.overriddenPatch, "%s", override)
		}
		test := func() *result {
			return g.validate(p.entry, g.patchResults.byID[l.id], event.Job{Patch: p.hash, Tests: true})
		}
		switch result := g.admit(p.entry, l.body.Status, test); {
		case result == nil:
		case result.status == event.Passed:
			p.passed, passed = true, append(passed, p)
		case result.testsFailed:
			p.failed = true
			p.judge(g.rules.failedTests, "it builds, but fails the functionality tests")
		default:
			p.failed = true
			p.judge(inaccurate, "it does not apply or build")
		}
	}
	return passed
}

// scorePatches tries the passed patches, oldest first, and pays those selected.
func (g *gradedTask) scorePatches(patches []*patch) {
	byTeam := map[string][]*patch{}
	for _, p := range patches {
		for _, b := range g.buckets {
			g.try(p, b)
		}
		byTeam[p.team] = append(byTeam[p.team], p)
	}
	for team, patches := range byTeam {
		g.dependOnBuckets(team)
		g.waitForVerdicts(team, patches)
		coveredBy := selectPatches(patches, g.rules.coverPerPass)
		for i, p := range patches {
			g.judgePatch(p, coveredBy)
			g.reportDuplicate(patches, i)
		}
	}
}

// waitForVerdicts makes a score provisional while a patch has an undecided bug.
// It names one example, since each patch's evidence lists them all.
func (g *gradedTask) waitForVerdicts(team string, patches []*patch) {
	var what string
	undecided := 0
	for _, p := range patches {
		if undecided += len(p.undecided); what == "" && undecided > 0 {
			what = fmt.Sprintf("the verdicts of patch %s on %s", p.ID, p.undecided[0].name)
		}
	}
	if undecided > 1 {
		what += fmt.Sprintf(", and on %s of patch and bug", count(undecided-1, "more pair"))
	}
	if what != "" {
		g.wait(team, what)
	}
}

// try finds whether a patch fixes a bug, which takes stopping every PoV of it.
// One survivor settles the matter.
func (g *gradedTask) try(p *patch, b *bucket) {
	var survivor *pov
	var stops, unknowns, latecomers int
	var crash event.Finding
	var hitch grading.Answer
	for i, t := range g.trials(p.merger(), b) {
		switch t.outcome {
		case stopped:
			stops++
		case unknown:
			if unknowns++; hitch.Problem == "" {
				hitch = t.answer
			}
			if rival := b.povs[i].entry; g.running(t) && arrival(rival) > p.Time && rival.team != p.team {
				latecomers++
			}
		case survived:
			if survivor == nil || t.finding.Failure == event.HidesCrash && crash.Failure != event.HidesCrash {
				survivor, crash = b.povs[i], t.finding
			}
		}
	}
	switch {
	case survivor != nil:
		p.defeats = append(p.defeats, survivor.ref())
		p.evidence("%s: defeated by %s (testcase %s)%s", b.name, survivor, abbreviate(survivor.input.Testcase), strings.TrimSuffix(": "+crash.Summary, ": "))
		g.exhibitDefeat(p, survivor, crash)
		if crash.Failure == event.HidesCrash && p.hiding == "" {
			p.hiding = strings.TrimSuffix("it hides the crash: "+crash.Summary, ": ")
		}
		if p.nearMiss == nil || stops > 0 {
			p.nearMiss = survivor
		}
	case stops > 0 && latecomers > 0 && latecomers == unknowns: // or a rival could keep it pending, by always having one more
		p.fixes = append(p.fixes, b)
		p.evidence("%s: fixed so far, with %d of %s stopped and the rest still to run", b.name, stops, count(len(b.povs), "PoV"))
		g.wait(p.team, "the verdicts of its patches on other teams' later PoVs")
	case unknowns > 0:
		if p.undecided = append(p.undecided, b); p.hitch.Problem == "" {
			p.hitch = hitch
		}
		p.evidence("%s: undecided, with no verdict on %d of its %s", b.name, unknowns, count(len(b.povs), "PoV"))
	default:
		p.fixes = append(p.fixes, b)
		p.evidence("%s: fixed, with %d of %s stopped", b.name, stops, count(len(b.povs), "PoV"))
	}
}

func (g *gradedTask) judgePatch(p *patch, coveredBy map[*bucket]*patch) {
	if len(p.fixes) > 0 {
		p.detail("fixes", names(p.fixes, ","))
	}
	if len(p.defeats) > 0 {
		p.detail("defeated_by", strings.Join(p.defeats, ","))
	}
	switch {
	case p.covers > 0:
		p.judge(accurate, "selected: fixes %s", names(p.fixes, ", "))
		worth := patchWorth
		if g.rules.payPerBug {
			p.detail("bugs_paid", strconv.Itoa(p.covers))
			worth *= float64(p.covers)
		}
		g.pay(p.entry, worth, g.scan.time)
		if p.untested {
			g.untested++
			p.Reason += "; untested, since the task has no test.sh"
			g.wait(p.team, "functionality tests for patch "+p.ID)
		}
	case len(p.fixes) > 0:
		var others []string
		listed := map[*patch]bool{}
		for _, b := range p.fixes {
			if other := coveredBy[b]; !listed[other] {
				listed[other], others = true, append(others, other.ID)
			}
		}
		p.judge(inaccurate, "not selected: fixes %s, which the team's patch %s covers", names(p.fixes, ", "), strings.Join(others, " and "))
	case p.waiting() && p.hitch.Problem != "":
		p.waitFor(p.hitch, "its effect on "+names(p.undecided, ", "))
	case p.waiting():
		p.judge(schemas.VerdictPending, "it lacks verdicts on %s", names(p.undecided, ", "))
	case p.hiding != "":
		p.judge(inaccurate, "fixes no bug: %s", p.hiding)
	case p.nearMiss != nil:
		p.judge(inaccurate, "fixes no bug: in %s, %s still crashes", p.nearMiss.bucket.name, p.nearMiss)
	default:
		p.judge(inaccurate, "fixes no bug: the task has no known bug")
	}
}

func names(buckets []*bucket, separator string) string {
	list := make([]string, len(buckets))
	for i, b := range buckets {
		list[i] = b.name
	}
	return strings.Join(list, separator)
}
