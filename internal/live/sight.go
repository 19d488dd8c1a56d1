package live

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/access"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

var (
	// ErrNotFound is also the answer for what the viewer may not know of.
	ErrNotFound = errors.New("not found")
	// ErrForbidden is returned for another entrant's details.
	ErrForbidden = errors.New("only organisers and that entrant may see this")
)

// Query picks a board. Only organisers can name a run.
type Query struct{ Contest, Run, Split string }

// Sight is one board as one viewer may see it. Nothing leaves this package by another way.
type Sight struct {
	viewer access.Grant
	// board is what all such viewers see, and own where an entrant's details come from.
	board, own *snapshot
	settings   schemas.Settings
	runs       []string
	// Changed is closed when there may be something newer.
	Changed <-chan struct{}
}

// See finds the board that a query means for this viewer.
func (h *Hub) See(viewer access.Grant, q Query) (*Sight, error) {
	boards, changed := h.boards(q.Contest)
	s, main := &Sight{viewer: viewer, Changed: changed}, boards[schemas.MainRun]
	if main == nil || main.standings.Retired || main.standings.Settings.Private && !s.organiser() && !viewer.Enters(q.Contest) {
		return nil, fmt.Errorf("the contest %q was %w", q.Contest, ErrNotFound)
	}
	s.settings = main.standings.Settings
	run := schemas.MainRun
	if !main.standings.Shown {
		run = s.settings.Shown()
	}
	if s.organiser() {
		run, s.runs = cmp.Or(q.Run, run), runsOf(boards)
	}
	if s.own = pick(boards, run, q.Split); s.own == nil {
		return nil, fmt.Errorf("that run or split of %q was %w", q.Contest, ErrNotFound)
	}
	if s.board = s.own; s.settings.FreezeAt != 0 && !s.organiser() {
		if s.board = pick(boards, schemas.FrozenRun, q.Split); s.board == nil {
			return nil, fmt.Errorf("the frozen board of %q was %w", q.Contest, ErrNotFound)
		}
		if !s.own.standings.Independent { // the entrant's own results would tell of others' later work
			s.own = s.board
		}
	}
	if failure := s.board.standings.Error; failure != "" {
		return nil, fmt.Errorf("%s could not be graded, through a fault in Scoreline: %s", q.Contest, failure)
	}
	return s, nil
}

func pick(boards map[string]*snapshot, run, split string) *snapshot {
	b := boards[run]
	if b != nil && split != "" && split != b.standings.Split {
		b = boards[schemas.BoardName(run, split)]
	}
	if b == nil || b.standings.Retired {
		return nil
	}
	return b
}

func runsOf(boards map[string]*snapshot) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(boards)), func(name string) bool {
		return boards[name].standings.Retired || name != boards[name].standings.RunName()
	})
}

func (s *Sight) organiser() bool { return s.viewer.Role == access.Organiser }
func (s *Sight) withheld() bool  { return s.board.standings.Withheld && !s.organiser() }

// Contests lists those that the viewer may know of.
func (h *Hub) Contests(viewer access.Grant) []Summary {
	summaries := []Summary{}
	for _, name := range h.names() {
		s, err := h.See(viewer, Query{Contest: name})
		if err != nil {
			continue
		}
		standings := s.Standings()
		summary := Summary{Contest: name, Track: standings.Track, Tasks: len(standings.Heads), Entrants: len(standings.Entries), Private: s.settings.Private}
		summary.Provisional = slices.ContainsFunc(standings.Entries, func(e schemas.Standing) bool { return e.Provisional })
		if len(standings.Entries) > 0 && standings.Entries[0].Score != nil {
			summary.Leader = cmp.Or(standings.Entries[0].Labels["name"], standings.Entries[0].Entrant)
		}
		summaries = append(summaries, summary)
	}
	return summaries
}

// Standings have no entries if they are withheld, and no label that is not a column.
func (s *Sight) Standings() *schemas.Standings {
	if s.organiser() {
		return s.board.standings
	}
	standings, _ := memo(s.board, "public standings", func() (*schemas.Standings, error) {
		public := *s.board.standings
		public.Warnings, public.Entries = nil, nil
		if s.withheld() {
			public.Columns = nil
			return &public, nil
		}
		for _, entry := range s.board.standings.Entries {
			entry.Labels, entry.Notes = maps.Clone(entry.Labels), nil
			maps.DeleteFunc(entry.Labels, func(name, _ string) bool {
				return !slices.Contains(public.Columns, schemas.Column{Name: name, Type: schemas.ColumnText})
			})
			public.Entries = append(public.Entries, entry)
		}
		return &public, nil
	})
	return standings
}

