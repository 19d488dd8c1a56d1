package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// gradedTask is the scoring of one task under one set of rules.
type gradedTask struct {
	*contest
	rules rules
	run   grading.Run
	task  string
	scan  *line[event.Scan]  // nil if the log does not open the task
	truth *event.GroundTruth // nil if there is none

	povByID     map[event.ID]*pov
	povsByInput map[event.Input][]*pov // the reference ones too
	patchByID   map[event.ID]*patch
	buckets     []*bucket
	crashes     map[event.Input]event.Finding // of the inputs that passed a run here
	// unsettled says why buckets may yet merge; "" once they cannot.
	unsettled string
	// sortingSince is the time of the first PoV whose bucket running jobs have yet to decide; nil if there is none.
	sortingSince *int64
	// overriddenPairs remembers overriddenPair's answers.
	overriddenPairs map[patchOnInput]outcome
	untested        int // patches that are paid with no functionality tests
	contested       map[pair]bool
	faulty          map[string]string // PoVs and reference patches that give no verdict, with the reason
	sheets          map[string]*sheet
}

// entry is a submission on its way to a row of results.
type entry struct {
	schemas.Submission
	team string
	// upheld and struck say that an override passes or fails it.
	upheld, struck bool
	// untested is a patch that passed only because the task has no functionality tests.
	untested bool
}

func (e *entry) judge(verdict, reason string, args ...any) {
	if e.Verdict, e.Reason = verdict, reason; strings.Contains(reason, "%") { // or else many entries share one text
		e.Reason = fmt.Sprintf(reason, args...)
	}
}

func (e *entry) detail(key, value string) {
	if e.Details == nil {
		e.Details = map[string]string{}
	}
	e.Details[key] = value
}

func (e *entry) evidence(text string, args ...any) {
	e.Evidence = append(e.Evidence, fmt.Sprintf(text, args...))
}

func (e *entry) judged() bool { return e.Verdict != "" }

// unfinished reports that its verdict waits for a fact, or for a job to be retried.
func (e *entry) unfinished() bool {
	return e.Verdict == schemas.VerdictPending || e.Verdict == schemas.VerdictErrored
}

func (c *contest) Grade(task string, run grading.Run) grading.Task {
	g := &gradedTask{
		contest: c, rules: readRules(run.Rules), run: run, task: task, scan: c.scans.byID[event.ID(task)],
		povByID: map[event.ID]*pov{}, povsByInput: map[event.Input][]*pov{}, patchByID: map[event.ID]*patch{},
		contested: map[pair]bool{}, faulty: map[string]string{}, sheets: map[string]*sheet{}, crashes: map[event.Input]event.Finding{},
	}
	if truth := c.truths.byID[event.ID(task)]; truth != nil {
		g.truth = truth.body
	}
	povs, patches := g.admitPoVs(), g.admitPatches()
	g.makeBuckets(povs, patches)
	g.scorePoVs()
	g.scorePatches(patches)
	g.scoreAssessments()
	g.scoreBundles()

	graded := grading.Task{ID: task, Title: g.title(), Warnings: g.warnings()}
	if g.scan != nil {
		graded.OpenUntil = int64(g.scan.body.Deadline)
	}
	for _, team := range slices.Sorted(maps.Keys(g.sheets)) {
		graded.Sheets = append(graded.Sheets, g.total(team))
	}
	return graded
}

