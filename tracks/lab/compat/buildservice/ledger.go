package buildservice

import (
	"context"
	"fmt"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// firstID lies above the ids that an LMS is likely to remember from buildservice,
// so that an old id finds nothing, and not another student's result.
const firstID = 1_000_001

// entry is a record of the requests topic. It has a task or a program.
type entry struct {
	V       int      `json:"v"`
	Task    *task    `json:"task,omitzero"`
	Program *program `json:"program,omitzero"`
}

type task struct {
	// ID is 0 if it is ours to choose.
	ID   int64  `json:"id"`
	Name string `json:"name"`
	// Hash is that of its JSON text.
	Hash string `json:"hash"`
}

// program is one version of one student's work.
type program struct {
	Task int64  `json:"task"`
	Name string `json:"name"`
	// Seq and Time are those of its fact.
	Seq  int   `json:"seq"`
	Time int64 `json:"time"`
}

// ledger gives a contest's tasks and programs their ids. These follow from the
// order of the log, so every API process agrees on them, also after a restart.
type ledger struct {
	tasks map[int64]task
	// assigned has the ids that we chose, by the task's hash.
	assigned map[string]int64
	// programs are in order of id.
	programs []program
	ids      map[program]int64
}

func ledgerKey(contest string) string { return "buildservice/" + contest }

func (s *Service) readLedger(ctx context.Context, contest string) (*ledger, error) {
	l := &ledger{tasks: map[int64]task{}, assigned: map[string]int64{}, ids: map[program]int64{}}
	err := s.Pipeline.Log.Scan(ctx, schemas.TopicRequests, ledgerKey(contest), func(record stream.Record) error {
		var e entry
		switch readable := schemas.DecodeNote(record.Value, &e) == nil; {
		case !readable: // a dead letter
		case e.Task != nil:
			l.addTask(*e.Task)
		case e.Program != nil && l.ids[*e.Program] == 0:
			l.ids[*e.Program] = firstID + int64(len(l.programs))
			l.programs = append(l.programs, *e.Program)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the ids of %s: %w", contest, err)
	}
	s.ledgers.Store(contest, l)
	return l, nil
}

func (l *ledger) addTask(t task) {
	if l.taskID(t) != 0 {
		return
	}
	if t.ID == 0 {
		for t.ID = firstID; l.tasks[t.ID].Hash != ""; {
			t.ID++
		}
		l.assigned[t.Hash] = t.ID
	}
	l.tasks[t.ID] = t
}

// taskID is 0 unless the ledger has the task with this very text.
func (l *ledger) taskID(t task) int64 {
	if t.ID == 0 {
		t.ID = l.assigned[t.Hash]
	}
	if l.tasks[t.ID].Hash != t.Hash {
		return 0
	}
	return t.ID
}

// enter returns the id that find gives, after appending the entry if it has none yet.
func (s *Service) enter(ctx context.Context, contest string, e entry, find func(*ledger) int64) (int64, error) {
	l, err := s.readLedger(ctx, contest)
	if err != nil {
		return 0, err
	} else if id := find(l); id != 0 {
		return id, nil
	}
	e.V = schemas.FormatVersion
	record, err := stream.Event(schemas.TopicRequests, ledgerKey(contest), "", e)
	if err != nil {
		return 0, err
	}
	if err := s.Pipeline.Log.Append(ctx, []stream.Record{record}); err != nil {
		return 0, err
	}
	if l, err = s.readLedger(ctx, contest); err != nil {
		return 0, err
	} else if id := find(l); id != 0 {
		return id, nil
	}
	return 0, Fail(Unavailable, "another request replaced the task meanwhile")
}

// program finds the one that a request names. An id never changes its meaning,
// so the log is read only for one that is new to this process.
func (s *Service) program(ctx context.Context, r Request) (id int64, p program, err error) {
	if id, err = parseID("program", r.Param("program")); err != nil {
		return 0, p, err
	}
	held, _ := s.ledgers.Load(r.Contest)
	l, _ := held.(*ledger)
	if l == nil || id-firstID >= int64(len(l.programs)) {
		if l, err = s.readLedger(ctx, r.Contest); err != nil {
			return 0, p, err
		}
	}
	if id < firstID || id-firstID >= int64(len(l.programs)) {
		return 0, p, Fail(NotFound, "there is no program %d", id)
	}
	return id, l.programs[id-firstID], nil
}
