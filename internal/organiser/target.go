package organiser

import (
	"context"
	"fmt"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// Target is what an override is aimed at. Each part may be named loosely, or left out.
type Target struct {
	Task, Entrant, Split  string
	Submission, PoV, Test string
}

// resolve checks that it exists, fills in exact ids, and returns any submission. If one
// is needed and none is named, it is the one that counts for the entrant.
func (t *Target) resolve(ctx context.Context, p *deployment.Pipeline, contest string, aim track.Aim, needsSubmission bool) (s schemas.Submission, err error) {
	if t.Submission == "" {
		t.Submission, t.PoV = t.PoV, ""
	}
	found := lookup.Selection{Contest: contest, Run: schemas.MainRun, Split: t.Split, Task: t.Task, Entrant: t.Entrant} // main leaves nothing out
	if t.Submission == "" && needsSubmission {
		found.Run = "" // another version may count in the run that is shown
	}
	standings, tasks, err := found.Load(ctx, p)
	t.Task, t.Entrant, t.Split = found.Task, found.Entrant, strings.ToLower(t.Split)
	if err != nil || t.Submission == "" && !needsSubmission {
		return s, err
	}
	sheet, s, err := t.findSubmission(tasks)
	if err != nil {
		return s, err
	}
	t.Task, t.Entrant, t.Submission, t.Split = sheet.Task, sheet.Entrant, s.ID, standings.Split
	if t.Test != "" {
		tests := map[string]string{}
		for _, test := range s.Tests {
			tests[test.Name] = ""
		}
		if t.Test, err = lookup.Pick("test", t.Test, tests); err != nil {
			return s, err
		}
	}
	if t.PoV == "" {
		return s, nil
	} else if aim.PoV == nil {
		return s, publish.Usagef("the %s track has no PoVs", standings.Track)
	}
	if _, tasks, err = (&lookup.Selection{Contest: contest, Run: schemas.MainRun, Task: t.Task}).Load(ctx, p); err != nil {
		return s, err
	}
	t.PoV, err = aim.PoV(tasks, s, t.PoV)
	return s, err
}

func (t *Target) findSubmission(tasks []schemas.TaskResults) (sheet schemas.Sheet, found schemas.Submission, err error) {
	ids := map[string]string{}
	for _, s := range schemas.Submissions(tasks) {
		ids[s.ID] = ""
	}
	if t.Submission != "" {
		if t.Submission, err = lookup.Pick("submission", t.Submission, ids); err != nil {
			return sheet, found, err
		}
	}
	var matches []string
	for in, s := range schemas.Submissions(tasks) {
		if s.ID != "" && (s.ID == t.Submission || t.Submission == "" && s.Version != schemas.VersionSetAside) {
			sheet, found, matches = in, s, append(matches, fmt.Sprintf("%s of %s on %s", s.ID, in.Entrant, in.Task))
		}
	}
	switch len(matches) {
	case 0:
		err = publish.Refusef("no submission counts there; name one with --submission")
	case 1:
	default:
		err = publish.Usagef("this could mean any of %s; narrow it with --submission, --entrant or --task", lookup.SomeOf(matches))
	}
	return sheet, found, err
}
