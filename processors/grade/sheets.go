package grade

import (
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// A page, which is one published sheet, has at most pageSubmissions submissions. It has at most
// pageSize of those and tests together, unless a single submission has more.
const (
	pageSubmissions = 16
	pageSize        = 250
)

// encodedTask is a task as it was last published. It is never changed.
type encodedTask struct {
	head string
	// sheets are in order of entrant.
	sheets []*encodedSheet
	list   tree[string]
}

type encodedSheet struct {
	schemas.Sheet
	pages []keyed[string]
}

// encodeTask returns those of a task's sheets, parts and head that have not been published yet. It does not encode
// again a sheet whose Score and Submissions are the very ones of before, so neither may be changed in place.
func (c *contest) encodeTask(task grading.Task, before encodedTask) (encodedTask, []stream.Record, error) {
	out := &output{contest: c}
	now := encodedTask{sheets: make([]*encodedSheet, len(task.Sheets))}
	pages := make([]keyed[string], 0, len(task.Sheets))
	held := before.sheets
	for i := range task.Sheets {
		sheet := &task.Sheets[i]
		for len(held) > 0 && held[0].Entrant < sheet.Entrant {
			held = held[1:]
		}
		if len(held) > 0 && held[0].is(sheet) {
			now.sheets[i] = held[0]
		} else if now.sheets[i] = encodeSheet(out, *sheet); out.err != nil {
			return now, nil, fmt.Errorf("sheet of %s: %w", sheet.Entrant, out.err)
		}
		pages = append(pages, now.sheets[i].pages...)
	}
	head := schemas.Head{Task: task.ID, Title: task.Title}
	head.Sheets, head.Parts, now.list = publishIDs(out, sheetLayout, pages, before.list)
	now.head = out.publish(schemas.Result{Head: &head})
	return now, out.records, out.err
}

func (e *encodedSheet) is(sheet *schemas.Sheet) bool {
	return e.Entrant == sheet.Entrant &&
		e.Score == sheet.Score &&
		len(e.Submissions) == len(sheet.Submissions) &&
		(len(e.Submissions) == 0 || &e.Submissions[0] == &sheet.Submissions[0]) &&
		slices.Equal(e.Notes, sheet.Notes)
}

func encodeSheet(out *output, sheet schemas.Sheet) *encodedSheet {
	encoded := &encodedSheet{Sheet: sheet}
	encoded.Notes = slices.Clone(sheet.Notes)
	for i, page := range paginate(sheet) {
		key := sheet.Entrant
		if i > 0 {
			key += " " + page.Submissions[0].ID
		}
		encoded.pages = append(encoded.pages, keyed[string]{key, out.publish(schemas.Result{Sheet: &page})})
	}
	return encoded
}

// paginate gives the score of a long sheet a page to itself, so that a new
// submission changes only that page and its own.
func paginate(sheet schemas.Sheet) []schemas.Sheet {
	if fitting(sheet.Submissions) == len(sheet.Submissions) {
		return []schemas.Sheet{sheet}
	}
	pages := []schemas.Sheet{{Task: sheet.Task, Entrant: sheet.Entrant, Score: sheet.Score, Notes: sheet.Notes}}
	for _, rest := range cut(sheet.Submissions, pageSubmissions, func(s schemas.Submission) string { return s.ID }) {
		for len(rest) > 0 {
			n := fitting(rest)
			pages, rest = append(pages, schemas.Sheet{Task: sheet.Task, Entrant: sheet.Entrant, Submissions: rest[:n]}), rest[n:]
		}
	}
	return pages
}

// fitting counts the first submissions that fit on one page.
func fitting(submissions []schemas.Submission) (n int) {
	for size := 0; n < min(len(submissions), pageSubmissions) && (n == 0 || size+len(submissions[n].Tests) < pageSize); n++ {
		size += 1 + len(submissions[n].Tests)
	}
	return n
}