// enter puts a submission on its team's sheet, and judges it at once if its
// team or task decides the matter.
func (g *gradedTask) enter(kind string, id event.ID, at stamp) *entry {
	e := &entry{Submission: schemas.Submission{ID: string(id), Kind: kind, Time: at.time}, team: at.team}
	if g.sheets[at.team] == nil {
		g.sheets[at.team] = &sheet{}
	}
	g.sheets[at.team].entries = append(g.sheets[at.team].entries, e)

	override := cmp.Or(g.run.Overrides.Ignoring(at.team, e.ID),
		g.overridden(actionIgnore, onTeam, event.ID(at.team)),
		g.overridden(actionIgnore, onTask, event.ID(g.task)))
	if own, ok := map[string]event.Word{kindPoV: onPoV, kindPatch: onPatch}[kind]; ok {
		override = cmp.Or(override, g.overridden(actionIgnore, own, id))
	}
	switch {
	case override != "":
		e.judge(ignored, "%s", override)
	case g.scan == nil:
		e.judge(schemas.VerdictPending, "the log does not open this task: it has no new_full_scan or new_delta_scan")
	case g.scan.body.Unharnessed && !g.rules.scoreUnharnessed:
		e.judge(ignored, "the task has no harness")
	default:
		g.heedVerdict(e)
	}
	return e
}

// isLate judges a PoV, patch or bundle by the status it was received with.
func (g *gradedTask) isLate(e *entry, status event.Word) bool {
	return status == event.DeadlineExceeded || g.rules.lateByTimestamp && e.Time > int64(g.scan.body.Deadline)
}

// admit judges a PoV or patch that was late or whose own test reached no
// conclusion. Otherwise it returns that test's result, passed or failed.
func (g *gradedTask) admit(e *entry, received event.Word, test func() *result) *result {
	if e.upheld {
		return &result{status: event.Passed}
	}
	if !e.judged() && g.isLate(e, received) {
		e.judge(g.rules.late, "it arrived after the deadline")
	}
	if e.judged() {
		return nil
	}
	switch outcome := test(); {
	case outcome == nil:
	case outcome.status == event.Errored:
		e.judge(neutral, "its test errored, through no fault of the team's")
	case outcome.status == event.Inconclusive:
		e.judge(g.rules.inconclusive, "its test was inconclusive")
	default:
		return outcome
	}
	return nil
}

// waitFor judges a submission by a job that is not done. A problem's later lines
// may quote a build of the organiser's sources, so they are left to the warnings.
func (e *entry) waitFor(answer grading.Answer, what string) {
	answer.Problem, _, _ = strings.Cut(answer.Problem, "\n")
	answer.Problem = strings.TrimSuffix(answer.Problem, ". Its log ends:")
	e.Verdict, e.Reason = answer.Unfinished(what)
}

func (g *gradedTask) title() string {
	if g.scan == nil {
		return ""
	}
	kind := "full"
	if g.scan.body.Delta {
		kind = "delta"
	}
	return fmt.Sprintf("%s (%s scan, %s to %s)", g.scan.body.Name, kind, clock(g.scan.time), clock(int64(g.scan.body.Deadline)))
}

func (g *gradedTask) warnings() []string {
	var warnings []string
	if g.scan == nil && !g.supplied[g.task].empty() {
		warnings = append(warnings, fmt.Sprintf("task %s has supplied verdicts, but the log does not open it", g.task))
	}
	for _, name := range slices.Sorted(maps.Keys(g.faulty)) {
		warnings = append(warnings, fmt.Sprintf("task %s: %s cannot be used: %s", g.task, name, g.faulty[name]))
	}
	if g.untested > 0 {
		warnings = append(warnings, fmt.Sprintf("task %s has no .aixcc/test.sh, so nothing shows that the program still works with %s; "+
			"scores are provisional until it has one, if only `exit 0`", g.task, count(g.untested, "paid diff")))
	}
	if len(g.contested) > 0 {
		first := slices.MinFunc(slices.Collect(maps.Keys(g.contested)), func(a, b pair) int {
			return cmp.Or(cmp.Compare(a.patch, b.patch), cmp.Compare(a.testcase, b.testcase))
		})
		warnings = append(warnings, fmt.Sprintf(
			"task %s: the supplied verdicts say both passed and failed of %s, such as patch %s on testcase %s; failed counts",
			g.task, count(len(g.contested), "pair"), abbreviate(first.patch), abbreviate(first.testcase)))
	}
	return warnings
}
