package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

// evaluate takes a blob for the figures that it earns.
func evaluate(request grading.Request) grading.Answer {
	job, _ := request.Spec.(event.ScoreJob)
	scored := event.Scored{Figures: map[string]event.Figure{}}
	for i, text := range strings.Split(job.Predictions, "/") {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return rulestest.Done(false, event.Scored{Rejection: "line 1"})
		}
		scored.Figures[event.Figures(job.Metric)[i]] = event.Figure{Value: value}
	}
	return rulestest.Done(true, scored)
}

type story []schemas.Fact

func (s *story) state(kind, task, entrant string, at int64, data any) {
	fact, err := publish.Fact(kind, data)
	fact.Contest, fact.Track, fact.Task, fact.Entrant, fact.Seq, fact.Time = "c", event.Track, task, entrant, len(*s)+1, at
	if err != nil || fact.Seal() != nil {
		panic(kind)
	}
	*s = append(*s, fact)
}

func (s story) board(set map[string]string, earlier ...grading.PastRules) (string, []grading.Task) {
	contest, ids, jobs := Spec().NewContest(), map[string]bool{}, &rulestest.Jobs{}
	rules, err := Spec().Resolve(set)
	for _, fact := range s {
		if _, addErr := contest.Add(fact); addErr != nil || err != nil {
			panic(fmt.Sprint(err, addErr))
		}
		ids[fact.Task] = true
	}
	run := grading.Run{Rules: rules, Earlier: earlier, Split: event.Test, Jobs: jobs}
	var tasks []grading.Task
	for more := true; more; more = len(jobs.Wave(evaluate)) > 0 {
		tasks = nil
		for _, id := range slices.Sorted(maps.Keys(ids)) {
			tasks = append(tasks, contest.Grade(id, run))
		}
	}
	var lines []string
	for _, entry := range schemas.Rank(contest.Board(tasks, run).Entries) {
		if lines = append(lines, entry.Entrant); entry.Score != nil {
			lines[len(lines)-1] = fmt.Sprintf("%d %s %.1f", entry.Rank, entry.Entrant, *entry.Score)
		}
	}
	return strings.Join(lines, ", "), tasks
}

// The figures are those of D2A's leaderboard in May 2022, as AUROC/F1.
func TestPublishedFiguresGiveThePublishedOrder(t *testing.T) {
	var s story
	tasks := []string{"function", "code+trace", "trace", "code"}
	for i, task := range tasks {
		metric := map[bool]string{true: event.MetricAccuracy, false: event.MetricAUROCF1}[i == 0]
		s.state(event.KindLabels, task, "", 0, event.Labels{Split: event.Test, Metric: metric})
	}
	for _, line := range []string{
		"AugSA-S 55.2 83.6/63.4 81.2/61.1 85.2/65.8", "C-BERT 60.2 81.7/66.1 80.4/62.4 80.2/62.4",
		"AugSA-V 45.6 85.0/64.3 80.2/61.3 85.7/65.2", "VulBERTa-MLP 62.3", "VulBERTa-CNN 60.7",
	} {
		words := strings.Fields(line)
		for i, figures := range words[1:] {
			s.state(event.KindEntry, tasks[i], words[0], 0, event.Entry{Split: event.Test, Blob: figures})
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		const want = "1 AugSA-S 70.8, 2 C-BERT 70.5, 3 AugSA-V 69.6, VulBERTa-CNN, VulBERTa-MLP"
		if got, _ := rapid.Permutation(s).Draw(t, "facts").board(nil); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestARejectedEntryNeverRanksDisplacesOrUsesQuota(t *testing.T) {
	const day = 24 * 60 * 60 * 1000
	var s story
	s.state(event.KindLabels, "t", "", 0, event.Labels{Split: event.Test, Metric: event.MetricAccuracy})
	s.state(event.KindEntry, "t", "bad", 1, event.Entry{Split: event.Test, Blob: "x"})
	for i, blob := range []string{"x", "70", "80", "90", "60", "y"} {
		s.state(event.KindEntry, "t", "a", int64(i/4*day+i), event.Entry{Split: event.Test, Blob: blob})
	}
	for rules, want := range map[[2]string]string{{"latest", "none"}: "1 a 60.0, bad", {"best", "none"}: "1 a 90.0, bad", {"best", "2"}: "1 a 80.0, bad"} {
		got, tasks := s.board(map[string]string{ruleCounts: rules[0], ruleCap: rules[1]})
		if got != want {
			t.Errorf("%v: got %s, want %s", rules, got, want)
		}
		if over := tasks[0].Sheets[0].Submissions[3]; rules[1] == "2" && (over.Verdict != event.Rejected || over.Points != 0) {
			t.Errorf("the entry past the cap is %+v", over)
		}
	}
}

func TestACapHoldsFromWhenItWasSet(t *testing.T) {
	rules := func(limit, reveal string) map[string]string {
		return map[string]string{ruleCap: limit, ruleReveal: reveal}
	}
	for _, c := range []struct {
		name      string
		then, now map[string]string
		listed    bool
		want      string
	}{
		{"withheld", rules(capAuto, "false"), nil, false, "[1 2 3 4 5 6 7]"},
		{"revealed", rules(capAuto, "true"), rules(capAuto, "true"), false, "[1 2 3 4 5 rejected rejected]"},
		{"the organiser's files", rules(capAuto, "true"), rules(capAuto, "true"), true, "[1 2 3 4 5 6 7]"},
		{"revealed later", rules(capAuto, "false"), rules(capAuto, "true"), false, "[1 2 3 4 5 0 7]"},
		{"lowered", rules("none", "true"), rules("1", "true"), false, "[1 2 3 4 5 6 7]"},
		{"lifted", rules("6", "true"), rules("none", "true"), false, "[1 2 3 4 5 6 rejected]"},
	} {
		var s story
		s.state(event.KindLabels, "t", "", 0, event.Labels{Split: event.Test, Metric: event.MetricAccuracy})
		for i := range 7 {
			s.state(event.KindEntry, "t", "a", int64(i), event.Entry{Split: event.Test, Blob: strconv.Itoa(i + 1), Listed: c.listed, Number: i + 1})
		}
		_, tasks := s.board(c.now, grading.PastRules{Before: 100, Rules: c.then})
		var got []any
		for _, entry := range tasks[0].Sheets[0].Submissions {
			if entry.Points == 0 && entry.Details[event.Accuracy] != "" {
				t.Errorf("%s: a hidden score shows in %v", c.name, entry.Details)
			}
			got = append(got, map[bool]any{true: entry.Points, false: entry.Verdict}[entry.Verdict == event.Accepted])
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestTheEntryThatCountsIsMarked(t *testing.T) {
	var s story
	s.state(event.KindLabels, "main", "", 0, event.Labels{Split: event.Test, Metric: event.MetricAccuracy})
	s.state(event.KindEntry, "main", "ann", 1, event.Entry{Split: event.Test, Blob: "90"})
	s.state(event.KindEntry, "main", "ann", 2, event.Entry{Split: event.Test, Blob: "50"})
	for rule, want := range map[string]string{"best": "1", "latest": "2"} {
		_, tasks := s.board(map[string]string{ruleCounts: rule})
		if got := tasks[0].Sheets[0].Counted().ID; got != want {
			t.Errorf("the %s entry is %q, want %s", rule, got, want)
		}
	}
}
