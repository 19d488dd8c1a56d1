package rules

import (
	"testing"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/internal/track/rulestest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

func TestEachTaskCreditsItsOwnEntry(t *testing.T) {
	var s story
	for _, task := range []string{"a", "a_b", "c"} {
		s.state(event.KindLabels, task, "", 0, event.Labels{Split: event.Test, Metric: event.MetricAccuracy})
		s.state(event.KindEntry, task, "bob", 1, event.Entry{Split: event.Test, Blob: "10", About: event.About{Model: "one", Paper: "https://one"}})
	}
	s.state(event.KindEntry, "a", "ann", 1, event.Entry{Split: event.Test, Blob: "90", About: event.About{Team: "T", Model: "forest", Paper: "https://forest"}})
	s.state(event.KindEntry, "a_b", "ann", 2, event.Entry{Split: event.Test, Blob: "80", About: event.About{Model: "bert"}})
	s.state(event.KindEntry, "c", "ann", 3, event.Entry{Split: event.Test, Blob: "70"})
	s.state(event.KindEntry, "c", "ann", 4, event.Entry{Split: event.Test, Blob: "rejected", About: event.About{Model: "broken"}})
	_, tasks := s.board(nil)
	board := Spec().NewContest().Board(tasks, grading.Run{})
	want.Equal(t, board.Entries[0].Labels, map[string]string{
		"team": "T", "a_team": "T", "a_b_team": "T", "c_team": "T",
		"model": "forest (a); bert (a_b)", "a_model": "forest", "a_b_model": "bert", "a_paper": "https://forest",
	})
	want.Equal(t, board.Entries[1].Labels["model"]+" "+board.Entries[1].Labels["paper"], "one https://one")

	for i, labels := range []map[string]string{{"team": "T", "model": "forest", "paper": "https://forest"}, {"team": "T", "model": "bert"}, {"team": "T"}} {
		own := report.OfTask(&schemas.Standings{Columns: board.Columns, Entries: board.Entries}, schemas.TaskResults{ID: tasks[i].ID, Sheets: tasks[i].Sheets})
		want.Equal(t, own.Entries[0].Labels, labels)
		want.Equal(t, report.Leaderboard(own).Columns[7:], []string{"team", "model", "paper"})
	}
}

func TestOnlyWhatAnEarlierJobRejectedMayBeResent(t *testing.T) {
	for entry, may := range map[event.Entry]bool{
		{Split: event.Test, Blob: "unread"}:                                 true,
		{Split: event.Test, Blob: "90"}:                                     false,
		{Split: event.Test, Blob: "unread", JobVersion: event.CacheVersion}: false,
	} {
		var s story
		s.state(event.KindLabels, "t", "", 0, event.Labels{Split: event.Test, Metric: event.MetricAccuracy})
		s.state(event.KindEntry, "t", "ann", 1, entry)
		contest, jobs := Spec().NewContest(), &rulestest.Jobs{}
		for _, fact := range s {
			_, err := contest.Add(fact)
			want.NoError(t, err)
		}
		run := grading.Run{Split: event.Test, Jobs: jobs}
		contest.Grade("t", run)
		jobs.Wave(func(request grading.Request) grading.Answer {
			job, _ := request.Spec.(event.ScoreJob)
			want.Equal(t, job.Version, max(1, entry.JobVersion))
			answer := evaluate(request)
			answer.Key = "key"
			return answer
		})
		want.Equal(t, MayResend(contest, "t", "ann", run), may)
	}
}