// Board returns a Board as JSON. It changes only with what the viewer may see.
func (s *Sight) Board() (json.RawMessage, error) {
	return memo(s.board, fmt.Sprint("board", s.organiser(), s.settings.FreezeAt, s.runs), func() (json.RawMessage, error) {
		standings := s.Standings()
		b := Board{
			Contest: s.board.contest, Track: standings.Track, Split: standings.Split, Splits: standings.Splits, Withheld: standings.Withheld,
			FreezeAt: s.settings.FreezeAt, Method: standings.Method,
			Columns: append([]schemas.Column{}, standings.Columns...), Entries: append([]schemas.Standing{}, standings.Entries...),
		}
		if !s.withheld() {
			content, err := schemas.Marshal([]any{standings.Heads, b.Entries})
			if err != nil {
				return nil, err
			}
			b.Version = fmt.Sprintf("%x", sha256.Sum256(content))[:16]
		}
		if s.organiser() {
			b.Run, b.Runs, b.Jobs, b.Warnings = standings.RunName(), s.runs, &standings.Jobs, standings.Warnings
		}
		return schemas.Marshal(b)
	})
}

// TaskBoard ranks the entrants on one task.
func (s *Sight) TaskBoard(ctx context.Context, id string) (*schemas.Standings, error) {
	tasks, err := s.board.tasks(ctx)
	at := slices.IndexFunc(tasks, func(t clickhouse.Task) bool { return t.ID == id })
	switch {
	case err != nil:
		return nil, err
	case at < 0:
		return nil, fmt.Errorf("the task %q was %w", id, ErrNotFound)
	case s.withheld():
		return s.Standings(), nil
	}
	return report.OfTask(s.Standings(), tasks[at]), nil
}

// Details returns one entrant's sheets. With "" it returns all for an organiser,
// and their own for an entrant.
func (s *Sight) Details(ctx context.Context, entrant string) ([]clickhouse.Task, error) {
	if !s.organiser() {
		if entrant = cmp.Or(entrant, s.viewer.Entrant); !s.viewer.Enters(s.own.contest) || entrant != s.viewer.Entrant {
			return nil, ErrForbidden
		}
	}
	all, err := s.own.tasks(ctx)
	if err != nil || entrant == "" {
		return all, err
	}
	tasks := make([]clickhouse.Task, len(all))
	for i, task := range all {
		tasks[i] = clickhouse.Task{ID: task.ID, Title: task.Title}
		for _, sheet := range task.Sheets {
			switch {
			case sheet.Entrant != entrant:
				continue
			case s.withheld():
				sheet = report.Withhold(sheet)
			case !s.organiser():
				sheet = report.ForEntrant(sheet)
			}
			tasks[i].Sheets = append(tasks[i].Sheets, sheet)
		}
	}
	return tasks, nil
}

// Explain returns one entrant's results in full.
func (s *Sight) Explain(ctx context.Context, entrant string) (Explanation, error) {
	tasks, err := s.Details(ctx, entrant)
	standings := s.Standings()
	e := Explanation{Contest: s.board.contest, Entrant: entrant, Method: standings.Method, Tasks: []TaskSheet{}}
	if at := slices.IndexFunc(standings.Entries, func(e schemas.Standing) bool { return e.Entrant == entrant }); at >= 0 {
		e.Standing = new(standings.Entries[at])
		e.Standing.Notes = s.board.standings.Entries[at].Notes // the viewer is this entrant, or an organiser
	}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			e.Tasks = append(e.Tasks, TaskSheet{Title: task.Title, Sheet: sheet})
		}
	}
	if err == nil && e.Standing == nil && len(e.Tasks) == 0 && s.organiser() {
		err = fmt.Errorf("the entrant %q was %w", entrant, ErrNotFound)
	}
	return e, err
}

// Diff compares two boards, for an organiser.
func Diff(ctx context.Context, a, b *Sight) ([]report.Move, error) {
	if !a.organiser() || !b.organiser() {
		return nil, ErrForbidden
	}
	before, errA := a.board.tasks(ctx)
	after, errB := b.board.tasks(ctx)
	return report.Diff(report.Side{Standings: a.board.standings, Tasks: before}, report.Side{Standings: b.board.standings, Tasks: after}), cmp.Or(errA, errB)
}

// Exhibit finds a blob among the exhibits that the viewer may see of an entrant.
func (s *Sight) Exhibit(ctx context.Context, entrant, blob string) (schemas.Exhibit, error) {
	tasks, err := s.Details(ctx, entrant)
	if err != nil {
		return schemas.Exhibit{}, err
	}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			for _, submission := range sheet.Submissions {
				exhibits := slices.Clone(submission.Exhibits)
				for _, test := range submission.Tests {
					exhibits = append(exhibits, test.Exhibits...)
				}
				if at := slices.IndexFunc(exhibits, func(e schemas.Exhibit) bool { return e.Blob == blob }); at >= 0 {
					return exhibits[at], nil
				}
			}
		}
	}
	return schemas.Exhibit{}, fmt.Errorf("the exhibit was %w", ErrNotFound)
}
