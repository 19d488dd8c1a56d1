package read

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// Delivery is what one command brings to a lab. Any part may be missing.
type Delivery struct {
	// Works are by the name that each has in the class's folder.
	Works map[string]event.HandIn
	// Origin is that folder's path.
	Origin string
	Times  Timetable
}

// Store packs every student's work, and publishes nothing. If this machine cannot
// read some of it, it refuses all, since a student who was left out would get 0.
func (c *Class) Store(ctx context.Context, blobs *blob.Store) (Delivery, error) {
	d := Delivery{Works: map[string]event.HandIn{}, Origin: c.location}
	var unread publish.Problems
	for _, student := range c.Students() {
		handIn, err := c.Pack(ctx, blobs, student)
		if _, is := errors.AsType[unreadableError](err); is {
			unread.Add(student, err)
		} else if err != nil {
			return d, fmt.Errorf("store the work of %s: %w", student, err)
		}
		d.Works[student] = handIn
	}
	if unread.Count > 0 {
		return d, publish.Refusef("nothing was graded, since some work cannot be read here; mend or remove it, and try again:%s", unread)
	}
	return d, nil
}

// Students names the class, in order.
func (c *Class) Students() []string { return slices.Sorted(maps.Keys(c.students)) }

// Pack stores one student's work, and publishes nothing.
func (c *Class) Pack(ctx context.Context, blobs *blob.Store, student string) (event.HandIn, error) {
	return c.students[student].pack(ctx, blobs, c.recipe)
}

// Problems lists the works that hold nothing to grade.
func (d Delivery) Problems() (problems publish.Problems) {
	for _, name := range slices.Sorted(maps.Keys(d.Works)) {
		if problem := d.Works[name].Problem; problem != "" {
			problems.Add(name, errors.New(problem))
		}
	}
	return problems
}

// Publish publishes the works that are new, and gives each time to its version.
func (d Delivery) Publish(ctx context.Context, contest *publish.Contest, task string) error {
	class, err := versionsOf(contest, task)
	if err != nil {
		return err
	}
	times, err := openTimes(contest, task, class)
	if err != nil {
		return err
	}
	var facts []schemas.Fact
	delivered := map[string][]int{} // places among each student's versions
	for _, name := range slices.Sorted(maps.Keys(d.Works)) {
		student, handIn := contest.View.Entrant(name), d.Works[name]
		at := class[student].find(name, d.Origin, handIn)
		// Another policy can pack the same files differently, which matters if nothing has come since.
		if at < 0 || at == len(class[student])-1 && class[student][at].Value.Source != handIn.Source {
			next, err := draft(contest, task, name, handIn)
			if next.Fact.Source = d.Origin; err != nil {
				return err
			}
			if at >= 0 {
				times.set(next, times.of(class[student][at]))
			}
			at, class[student], facts = len(class[student]), append(class[student], next), append(facts, next.Fact)
		}
		delivered[student] = append(delivered[student], at)
	}
	times.settle(class)
	times.take(d.Times, class, delivered)
	changed, err := times.facts(task)
	if err != nil {
		return err
	}
	return contest.Publish(ctx, append(changed, facts...)...)
}

// Replace makes each work the newest under its name, even one that was handed in before.
func (d Delivery) Replace(ctx context.Context, contest *publish.Contest, task string) error {
	var facts []schemas.Fact
	for _, name := range slices.Sorted(maps.Keys(d.Works)) {
		held, err := publish.Value[event.HandIn](contest, event.HandInSlot(task, name))
		if err != nil {
			return err
		} else if held.Source == d.Works[name].Source && held.Problem == d.Works[name].Problem {
			continue
		}
		next, err := draft(contest, task, name, d.Works[name])
		if err != nil {
			return err
		}
		facts = append(facts, next.Fact)
	}
	return contest.Publish(ctx, facts...)
}

// draft returns the next version under a name, unpublished.
func draft(contest *publish.Contest, task, name string, handIn event.HandIn) (rules.Work, error) {
	slot := event.HandInSlot(task, name)
	held, err := publish.Value[event.HandIn](contest, slot)
	if err != nil {
		return rules.Work{}, err
	} else if held.Source == handIn.Source {
		handIn.Repeat = held.Repeat + 1
	}
	fact, err := publish.Fact(event.KindHandIn, handIn)
	if fact.Task, fact.Entrant, fact.Slot = task, name, slot; err == nil {
		fact, err = contest.Draft(fact)
	}
	return rules.Work{Fact: fact, Value: handIn}, err
}

// Submit publishes a folder, archive or file as a student's next version, received
// now, and returns that version. Files that are the student's newest already keep
// their version and its time. It refuses a hand-in that holds nothing to grade.
func Submit(ctx context.Context, contest *publish.Contest, blobs *blob.Store, task, name, location string) (grading.Version, error) {
	assignment, err := publish.Value[event.Assignment](contest, event.AssignmentSlot(task))
	if err != nil {
		return grading.Version{}, err
	}
	handIn, err := Pack(ctx, blobs, location, assignment.Recipe)
	if handIn.Received = true; err != nil {
		return grading.Version{}, err
	} else if handIn.Problem != "" {
		return grading.Version{}, publish.Refusef("the submission was not taken: %s", handIn.Problem)
	}
	newest, err := Newest(contest, task, name)
	if err != nil || rules.WorkOf(newest).Value.Source == handIn.Source {
		return newest, err
	}
	next, err := draft(contest, task, name, handIn)
	if err == nil {
		err = contest.Publish(ctx, next.Fact)
	}
	if err != nil {
		return grading.Version{}, err
	}
	return Newest(contest, task, name)
}
