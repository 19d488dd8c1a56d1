package buildservice

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	// patience is how long a request waits for the stages.
	patience = 10 * time.Second
	// firstLook is how often it looks for a contest that has no results yet.
	firstLook = 50 * time.Millisecond
)

var errBehind = Fail(Unavailable, "the results do not show this program yet; try again")

func (s *Service) see(contest string) (*live.Visibility, error) {
	return s.Hub.See(access.Grant{Role: access.Organiser}, live.Query{Contest: contest})
}

// view is a program in the contest's current results.
type view struct {
	// visible is nil until the contest has results.
	visible    *live.Visibility
	tasks      []schemas.TaskResults
	found      bool
	sheet      schemas.Sheet
	submission schemas.Submission
}

func (s *Service) look(ctx context.Context, contest string) (v view, err error) {
	if v.visible, err = s.see(contest); errors.Is(err, live.ErrNotFound) {
		return v, nil
	} else if err != nil {
		return v, err
	}
	v.tasks, err = v.visible.Details(ctx, "")
	return v, err
}

// of finds a program by the time of its fact. A roster may have put it under
// another name, and then nobody else's may have that time.
func (v view) of(p program) view {
	at := slices.IndexFunc(v.tasks, func(t schemas.TaskResults) bool { return t.ID == labOf(p.Task) })
	if at < 0 {
		return v
	}
	matches := 0
	for sheet, submission := range schemas.Submissions(v.tasks[at : at+1]) {
		if submission.Recorded != p.Time {
			continue
		}
		if v.sheet, v.submission, matches = sheet, submission, matches+1; sheet.Entrant == p.Name {
			matches = 1
			break
		}
	}
	v.found = matches == 1
	return v
}

func (v view) ignored() bool { return v.found && v.submission.Verdict == schemas.VerdictIgnored }

func undecided(verdict string) bool {
	return verdict == schemas.VerdictPending || verdict == schemas.VerdictErrored
}

// queued reports that a job of the program is still to be run.
func queued(sheet schemas.Sheet, s schemas.Submission) bool {
	return sheet.Score != nil && sheet.Score.Provisional &&
		(undecided(s.Verdict) || slices.ContainsFunc(s.Tests, func(t schemas.Test) bool { return undecided(t.Verdict) }))
}

func (v view) queued() bool { return v.found && queued(v.sheet, v.submission) }

func (s *Service) await(ctx context.Context, contest string, p program, ready func(view) bool) (view, error) {
	for late := time.After(patience); ; {
		v, err := s.look(ctx, contest)
		if v = v.of(p); err != nil || ready(v) {
			return v, err
		}
		var changed <-chan struct{}
		var again <-chan time.Time
		if v.visible != nil {
			changed = v.visible.Changed
		} else {
			again = time.After(firstLook)
		}
		select {
		case <-changed:
		case <-again:
		case <-late:
			return v, errBehind
		case <-ctx.Done():
			return v, ctx.Err()
		}
	}
}

func (s *Service) programStatus(ctx context.Context, r Request) (*Reply, error) {
	id, p, err := s.program(ctx, r)
	if err != nil {
		return nil, err
	}
	v, err := s.look(ctx, r.Contest)
	if err != nil {
		return nil, err
	}
	reply := succeed(empty, "")
	reply.Status = awaiting(p)
	if v = v.of(p); v.visible == nil {
		return reply, nil
	} else if v.queued() {
		reply.Message = v.submission.Reason
		v.placeInQueue(reply.Status, p)
		return reply, nil
	}
	e, err := s.gather(ctx, r.Contest, p, v.submission)
	switch {
	case err != nil:
		return nil, err
	case v.visible.Standings().Offset < e.offset:
		return reply, nil
	case !v.found || v.ignored():
		return nil, Fail(NotFound, "program %d was deleted, or an override leaves it out", id)
	case undecided(v.submission.Verdict):
		return nil, Fail(NotFound, "program %d was replaced before it was tested; set counts=best to have every version tested", id)
	}
	reply.Message = v.submission.Reason
	t := translation{ctx: ctx, blobs: s.Pipeline.Blobs, evidence: e}
	t.finish(reply.Status, v.submission)
	return reply, t.err
}

