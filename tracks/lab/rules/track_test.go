package rules

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const day = 24 * 60 * 60 * 1000

// evaluate takes a source for the list of tests that it passes.
func evaluate(request grading.Request) grading.Answer {
	if build, ok := request.Spec.(event.BuildJob); ok {
		outcome := event.Build{Verdict: event.Pass}
		if strings.Contains(build.Source, "!") {
			outcome.Hits = []event.Hit{{Function: "qsort", Place: event.Place{File: "a.c", Line: 3, Column: 2}}}
		}
		return rulestest.Done(true, outcome)
	}
	job, _ := request.Spec.(event.TestJob)
	switch {
	case strings.Contains(job.Source, job.Case.Data):
		return rulestest.Done(true, event.Outcome{Verdict: event.Pass})
	case strings.Contains(job.Source, "?"):
		return grading.Answer{State: grading.Errored, Problem: "the disk is full"}
	}
	return rulestest.Done(false, event.Outcome{Verdict: event.WrongOutput, Reason: "SECRET"})
}

type story struct {
	facts []schemas.Fact
	jobs  rulestest.Jobs
	ran   int
}

func (s *story) state(kind, task, student string, at int64, data any) {
	fact, err := publish.Fact(kind, data)
	fact.Contest, fact.Track, fact.Task, fact.Entrant, fact.Seq, fact.Time = "c", event.Track, task, student, len(s.facts)+1, at
	if err != nil || fact.Seal() != nil {
		panic(kind)
	}
	s.facts = append(s.facts, fact)
}

func (s *story) handIn(student, source string) {
	s.state(event.KindHandIn, "lab", student, 99*day, event.HandIn{Source: source})
}

func assignment(names string) event.Assignment {
	a := event.Assignment{Weight: 1}
	for name := range strings.SplitSeq(names, "") {
		a.Tests = append(a.Tests, event.Test{Name: name, Points: 1, Case: event.Case{Data: name}})
	}
	return a
}

func (s *story) grade(set map[string]string) ([]grading.Task, grading.Board) {
	rules, err := Spec().Resolve(set)
	contest, ids := Spec().NewContest(), map[string]bool{}
	for _, fact := range s.facts {
		changed, addErr := contest.Add(fact)
		if err != nil || addErr != nil {
			panic(fmt.Sprint(err, addErr))
		}
		for _, id := range changed {
			ids[id] = true
		}
	}
	for {
		var tasks []grading.Task
		for _, id := range slices.Sorted(maps.Keys(ids)) {
			tasks = append(tasks, contest.Grade(id, grading.Run{Rules: rules, Jobs: &s.jobs}))
		}
		wave := len(s.jobs.Wave(evaluate))
		if s.ran += wave; wave == 0 {
			return tasks, contest.Board(tasks, grading.Run{Rules: rules})
		}
	}
}

func (s *story) wantScores(t *testing.T, rules map[string]string, want string) []grading.Task {
	t.Helper()
	tasks, board := s.grade(rules)
	var got []string
	for _, entry := range board.Entries {
		got = append(got, fmt.Sprintf("%s=%g%s", entry.Entrant, *entry.Score, map[bool]string{true: "?"}[entry.Provisional]))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("scores = %s, want %s", got, want)
	}
	return tasks
}

func TestPointsBansErrorsAndGroups(t *testing.T) {
	s, a := &story{}, assignment("abcd")
	a.Tests[0].Points, a.Tests[3].Hidden = 5, true
	s.state(event.KindAssignment, "lab", "", 0, a)
	for _, source := range []string{"abc", "abcd!", "a?", "acd"} {
		s.handIn(source, source)
	}
	tasks := s.wantScores(t, nil, "a?=62.5? abc=87.5 abcd!=0 acd=87.5")
	if reason := tasks[0].Sheets[1].Submissions[0].Reason; strings.Contains(reason, "SECRET") || strings.Contains(reason, "test d") {
		t.Errorf("the reason %q tells of a hidden test", reason)
	}
	ran := s.ran
	s.wantScores(t, map[string]string{ruleBanned: "flag"}, "a?=62.5? abc=87.5 abcd!=100 acd=87.5")
	for scoring, want := range map[string]string{event.GroupAll: "a?=0? abc=0 abcd!=0 acd=0", event.GroupBreak: "a?=62.5? abc=87.5 abcd!=0 acd=62.5"} {
		a.Groups = map[string]event.Group{"": {Scoring: scoring}}
		s.state(event.KindAssignment, "lab", "", 0, a)
		s.wantScores(t, nil, want)
	}
	if s.ran != ran {
		t.Errorf("new rules and points ran %d jobs", s.ran-ran)
	}
}

