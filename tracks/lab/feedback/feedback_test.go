package feedback_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/feedback"
)

type results struct {
	Score float64
	Tests []result
}

type result struct{ Name, Status, Visibility string }

// write returns the page and the results.json in the student's folder.
func write(t *testing.T, blobs *blob.Store, entrant, folder string, score float64, tasks ...schemas.TaskResults) (page string, r results) {
	t.Helper()
	dir := t.TempDir()
	want.NoError(t, feedback.Write(t.Context(), dir, blobs, "course", schemas.Standing{Entrant: entrant, Score: &score}, tasks))
	html, err := os.ReadFile(filepath.Join(dir, folder, "index.html"))
	want.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(dir, folder, "results.json"))
	want.NoError(t, err)
	want.NoError(t, json.Unmarshal(text, &r))
	if strings.Contains(string(html)+string(text), "secret") {
		t.Errorf("the student is told a secret:\n%s\n%s", html, text)
	}
	return string(html), r
}

func TestFeedbackShowsOnlyWhatTheStudentMaySee(t *testing.T) {
	blobs, err := blob.Open(t.Context(), t.TempDir(), "")
	want.NoError(t, err)
	output, err := blobs.Put(t.Context(), strings.NewReader("<script>"))
	want.NoError(t, err)
	sorting := schemas.TaskResults{ID: "sort", Sheets: []schemas.Sheet{
		{Task: "sort", Entrant: "../ada", Score: &schemas.TaskScore{Points: 25}, Submissions: []schemas.Submission{{
			ID: "1", Version: schemas.VersionCounts, Verdict: event.Failed,
			Exhibits: []schemas.Exhibit{{Title: "judge", Text: "secret", Private: true}},
			Tests: []schemas.Test{
				{Name: "small", Verdict: event.Pass, Points: 2, MaxPoints: 2, Exhibits: []schemas.Exhibit{{Title: "output", Blob: output}}},
				{Name: "secret", Verdict: event.WrongOutput, Reason: "secret", MaxPoints: 6, Hidden: true, Exhibits: []schemas.Exhibit{{Text: "secret"}}},
			},
		}}},
		{Task: "sort", Entrant: "bob", Score: &schemas.TaskScore{Points: 50}, Notes: []string{"by appeal"}},
	}}
	page, r := write(t, blobs, "../ada", "%2E.%2Fada", 25, sorting)
	want.Equal(t, r, results{Score: 2, Tests: []result{{"small", "passed", "visible"}, {"hidden 1", "failed", "hidden"}}})
	if !strings.Contains(page, "&lt;script&gt;") || strings.Contains(page, "by appeal") {
		t.Errorf("the page is:\n%s", page)
	}

	_, r = write(t, blobs, "bob", "bob", 50, sorting)
	want.Equal(t, r, results{Score: 4})
	page, r = write(t, blobs, "bob", "bob", 25, sorting, schemas.TaskResults{ID: "ping"})
	want.Equal(t, r, results{Score: 25})
	want.Equal(t, strings.Count(page, "nothing was handed in"), 2)
}

func TestTheGradebookIsInOrderOfIDWithAColumnForEachLab(t *testing.T) {
	table := feedback.Gradebook(&schemas.Standings{
		Columns: []schemas.Column{{Name: "name", Type: schemas.ColumnText}, {Name: "score", Type: schemas.ColumnPoints}},
		Entries: []schemas.Standing{
			{Entrant: "2", Score: new(90.0), Labels: map[string]string{"name": "Bob"}, Figures: map[string]float64{"score": 80}},
			{Entrant: "1", Score: new(0.0), Provisional: true},
		},
	})
	want.Equal(t, table.Columns, []string{"entrant", "name", "email", "score", "provisional", "score_"})
	want.Equal(t, table.Rows, [][]any{{"1", "", "", 0.0, true, 0.0}, {"2", "Bob", "", 90.0, false, 80.0}})
}
