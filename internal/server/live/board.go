package live

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
)

// Standings have no entries if they are withheld, and no label that is not a column.
// In a confidential contest an entrant gets their own entry alone, with no rank.
func (s *Visibility) Standings() *schemas.Standings {
	if s.organiser {
		return s.board.standings
	}
	standings, _ := share(s, "standings", func() (*schemas.Standings, error) {
		seen, entries := *s.board.standings, s.board.standings.Entries
		seen.Warnings, seen.Entries, seen.Aliases, seen.Withheld = nil, nil, nil, s.withheld
		switch {
		case s.withheld:
			seen.Columns, entries = nil, nil
		case s.alone():
			own, listed := s.board.entry(s.entrant)
			if own.Rank, entries = 0, nil; listed {
				entries = []schemas.Standing{own}
			}
			seen.Columns = slices.DeleteFunc(slices.Clone(seen.Columns), func(c schemas.Column) bool {
				return c.Type == schemas.ColumnText && own.Labels[c.Name] == ""
			})
		}
		for _, entry := range entries {
			entry.Labels, entry.Notes = maps.Clone(entry.Labels), nil
			maps.DeleteFunc(entry.Labels, func(name, _ string) bool {
				return !slices.ContainsFunc(seen.Columns, func(c schemas.Column) bool { return c.Name == name && c.Type == schemas.ColumnText })
			})
			seen.Entries = append(seen.Entries, entry)
		}
		return &seen, nil
	})
	return standings
}

// tasks has the sheets that this viewer's boards and charts may be made from.
func (s *Visibility) tasks(ctx context.Context) ([]schemas.TaskResults, error) {
	if s.alone() {
		return s.board.tasksOf(ctx, s.entrant)
	}
	return s.board.tasks(ctx)
}

// Board returns a Board as JSON. It changes only with what the viewer may see.
func (s *Visibility) Board(ctx context.Context) (json.RawMessage, error) {
	scores, err := share(s, "scores", func() ([]byte, error) { return schemas.Marshal(s.scores()) })
	if err != nil {
		return nil, err
	}
	stamp, err := schemas.Marshal(Stamp{Version: s.version(ctx, scores), You: s.entrant, RunsVersion: s.runsVersion})
	if err != nil {
		return nil, err
	}
	// The two objects are joined, so that a long board is encoded once for all entrants.
	return slices.Concat(scores[:len(scores)-1], []byte(","), stamp[1:]), nil
}

func (s *Visibility) scores() Scores {
	standings := s.Standings()
	b := Scores{
		Contest: s.board.contest, Track: standings.Track, Split: standings.Split, Splits: standings.Splits, Withheld: standings.Withheld,
		Confidential: s.confidential, Method: standings.Method,
		Columns: append([]schemas.Column{}, standings.Columns...), Entries: append([]schemas.Standing{}, standings.Entries...),
	}
	if !s.confidential {
		b.FreezeAt = s.settings.FreezeAt
	}
	if s.organiser {
		b.Run, b.Runs, b.Jobs, b.Warnings = standings.RunName(), s.runs, &standings.Jobs, standings.Warnings
	}
	return b
}

// version hashes the answers that the viewer can get, and nothing behind them. One
// that cannot be had now is left out, so that the board outlasts a fault of ClickHouse.
func (s *Visibility) version(ctx context.Context, scores []byte) string {
	version, _ := share(s, "version", func() (string, error) {
		if s.organiser {
			return digest(s.board.published.Heads, s.board.published.Entries, s.board.published.Parts), nil
		}
		overview, err := s.Overview(ctx)
		return digest(scores, overview), err
	})
	if s.entrant == "" {
		return version
	}
	own, _ := s.Explain(ctx, s.entrant)
	return digest(version, own)
}

func digest(values ...any) string {
	content, _ := schemas.Marshal(values) // they were decoded from JSON
	return fmt.Sprintf("%x", sha256.Sum256(content))[:16]
}

// TaskBoard ranks the entrants on one task.
func (s *Visibility) TaskBoard(ctx context.Context, id string) (*schemas.Standings, error) {
	tasks, err := s.tasks(ctx)
	at := slices.IndexFunc(tasks, func(t schemas.TaskResults) bool { return t.ID == id })
	switch {
	case err != nil:
		return nil, err
	case at < 0:
		return nil, fmt.Errorf("the task %q was %w", id, ErrNotFound)
	case s.withheld:
		return s.Standings(), nil
	}
	board := report.OfTask(s.Standings(), tasks[at])
	if s.alone() && len(board.Entries) > 0 {
		board.Entries[0].Rank = 0
	}
	return board, nil
}

// Diff compares two boards, for an organiser.
func Diff(ctx context.Context, a, b *Visibility) ([]report.Move, error) {
	if !a.organiser || !b.organiser {
		return nil, ErrForbidden
	}
	before, errA := a.board.tasks(ctx)
	after, errB := b.board.tasks(ctx)
	return report.Diff(report.Side{Standings: a.board.standings, Tasks: before}, report.Side{Standings: b.board.standings, Tasks: after}), cmp.Or(errA, errB)
}
