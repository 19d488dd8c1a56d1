// Package feedback hands a lab's results back: a gradebook for the instructor,
// and for each student a page and a Gradescope results.json.
package feedback

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// maxExhibitBytes is how much of an exhibit is shown.
const maxExhibitBytes = 32 << 10

//go:embed page.html
var pageSource string

var page = template.Must(template.New("page").Funcs(template.FuncMap{
	"number": func(n float64) string { return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) },
	"words":  func(verdict string) string { return strings.ReplaceAll(verdict, "_", " ") },
	"lines":  func(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") },
}).Parse(pageSource))

// lab is one student's result on one lab, as the student may see it.
type lab struct {
	Name  string
	Score schemas.TaskScore
	// Counted has the text of its exhibits. Others are the versions that do not count.
	Counted schemas.Submission
	Others  []schemas.Submission
	// Notes tell of overrides.
	Notes []string
	// possible is the points of all its tests.
	possible float64
}

var missing = schemas.Submission{Verdict: event.Missing, Reason: "nothing was handed in"}

// possible looks at the whole class, since an override can give a grade to work that met no test.
func possible(task schemas.TaskResults) (points float64) {
	for _, s := range schemas.Submissions([]schemas.TaskResults{task}) {
		if s.Version == schemas.VersionCounts && len(s.Tests) > 0 {
			for _, test := range s.Tests {
				points += test.MaxPoints
			}
			break
		}
	}
	return points
}

// Write makes dir/STUDENT/index.html and dir/STUDENT/results.json.
func Write(ctx context.Context, dir string, blobs *blob.Store, contest string, student schemas.Standing, tasks []schemas.TaskResults) error {
	var labs []lab
	for _, task := range tasks {
		at := slices.IndexFunc(task.Sheets, func(s schemas.Sheet) bool { return s.Entrant == student.Entrant && s.Score != nil })
		if at < 0 {
			labs = append(labs, lab{Name: task.ID, Counted: missing})
			continue
		}
		l, err := readLab(ctx, blobs, report.ForEntrant(task.Sheets[at]))
		if err != nil {
			return fmt.Errorf("feedback for %s: %w", student.Entrant, err)
		}
		l.possible = possible(task)
		labs = append(labs, l)
	}
	var html bytes.Buffer
	if err := page.Execute(&html, map[string]any{"Contest": contest, "Student": student, "Score": *student.Score, "Labs": labs}); err != nil {
		return err
	}
	results, err := gradescope(*student.Score, labs, student.Notes)
	if err != nil {
		return err
	}
	dir = filepath.Join(dir, folderName(student.Entrant))
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "index.html"), html.Bytes(), 0o600), os.WriteFile(filepath.Join(dir, "results.json"), results, 0o600))
}

// folderName keeps a student's files in a folder of their own, whatever the name.
func folderName(student string) string {
	name := strings.NewReplacer("%", "%25", "/", "%2F", `\`, "%5C").Replace(student)
	if rest, dotted := strings.CutPrefix(name, "."); dotted {
		return "%2E" + rest
	}
	return name
}

func readLab(ctx context.Context, blobs *blob.Store, sheet schemas.Sheet) (lab, error) {
	l := lab{Name: sheet.Task, Score: *sheet.Score, Counted: missing, Notes: sheet.Notes}
	for _, s := range sheet.Submissions {
		if s.Version == schemas.VersionSetAside {
			l.Others = append(l.Others, s)
		} else {
			l.Counted = s
		}
	}
	if len(l.Others) > 0 && l.Counted.ID == "" {
		l.Counted = schemas.Submission{Verdict: schemas.VerdictIgnored, Reason: "no version counts"}
	}
	err := fill(ctx, blobs, l.Counted.Exhibits)
	for _, test := range l.Counted.Tests {
		err = errors.Join(err, fill(ctx, blobs, test.Exhibits))
	}
	return l, err
}

func fill(ctx context.Context, blobs *blob.Store, exhibits []schemas.Exhibit) error {
	for i := range exhibits {
		text, err := report.ExhibitText(ctx, blobs, exhibits[i], maxExhibitBytes)
		if err != nil {
			return err
		}
		exhibits[i].Text = text
	}
	return nil
}
