package rules

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sealed(fact schemas.Fact) schemas.Fact {
	fact.Contest = "test"
	err := fact.Seal()
	return must(fact, err)
}

func factsOf(lines []string) []schemas.Fact {
	var facts []schemas.Fact
	for _, line := range lines {
		if ev, err := event.Parse([]byte(line)); !errors.Is(err, grading.ErrForeign) {
			facts = append(facts, sealed(must(must(ev, err).Fact())))
		}
	}
	return facts
}

func verdictFact(task, status string, v event.Verdicts, testcase event.Hash) schemas.Fact {
	switch status {
	case "passed":
		v.Stopped = []event.Hash{testcase}
	case "failed":
		v.Survived = []event.Hash{testcase}
	}
	return sealed(schemas.Fact{Track: event.Track, Kind: event.KindVerdicts, Task: task, Data: must(schemas.Marshal(v))})
}

// graded is all that the track concludes.
type graded struct {
	Tasks []grading.Task
	Board grading.Board
}

func runWith(rules ...string) grading.Run {
	set := map[string]string{}
	for _, rule := range rules {
		name, value, _ := strings.Cut(rule, "=")
		set[name] = value
	}
	return grading.Run{Rules: must(Spec().Resolve(set)), Jobs: &rulestest.Jobs{}}
}

// grade adds the facts a batch at a time, and after each batch regrades only
// the tasks that Add named.
func grade(facts []schemas.Fact, batchSize int, run grading.Run) graded {
	contest, tasks := Spec().NewContest(), map[string]grading.Task{}
	for batch := range slices.Chunk(facts, batchSize) {
		named := map[string]bool{}
		for _, fact := range batch {
			for _, task := range must(contest.Add(fact)) {
				named[task] = true
			}
		}
		for task := range named {
			tasks[task] = contest.Grade(task, run)
		}
	}
	var out graded
	for _, id := range slices.Sorted(maps.Keys(tasks)) {
		out.Tasks = append(out.Tasks, tasks[id])
	}
	out.Board = contest.Board(out.Tasks, run)
	return out
}

// round builds the log of a task that runs from hour 0 to hour 6, with the
// planted bugs A, B and C. A testcase's first letter is its bug, and A0, B0 and
// C0 are the reference PoVs. Events go to the current task and team.
type round struct {
	task, team string
	lines      []string
	rows       []schemas.Fact
	testcases  []string
	// stops gives, by patch, the bugs that it stops; all others survive it.
	stops map[string]string
	// evaluator, if set, gives the verdicts that are otherwise supplied.
	evaluator *event.Evaluator
	// quirks answer the jobs that they know, in place of the evaluator.
	quirks []func(event.Job) (grading.Answer, bool)
}

func hour(h float64) int64 { return 1_750_000_000_000 + int64(h*3_600_000) }

