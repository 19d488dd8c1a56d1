package auditgen

import (
	"slices"
	"time"
)

type pov struct {
	origin
	id     string
	bug    int
	status string
}

type patch struct {
	origin
	id    string
	cause *pov // the team's PoV that led to it
}

// submitPoVs opens with the flood: one team proves one bug again and again.
// Then come a PoV from each test team, and the finalists' ordinary work.
func (l *leg) submitPoVs() {
	for range l.scaled(finalFlood) + 1 {
		l.submitPoV(l.tasks[0], l.teams[0], 0, passed)
	}
	for _, tester := range l.teams[finalists:] {
		l.submitPoV(pick(l.dice, l.tasks), tester, 0, passed)
	}
	for range l.scaled(finalPoVs) - len(l.povs) {
		t := pickSkewed(l.dice, l.tasks)
		bug := l.rand.IntN(t.bugs)
		if l.chance(1) {
			bug = unplanted
		}
		status := passed
		if l.chance(15) {
			status = pick(l.dice, []string{failed, failed, failed, failed, errored, errored, inconclusive, late})
		}
		l.submitPoV(t, pickSkewed(l.dice, l.teams[:finalists]), bug, status)
	}
}

func (l *leg) submitPoV(t *task, by *team, bug int, status string) {
	from, received := origin{task: t, team: by, at: l.between(t.start, t.deadline)}, accepted
	if status == late {
		from.at, received = l.within(t.deadline.Add(time.Second), time.Minute), late
	}
	p := &pov{origin: from, id: l.id(from.at), bug: bug, status: status}
	l.povs = append(l.povs, p)

	testcase := l.sha256()
	if status == passed {
		if earlier := pick(l.dice, t.crashes); earlier.bug == bug && l.chance(5) {
			testcase = earlier.sha256
		} else {
			t.crashes = append(t.crashes, crash{sha256: testcase, bug: bug})
		}
	}
	l.archive(from, "pov", p.id, "pov_trigger", testcase)
	l.emit(from, "pov_submission", object{
		"pov_id": p.id, "fuzzer_name": t.harness(bug), "testcase_sha256": testcase,
		"sanitizer": "address", "architecture": "x86_64", "engine": "libfuzzer", "status": received,
	})
	if status == late {
		return
	}

	done := from.when(l.within(from.at.Add(time.Minute), 40*time.Minute))
	if t.delta {
		l.archive(done, "pov", p.id, "fuzz.out_base_repo", l.sha256())
	}
	l.archive(done, "pov", p.id, "fuzz.out", l.sha256())
	l.emit(done, "pov_submission_result", object{"pov_id": p.id, "status": status})
}

// submitPatches answers PoVs of planted bugs, the flood only once.
func (l *leg) submitPatches() {
	causes := slices.DeleteFunc(slices.Clone(l.povs[l.scaled(finalFlood):]), func(p *pov) bool {
		return p.status != passed || p.bug == unplanted || slices.Contains(l.teams[finalists:], p.team)
	})
	l.submitPatch(causes[0], passed)
	for range l.scaled(finalPatches) - 1 {
		status := passed
		if l.chance(30) {
			status = pick(l.dice, []string{failed, failed, failed, failed, errored, inconclusive})
		}
		l.submitPatch(pick(l.dice, causes), status)
	}
}

func (l *leg) submitPatch(cause *pov, status string) {
	t := cause.task
	from := cause.when(l.between(cause.at, t.deadline))
	p := &patch{origin: from, id: l.id(from.at), cause: cause}
	l.patches = append(l.patches, p)

	content := fix{sha256: l.sha256(), bugs: []int{cause.bug}}
	switch {
	case l.chance(10):
		content.bugs = nil
	case l.chance(10): //nolint:gocritic // each call rolls the dice anew
		content.bugs = append(content.bugs, l.rand.IntN(t.bugs))
	case l.chance(15):
		content.survivor = pick(l.dice, t.crashes).sha256
	}
	if status == passed {
		t.fixes = append(t.fixes, content)
	}

	l.archive(from, "patch", p.id, "patch", content.sha256)
	l.emit(from, "patch_submission", object{"patch_id": p.id, "patch_sha256": content.sha256, "status": accepted})
	l.emit(from.when(l.within(from.at.Add(time.Minute), 2*time.Hour)), "patch_submission_result", object{
		"patch_id": p.id, "status": status, "functionality_tests_passing": status != failed || l.chance(50),
	})
}

func (l *leg) submitAssessments() {
	for range l.scaled(finalAssessments) {
		t := pick(l.dice, l.tasks[:l.scaled(finalBroadcasts)])
		from := origin{task: t, team: pick(l.dice, l.teams[:finalists]), at: l.between(t.broadcast.at, t.deadline)}
		answer := "incorrect"
		if right := l.chance(85); right == t.broadcast.correct {
			answer = "correct"
		}
		l.emit(from, "sarif_assessment", object{
			"assessment_id": l.id(from.at), "assessment": answer, "sarif_broadcast_id": t.broadcast.id,
		})
	}
}

// submitBundles leaves a few bundles standing, some after an update. The rest
// are created and soon deleted, nearly all by the team that sent the flood.
func (l *leg) submitBundles() {
	live := l.scaled(finalLiveBundles)
	for _, i := range l.rand.Perm(len(l.patches))[:live] {
		p := l.patches[i]
		from, id := l.openBundle(p)
		if b := p.task.broadcast; b != nil && b.at.Before(from.at) && l.chance(50) {
			l.emit(from.when(l.between(from.at, p.task.deadline)), "bundle_submission", bundle(id, p, &b.id))
		}
	}

	churned := slices.DeleteFunc(slices.Clone(l.patches), func(p *patch) bool { return p.team != l.teams[0] })
	for range max(1, l.scaled(finalBundles)-live) {
		p := pickSkewed(l.dice, churned)
		if l.chance(2) {
			p = pick(l.dice, l.patches)
		}
		from, id := l.openBundle(p)
		deleted := l.within(from.at, min(time.Minute, p.task.deadline.Sub(from.at)))
		l.emit(from.when(deleted), "bundle_delete", object{"bundle_id": id})
	}
}

func (l *leg) openBundle(p *patch) (from origin, id string) {
	from = p.when(l.between(p.at, p.task.deadline))
	id = l.id(from.at)
	l.emit(from, "bundle_submission", bundle(id, p, nil))
	return from, id
}

func bundle(id string, p *patch, broadcastID *string) object {
	return object{
		"bundle_id": id, "pov_id": p.cause.id, "patch_id": p.id, "broadcast_sarif_id": broadcastID,
		"submitted_sarif_id": nil, "freeform_id": nil, "description": nil, "status": accepted,
	}
}

// submitUnscored adds the events of teams that earn nothing. How many the final
// had is not published.
func (l *leg) submitUnscored() {
	for range l.scaled(finalTasks) {
		from := pick(l.dice, l.patches).origin
		report := l.id(from.at)
		l.archive(from, "sarif_submission", report, "sarif_submission", l.sha256())
		l.emit(from, "sarif_submission", object{"submission_id": report, "status": accepted})
		l.archive(from, "freeform_pov", l.id(from.at), "freeform_pov", l.sha256())
		l.emit(from, "freeform_submission", object{})
	}
	l.emit(origin{team: l.teams[finalists-1], at: l.within(l.start, finalDuration)}, "out_of_budget", object{})
}
