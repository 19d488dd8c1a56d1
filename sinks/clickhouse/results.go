package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
