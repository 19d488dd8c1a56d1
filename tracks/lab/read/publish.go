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

	// These are by the same names. Only work from an LMS has an owner, or attempts before the one in Works.
	owners   map[string]event.Owner
	attempts map[string][]stamped
}

// Store packs every student's work, and publishes nothing. If this machine cannot
// read some of it, it refuses all, since a student who was left out would get 0.
func (c *Class) Store(ctx context.Context, blobs *blob.Store) (Delivery, error) {
	d := Delivery{Works: map[string]event.HandIn{}, Origin: c.location, owners: map[string]event.Owner{}, attempts: map[string][]stamped{}}
	var unread publish.Problems
	for _, student := range c.Students() {
		attempts := []attempt{{submission: c.students[student]}}
		if p, downloaded := c.parcels[student]; downloaded {
			d.owners[student], attempts = p.owner, p.attempts
		}
		for _, a := range attempts {
			handIn, err := a.pack(ctx, blobs, c.recipe)
			if _, is := errors.AsType[unreadableError](err); is {
				unread.Add(student, err)
			} else if err != nil {
				return d, fmt.Errorf("store the work of %s: %w", student, err)
			}
			d.Works[student], d.attempts[student] = handIn, append(d.attempts[student], stamped{handIn, a.stamp})
		}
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
	stamps, err := openStamps(ctx, contest, task, d.owners)
	if err != nil {
		return err
	}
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
		student, attempts, at := contest.View.Entrant(name), d.attempts[name], 0
		if len(attempts) == 0 {
			attempts = []stamped{{handIn: d.Works[name]}}
		}
		newest, pending := stamps.newest(class[student]), rules.Work{}
		for i, a := range attempts {
			versions := class[student]
			if stamps.renew(versions, a.stamp); i < len(attempts)-1 && a.stamp.Attempt <= newest {
				continue
			}
			at = versions.find(name, d.Origin, a.handIn)
			if known := stamps.newest(versions); at < len(versions)-1 && known != 0 && a.stamp.Attempt > known {
				at = -1 // the student went back to earlier files
			}
			// Another policy can pack the same files differently, which matters if nothing has come since.
			if at < 0 || at == len(versions)-1 && versions[at].Value.Source != a.handIn.Source {
				next, err := draftAfter(contest, task, name, a.handIn, pending)
				if next.Fact.Source = d.Origin; err != nil {
					return err
				}
				if at >= 0 {
					times.set(next, times.of(versions[at]))
					stamps.set(next, stamps.Stamps[keyOf(versions[at])])
				}
				at, class[student], facts = len(versions), append(versions, next), append(facts, next.Fact)
				pending = next
			}
			stamps.set(class[student][at], a.stamp)
		}
		delivered[student] = append(delivered[student], at)
	}
	times.settle(class)
	times.take(d.Times, class, delivered)
	changed, err := times.facts(task)
	if err != nil {
		return err
	}
	marked, err := stamps.facts(task)
	if err != nil {
		return err
	}
	return contest.Publish(ctx, slices.Concat(changed, marked, facts)...)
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

// draftAfter follows a draft under the same name that is not yet published, if there is one.
func draftAfter(contest *publish.Contest, task, name string, handIn event.HandIn, pending rules.Work) (rules.Work, error) {
	if pending.Fact.Seq == 0 {
		return draft(contest, task, name, handIn)
	}
	if pending.Value.Source == handIn.Source {
		handIn.Repeat = pending.Value.Repeat + 1
	}
	fact, err := publish.Fact(event.KindHandIn, handIn)
	fact.Task, fact.Entrant, fact.Slot, fact.Seq = task, name, pending.Fact.Slot, pending.Fact.Seq+1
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
	if newest := rules.Newest(contest.View.Facts(), task, name); rules.WorkOf(newest).Value.Source == handIn.Source {
		return newest, nil
	}
	next, err := draft(contest, task, name, handIn)
	if err == nil {
		err = contest.Publish(ctx, next.Fact)
	}
	if err != nil {
		return grading.Version{}, err
	}
	return rules.Newest(contest.View.Facts(), task, name), nil
}
