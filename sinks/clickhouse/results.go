package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	return results[0].Standings.Whole(s.fetch(ctx, contest, "", partTable))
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
	all, err := s.Published(ctx, contest)
	for i := 0; i < len(all) && err == nil; i++ {
		all[i].Standings, err = all[i].Standings.Whole(s.fetch(ctx, all[i].Contest, "", partTable))
	}
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Published is AllStandings as the grader published them, with their long lists still in parts.
func (s *Store) Published(ctx context.Context, contest string) ([]schemas.Result, error) {
	all, err := s.results(ctx, `SELECT body FROM stored_latest WHERE {contest:String} IN ('', contest)
		ORDER BY contest, run != 'main', run, revision DESC LIMIT 1 BY contest, run`, ch.Named("contest", contest))
	return slices.DeleteFunc(all, func(r schemas.Result) bool { return r.Standings.Retired }), err
}

// The tables that hold results by id.
const (
	partTable  = "stored_parts"
	headTable  = "stored_heads"
	sheetTable = "stored_sheets"
)

// ResultsByID returns those of a contest's sheets, parts and heads that are stored.
func (s *Store) ResultsByID(ctx context.Context, contest string, ids []string) ([]schemas.Result, error) {
	return s.fetch(ctx, contest, "", partTable, headTable, sheetTable)(ids)
}

// fetch reads results by id from some tables. With an entrant, it leaves out the sheets of all others.
func (s *Store) fetch(ctx context.Context, contest, entrant string, tables ...string) schemas.Fetch {
	var selects []string
	for _, table := range tables {
		query := "SELECT body FROM " + table + " WHERE contest = {contest:String} AND id IN splitByChar(',', {ids:String})"
		if table == sheetTable {
			query += " AND {entrant:String} IN ('', entrant)"
		}
		selects = append(selects, query)
	}
	return func(ids []string) ([]schemas.Result, error) {
		var all []schemas.Result
		for some := range slices.Chunk(ids, 1000) { // a parameter has a size limit
			results, err := s.results(ctx, strings.Join(selects, " UNION ALL "),
				ch.Named("contest", contest), ch.Named("entrant", entrant), ch.Named("ids", strings.Join(some, ",")))
			if err != nil {
				return nil, err
			}
			all = append(all, results...)
		}
		return all, nil
	}
}

// Tasks returns the results behind the given standings, however many newer ones
// have come since. With an entrant, it leaves out the sheets of all others.
func (s *Store) Tasks(ctx context.Context, contest string, standings *schemas.Standings, entrant string) ([]schemas.TaskResults, error) {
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
	var rest []string // what lies behind parts
	for _, id := range standings.Heads {
		if head := byID[id].Head; head == nil {
			rest = append(rest, id)
		} else {
			rest = append(rest, head.Parts...)
		}
	}
	more, err := s.fetch(ctx, contest, entrant, partTable, headTable, sheetTable).Gather(rest)
	if err != nil {
		return nil, err
	}
	maps.Copy(byID, more)
	return schemas.Assemble(standings, byID)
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
