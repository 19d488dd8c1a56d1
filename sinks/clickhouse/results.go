package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/scoreline/scoreline/schemas"
)

// ErrNoStandings is returned for a contest or run that has not been graded.
var ErrNoStandings = errors.New("no standings")

// Standings returns the current standings of a run.
func (s *Store) Standings(ctx context.Context, contest, run string) (*schemas.Standings, error) {
	results, err := s.results(ctx, `
		SELECT body FROM stored_latest WHERE contest = {contest:String} AND run = {run:String} ORDER BY revision DESC LIMIT 1`,
		ch.Named("contest", contest), ch.Named("run", run))
	if err != nil {
		return nil, err
	}
	if len(results) == 0 || results[0].Standings.Retired {
		return nil, ErrNoStandings
	}
	return results[0].Standings, nil
}

// Board is Standings as readers ask for them. The run "" is the one that is shown,
// and the split "" the first. Standings that could not be graded are an error.
func (s *Store) Board(ctx context.Context, contest, run, split string) (*schemas.Standings, error) {
	board, err := s.Standings(ctx, contest, cmp.Or(run, schemas.MainRun))
	if err == nil && run == "" && !board.Shown {
		board, err = s.Standings(ctx, contest, board.Settings.Shown())
	}
	if err == nil && board.Error == "" && split != "" && split != board.Split {
		board, err = s.Standings(ctx, contest, schemas.BoardName(board.RunName(), split))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", contest, err)
	} else if board.Error != "" {
		return nil, fmt.Errorf("%s could not be graded, through a fault in Scoreline: %s", contest, board.Error)
	}
	return board, nil
}

// AllStandings returns the current standings of every run, by contest and run.
// With a contest other than "", it returns only that one's.
func (s *Store) AllStandings(ctx context.Context, contest string) ([]schemas.Result, error) {
	all, err := s.results(ctx, `SELECT body FROM stored_latest WHERE {contest:String} IN ('', contest)
		ORDER BY contest, run != 'main', run, revision DESC LIMIT 1 BY contest, run`, ch.Named("contest", contest))
	return slices.DeleteFunc(all, func(r schemas.Result) bool { return r.Standings.Retired }), err
}

// ResultsByID returns those of a contest's sheets and heads that are stored.
func (s *Store) ResultsByID(ctx context.Context, contest string, ids []string) ([]schemas.Result, error) {
	const where = " WHERE contest = {contest:String} AND id IN splitByChar(',', {ids:String})"
	var all []schemas.Result
	for some := range slices.Chunk(ids, 1000) { // a parameter has a size limit
		results, err := s.results(ctx, "SELECT body FROM stored_heads"+where+" UNION ALL SELECT body FROM stored_sheets"+where,
			ch.Named("contest", contest), ch.Named("ids", strings.Join(some, ",")))
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}

// Task is a task's results at one revision.
type Task struct {
	ID, Title string
	// Sheets has one whole sheet per entrant, in order of entrant.
	Sheets []schemas.Sheet
}

// Submissions yields each submission with its sheet.
func Submissions(tasks []Task) iter.Seq2[schemas.Sheet, schemas.Submission] {
	return func(yield func(schemas.Sheet, schemas.Submission) bool) {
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

// Tasks returns the results behind the given standings, however many newer ones
// have come since. With an entrant, it leaves out the sheets of all others.
func (s *Store) Tasks(ctx context.Context, contest string, standings *schemas.Standings, entrant string) ([]Task, error) {
	const fromHeads = `FROM stored_heads WHERE contest = {contest:String} AND id IN (
		SELECT arrayJoin(heads) FROM stored_standings
		WHERE contest = {contest:String} AND run = {run:String} AND revision = {revision:UInt64})`
	stored, err := s.results(ctx, `SELECT body `+fromHeads+` UNION ALL
		SELECT body FROM stored_sheets WHERE contest = {contest:String} AND {entrant:String} IN ('', entrant)
		AND id IN (SELECT arrayJoin(sheets) `+fromHeads+`)`,
		ch.Named("contest", contest), ch.Named("run", standings.Run), ch.Named("entrant", entrant),
		ch.Named("revision", revision(standings)))
	if err != nil {
		return nil, err
	}
	byID := make(map[string]schemas.Result, len(stored))
	for _, result := range stored {
		byID[result.ID] = result
	}
	return Assemble(standings, byID)
}

// Assemble lays out the heads and sheets that standings name. It passes over a missing sheet.
func Assemble(standings *schemas.Standings, byID map[string]schemas.Result) ([]Task, error) {
	tasks := make([]Task, len(standings.Heads))
	for i, id := range standings.Heads {
		head := byID[id].Head
		if head == nil {
			return nil, fmt.Errorf("ClickHouse lacks the result %s; `scoreline rebuild` restores it", id)
		}
		tasks[i] = Task{ID: head.Task, Title: head.Title, Sheets: joinPages(head, byID)}
	}
	return tasks, nil
}

func joinPages(head *schemas.Head, byID map[string]schemas.Result) []schemas.Sheet {
	var sheets []schemas.Sheet
	for _, id := range head.Sheets {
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

func (s *Store) results(ctx context.Context, query string, args ...any) ([]schemas.Result, error) {
	var rows []struct {
		Body string `ch:"body"`
	}
	s.queries.Add(1)
	if err := s.reader.Select(ctx, &rows, query, args...); err != nil {
		return nil, fmt.Errorf("ClickHouse: %w", err)
	}
	results := make([]schemas.Result, len(rows))
	for i, row := range rows {
		var err error
		if results[i], err = schemas.DecodeResult([]byte(row.Body)); err != nil {
			return nil, fmt.Errorf("a stored result: %w", err)
		}
	}
	return results, nil
}
