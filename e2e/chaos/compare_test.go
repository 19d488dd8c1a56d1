//go:build linux

package chaos

import (
	"slices"
	"strings"

	"github.com/scoreline/scoreline/producers/upload"
)

func rowOf(r upload.Receipt) string { return r.Task + "," + r.Entrant + "," + r.Submission }

// scoredEntries is sorted, and in the form of rowOf.
func (s site) scoredEntries() []string {
	rows := strings.Fields(s.run("sql", "--format", "csv",
		"SELECT task, entrant, submission FROM submission_results WHERE verdict = 'scored' AND contest = '"+mlContest+"'"))
	return slices.Sorted(slices.Values(rows[1:]))
}

// wantReceiptsHonoured looks for each entry under the name that its receipt gave.
func (tr *trial) wantReceiptsHonoured() {
	stored := tr.scoredEntries()
	for _, r := range tr.receipts {
		if !slices.Contains(stored, rowOf(r)) {
			tr.t.Errorf("the acknowledged entry %+v is missing", r)
		}
	}
}

// undisturbed scores the same uploads on one machine, with no fault.
func (tr *trial) undisturbed(logs string) site {
	s, ctx := newSite(tr.t, logs), tr.t.Context()
	tr.round.define(s)
	s.run("catch-up") // which opens the challenge's task
	server, address := s.serve("undisturbed", api)
	url := func() string { return address }
	check(tr.t, sendLines(ctx, url, tr.round.lines))
	for number, want := range tr.receipts {
		got, err := tr.round.sendEntry(ctx, url, number)
		if check(tr.t, err); got != want {
			tr.t.Errorf("entry %d has the receipt %+v, but %+v when undisturbed", number, want, got)
		}
	}
	for _, w := range tr.works.all {
		w.handIn(tr.t, url)
	}
	server.kill()
	s.run("catch-up")
	return s
}

// wantSameAs compares all that does not record when it was uploaded. JSON has every digit of a score.
func (tr *trial) wantSameAs(undisturbed site) {
	for _, args := range [][]string{
		{"leaderboard", auditContest},
		{"leaderboard", mlContest},
		// The points of a PoV that is handed in fall with time.
		{"sql", "SELECT contest, task, entrant, if(contest = 'aixcc', sign(score), score), provisional FROM task_scores ORDER BY ALL"},
		{"sql", "SELECT contest, task, entrant, submission, kind, verdict, if(contest = 'aixcc', sign(points), points), reason FROM submission_results ORDER BY ALL"},
		{"sql", "SELECT contest, task, entrant, submission, test, verdict, points FROM test_results ORDER BY ALL"},
		{"sql", "SELECT id FROM events WHERE event_type != '' AND contest = '" + auditContest + "' ORDER BY id"},
		{"sql", "SELECT count() FROM dead_letters"},
	} {
		args = append(args, "--format", "json")
		got, want := strings.Split(tr.run(args...), "\n"), strings.Split(undisturbed.run(args...), "\n")
		if !slices.Equal(got, want) {
			at := 0
			for at < min(len(got), len(want))-1 && got[at] == want[at] {
				at++
			}
			tr.t.Errorf("%q gives %d lines, and %d when undisturbed. Line %d is\n%s\nand not\n%s", args, len(got), len(want), at+1, got[at], want[at])
		}
	}
	for _, contest := range []string{auditContest, mlContest} {
		tr.run("verify", contest)
	}
	for _, k := range judgedTracks {
		tr.run("verify", k.name)
	}
}
