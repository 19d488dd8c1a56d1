package grade

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// pageSize is the most submissions and tests in one published sheet, unless a
// single submission has more. Paging keeps records
// small, and a new submission leaves the earlier pages as they were.
const pageSize = 250

// maxWarnings is the most warnings that standings list in full.
const maxWarnings = 50

// encodeTask returns the id of a task's head, and those of its sheets and head
// that have not been published yet.
func (c *contest) encodeTask(task grading.Task) (string, []stream.Record, error) {
	var records []stream.Record
	publish := func(result schemas.Result) (string, error) {
		result.Contest = c.name
		if err := result.Seal(); err != nil || c.published[result.ID] {
			return result.ID, err
		}
		record, err := stream.Event(schemas.TopicResults, c.name, result.ID, &result)
		records = append(records, record)
		return result.ID, err
	}
	head := schemas.Head{Task: task.ID, Title: task.Title}
	for _, sheet := range task.Sheets {
		for _, page := range paginate(sheet) {
			id, err := publish(schemas.Result{Sheet: &page})
			if err != nil {
				return "", nil, fmt.Errorf("sheet of %s: %w", sheet.Entrant, err)
			}
			head.Sheets = append(head.Sheets, id)
		}
	}
	id, err := publish(schemas.Result{Head: &head})
	return id, records, err
}

func paginate(sheet schemas.Sheet) []schemas.Sheet {
	var pages []schemas.Sheet
	for rest := sheet.Submissions; len(rest) > 0 || len(pages) == 0; sheet.Score, sheet.Notes = nil, nil {
		n := 0
		for size := 0; n < len(rest) && (n == 0 || size+len(rest[n].Tests) < pageSize); n++ {
			size += 1 + len(rest[n].Tests)
		}
		sheet.Submissions, rest = rest[:n], rest[n:]
		pages = append(pages, sheet)
	}
	return pages
}

// standings totals and ranks the graded tasks.
func (c *contest) standings(b *board) (stream.Record, error) {
	standings := schemas.Standings{Run: b.name, Rules: b.Rules, Split: b.Split, Splits: b.splits, Until: b.Until, Retired: b.retired, Rescore: b.Rescore}
	if b.retired {
		return c.encodeStandings(standings)
	}
	standings.AllJobs = b.allJobs
	var tasks []grading.Task
	standings.OpenUntil = map[string]int64{}
	for _, id := range slices.Sorted(maps.Keys(b.tasks)) {
		task := b.tasks[id]
		if !task.Absent {
			standings.Heads = append(standings.Heads, task.head)
		}
		if !task.Absent && !task.ignored {
			tasks = append(tasks, task.Task)
		}
		if task.OpenUntil != 0 {
			standings.OpenUntil[id] = task.OpenUntil
		}
		standings.Jobs.Add(task.jobs)
		standings.Warnings = append(standings.Warnings, task.Warnings...)
	}
	var board grading.Board
	past := c.pasts[b.cut]
	if err := guard(func() { board = past.Facts().Board(tasks, b.Run) }); err != nil {
		return stream.Record{}, err
	}
	board.Entries = amendBoard(board.Entries, past.Overrides("", b.Split))
	standings.Withheld, standings.Weights, standings.Aliases = board.Withheld, board.Weights, board.Aliases
	standings.Columns, standings.Entries, standings.Method = board.Columns, grading.Rank(board.Entries), board.Method
	for _, rule := range c.Unheeded() {
		board.Warnings = append(board.Warnings, fmt.Sprintf("the setting %s has no effect on the %s track", rule, c.Track().Name))
	}
	standings.Warnings = append(board.Warnings, standings.Warnings...)
	if more := len(standings.Warnings) - maxWarnings; more > 0 {
		standings.Warnings = append(standings.Warnings[:maxWarnings], fmt.Sprintf("%d more warnings", more))
	}
	return c.encodeStandings(standings)
}

// failure returns standings that say the grader failed, in place of scores.
func (c *contest) failure(cause error) ([]stream.Record, error) {
	names := map[string]bool{schemas.MainRun: true}
	for _, name := range slices.Concat(c.Runs(), slices.Collect(maps.Keys(c.boards))) {
		names[name] = true
	}
	var records []stream.Record
	for _, name := range slices.Sorted(maps.Keys(names)) {
		record, err := c.encodeStandings(schemas.Standings{Run: name, Error: cause.Error(), Retired: c.Settings().Removed})
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func (c *contest) encodeStandings(standings schemas.Standings) (stream.Record, error) {
	standings.Track, standings.Grader, standings.Offset = c.Track().Name, version(c.registry), c.offset
	standings.Settings, standings.Independent, standings.Personal = c.Settings(), c.Track().Independent, c.Track().Personal
	standings.Shown = standings.RunName() == c.Shown()
	result := schemas.Result{Contest: c.name, Standings: &standings}
	if err := result.Seal(); err != nil {
		return stream.Record{}, err
	}
	return stream.Event(schemas.TopicResults, c.name, result.ID, &result)
}
