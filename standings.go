package scoreline

import (
	"context"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// ErrNotFound matches the error for a contest, run or split that does not exist.
var ErrNotFound = clickhouse.ErrNoStandings

// Query picks a board. Without a Run it is the one that is shown, and without a Split the first.
type Query struct{ Contest, Run, Split string }

// Standings are a leaderboard, as an organiser sees it.
type Standings struct {
	Contest, Track, Run, Split string
	// Entries are in order of rank.
	Entries []schemas.Standing
	// Warnings point at inputs that look wrong or incomplete.
	Warnings []string
}

func standingsOf(contest string, s *schemas.Standings) *Standings {
	return &Standings{Contest: contest, Track: s.Track, Run: s.RunName(), Split: s.Split, Entries: s.Entries, Warnings: s.Warnings}
}

// Standings returns a board as it is now.
func (p *Pipeline) Standings(ctx context.Context, q Query) (*Standings, error) {
	return within(ctx, p, func(ctx context.Context) (*Standings, error) {
		board, err := p.open.Store.Board(ctx, q.Contest, q.Run, q.Split)
		if err != nil {
			return nil, err
		}
		return standingsOf(q.Contest, board), nil
	})
}

// Sheets returns what an entrant did on each task, or with "" what all did: every
// verdict with its reason, hidden tests included, and the arithmetic.
func (p *Pipeline) Sheets(ctx context.Context, q Query, entrant string) ([]schemas.Sheet, error) {
	return within(ctx, p, func(ctx context.Context) (sheets []schemas.Sheet, err error) {
		board, err := p.open.Store.Board(ctx, q.Contest, q.Run, q.Split)
		if err != nil {
			return nil, err
		}
		tasks, err := p.open.Store.Tasks(ctx, q.Contest, board, entrant)
		for _, task := range tasks {
			sheets = append(sheets, task.Sheets...)
		}
		return sheets, err
	})
}
