package auditgen

import "time"

// override adds the organisers' corrections, which follow the leg: they ignore
// the test teams and one task that was sent twice, and review submissions.
func (l *leg) override() {
	written := 0
	emit := func(t *task, action, objectType, ref string) {
		written++
		l.emit(origin{task: t, at: l.within(l.start.Add(finalDuration), 24*time.Hour)}, "r3_event", object{
			"action": action, "type": objectType, "object_ref": ref, "reason": "review after the round",
		})
	}

	for _, tester := range l.teams[finalists:] {
		emit(nil, "ignore", "team", tester.id)
	}
	resent := l.newTask(true)
	l.send(resent)
	l.tasks = append(l.tasks, resent)
	emit(resent, "ignore", "task", resent.id)

	// The flood is spared, so that it keeps its size.
	reviewed := l.povs[l.scaled(finalFlood)+1:]
	for written < l.scaled(finalOverrides) {
		switch pov, patch := pick(l.dice, reviewed), pick(l.dice, l.patches); {
		case l.chance(70):
			emit(pov.task, "ignore", "pov_submission", pov.id)
		case l.chance(50):
			emit(patch.task, pick(l.dice, []string{"ignore", "failed"}), "patch_submission", patch.id)
		case pov.task.delta:
			emit(pov.task, "update", "unstripped_head_tarball", l.sha256())
		default:
			emit(pov.task, "update", "unstripped_repo_tarball", l.sha256())
		}
	}
}
