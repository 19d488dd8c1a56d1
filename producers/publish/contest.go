// Package publish is what all producers share: publishing facts only once, and
// accounting for input that could not be used.
package publish

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/schemas"
)

// Log is the part of a stream.Log that producers use.
type Log interface {
	stream.Scanner
	ScanFrom(ctx context.Context, topic, key string, offset int64, visit func(stream.Record) error) error
	Append(ctx context.Context, records []stream.Record) error
}

// Contest is the view of one contest, and publishes its facts to the submissions topic.
type Contest struct {
	// View has all that producers have stated, and after Load the audit lines and verdicts too.
	View     *view.View
	log      Log
	registry grading.Registry
	name     string
	stated   map[string]bool           // by id
	slots    map[string]schemas.Fact   // the current version of each
	tasks    map[string]map[string]int // counts those slots, by kind and task
	changed  bool

	// settled means that the track is the grader's, and so cannot change.
	settled  bool
	folds    map[foldKey]any
	failures failures
	unnoted  int // facts that were searched for failures since the last note
}

// Open reads what has been stated about a contest so far. It refuses a contest
// that belongs to another track, or was removed. With the track "", the contest
// must exist. With schemas.AnyTrack, it may be of any track or of none yet.
func Open(ctx context.Context, log Log, registry grading.Registry, name, track string) (*Contest, error) {
	c, err := OpenAny(ctx, log, registry, name, track)
	if err == nil {
		err = c.checkPresent()
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Contest) checkPresent() error {
	if c.View.Settings().Removed {
		return fmt.Errorf("%w %q: it was removed. `scoreline contests restore` brings it back", ErrNoContest, c.name)
	}
	return nil
}

// OpenAny is Open, for a contest that may have been removed.
func OpenAny(ctx context.Context, log Log, registry grading.Registry, name, track string) (*Contest, error) {
	c := newContest(log, registry, name)
	if err := c.open(ctx, track); err != nil {
		return nil, err
	}
	return c, nil
}

func newContest(log Log, registry grading.Registry, name string) *Contest {
	return &Contest{
		View: view.New(name, registry), log: log, registry: registry, name: name,
		stated: map[string]bool{}, slots: map[string]schemas.Fact{}, tasks: map[string]map[string]int{}, folds: map[foldKey]any{},
	}
}

// open reads what has been stated since it was last called.
func (c *Contest) open(ctx context.Context, track string) error {
	if err := c.findTrack(ctx); err != nil {
		return err
	}
	switch err := c.read(ctx, schemas.TopicSubmissions); {
	case err != nil:
		return err
	case track == "" && c.Track() == "":
		return fmt.Errorf("%w %q", ErrNoContest, c.name)
	case track == "":
		return nil
	}
	if err := c.View.Adopt(track); err != nil {
		return Refusef("%w; choose another with --contest", err)
	}
	return nil
}

// findTrack goes, as the grader does, by the first fact, which may be another program's audit line.
func (c *Contest) findTrack(ctx context.Context) error {
	if c.settled {
		return nil
	}
	found := errors.New("found")
	err := EachFact(ctx, c.log, schemas.TopicFacts, c.name, func(fact schemas.Fact) error {
		if c.View.Adopt(fact.Track) == nil && fact.Track != schemas.AnyTrack {
			return found
		}
		return nil
	})
	if c.settled = errors.Is(err, found); c.settled {
		return nil
	}
	return err
}

// Load adds to the View what no producer of ours stated: audit lines and the verdicts of jobs.
func (c *Contest) Load(ctx context.Context) error { return c.read(ctx, schemas.TopicFacts) }

func (c *Contest) read(ctx context.Context, topic string) error {
	type noted struct{}
	_, err := Fold(ctx, c, topic, func(_ *noted, record stream.Record) {
		fact, err := schemas.DecodeFact(record.Value)
		// A stage makes a dead letter of what is refused here.
		if err == nil && (topic == schemas.TopicFacts || fact.Seal() == nil && (c.Track() != "" || c.registry.Check(fact) == nil)) {
			c.note(fact)
		}
	})
	return err
}

// note takes in a fact that the log has.
func (c *Contest) note(fact schemas.Fact) {
	defer func() { _ = recover() }() // the grader reports a track's panic
	if c.stated[fact.ID] {
		return
	} else if _, err := c.View.Add(fact); err != nil {
		return
	}
	c.stated[fact.ID] = true
	if held := c.slots[fact.Slot]; fact.Slot != "" && fact.Replaces(&held) {
		c.slots[fact.Slot] = fact
		c.count(fact, 1)
		if held.Slot != "" {
			c.count(held, -1)
		}
	}
}

func (c *Contest) count(version schemas.Fact, change int) {
	if c.tasks[version.Kind] == nil {
		c.tasks[version.Kind] = map[string]int{}
	}
	if c.tasks[version.Kind][version.Task] += change; c.tasks[version.Kind][version.Task] == 0 {
		delete(c.tasks[version.Kind], version.Task)
	}
}

// ErrNoContest is returned by Open for a contest that must exist and does not.
var ErrNoContest = errors.New("there is no contest")

// RefusedError means that what was asked or handed in is at fault, and not the system.
type RefusedError struct{ error }

// Refusef returns a RefusedError.
func Refusef(format string, args ...any) error { return RefusedError{fmt.Errorf(format, args...)} }

// UsageError means that the options are wrong, whatever the files hold.
type UsageError struct{ error }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Track names the contest's, if it has one yet.
func (c *Contest) Track() string { return c.View.Track().Name }

// EachFact visits a contest's facts in one topic. It passes over what will not
// decode, of which a stage makes a dead letter.
func EachFact(ctx context.Context, log stream.Scanner, topic, contest string, visit func(schemas.Fact) error) error {
	return log.Scan(ctx, topic, contest, func(record stream.Record) error {
		if fact, err := schemas.DecodeFact(record.Value); err == nil {
			return visit(fact)
		}
		return nil
	})
}

// Changed reports whether anything has been published through c.
func (c *Contest) Changed() bool { return c.changed }

// Name is the contest's.
func (c *Contest) Name() string { return c.name }

// Set publishes a version of a setting whose slot is named after its kind.
func (c *Contest) Set(ctx context.Context, kind string, data any) error {
	return c.Put(ctx, schemas.Fact{Kind: kind, Slot: kind}, data)
}

// SetRules changes some of the main run's rules. The others stay as they are.
func (c *Contest) SetRules(ctx context.Context, changes map[string]string) error {
	rules := map[string]string{}
	maps.Copy(rules, c.View.RunBefore(schemas.MainRun, view.Now).Rules)
	maps.Copy(rules, changes)
	return c.Put(ctx, schemas.Fact{Kind: schemas.KindRun, Slot: schemas.RunSlot(schemas.MainRun)}, schemas.Run{Name: schemas.MainRun, Rules: rules})
}

// Put publishes one fact, with data as its content.
func (c *Contest) Put(ctx context.Context, fact schemas.Fact, data any) (err error) {
	if fact.Data, err = schemas.Marshal(data); err != nil {
		return err
	}
	return c.Publish(ctx, fact)
}

// Current returns the version of a slot that is in force.
func (c *Contest) Current(slot string) (schemas.Fact, bool) {
	fact, ok := c.slots[slot]
	return fact, ok
}

// Value decodes the version of a slot that is in force. An empty slot gives the zero value.
func Value[T any](contest *Contest, slot string) (value T, err error) {
	if fact, ok := contest.Current(slot); ok {
		err = schemas.Unmarshal(fact.Data, &value)
	}
	return value, err
}

// Slots yields the version in force of every slot.
func (c *Contest) Slots() iter.Seq[schemas.Fact] { return maps.Values(c.slots) }

// Tasks lists the tasks that have a slot of the given kind.
func (c *Contest) Tasks(kind string) []string {
	return slices.Sorted(maps.Keys(c.tasks[kind]))
}

// Publish fills in each fact's contest and track, and appends those that are
// new. A fact with a Slot is new if it differs from the slot's current version;
// it then takes the next number and the time of publishing. So stating A, then
// B, then A again leaves A in force. A call that failed can be repeated.
// If the pipeline would refuse one of them, none is published.
func (c *Contest) Publish(ctx context.Context, facts ...schemas.Fact) error {
	var records []stream.Record
	var fresh []schemas.Fact
	// Nothing counts as stated until the log has it.
	stated, slots := map[string]bool{}, map[string]schemas.Fact{}
	for _, fact := range facts {
		held, ok := slots[fact.Slot]
		if !ok {
			held = c.slots[fact.Slot]
		}
		fact, err := c.draft(fact, held)
		if err != nil {
			return err
		}
		if c.stated[fact.ID] || stated[fact.ID] || fact.ID == held.ID {
			continue
		}
		if err := c.registry.Check(fact); err != nil {
			return Refusef("%w", err)
		}
		record, err := stream.Event(schemas.TopicSubmissions, c.name, fact.ID, &fact)
		if err != nil {
			return err
		}
		records, fresh, stated[fact.ID] = append(records, record), append(fresh, fact), true
		if fact.Slot != "" {
			slots[fact.Slot] = fact
		}
	}
	if len(records) == 0 {
		return nil
	}
	if err := c.log.Append(ctx, records); err != nil {
		return err
	}
	c.changed = true
	for _, fact := range fresh {
		c.note(fact)
	}
	return nil
}

// Draft returns the fact that would be in force after Publish, and publishes nothing.
func (c *Contest) Draft(fact schemas.Fact) (schemas.Fact, error) {
	return c.draft(fact, c.slots[fact.Slot])
}

func (c *Contest) draft(fact, held schemas.Fact) (schemas.Fact, error) {
	fact.Contest, fact.Track = c.name, cmp.Or(c.Track(), schemas.AnyTrack)
	fact.Data = bytes.Clone(fact.Data) // Seal rewrites it in place
	if fact.Slot != "" {
		fact.Seq, fact.Time = held.Seq+1, time.Now().UnixMilli()
	} else {
		fact.Received = time.Now().UnixMilli()
	}
	if err := fact.Seal(); err != nil || !sameContent(held, fact) {
		return fact, err
	}
	return held, nil
}

func sameContent(a, b schemas.Fact) bool {
	return a.Kind == b.Kind && a.Task == b.Task && a.Entrant == b.Entrant && bytes.Equal(a.Data, b.Data)
}

// Fact returns a fact of the given kind with data as its content.
func Fact(kind string, data any) (schemas.Fact, error) {
	content, err := schemas.Marshal(data)
	return schemas.Fact{Kind: kind, Data: content}, err
}