// placeInQueue leaves a program that a fault of ours holds up as awaiting its tests.
func (v view) placeInQueue(result *programResult, p program) {
	if v.submission.Job != "" && v.submission.Verdict != schemas.VerdictErrored {
		result.Status = programTesting
		return
	}
	for sheet, other := range schemas.Submissions(v.tasks) {
		if other.Recorded < p.Time && queued(sheet, other) {
			result.QueueItems++
		}
	}
}

// evidence is what the facts add to a submission's result.
type evidence struct {
	// offset is that of the last input that bears on it. Results from before
	// that are those of a task that has since been replaced, or the like.
	offset     int64
	assignment event.Assignment
	// outcomes are by the key of their job.
	outcomes map[string][]byte
}

func (s *Service) gather(ctx context.Context, contest string, p program, submission schemas.Submission) (evidence, error) {
	e := evidence{outcomes: map[string][]byte{submission.Job: nil}}
	for _, test := range submission.Tests {
		e.outcomes[test.Job] = nil
	}
	wait, cancel := context.WithTimeoutCause(ctx, patience, errBehind)
	defer cancel()
	if err := s.Pipeline.AwaitFacts(wait); err != nil {
		return e, err
	}
	var assignment schemas.Fact
	name, seen := labOf(p.Task), map[string]bool{}
	err := s.Pipeline.Log.Scan(ctx, schemas.TopicFacts, contest, func(record stream.Record) error {
		fact, err := schemas.DecodeFact(record.Value)
		switch {
		case err != nil, fact.Task != name, seen[fact.ID], fact.Kind == event.KindHandIn && fact.Entrant != p.Name:
			return nil //nolint:nilerr // a stage makes a dead letter of it
		case fact.Kind == schemas.KindAnswer:
			var answer schemas.Answer
			err = schemas.Unmarshal(fact.Data, &answer)
			if held, wanted := e.outcomes[answer.Key]; wanted && held == nil && answer.Status != schemas.Errored {
				e.outcomes[answer.Key] = slices.Clone(answer.Outcome)
			}
			return err
		case fact.Kind == event.KindAssignment && fact.Replaces(&assignment):
			assignment, e.assignment = fact, event.Assignment{}
			err = schemas.Unmarshal(fact.Data, &e.assignment)
		}
		e.offset, seen[fact.ID] = record.Offset, true
		return err
	})
	return e, err
}

func (s *Service) taskList(ctx context.Context, r Request) (*Reply, error) {
	l, err := s.readLedger(ctx, r.Contest)
	if err != nil {
		return nil, err
	}
	list := []named{}
	for _, id := range slices.Sorted(maps.Keys(l.tasks)) {
		list = append(list, named{id, l.tasks[id].Name})
	}
	return succeed(list, ""), nil
}

// listPrograms lists those that the results show as unfinished.
func (s *Service) listPrograms(ctx context.Context, r Request) (*Reply, error) {
	only, err := parseID("task", r.Param("task"))
	l, readErr := s.readLedger(ctx, r.Contest)
	v, lookErr := s.look(ctx, r.Contest)
	if err := cmp.Or(err, readErr, lookErr); err != nil {
		return nil, err
	}
	type receipt struct {
		lab  string
		time int64
	}
	waiting := map[receipt]bool{}
	for sheet, submission := range schemas.Submissions(v.tasks) {
		if queued(sheet, submission) {
			waiting[receipt{sheet.Task, submission.Recorded}] = true
		}
	}
	list := []named{}
	for _, p := range l.programs {
		if (only == 0 || p.Task == only) && waiting[receipt{labOf(p.Task), p.Time}] && v.of(p).queued() {
			list = append(list, named{l.ids[p], p.Name})
		}
	}
	return succeed(list, ""), nil
}