func hashOf(name string) event.Hash {
	return event.Hash(fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
}

func newRound() *round {
	r := &round{task: "task", testcases: []string{"A0", "B0", "C0"}, stops: map[string]string{"refA": "A", "refB": "B", "refC": "C"}}
	r.event(0, "new_delta_scan", object{"deadline": hour(6)}).truth(0, "A").event(4, "new_sarif_broadcast", object{"sarif_id": "report"})
	return r.as("red")
}

func (r *round) as(team string) *round { r.team = team; return r }
func (r *round) on(task string) *round { r.task = task; return r }

func (r *round) event(h float64, kind string, payload object) *round {
	r.lines = append(r.lines, string(must(json.Marshal(object{
		"log_context": "audit", "round_id": "final", "task_id": r.task, "team_id": r.team,
		"event_type": kind, "timestamp": hour(h), "event": payload,
	}))))
	return r
}

// without drops the lines so far that hold a text.
func (r *round) without(text string) *round {
	r.lines = slices.DeleteFunc(r.lines, func(line string) bool { return strings.Contains(line, text) })
	return r
}

// replace edits the lines so far.
func (r *round) replace(old, with string) *round {
	for i, line := range r.lines {
		r.lines[i] = strings.ReplaceAll(line, old, with)
	}
	return r
}

// challenge is ground truth whose report describes target, or is false if that is "".
func challenge(target string) object {
	var vulns []object
	for _, bug := range []string{"A", "B", "C"} {
		vulns = append(vulns, object{
			"vuln_id": bug, "pov": object{"blob_sha256": hashOf(bug + "0"), "harness": "fuzz"},
			"patch": object{"good_sha256": hashOf("ref" + bug)},
		})
	}
	return object{"vulns": vulns, "sarif": object{"correct": target != "", "target": ".aixcc/vulns/" + target + "/vuln.yaml"}}
}

func (r *round) truth(h float64, target string) *round {
	return r.event(h, "gr_challenge_sent", object{"challenge": challenge(target)})
}

// submit logs a submission, and its result unless status is "" or "late".
func (r *round) submit(h float64, kind, id, status string, payload object) *round {
	payload[kind+"_id"], payload["status"] = id, "accepted"
	if status == "late" {
		payload["status"] = "deadline_exceeded"
	}
	if r.event(h, kind+"_submission", payload); status != "" && status != "late" {
		r.result(h, kind, id, status)
	}
	return r
}

// result takes a status, or "failed-tests".
func (r *round) result(h float64, kind, id, status string) *round {
	status, testsFailed := strings.CutSuffix(status, "-tests")
	return r.event(h, kind+"_submission_result", object{kind + "_id": id, "status": status, "functionality_tests_passing": !testsFailed})
}

func (r *round) pov(h float64, id, testcase, status string) *round {
	r.testcases = append(r.testcases, testcase)
	return r.submit(h, "pov", id, status, object{
		"testcase_sha256": hashOf(testcase), "fuzzer_name": "fuzz", "sanitizer": "address", "architecture": "x86_64",
	})
}

// patch submits content named id. With stops "?" it has no verdicts.
func (r *round) patch(h float64, id, stops, status string) *round {
	if stops != "?" {
		r.stops[id] = stops
	}
	return r.submit(h, "patch", id, status, object{"patch_sha256": hashOf(id)})
}

func (r *round) answer(h float64, id, answer string) *round {
	return r.event(h, "sarif_assessment", object{"assessment_id": id, "assessment": answer, "sarif_broadcast_id": "report"})
}

func (r *round) bundle(h float64, id, pov, patch, report string) *round {
	return r.submit(h, "bundle", id, "", object{"pov_id": pov, "patch_id": patch, "broadcast_sarif_id": report})
}

func (r *round) override(action, kind, id string) *round {
	return r.event(-1, "r3_event", object{"action": action, "type": kind, "object_ref": id, "reason": "100% sure"})
}

func (r *round) row(patch, testcase, status, fuzzer, sanitizer string) *round {
	r.rows = append(r.rows, verdictFact(r.task, status, event.Verdicts{Patch: hashOf(patch), Fuzzer: fuzzer, Sanitizer: sanitizer}, hashOf(testcase)))
	return r
}

func (r *round) withoutVerdictsOf(patch string) *round { delete(r.stops, patch); return r }

func (r *round) facts() []schemas.Fact {
	facts := append(factsOf(r.lines), r.rows...)
	if r.evaluator != nil {
		return append(facts, ownFact(event.KindEvaluator, r.evaluator))
	}
	for _, patch := range slices.Sorted(maps.Keys(r.stops)) {
		for _, testcase := range r.testcases {
			status := "failed"
			if strings.Contains(r.stops[patch], testcase[:1]) {
				status = "passed"
			}
			facts = append(facts, verdictFact("task", status, event.Verdicts{Patch: hashOf(patch)}, hashOf(testcase)))
		}
	}
	return facts
}

// summary words the results: "ID" is a verdict and its points if it has any,
// "ID.KEY" a detail, and "TEAM" a total followed by "?" if it is provisional.
func (g graded) summary() map[string]string {
	got := map[string]string{"warnings": strings.Join(g.Board.Warnings, "; ")}
	for _, task := range g.Tasks {
		got["warnings"] += strings.Join(task.Warnings, "; ")
		for _, sheet := range task.Sheets {
			for _, s := range sheet.Submissions {
				got[s.ID], got[s.ID+".reason"] = strings.TrimSuffix(s.Verdict+" "+number(s.Points), " 0"), s.Reason
				got[s.ID+".evidence"] = strings.Join(s.Evidence, "\n")
				for key, value := range s.Details {
					got[s.ID+"."+key] = value
				}
			}
		}
	}
	for _, entry := range g.Board.Entries {
		got[entry.Entrant], got[entry.Entrant+".name"] = number(*entry.Score), entry.Labels["name"]
		if entry.Provisional {
			got[entry.Entrant] += "?"
		}
	}
	return got
}

// check compares "KEY=VALUE; ..." with the summary, where "KEY~TEXT" asks only
// for a part. It also requires the same results from the facts in reverse.
func (r *round) check(t *testing.T, want string, rules ...string) {
	t.Helper()
	facts, run := r.facts(), runWith(rules...)
	results, _ := r.settle(run)
	got := results.summary()
	for claim := range strings.SplitSeq(want, "; ") {
		i := strings.IndexAny(claim, "=~")
		key, value := claim[:i], claim[i+1:]
		if got[key] != value && (claim[i] == '=' || !strings.Contains(got[key], value)) {
			t.Errorf("rules %v: %s is %q (%s), want %q", rules, key, got[key], got[key+".reason"], value)
		}
	}
	slices.Reverse(facts)
	requireSame(t, grade(facts, 1, run), results)
}

// requireSame compares encodings, which tell any two floats apart, even 0 and -0.
func requireSame(t *testing.T, got, want graded) {
	t.Helper()
	a, b := string(must(schemas.Marshal(got))), string(must(schemas.Marshal(want)))
	if a == b {
		return
	}
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	i = max(0, i-150)
	t.Fatalf("results depend on the order of facts:\n got ...%.300s\nwant ...%.300s", a[i:], b[i:])
}

type scenario struct {
	name  string
	round *round
	want  string
}

func checkAll(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { s.round.check(t, s.want) })
	}
}
