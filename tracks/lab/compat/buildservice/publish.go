package buildservice

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
	"github.com/scoreline/scoreline/tracks/lab/setup"
)

// author signs the overrides that deleteProgram makes.
const author = "push.php"

// firstSettings are those of a contest that setTask starts. buildservice showed
// nothing to the public, and tested every program, not just a student's last.
var firstSettings = schemas.Settings{Private: true, Rules: map[string]string{"counts": "best"}}

// publish gives use the contest to itself, and then asks again for any jobs that errored.
func (s *Service) publish(ctx context.Context, name string, use func(*publish.Contest) (*Reply, error)) (*Reply, error) {
	defer s.Lock(name)()
	contest, err := s.Pipeline.Contest(ctx, name, event.Track)
	if err != nil {
		return nil, err
	}
	reply, err := use(contest)
	if err != nil {
		return nil, err
	}
	if visible, unseen := s.see(name); unseen == nil && visible.Standings().Jobs.Errored > 0 {
		err = contest.Retry(ctx, "")
	}
	return reply, err
}

// readTask reads no file, whatever the text names.
func readTask(raw string) (task, *labpolicy.Policy, error) {
	content := []byte(text.TrimMark(raw))
	policy, err := labpolicy.ParseTask("task", content)
	if err != nil {
		return task{}, nil, Fail(Unusable, "%v", err)
	}
	var head struct {
		ID jsontext.Value `json:"id"`
	}
	if err := schemas.Unmarshal(content, &head); err != nil {
		return task{}, nil, Fail(Unusable, "the task is not JSON in UTF-8: %v", err)
	}
	t := task{Name: policy.Name, Hash: fmt.Sprintf("%x", sha256.Sum256(content))}
	if head.ID.Kind() != 'n' {
		t.ID, err = parseID("task", strings.Trim(string(head.ID), `"`))
	}
	return t, policy, err
}

func (s *Service) setTask(ctx context.Context, r Request) (*Reply, error) {
	t, policy, err := readTask(r.Param("task"))
	if err != nil {
		return nil, err
	}
	return s.publish(ctx, r.Contest, func(contest *publish.Contest) (*Reply, error) {
		id, err := s.enter(ctx, r.Contest, entry{Task: &t}, func(l *ledger) int64 { return l.taskID(t) })
		if err != nil {
			return nil, err
		}
		if _, set := contest.Current(schemas.KindSettings); !set && len(contest.Tasks(event.KindAssignment)) == 0 {
			if err := contest.Set(ctx, schemas.KindSettings, firstSettings); err != nil {
				return nil, err
			}
		}
		policy.Name = labOf(id)
		return succeed(identified{id}, strings.Join(policy.Warnings, "\n")), setup.Define(ctx, s.Host, contest, s.Pipeline.Blobs, policy)
	})
}

func (s *Service) addProgram(ctx context.Context, r Request) (*Reply, error) {
	taskID, err := parseID("task", r.Param("task"))
	if err != nil {
		return nil, err
	}
	p := program{Task: taskID, Name: cmp.Or(strings.TrimSpace(r.Param("name")), "unnamed")}
	if err := schemas.CheckName(p.Name); err != nil {
		return nil, Fail(Unusable, "the name %v", err)
	} else if r.Zip == "" {
		return nil, Fail(Unusable, "send a multipart form with the zip in the field program")
	}
	return s.publish(ctx, r.Contest, func(contest *publish.Contest) (*Reply, error) {
		fact, err := s.handIn(ctx, contest, p, r.Zip)
		if err != nil {
			return nil, err
		}
		p.Seq, p.Time = fact.Seq, fact.Time
		id, err := s.enter(ctx, r.Contest, entry{Program: &p}, func(l *ledger) int64 { return l.ids[p] })
		if err != nil {
			return nil, err
		}
		return succeed(identified{id}, ""), restore(ctx, contest, id)
	})
}

// handIn returns the fact that holds this work. Unlike lab.Submit it takes a
// zip with no sources, for which the protocol has a status.
func (s *Service) handIn(ctx context.Context, contest *publish.Contest, p program, zip string) (schemas.Fact, error) {
	name := labOf(p.Task)
	fact := schemas.Fact{Kind: event.KindHandIn, Task: name, Entrant: p.Name, Slot: event.HandInSlot(name, p.Name)}
	assignment, err := publish.Value[event.Assignment](contest, event.AssignmentSlot(name))
	if err != nil {
		return fact, err
	} else if assignment.Format == "" {
		return fact, Fail(NotFound, "there is no task %d; send it with setTask", p.Task)
	}
	work, err := read.Pack(ctx, s.Pipeline.Blobs, zip, assignment.Recipe)
	if work.Received = true; err == nil {
		err = contest.Put(ctx, fact, work)
	}
	fact, _ = contest.Current(fact.Slot)
	return fact, err
}

func deletion(id int64) string { return fmt.Sprintf("program %d was deleted", id) }

// restore undoes the deletion of a program that has been added again. It leaves an organiser's own overrides.
func restore(ctx context.Context, contest *publish.Contest, id int64) error {
	for versions := range contest.View.OverrideVersions() {
		last := versions[len(versions)-1]
		if fact, override := last.Fact, last.Value; override.By == author && override.Reason == deletion(id) && override.Withdrawn == nil {
			override.Withdrawn = &schemas.Withdrawal{By: author, Reason: "it was added again"}
			return contest.Put(ctx, fact, override)
		}
	}
	return nil
}

// deleteProgram returns once getProgramStatus no longer finds the program.
func (s *Service) deleteProgram(ctx context.Context, r Request) error {
	id, p, err := s.program(ctx, r)
	if err != nil {
		return err
	}
	// Only the results say under which student and version a roster has put it.
	v, err := s.await(ctx, r.Contest, p, func(v view) bool { return v.found })
	if err != nil {
		return err
	}
	override := schemas.Override{Action: schemas.OverrideIgnore, Submission: v.submission.ID, By: author, Reason: deletion(id)}
	fact := schemas.Fact{Kind: schemas.KindOverride, Task: v.sheet.Task, Entrant: v.sheet.Entrant}
	fact.Slot = schemas.OverrideSlot(override.ID(fact.Task, fact.Entrant))
	_, err = s.publish(ctx, r.Contest, func(contest *publish.Contest) (*Reply, error) {
		held, err := publish.Value[schemas.Override](contest, fact.Slot)
		if err == nil && (held.Action == "" || held.Withdrawn != nil) {
			err = contest.Put(ctx, fact, override)
		}
		return nil, err
	})
	if err != nil {
		return err
	}
	if _, err = s.await(ctx, r.Contest, p, view.ignored); errors.Is(err, errBehind) {
		return nil // the deletion is durable, and will show
	}
	return err
}
