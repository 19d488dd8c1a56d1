package columnar

import "github.com/scoreline/scoreline/schemas"

// ResultColumns are those of a table of results, followed by any more.
func ResultColumns(more ...Column) []Column {
	return append([]Column{
		Of[string]("contest"), Of[string]("id"), Of[string]("type"), Of[string]("run"), Of[string]("task"), Of[string]("entrant"),
		Of[float64]("score"), Of[bool]("provisional"), Of[string]("body"),
	}, more...)
}

// AddResult appends a row under ResultColumns. A sheet, part or head does not know its
// run, which is null unless it is given.
func (w *Writer) AddResult(r schemas.Result, run string, body []byte, more ...any) error {
	var kind, task, entrant, score, provisional any
	switch {
	case r.Sheet != nil:
		kind, task, entrant = "sheet", r.Sheet.Task, r.Sheet.Entrant
		if s := r.Sheet.Score; s != nil {
			score, provisional = s.Points, s.Provisional
		}
	case r.Head != nil:
		kind, task = "head", r.Head.Task
	case r.Part != nil:
		kind = "part"
	default:
		kind, run = "standings", r.Standings.Run
	}
	return w.Add(append([]any{r.Contest, r.ID, kind, OrNull(run), task, entrant, score, provisional, string(body)}, more...)...)
}
