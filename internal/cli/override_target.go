package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// target is what an override is aimed at.
type target struct {
	lookup.Selection
	submission, pov, test string
	// kind is that of the submission, and content its hash if it can be replaced.
	kind, content string
}

// resolve checks that it exists, and fills in exact ids. If a submission is
// needed and none is named, it is the one that counts for the entrant.
func (t *target) resolve(ctx context.Context, p *deployment.Pipeline, aim track.Aim, needsSubmission bool) error {
	if t.submission == "" {
		t.submission, t.pov = t.pov, ""
	}
	t.Run, t.Split = schemas.MainRun, strings.ToLower(t.Split) // main leaves nothing out
	if t.submission == "" && needsSubmission {
		t.Run = "" // another version may count in the run that is shown
	}
	standings, tasks, err := t.Load(ctx, p)
	if err != nil || t.submission == "" && !needsSubmission {
		return err
	}
	sheet, s, err := t.findSubmission(tasks)
	if err != nil {
		return err
	}
	t.Task, t.Entrant, t.submission, t.kind, t.Split = sheet.Task, sheet.Entrant, s.ID, s.Kind, standings.Split
	if aim.Content != nil && needsSubmission {
		t.content = aim.Content(s)
	}
	if t.test != "" {
		tests := map[string]string{}
		for _, test := range s.Tests {
			tests[test.Name] = ""
		}
		if t.test, err = lookup.Pick("test", t.test, tests); err != nil {
			return err
		}
	}
	if t.pov == "" {
		return nil
	} else if aim.PoV == nil {
		return publish.Usagef("the %s track has no PoVs", standings.Track)
	}
	if _, tasks, err = (&lookup.Selection{Contest: t.Contest, Run: schemas.MainRun, Task: t.Task}).Load(ctx, p); err != nil {
		return err
	}
	t.pov, err = aim.PoV(tasks, s, t.pov)
	return err
}

func (t *target) findSubmission(tasks []schemas.TaskResults) (sheet schemas.Sheet, found schemas.Submission, err error) {
	ids := map[string]string{}
	for _, s := range schemas.Submissions(tasks) {
		ids[s.ID] = ""
	}
	if t.submission != "" {
		if t.submission, err = lookup.Pick("submission", t.submission, ids); err != nil {
			return sheet, found, err
		}
	}
	var matches []string
	for in, s := range schemas.Submissions(tasks) {
		if s.ID != "" && (s.ID == t.submission || t.submission == "" && s.Version != schemas.VersionSetAside) {
			sheet, found, matches = in, s, append(matches, fmt.Sprintf("%s of %s on %s", s.ID, in.Entrant, in.Task))
		}
	}
	switch len(matches) {
	case 0:
		err = errors.New("no submission counts there; name one with --submission")
	case 1:
	default:
		err = publish.Usagef("this could mean any of %s; narrow it with --submission, --entrant or --task", lookup.SomeOf(matches))
	}
	return sheet, found, err
}
