package lab

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/labevent"
	"github.com/scoreline/scoreline/schemas"
)

// Publish stores every student's work, and publishes that which has changed.
// It lists those whose work held nothing to grade.
func (c *Class) Publish(ctx context.Context, contest *inputs.Contest, blobs *blob.Store, task string) (inputs.Problems, error) {
	var facts []schemas.Fact
	var problems inputs.Problems
	for _, student := range c.Students() {
		handIn, err := c.Pack(ctx, blobs, student)
		if err != nil {
			return problems, fmt.Errorf("store the work of %s: %w", student, err)
		}
		if handIn.Problem != "" {
			problems.Add(student, fmt.Errorf("%s", handIn.Problem))
		}
		changed, err := handInFacts(contest, task, student, handIn)
		if err != nil {
			return problems, err
		}
		facts = append(facts, changed...)
	}
	return problems, contest.Publish(ctx, facts...)
}

// Students names the class, in order.
func (c *Class) Students() []string { return slices.Sorted(maps.Keys(c.students)) }

// Pack stores one student's work, and publishes nothing.
func (c *Class) Pack(ctx context.Context, blobs *blob.Store, student string) (labevent.HandIn, error) {
	return c.students[student].pack(ctx, blobs, c.recipe)
}

// handInFacts is empty for files that are the student's current version, which
// so keeps its time of receipt.
func handInFacts(contest *inputs.Contest, task, student string, handIn labevent.HandIn) ([]schemas.Fact, error) {
	slot := labevent.HandInSlot(task, student)
	held, err := inputs.Value[labevent.HandIn](contest, slot)
	if err != nil || held.Source == handIn.Source && held.Source != "" {
		return nil, err
	}
	fact, err := inputs.Fact(labevent.KindHandIn, handIn)
	fact.Task, fact.Entrant, fact.Slot = task, student, slot
	return []schemas.Fact{fact}, err
}

// Submit publishes a folder, archive or file as a student's next version,
// received now. It refuses one that holds nothing to grade, which would
// otherwise replace the student's work.
func Submit(ctx context.Context, contest *inputs.Contest, blobs *blob.Store, task, student, location string) error {
	assignment, err := inputs.Value[labevent.Assignment](contest, labevent.AssignmentSlot(task))
	if err != nil {
		return err
	}
	handIn, err := Pack(ctx, blobs, location, assignment.Recipe)
	if handIn.Received = true; err != nil {
		return err
	} else if handIn.Problem != "" {
		return inputs.Refusef("the submission was not taken: %s", handIn.Problem)
	}
	facts, err := handInFacts(contest, task, student, handIn)
	if err != nil {
		return err
	}
	return contest.Publish(ctx, facts...)
}
