package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

// memo is what Board needs of a task.
type memo struct {
	figures []string
	// waiting has the entrants with an entry that is not judged yet.
	waiting map[string]bool
}

func (c *contest) Grade(id string, run grading.Run) grading.Task {
	return grading.MarkAll(c.Marker(id, run), run.Jobs)
}

// marker grades one split of one task. It has no part if that has no labels.
type marker struct {
	id      string
	run     grading.Run
	part    *part
	waiting map[string]bool
}

func (c *contest) Marker(id string, run grading.Run) grading.Marker {
	m := marker{id: id, run: run, waiting: map[string]bool{}}
	if p := c.parts[partKey{id, run.Split}]; p != nil && p.labels.Fact.ID != "" {
		m.part = p
	}
	return m
}

func (m marker) Entrants() []string {
	if m.part == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(m.part.entries))
}

func (m marker) Mark(entrant string, jobs grading.Jobs) (schemas.Sheet, bool) {
	if m.part == nil || len(m.part.entries[entrant]) == 0 {
		return schemas.Sheet{}, false
	}
	m.run.Jobs = jobs
	j := newJudge(m.id, entrant, m.part.labels.Value, m.run)
	sheet := j.sheet(m.part.entries[entrant])
	m.waiting[entrant] = len(j.waiting) > 0
	return sheet, true
}

func (m marker) Task() grading.Task {
	if m.part == nil {
		return grading.Task{ID: m.id, Absent: true}
	}
	labels := m.part.labels.Value
	return grading.Task{
		ID: m.id, Title: fmt.Sprintf("%s (%s split, %d rows)", m.id, labels.Split, labels.Rows), Required: true,
		Memo: memo{figures: event.Figures(labels.Metric), waiting: m.waiting},
	}
}

// judge goes through one entrant's entries, oldest first.
type judge struct {
	task, entrant string
	labels        event.Labels
	run           grading.Run
	// scored counts the scored entries of each day, and handedIn those of them that are rationed.
	scored, handedIn map[string]int
	// surplus has those that came while the split was withheld, and that the automatic cap would have refused.
	surplus []string
	waiting []string
}

func newJudge(task, entrant string, labels event.Labels, run grading.Run) *judge {
	return &judge{task: task, entrant: entrant, labels: labels, run: run, scored: map[string]int{}, handedIn: map[string]int{}}
}

func (j *judge) sheet(entries grading.History[event.Entry]) schemas.Sheet {
	sheet, counted := schemas.Sheet{Task: j.task, Entrant: j.entrant}, -1
	for i, entry := range entries {
		s, score := j.judge(strconv.Itoa(i+1), entry)
		sheet.Submissions = append(sheet.Submissions, s)
		if score != nil && (sheet.Score == nil || j.run.Rules[ruleCounts] == "latest" || score.Points > sheet.Score.Points) {
			sheet.Score, counted = score, i
		}
	}
	for i := range sheet.Submissions {
		sheet.Submissions[i].MarkVersion(i == counted)
		if i != counted {
			j.veil(&sheet.Submissions[i])
		}
	}
	if score := sheet.Score; score != nil {
		score.Provisional, score.Waiting = len(j.waiting) > 0, j.waiting
		score.Working = []string{fmt.Sprintf("Entry %d counts, as the %s that was scored. The task's score is the mean of its metrics.", counted+1, j.run.Rules[ruleCounts])}
	}
	return sheet
}

// judge returns a score only for an entry that can be ranked.
func (j *judge) judge(id string, entry grading.Slot[event.Entry]) (schemas.Submission, *schemas.TaskScore) {
	about := entry.Value.About
	s := schemas.Submission{ID: id, Kind: j.labels.Split, Time: entry.Fact.Time, Verdict: event.Rejected, Details: map[string]string{
		"team": about.Team, "model": about.Model, "institution": about.Institution, "paper": about.Paper, "code": about.Code,
	}}
	maps.DeleteFunc(s.Details, func(_, value string) bool { return value == "" })
	limit, used := j.quota(entry)
	verdict, reason := j.run.Overrides.Verdict(j.entrant, id)
	switch ignored := j.run.Overrides.Ignoring(j.entrant, id); {
	case ignored != "":
		s.Verdict, s.Reason = schemas.VerdictIgnored, ignored
		return s, nil
	case verdict == event.Rejected:
		s.Reason = reason
		return s, nil
	case verdict == event.Accepted: // whatever the cap
	case limit > 0 && used >= limit:
		s.Reason = fmt.Sprintf("the cap of %d a day was used up on %s (UTC); send it again on another day", limit, dayOf(s.Time))
		s.Details[detailCapped] = "true"
		return s, nil
	case limit > 0 && len(j.waiting) > 0: // a score must not show before it is known to be within the cap
		s.Verdict, s.Reason = schemas.VerdictPending, "it waits for an earlier entry, which may use up the daily cap"
		return s, nil
	}
	answer := j.run.Jobs.Ask(grading.Request{
		Kind: event.JobScore, Label: j.entrant + ": entry " + id, Entrants: []string{j.entrant}, Submissions: []string{id},
		Spec: event.ScoreJob{Version: max(1, entry.Value.JobVersion), Labels: j.labels.Blob, Predictions: entry.Value.Blob, Metric: j.labels.Metric},
	})
	if answer.State != grading.Done {
		s.Verdict, s.Reason = answer.Unfinished("entry " + id)
		j.waiting = append(j.waiting, s.Reason)
		return s, nil
	}
	outcome := grading.Decode[event.Scored](answer)
	if s.Job = answer.Key; outcome.Rejection != "" {
		s.Reason = entry.Value.File + ": " + outcome.Rejection
		return s, nil
	}
	j.spend(id, entry)
	score := j.score(&s, outcome)
	return s, score
}

func (j *judge) score(s *schemas.Submission, outcome event.Scored) *schemas.TaskScore {
	score, names := &schemas.TaskScore{Figures: map[string]float64{}}, event.Figures(j.labels.Metric)
	var parts []string
	for _, name := range names {
		f := outcome.Figures[name]
		score.Points += f.Value / float64(len(names))
		for key, value := range map[string]float64{name: f.Value, name + "_low": f.Low, name + "_high": f.High} {
			score.Figures[j.task+"_"+key], s.Details[key] = value, strconv.FormatFloat(value, 'f', -1, 64)
		}
		parts = append(parts, fmt.Sprintf("%s %.2f (95%% interval %.2f to %.2f)", name, f.Value, f.Low, f.High))
	}
	s.Verdict, s.Points, s.Reason = event.Accepted, score.Points, strings.Join(append(parts, outcome.Warnings...), "; ")
	s.Evidence = outcome.Warnings
	// With the entrant's own ranking, the curve would give the labels away.
	if curve, err := schemas.Marshal(outcome.ROC); err == nil && len(outcome.ROC) > 0 {
		s.Exhibits = []schemas.Exhibit{{Kind: schemas.ExhibitROC, Title: "ROC curve", Text: string(curve), Private: true}}
	}
	return score
}
