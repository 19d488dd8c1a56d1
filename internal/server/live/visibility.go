package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/schemas"
)

var (
	// ErrNotFound is also the answer for what the viewer may not know of.
	ErrNotFound = errors.New("not found")
	// ErrForbidden is returned for another entrant's details.
	ErrForbidden = errors.New("only organisers and that entrant may see this")
	// ErrUnavailable is returned while the parts of a board cannot be had.
	ErrUnavailable = errors.New("cannot be read just now")
)

// Query picks a board. Only organisers can name a run.
type Query struct{ Contest, Run, Split string }

// Visibility is one board as one viewer may see it. Nothing leaves this package by another way.
type Visibility struct {
	organiser bool
	presenter Presenter
	// entrant is the viewer's id in this contest, if they have one.
	entrant string
	// board is what all such viewers see, and own where an entrant's details come from.
	board, own  *snapshot
	settings    schemas.Settings
	runs        []string
	runsVersion int64
	// confidential is the contest's state, whoever the viewer is.
	confidential bool
	// withheld keeps the board's scores from this viewer, and ownWithheld their own too.
	withheld, ownWithheld bool
	// open lists, in order, the tasks on which this viewer may not yet learn what others found.
	open []string
	// Changed is closed when there may be something newer.
	Changed <-chan struct{}
}

// See finds the board that a query means for this viewer.
func (h *Hub) See(viewer access.Grant, q Query) (*Visibility, error) {
	boards, changed := h.boards(q.Contest)
	s, main := &Visibility{organiser: viewer.Role == access.Organiser, Changed: changed}, boards[schemas.MainRun]
	if main == nil || main.standings.Retired || private(main.standings) && !s.organiser && !viewer.Enters(q.Contest) {
		return nil, fmt.Errorf("the contest %q was %w", q.Contest, ErrNotFound)
	}
	s.presenter = h.presenters[main.standings.Track]
	s.settings, s.confidential = main.standings.Settings, main.standings.Confidential()
	run := schemas.MainRun
	if !main.standings.Shown {
		run = s.settings.Shown()
	}
	if s.organiser {
		run, s.runs = cmp.Or(q.Run, run), runsOf(boards)
		if len(s.runs) > 1 {
			s.runsVersion = sumOffsets(boards)
		}
	}
	if s.own = pick(boards, run, q.Split); s.own == nil {
		return nil, fmt.Errorf("that run or split of %q was %w", q.Contest, ErrNotFound)
	}
	if s.board = s.own; s.settings.FreezeAt != 0 && !s.organiser && !s.confidential {
		if s.board = pick(boards, schemas.FrozenRun, q.Split); s.board == nil {
			return nil, fmt.Errorf("the frozen board of %q was %w", q.Contest, ErrNotFound)
		}
	}
	if failure := s.board.standings.Error; failure != "" {
		return nil, fmt.Errorf("%s could not be graded, through a fault in Scoreline: %s", q.Contest, failure)
	}
	for _, b := range []**snapshot{&s.own, &s.board} {
		var err error
		if *b, err = (*b).whole(context.Background()); err != nil { // other viewers may be waiting for it
			return nil, fmt.Errorf("%s %w: %w", q.Contest, ErrUnavailable, err)
		}
	}
	if !s.organiser {
		s.restrict()
	}
	if viewer.Enters(q.Contest) {
		s.entrant = s.own.idOf(viewer.Entrant)
	}
	return s, nil
}

func private(main *schemas.Standings) bool { return main.Settings.Private || main.Confidential() }

// restrict keeps back what either the live board or a frozen one keeps back.
func (s *Visibility) restrict() {
	now := time.Now().UnixMilli()
	for _, b := range []*snapshot{s.own, s.board} {
		for task, deadline := range b.standings.OpenUntil {
			if now <= deadline {
				s.open = append(s.open, task)
			}
		}
	}
	slices.Sort(s.open)
	s.ownWithheld = s.own.standings.Withheld
	s.withheld = s.ownWithheld || s.board.standings.Withheld
	if !s.own.standings.Independent { // the entrant's own results would tell of others' later work
		s.own = s.board
	}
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

// idOf returns the id of whoever goes by a name, such as a student's address.
func (s *snapshot) idOf(name string) string {
	return cmp.Or(s.standings.Aliases[strings.ToLower(name)], name)
}

// Is reports whether the viewer is the entrant who goes by a name.
func (s *Visibility) Is(name string) bool { return s.entrant != "" && s.entrant == s.own.idOf(name) }

// alone reports that the viewer may know of no other entrant.
func (s *Visibility) alone() bool { return s.confidential && !s.organiser }

// isOpen takes every task of a track that has open ones to be so until a grader that states deadlines has seen it.
func (s *Visibility) isOpen(task string) bool {
	_, found := slices.BinarySearch(s.open, task)
	return found || !s.organiser && s.presenter.WhileOpen != nil && len(s.board.standings.OpenUntil) == 0
}

// share works a value out once for all viewers who see the same board. Its key holds all that sets them apart.
func share[T any](s *Visibility, name string, compute func() (T, error)) (T, error) {
	if s.alone() {
		return compute()
	}
	return memo(s.board, fmt.Sprintf("%s %t %t %t %d %q %q", name, s.organiser, s.confidential, s.withheld, s.settings.FreezeAt, s.runs, s.open), compute)
}

// Contests lists those that the viewer may know of.
func (h *Hub) Contests(viewer access.Grant) []Summary {
	summaries := []Summary{}
	for _, name := range h.names() {
		s, err := h.See(viewer, Query{Contest: name})
		if err != nil {
			continue
		}
		standings := s.Standings()
		summary := Summary{
			Contest: name, Track: standings.Track, Tasks: len(standings.Heads), Entrants: len(standings.Entries),
			Private: s.settings.Private || s.confidential, Confidential: s.confidential,
		}
		summary.Provisional = slices.ContainsFunc(standings.Entries, func(e schemas.Standing) bool { return e.Provisional })
		summary.Leader, summary.Tied = leaderOf(standings.Entries)
		summaries = append(summaries, summary)
	}
	return summaries
}

func leaderOf(entries []schemas.Standing) (name string, tied int) {
	if len(entries) == 0 || entries[0].Rank == 0 || *entries[0].Score <= 0 {
		return "", 0
	}
	for _, entry := range entries[1:] {
		if entry.Rank == entries[0].Rank {
			tied++
		}
	}
	return cmp.Or(entries[0].Labels["name"], entries[0].Entrant), tied
}