func TestResubmissionKeepsHistoryAndRunsOnlyWhatCounts(t *testing.T) {
	s := &story{}
	s.state(event.KindAssignment, "lab", "", 0, assignment("ab"))
	s.handIn("ann", "abc")
	s.wantScores(t, nil, "ann=100")
	s.handIn("ann", "a")
	s.wantScores(t, nil, "ann=50")
	s.state(event.KindAssignment, "lab", "", 0, assignment("ac"))
	ran := s.ran
	history := s.wantScores(t, nil, "ann=50")[0].Sheets[0].Submissions
	if s.ran != ran+1 || len(history) != 2 || history[0].Verdict != event.Passed || history[0].Details["counts"] != "false" {
		t.Errorf("one changed test ran %d jobs, and left %+v", s.ran-ran, history)
	}
	s.wantScores(t, map[string]string{ruleCounts: "best"}, "ann=100")
}

func TestALateMarkWithNoTimeCostsTheLeastAndSaysSo(t *testing.T) {
	s, a := &story{}, assignment("a")
	a.Deadline = &event.Deadline{Due: day, Percent: 10, PeriodMillis: day, MaxPercent: 30, Extensions: map[string]int64{"ext": 3 * day}}
	s.state(event.KindAssignment, "lab", "", 0, a)
	stamps := map[string]event.Stamp{}
	for _, student := range []string{"ext", "late", "stated", "timed"} {
		s.handIn(student, "a")
		stamps[event.VersionKey(student, len(s.facts))] = event.Stamp{Late: true, At: map[string]int64{"timed": 3 * day}[student]}
	}
	s.state(event.KindDownloads, "lab", "", 0, event.Downloads{Stamps: stamps})
	s.state(event.KindTimes, "lab", "", 0, event.Times{HandedIn: map[string]int64{"stated": 1}})
	warnings := strings.Join(s.wantScores(t, nil, "ext=100 late=90 stated=100 timed=80")[0].Warnings, "\n")
	if !strings.Contains(warnings, "least penalty is taken off for: late\n") || !strings.Contains(warnings, "nothing is taken off for: ext\n") {
		t.Errorf("warnings = %s", warnings)
	}
	s.wantScores(t, map[string]string{ruleLate: "waive"}, "ext=100 late=100 stated=100 timed=100")
}

func TestTermInAnyOrder(t *testing.T) {
	s, a := &story{}, assignment("a")
	a.Weight, a.Deadline = 3, &event.Deadline{Due: day, GraceMillis: 10, Percent: 10, PeriodMillis: day, MaxPercent: 30, Extensions: map[string]int64{"ext": 3 * day}}
	s.state(event.KindAssignment, "lab", "", 0, a)
	s.state(event.KindAssignment, "other", "", 0, assignment("a"))
	s.state(event.KindRoster, "", "", 0, event.Roster{Students: map[string]event.Student{"absent": {}, "id7": {Folders: []string{"Folder"}}}})
	s.state(event.KindTimes, "lab", "", 0, event.Times{HandedIn: map[string]int64{"ext": 3 * day, "grace": day + 10, "folder": 2*day + 1, "capped": 50 * day, "served": 1}})
	for _, student := range []string{"ext", "grace", "folder", "capped", "untimed"} {
		s.handIn(student, "a")
	}
	s.state(event.KindHandIn, "lab", "served", 2*day, event.HandIn{Source: "a", Received: true})
	s.state(event.KindHandIn, "other", "id7", 0, event.HandIn{Source: "a"})
	want := s.wantScores(t, nil, "absent=0 capped=52.5 ext=75 grace=75 id7=85 served=67.5 untimed=75")
	if warnings := strings.Join(want[0].Warnings, "\n"); !strings.Contains(warnings, "taken off for: untimed") || !strings.Contains(warnings, "identical") {
		t.Errorf("warnings = %s", warnings)
	}
	rapid.Check(t, func(t *rapid.T) {
		shuffled := &story{facts: rapid.Permutation(s.facts).Draw(t, "facts")}
		if got, _ := shuffled.grade(nil); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestAHandInWithNothingToBuildDisplacesNoWork(t *testing.T) {
	s := &story{}
	s.state(event.KindAssignment, "lab", "", 0, assignment("ab"))
	s.handIn("ann", "a")
	s.handIn("ann", "")
	s.handIn("bob", "")
	sheets := s.wantScores(t, nil, "ann=50 bob=0")[0].Sheets
	if last := sheets[0].Submissions[1]; last.Verdict != event.NoSources || last.Details["counts"] != "false" {
		t.Errorf("the empty version is %+v", last)
	}
}
