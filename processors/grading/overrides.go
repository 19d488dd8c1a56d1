package grading

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/schemas"
)

// Override is an organiser's decision, with what its fact says of it.
type Override struct {
	schemas.Override
	Task, Entrant string
	// Time is when it was made, and WithdrawnAt when it was taken back.
	Time, WithdrawnAt int64
}

// OverrideOf reads the newest version of one override.
func OverrideOf(versions History[schemas.Override]) Override {
	last := versions[len(versions)-1]
	o := Override{Override: last.Value, Task: last.Fact.Task, Entrant: last.Fact.Entrant, Time: last.Fact.Time}
	if o.Withdrawn != nil {
		o.WithdrawnAt, o.Time = o.Time, versions[max(0, len(versions)-2)].Fact.Time
	}
	return o
}

// String says who decided what, when and why. It names no test, which may be hidden.
func (o Override) String() string {
	clock := func(at int64) string { return time.UnixMilli(at).UTC().Format("2006-01-02 15:04:05Z") }
	text := fmt.Sprintf("an override by %s at %s %s: %s", o.By, clock(o.Time), o.Effect(), o.Reason)
	if o.Withdrawn != nil {
		text = fmt.Sprintf("withdrawn by %s at %s (%s), and so of no effect: %s", o.Withdrawn.By, clock(o.WithdrawnAt), o.Withdrawn.Reason, text)
	}
	return text
}

// Effect says what it does.
func (o Override) Effect() string {
	switch {
	case o.Action == schemas.OverridePoints:
		return fmt.Sprintf("adds %+g to the score", o.Points)
	case o.Test != "":
		return fmt.Sprintf("sets a test of %s to %s", o.Submission, o.Verdict)
	case o.PoV != "":
		return fmt.Sprintf("sets %s against PoV %s to %s", o.Submission, o.PoV, o.Verdict)
	case o.Action == schemas.OverrideVerdict:
		return fmt.Sprintf("sets submission %s to %s", o.Submission, o.Verdict)
	case o.Submission != "":
		return "ignores submission " + o.Submission
	case o.Entrant == "":
		return "ignores the task"
	case o.Task == "":
		return "ignores the entrant"
	}
	return "ignores the entrant's work on the task"
}

// Overrides are those in force on one task. A track heeds them submission by
// submission. The grader then adjusts points, and takes ignored tasks and
// entrants off the board.
type Overrides map[aim]Override

type aim struct{ action, entrant, submission, pov, test string }

// InForce indexes those of one task's overrides that have not been withdrawn.
// Of two with one aim, the later in the list counts.
func InForce(all []Override) Overrides {
	index := Overrides{}
	for _, o := range all {
		if o.Withdrawn == nil {
			index[aim{o.Action, o.Entrant, o.Submission, o.PoV, o.Test}] = o
		}
	}
	return index
}

// Ignoring returns the reason why a submission is ignored, or "".
func (all Overrides) Ignoring(entrant, submission string) string {
	for _, at := range [][2]string{{entrant, ""}, {"", ""}, {entrant, submission}} {
		if o, ok := all[aim{action: schemas.OverrideIgnore, entrant: at[0], submission: at[1]}]; ok {
			return o.String()
		}
	}
	return ""
}

// Verdict returns the verdict that was set for a submission, or "", and the reason.
func (all Overrides) Verdict(entrant, submission string) (verdict, reason string) {
	return all.verdict(aim{entrant: entrant, submission: submission})
}

// Outdated reports whether a submission's verdict was set when it had other content.
func (all Overrides) Outdated(entrant, submission, content string) bool {
	was := all[aim{action: schemas.OverrideVerdict, entrant: entrant, submission: submission}].Content
	return was != "" && was != content
}

// TestVerdict is Verdict for one test of a submission.
func (all Overrides) TestVerdict(entrant, submission, test string) (verdict, reason string) {
	return all.verdict(aim{entrant: entrant, submission: submission, test: test})
}

// PairVerdict is Verdict for a patch against one PoV.
func (all Overrides) PairVerdict(entrant, patch, pov string) (verdict, reason string) {
	return all.verdict(aim{entrant: entrant, submission: patch, pov: pov})
}

func (all Overrides) verdict(at aim) (verdict, reason string) {
	at.action = schemas.OverrideVerdict
	if o, ok := all[at]; ok {
		return o.Verdict, o.String()
	}
	return "", ""
}

// Settable lists the verdicts that an override can set.
type Settable struct {
	// Submission is for any kind of submission that Kinds does not have.
	Submission []string
	Kinds      map[string][]string
	Test, Pair []string
}

// CheckOverride says why this track could not heed an override. The kind is that
// of its submission, if known.
func (t Spec) CheckOverride(o Override, kind string) error {
	if err := o.Check(o.Task, o.Entrant); err != nil || o.Action != schemas.OverrideVerdict {
		return err
	}
	what, allowed := "such a submission", t.Settable.Submission
	switch special, ok := t.Settable.Kinds[kind]; {
	case o.Test != "":
		what, allowed = "a test", t.Settable.Test
	case o.PoV != "":
		what, allowed = "a patch against a PoV", t.Settable.Pair
	case ok:
		allowed = special
	}
	if len(allowed) == 0 {
		return fmt.Errorf("the %s track cannot set the verdict of %s", t.Name, what)
	} else if !slices.Contains(allowed, o.Verdict) {
		return fmt.Errorf("the verdict of %s cannot be set to %q; choose from %s", what, o.Verdict, strings.Join(allowed, ", "))
	}
	return nil
}
