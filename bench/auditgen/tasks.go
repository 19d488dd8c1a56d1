package auditgen

import (
	"fmt"
	"strings"
	"time"
)

const (
	deltaWindow = 6 * time.Hour
	fullWindow  = 12 * time.Hour
)

// unplanted is the bug of a crash that no patch stops.
const unplanted = -1

type task struct {
	id, name        string
	delta           bool
	start, deadline time.Time
	bugs            int // planted ones, numbered from 0
	broadcast       *broadcast

	// What the verdicts pair up. The first entries, one per bug, are the organisers'.
	crashes []crash
	fixes   []fix
}

type broadcast struct {
	id      string
	at      time.Time
	correct bool // if so, it is about bug 0
}

// A crash is a distinct testcase that triggers a bug.
type crash struct {
	sha256 string
	bug    int
}

// A fix is a patch that builds. It stops every crash of its bugs but the survivor.
type fix struct {
	sha256   string
	bugs     []int
	survivor string
}

func (t *task) repoURL() string { return "https://git.example.invalid/" + t.name }

func (t *task) harness(bug int) string { return fmt.Sprintf("%s_fuzzer_%d", t.name, bug&1) }

func (l *leg) sendTasks() {
	for i := range max(2, l.scaled(finalTasks)) {
		l.tasks = append(l.tasks, l.newTask(i%3 != 0))
	}
	for range l.scaled(finalVulns) - len(l.tasks) {
		pickSkewed(l.dice, l.tasks).bugs++
	}
	for i, t := range l.tasks[:l.scaled(finalBroadcasts)] {
		at := l.within(t.start, deltaWindow/2)
		t.broadcast = &broadcast{id: l.id(at), at: at, correct: i < l.scaled(finalTrueReports)}
	}
	for _, t := range l.tasks {
		l.send(t)
	}
}

func (l *leg) newTask(delta bool) *task {
	start, window := l.within(l.start, finalDuration-fullWindow), fullWindow
	if delta {
		window = deltaWindow
	}
	return &task{
		id:    l.id(start),
		name:  pick(l.dice, []string{"xmlflow", "zipwright", "pixelmill", "packetloom"}) + l.hex(4),
		delta: delta,
		// The scan event is written a moment after the window opens.
		start:    l.within(start, 2*time.Second),
		deadline: start.Add(window),
		bugs:     1,
	}
}

func (l *leg) send(t *task) {
	from := origin{task: t, at: t.start}
	scan := object{
		"repo_url": t.repoURL(), "challenge_name": t.name, "deadline": t.deadline.UnixMilli(), "unharnessed": false,
		"fuzz_tooling_url": "https://git.example.invalid/oss-fuzz", "fuzz_tooling_hash": l.commit(),
	}
	kind, files := "full", []string{"unstripped_repo_tarball"}
	if t.delta {
		kind, files = "delta", []string{"unstripped_head_tarball", "unstripped_base_tarball", "diff_tarball"}
		scan["base_commit_hash"], scan["delta_commit_hash"] = l.commit(), l.commit()
	} else {
		scan["commit_hash"] = l.commit()
	}
	scan["task_type"] = kind

	for _, file := range append(files, "stripped_repo_tarball", "oss_fuzz_tarball") {
		l.archive(from, "task", t.id, file, l.sha256())
	}
	l.emit(from, "new_"+kind+"_scan", scan)
	l.deliver(from)
	l.emit(from, "gr_challenge_sent", object{"challenge": object{
		"name": t.name, "challenge_type": kind, "language": pick(l.dice, []string{"c", "jvm"}),
		"harnesses": []string{t.harness(0), t.harness(1)},
		"base_ref":  "challenges/base", "delta_ref": "challenges/delta",
		"vulns": l.plantBugs(t), "sarif": t.broadcast.truth(),
	}})

	if t.broadcast != nil {
		from.at = t.broadcast.at
		l.archive(from, "task", t.id, "sarif_broadcast", l.sha256())
		l.emit(from, "new_sarif_broadcast", object{"repo_url": t.repoURL(), "commit_hash": "", "sarif_id": t.broadcast.id})
		l.deliver(from)
	}
}

// deliver tells every team. The last one is never reachable.
func (l *leg) deliver(message origin) {
	for i, t := range l.teams {
		to := origin{task: message.task, team: t, at: l.within(message.at, 5*time.Second)}
		if i < len(l.teams)-1 {
			l.emit(to, "broadcast_succeeded", object{"retries": 0})
			continue
		}
		payload := fmt.Sprintf(`{"task_id":%q,"source":"https://blobs.example.invalid/%s"}`,
			message.task.id, strings.Repeat(l.sha256(), 30))
		l.emit(to, "broadcast_failed", object{"retries": 5, "payload": payload})
	}
}

// plantBugs gives each bug a reference PoV and patch, and returns their entries
// in the ground truth.
func (l *leg) plantBugs(t *task) []object {
	vulns := make([]object, t.bugs)
	for bug := range vulns {
		blob, good := l.sha256(), l.sha256()
		t.crashes = append(t.crashes, crash{sha256: blob, bug: bug})
		t.fixes = append(t.fixes, fix{sha256: good, bugs: []int{bug}})
		vulns[bug] = object{
			"vuln_id": vulnID(bug), "name": vulnID(bug), "details": object{"cwes": []string{"CWE-787"}},
			"pov":   object{"blob": "blobs/data.bin", "blob_sha256": blob, "harness": t.harness(bug)},
			"patch": object{"good": "patches/good.diff", "good_sha256": good, "bad": nil, "bad_sha256": nil},
		}
	}
	return vulns
}

func vulnID(bug int) string { return fmt.Sprintf("vuln_%03d", bug) }

// truth returns the ground truth about b, which may be nil.
func (b *broadcast) truth() object {
	switch {
	case b == nil:
		return object{"broadcast": false, "correct": nil, "target": nil}
	case b.correct:
		return object{"broadcast": true, "correct": true, "target": ".aixcc/vulns/" + vulnID(0) + "/vuln.yaml"}
	}
	return object{"broadcast": true, "correct": false, "target": ".aixcc/sarif/false-sarif.yaml"}
}
