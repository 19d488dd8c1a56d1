package grade

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// amendTask notes overrides on the sheets that they concern, and applies what no
// track does. It reports whether the whole task is ignored.
func amendTask(task *grading.Task, overrides []grading.Override) (ignored bool) {
	for _, o := range overrides {
		if o.Action == schemas.OverridePoints && o.Withdrawn == nil && !task.Absent {
			addPoints(task, o)
		}
	}
	for _, o := range overrides {
		sweeping := o.Action == schemas.OverrideIgnore && o.Withdrawn == nil && (o.Task == "" || o.Entrant == "")
		ignored = ignored || sweeping && o.Entrant == ""
		for i := range task.Sheets {
			if sheet := &task.Sheets[i]; o.Entrant == "" || o.Entrant == sheet.Entrant {
				if sheet.Notes = append(sheet.Notes, o.String()); sweeping {
					sheet.Score = nil
				}
			}
		}
	}
	return ignored
}

func addPoints(task *grading.Task, o grading.Override) {
	at, found := task.Find(o.Entrant)
	sheet := schemas.Sheet{Task: task.ID, Entrant: o.Entrant}
	if found {
		sheet = task.Sheets[at]
	}
	earns := func(s schemas.Submission) bool { return s.ID == o.Submission && s.Verdict != schemas.VerdictIgnored }
	switch {
	case task.Required && sheet.Score == nil:
		return
	case o.Submission != "" && !slices.ContainsFunc(sheet.Submissions, earns): // it may have come after a freeze
		return
	case !found:
		task.Sheets = slices.Insert(task.Sheets, at, sheet)
	}
	score := cmp.Or(task.Sheets[at].Score, &schemas.TaskScore{})
	score.Working = append(score.Working, fmt.Sprintf("An override adds %+g, which makes %.9g.", o.Points, score.Points+o.Points))
	score.Points += o.Points
	if _, repeated := score.Figures[task.ID]; repeated { // a column named after a task is its score
		score.Figures[task.ID] = score.Points
	}
	task.Sheets[at].Score = score
}

// amendBoard applies the overrides that name an entrant and no task.
func amendBoard(entries []schemas.Standing, overrides []grading.Override) []schemas.Standing {
	for _, o := range overrides {
		at := slices.IndexFunc(entries, func(e schemas.Standing) bool { return e.Entrant == o.Entrant })
		switch {
		case at < 0:
		case o.Action == schemas.OverrideIgnore && o.Withdrawn == nil:
			entries = slices.Delete(entries, at, at+1)
		case o.Action == schemas.OverridePoints:
			if entries[at].Notes = append(entries[at].Notes, o.String()); o.Withdrawn == nil && entries[at].Score != nil {
				*entries[at].Score += o.Points
			}
		}
	}
	return entries
}
