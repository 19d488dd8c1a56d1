// Package grading defines what the grader asks of a kind of contest. A track is
// a pure function from a contest's facts and a run's rules to results: it does
// no I/O, reads no clock, and knows nothing of topics or of other tracks.
package grading

import (
	"errors"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

// Spec is the rules of one kind of contest.
type Spec struct {
	Name string
	// Revision must be raised whenever the track would grade stored facts differently.
	Revision int
	// ReadLine, on the one track that has it, turns a line of the audit topic into a fact. With
	// an error, which is ErrForeign for another program's line, the fact may still name its contest.
	ReadLine func(line []byte) (schemas.Fact, error)
	// Rules are the choices that a run can make.
	Rules []Rule
	// EntrantAction reports whether a fact is something that an entrant did. A run
	// up to a past time is never shown such facts with a later Time. A track
	// without it must heed Run.Until itself.
	EntrantAction func(schemas.Fact) bool
	// Judgement returns what a fact says of the verdicts of earlier submissions,
	// and nothing else that it says. That alone may move a frozen board. It may be nil.
	Judgement func(schemas.Fact) (schemas.Fact, bool)
	// Independent means that no entrant's results depend on another's work.
	Independent bool
	// Personal results are published only if the organiser says so.
	Personal bool
	Settable Settable
	// NewContest returns a contest with no facts.
	NewContest func() Contest
}

// ErrForeign marks a line that some other program wrote into the audit topic.
var ErrForeign = errors.New("not an audit line")

// Contest holds the facts of one contest. What it concludes must depend on the
// set of facts alone, never on the order in which they were added.
type Contest interface {
	// Add takes in a fact and names the tasks whose grades it may change. A
	// fact that it refuses must leave the contest as it was.
	Add(fact schemas.Fact) (tasks []string, err error)
	// Grade scores one task that Add has named. Calls for several tasks run at
	// once, so it must not change the contest.
	Grade(task string, run Run) Task
	// Board totals the graded tasks, which are in order of id. The grader ranks
	// the entries.
	Board(tasks []Task, run Run) Board
}

// Splitter is a Contest whose tasks are scored apart on several sets of data.
type Splitter interface {
	// Splits names those that have been defined, the default one first.
	Splits() []string
}

// Renamer is a Contest in which an entrant's id can change, as with a new roster.
type Renamer interface {
	// Entrant returns the present id of whoever went by a name.
	Entrant(name string) string
}

// Versioned is a Contest in which each hand-in is a new version of an entrant's work.
type Versioned interface {
	// Versions lists those on one task, by entrant, and oldest first.
	Versions(task string, run Run) []Version
}

// Version is one hand-in.
type Version struct {
	// Entrant is the present id of whoever handed it in, and ID is its Submission's.
	Entrant, ID string
	// Counts marks the one that gives the entrant's score.
	Counts bool
	// Work is of a type that the track defines.
	Work any
}

// Run is what a track may consult, besides the facts, while it grades.
type Run struct {
	// Rules has a valid value for each of the track's rules.
	Rules map[string]string
	// Earlier has the rules that held before these, oldest first.
	Earlier []PastRules
	// Until, unless 0, leaves out what entrants did after it.
	Until int64
	// Split is one of a Splitter's.
	Split string
	// Rescore matters only to a track that takes verdicts from elsewhere than Jobs.
	Rescore schemas.Rescore
	// Jobs and Overrides are nil in Board.
	Jobs      Jobs
	Overrides Overrides
}

// PastRules held before a time.
type PastRules struct {
	Before int64
	Rules  map[string]string
}

// RulesAt returns the rules that held at a time, for a rule that must not reach back.
func (r Run) RulesAt(time int64) map[string]string {
	for _, past := range r.Earlier {
		if time < past.Before {
			return past.Rules
		}
	}
	return r.Rules
}

// Task is the grading of one task.
type Task struct {
	ID    string
	Title string
	// Absent leaves the task off this board.
	Absent bool
	// Required means that an entrant with no score on it lacks one, and does not have 0.
	Required bool
	// OpenUntil, unless 0, is the deadline before which what one entrant found would help another.
	OpenUntil int64
	// Sheets has one sheet per entrant, in order of entrant.
	Sheets []schemas.Sheet
	// Memo is anything else that Board needs to know. It is not published.
	Memo any
	// Warnings are for the organiser.
	Warnings []string
}

// Board is a leaderboard before ranking.
type Board struct {
	Columns []schemas.Column
	Entries []schemas.Standing
	// Method says in a sentence how task scores make a score.
	Method string
	// Weights say how much of each task's score goes into a score, if not all.
	Weights map[string]float64
	// Aliases lead from the other names of entrants, in lower case, to their ids.
	Aliases map[string]string
	// Withheld keeps the scores from everyone but organisers.
	Withheld bool
	// Warnings are for the organiser.
	Warnings []string
}

// Registry is the tracks that a deployment knows.
type Registry []Spec

// Find returns the track of that name.
func (r Registry) Find(name string) (Spec, error) {
	for _, track := range r {
		if track.Name == name {
			return track, nil
		}
	}
	return Spec{}, fmt.Errorf("there is no track %q", name)
}

// Check says why no contest could use the fact.
func (r Registry) Check(fact schemas.Fact) error {
	if fact.Track == schemas.AnyTrack && fact.Kind == schemas.KindSettings {
		return new(Slot[schemas.Settings]).Offer(fact)
	}
	track, err := r.Find(fact.Track)
	if err != nil {
		return err
	}
	// A panic is our fault, not the fact's, and the grader reports it in that contest's standings.
	defer func() { _ = recover() }()
	return track.Check(fact)
}

// IsCommon reports whether facts of a kind are the grader's own, which no Contest is given.
func IsCommon(kind string) bool {
	return slices.Contains([]string{schemas.KindRun, schemas.KindSettings, schemas.KindRedo, schemas.KindAnswer, schemas.KindOverride}, kind)
}

// Check says why no contest of this track could use the fact.
func (t Spec) Check(fact schemas.Fact) error {
	switch fact.Kind {
	case schemas.KindRun:
		return t.checkRun(fact)
	case schemas.KindSettings:
		var settings Slot[schemas.Settings]
		if err := settings.Offer(fact); err != nil {
			return err
		}
		_, err := t.Resolve(settings.Value.Rules)
		return err
	case schemas.KindOverride:
		return t.checkOverrideFact(fact)
	case schemas.KindRedo:
		return new(Slot[schemas.Redo]).Offer(fact)
	case schemas.KindAnswer:
		return new(Slot[schemas.Answer]).Offer(fact)
	}
	_, err := t.NewContest().Add(fact)
	return err
}

func (t Spec) checkRun(fact schemas.Fact) error {
	var run Slot[schemas.Run]
	if err := run.Offer(fact); err != nil {
		return err
	}
	if err := run.Value.Check(); err != nil {
		return err
	}
	_, err := t.Resolve(run.Value.Rules)
	return err
}

func (t Spec) checkOverrideFact(fact schemas.Fact) error {
	var versions History[schemas.Override]
	if err := versions.Offer(fact); err != nil {
		return err
	}
	o := OverrideOf(versions)
	if slot := schemas.OverrideSlot(o.ID(o.Task, o.Entrant)); fact.Slot != slot {
		return fmt.Errorf("this override belongs in the slot %s", slot)
	}
	return t.CheckOverride(o, "")
}
