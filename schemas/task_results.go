package schemas

import (
	"iter"
	"slices"
)

// TaskResults is a task's results at one revision.
type TaskResults struct {
	ID, Title string
	// Sheets has one whole sheet per entrant, in order of entrant.
	Sheets []Sheet
}

// Submissions yields each submission with its sheet.
func Submissions(tasks []TaskResults) iter.Seq2[Sheet, Submission] {
	return func(yield func(Sheet, Submission) bool) {
		for _, task := range tasks {
			for _, sheet := range task.Sheets {
				for _, s := range sheet.Submissions {
					if !yield(sheet, s) {
						return
					}
				}
			}
		}
	}
}

// Assemble lays out the heads and sheets that whole standings name. It passes over a missing sheet.
func Assemble(standings *Standings, byID map[string]Result) ([]TaskResults, error) {
	tasks := make([]TaskResults, len(standings.Heads))
	for i, id := range standings.Heads {
		head := byID[id].Head
		if head == nil {
			return nil, lacking(id)
		}
		leaves, err := FetchFrom(byID).leaves(head.Parts)
		if err != nil {
			return nil, err
		}
		pages := slices.Clip(head.Sheets)
		for _, leaf := range leaves {
			pages = append(pages, leaf.Sheets...)
		}
		tasks[i] = TaskResults{ID: head.Task, Title: head.Title, Sheets: joinPages(pages, byID)}
	}
	return tasks, nil
}

func joinPages(pages []string, byID map[string]Result) []Sheet {
	var sheets []Sheet
	for _, id := range pages {
		page, last := byID[id].Sheet, len(sheets)-1
		switch {
		case page == nil:
		case last >= 0 && sheets[last].Entrant == page.Entrant:
			sheets[last].Submissions = append(sheets[last].Submissions, page.Submissions...)
		default:
			sheets = append(sheets, *page)
			sheets[last+1].Submissions = slices.Clip(page.Submissions) // the page may be shared
		}
	}
	return sheets
}

// Counted is the version that gives a sheet its score, on a track that has versions.
func (s Sheet) Counted() Submission {
	if at := slices.IndexFunc(s.Submissions, func(s Submission) bool { return s.Version == VersionCounts }); at >= 0 {
		return s.Submissions[at]
	}
	return Submission{}
}
