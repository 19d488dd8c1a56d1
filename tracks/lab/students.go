package lab

import (
	"context"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// take gives a receipt with the student and version that the roster puts the work under.
func take(ctx context.Context, to upload.Target, s upload.Submission) (upload.Receipt, error) {
	r, err := to.Receipt(s, event.KindAssignment)
	if err != nil {
		return r, err
	}
	switch admitted := rules.Admits(to.Contest.View.Facts(), s.Entrant); {
	case !admitted && !s.Organiser: // who is not to learn a classmate's name
		return r, publish.Refusef("%q is not on the roster; ask the instructor", s.Entrant)
	case !admitted:
		if err := checkRoster(to.Contest, []string{s.Entrant}); err != nil {
			return r, err
		}
	}
	taken, err := read.Submit(ctx, to.Contest, to.Blobs, r.Task, s.Entrant, s.Path)
	r.Entrant, r.Submission = taken.Entrant, taken.ID
	return r, err
}

func terms(_ context.Context, to upload.Target, e upload.Enquiry) ([]upload.Terms, error) {
	view := to.Contest.View
	plan, err := view.Plan(view.Shown())
	if err != nil {
		return nil, err
	}
	var all []upload.Terms
	for _, task := range to.Contest.Tasks(event.KindAssignment) {
		t := rules.TermsAt(view.Facts(), task, e.Entrant, plan.Run, e.Now)
		all = append(all, upload.Terms{Task: task, Due: t.Due, Extended: t.Extended, Late: t.Late, Penalty: t.Penalty, Counts: t.Counts})
	}
	return all, nil
}

func readRoster(path string) ([]string, error) {
	roster, err := read.LoadRoster(path)
	return slices.Sorted(maps.Keys(roster.Students)), err
}

func checkRoster(contest *publish.Contest, names []string) error {
	members, err := read.MembersOf(contest, nil)
	for _, name := range names {
		if err == nil {
			err = members.Check(name)
		}
	}
	return err
}
