package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoreline/scoreline/schemas"
)

// Explanation is how one entrant's score came about.
type Explanation struct {
	Contest   string
	Entrant   string
	Standings *schemas.Standings
	// Tasks hold only the entrant's own sheets.
	Tasks []schemas.TaskResults
}

// Table has a row for each submission, with its evidence.
func (e Explanation) Table() Table {
	t := Table{Columns: []string{"task", "entrant", "submission", "kind", "verdict", "points", "reason", "time", "evidence", "task_score", "working", "overrides"}}
	entry, _ := e.entry()
	for sheet, s := range schemas.Submissions(e.Tasks) {
		var at, score any
		var working []string
		if s.Time != 0 {
			at = time.UnixMilli(s.Time).UTC()
		}
		if sheet.Score != nil {
			score, working = sheet.Score.Points, sheet.Score.Working
		}
		t.Add(sheet.Task, sheet.Entrant, s.ID, s.Kind, s.Verdict, s.Points, s.Reason, at, s.Evidence, score, working, slices.Concat(sheet.Notes, entry.Notes))
	}
	return t
}

// page writes indented lines of text that is safe for a terminal.
type page struct{ *bufio.Writer }

func (p page) line(depth int, format string, args ...any) {
	for line := range strings.SplitSeq(Lines(fmt.Sprintf(format, args...)), "\n") {
		fmt.Fprintln(p, strings.TrimRight(strings.Repeat("  ", depth)+line, " "))
	}
}

// Write prints the explanation for people.
func (e Explanation) Write(w io.Writer) error {
	p := page{bufio.NewWriter(w)}
	e.writeSummary(p)
	var scores []string
	for _, task := range e.Tasks {
		for _, sheet := range task.Sheets {
			heading := Line(task.Title)
			if !strings.HasPrefix(heading, task.ID+" (") {
				heading = strings.TrimSuffix(task.ID+": "+heading, ": ")
			}
			p.line(0, "\nTask %s", heading)
			writeSheet(p, sheet)
			if sheet.Score != nil {
				scores = append(scores, fmt.Sprintf("%s on %s", number(sheet.Score.Points), task.ID))
			}
		}
	}
	if entry, ok := e.entry(); ok && entry.Score != nil {
		p.line(0, "\nScore: %s", number(*entry.Score))
		for _, score := range scores {
			p.line(1, "%s", score)
		}
		if len(scores) == 0 {
			p.line(1, "No submission counts.")
		} else if e.Standings.Method != "" {
			p.line(1, "%s", e.Standings.Method)
		}
		for _, note := range entry.Notes {
			p.line(1, "Note: %s", note)
		}
	}
	if rules := e.Standings.Rules; len(rules) > 0 {
		p.line(0, "\nRules of run %s", e.Standings.Run)
		for _, name := range slices.Sorted(maps.Keys(rules)) {
			p.line(1, "%s=%s", name, rules[name])
		}
	}
	return p.Flush()
}

func (e Explanation) entry() (schemas.Standing, bool) {
	i := slices.IndexFunc(e.Standings.Entries, func(s schemas.Standing) bool { return s.Entrant == e.Entrant })
	if i < 0 {
		return schemas.Standing{}, false
	}
	return e.Standings.Entries[i], true
}

func (e Explanation) writeSummary(p page) {
	entry, listed := e.entry()
	who := e.Entrant
	if name := entry.Labels["name"]; name != "" {
		who = fmt.Sprintf("%s (%s)", Line(name), who)
	}
	p.line(0, "%s in %s", who, e.Contest)
	switch state := map[bool]string{true: "provisional", false: "final"}[entry.Provisional]; {
	case !listed:
		p.line(0, "Not on the leaderboard.")
	case entry.Score == nil:
		p.line(0, "No score, and so no rank.")
	case entry.Rank == 0:
		p.line(0, "Score %s (%s)", number(*entry.Score), state)
	default:
		p.line(0, "Rank %d of %d, score %s (%s)", entry.Rank, len(e.Standings.Entries), number(*entry.Score), state)
	}
}

func writeSheet(p page, sheet schemas.Sheet) {
	for _, s := range sheet.Submissions {
		at := ""
		if s.Time != 0 {
			at = time.UnixMilli(s.Time).UTC().Format(" at 2006-01-02 15:04:05.000Z")
		}
		p.line(1, "%s %s%s: %s, %s points", s.Kind, s.ID, at, s.Verdict, number(s.Points))
		if s.Reason != "" {
			p.line(3, "%s", s.Reason)
		}
		for _, evidence := range s.Evidence {
			p.line(3, "%s", evidence)
		}
		for _, test := range s.Tests {
			p.line(3, "test %s: %s", test.Name, strings.TrimSuffix(test.Verdict+": "+test.Reason, ": "))
		}
	}
	for _, note := range sheet.Notes {
		p.line(1, "Note: %s", note)
	}
	if sheet.Score == nil {
		p.line(1, "None of this counts.")
		return
	}
	for _, step := range sheet.Score.Working {
		p.line(1, "%s", step)
	}
	p.line(1, "Task score: %s", number(sheet.Score.Points))
	for _, wait := range sheet.Score.Waiting {
		p.line(1, "Provisional: waits for %s", wait)
	}
}

// number prints up to 9 decimals.
func number(n float64) string {
	return cmp.Or(strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(n, 'f', 9, 64), "0"), "."), "0")
}
