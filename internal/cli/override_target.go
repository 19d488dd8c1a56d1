package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
	repairevent "github.com/scoreline/scoreline/tracks/repair/event"
)

// target is what an override is aimed at.
type target struct {
	selection
	submission, pov, test string
	// kind is that of the submission, and content its hash if it can be replaced.
	kind, content string
}

// resolve checks that it exists, and fills in exact ids. If a submission is
// needed and none is named, it is the one that counts for the entrant.
func (t *target) resolve(ctx context.Context, p *deployment.Pipeline, needsSubmission bool) error {
	if t.submission == "" {
		t.submission, t.pov = t.pov, ""
	}
	t.run, t.split = schemas.MainRun, strings.ToLower(t.split) // main leaves nothing out
	if t.submission == "" && needsSubmission {
		t.run = "" // another version may count in the run that is shown
	}
	standings, tasks, err := t.load(ctx, p)
	if err != nil || t.submission == "" && !needsSubmission {
		return err
	}
	sheet, s, err := t.findSubmission(tasks)
	if err != nil {
		return err
	}
	t.task, t.entrant, t.submission, t.kind, t.split = sheet.Task, sheet.Entrant, s.ID, s.Kind, standings.Split
	if standings.Track == repairevent.Track && needsSubmission {
		t.content = s.Exhibits[0].Blob // the diff
	}
	if t.test != "" {
		tests := map[string]string{}
		for _, test := range s.Tests {
			tests[test.Name] = ""
		}
		if t.test, err = pick("test", t.test, tests); err != nil {
			return err
		}
	}
	if t.pov == "" {
		return nil
	} else if s.Kind != "patch" {
		return usagef("with --pov, --submission must be a patch")
	}
	return t.findPoV(ctx, p, s)
}

func (t *target) findSubmission(tasks []clickhouse.Task) (sheet schemas.Sheet, found schemas.Submission, err error) {
	ids := map[string]string{}
	for _, s := range clickhouse.Submissions(tasks) {
		ids[s.ID] = ""
	}
	if t.submission != "" {
		if t.submission, err = pick("submission", t.submission, ids); err != nil {
			return sheet, found, err
		}
	}
	var matches []string
	for in, s := range clickhouse.Submissions(tasks) {
		if s.ID != "" && (s.ID == t.submission || t.submission == "" && s.Details["counts"] != "false") {
			sheet, found, matches = in, s, append(matches, fmt.Sprintf("%s of %s on %s", s.ID, in.Entrant, in.Task))
		}
	}
	switch len(matches) {
	case 0:
		err = errors.New("no submission counts there; name one with --submission")
	case 1:
	default:
		err = usagef("this could mean any of %s; narrow it with --submission, --entrant or --task", someOf(matches))
	}
	return sheet, found, err
}

// findPoV looks among every team's PoVs of the task, and the reference ones.
func (t *target) findPoV(ctx context.Context, p *deployment.Pipeline, patch schemas.Submission) error {
	_, tasks, err := (&selection{contest: t.contest, run: schemas.MainRun, task: t.task}).load(ctx, p)
	if err != nil {
		return err
	}
	povs := map[string]string{}
	for _, s := range clickhouse.Submissions(tasks) {
		if s.Kind == "pov" {
			povs[s.ID] = ""
		}
	}
	// A patch names each planted bug that it fixes, and the reference PoVs that survive it.
	for _, name := range slices.Concat(strings.Split(patch.Details["fixes"], ","), strings.Split(patch.Details["defeated_by"], ",")) {
		for vuln := range strings.SplitSeq(strings.TrimPrefix(name, "reference:"), "+") {
			if _, ofTeam := povs[vuln]; !ofTeam && vuln != "" && !strings.HasPrefix(vuln, "bug-") {
				povs["reference:"+vuln] = vuln
			}
		}
	}
	if _, known := povs[t.pov]; !known && strings.HasPrefix(t.pov, "reference:") {
		return nil // of a bug on which the patch is undecided
	}
	t.pov, err = pick("PoV", t.pov, povs)
	return err
}
