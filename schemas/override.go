package schemas

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// KindOverride is the kind of a Fact whose Data is an Override. The fact's Task
// and Entrant, where set, narrow what it applies to, and its Time says when it was made.
const KindOverride = "override"

// What an Override can do.
const (
	// OverrideIgnore leaves a submission, a task or an entrant out of the scores.
	OverrideIgnore = "ignore"
	// OverrideVerdict sets the verdict of a submission, of one of its tests, or of a patch against a PoV.
	OverrideVerdict = "verdict"
	// OverridePoints adds to an entrant's score, on one task or overall.
	OverridePoints = "points"
)

const (
	maxReasonBytes    = 4 << 10
	maxOverridePoints = 1e9
)

// Override is an organiser's decision. It holds in every run.
type Override struct {
	Action     string `json:"action"`
	Submission string `json:"submission,omitzero"`
	PoV        string `json:"pov,omitzero"`
	Test       string `json:"test,omitzero"`
	// Content, unless empty, is the SHA-256 of the patch whose verdict is set, on
	// a track where another can be handed in under the same name.
	Content string `json:"content,omitzero"`
	// Split, unless empty, is the only one that it applies to.
	Split   string  `json:"split,omitzero"`
	Verdict string  `json:"verdict,omitzero"`
	Points  float64 `json:"points,omitzero"`
	By      string  `json:"by"`
	Reason  string  `json:"reason"`
	// Withdrawn is set on the version that takes it back.
	Withdrawn *Withdrawal `json:"withdrawn,omitzero"`
}

// Withdrawal says who took an Override back, and why.
type Withdrawal struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// ID names an override by what it is aimed at, so a second one with the same aim
// replaces the first. Adjustments with different reasons add up instead.
func (o Override) ID(task, entrant string) string {
	aim := []string{o.Action, task, entrant, o.Submission, o.PoV, o.Test, o.Split}
	if o.Action == OverridePoints {
		aim = append(aim, o.Reason)
	}
	return digest([]byte(strings.Join(aim, "\x00")))[:12]
}

// OverrideSlot names the slot of the Override with that ID.
func OverrideSlot(id string) string { return "override/" + id }

// Check says why an override of this task and entrant could mean nothing on any track.
func (o Override) Check(task, entrant string) error {
	var problem string
	switch {
	case o.Action != OverrideIgnore && o.Action != OverrideVerdict && o.Action != OverridePoints:
		problem = fmt.Sprintf("has the unknown action %q", o.Action)
	case strings.TrimSpace(o.Reason) == "" || len(o.Reason) > maxReasonBytes:
		problem = fmt.Sprintf("needs a reason, of up to %d bytes", maxReasonBytes)
	case task == "" && entrant == "":
		problem = "needs a submission, a task or an entrant"
	case o.Submission != "" && (task == "" || entrant == ""):
		problem = "of a submission needs its task and entrant"
	case o.Action == OverrideVerdict && (o.Submission == "" || o.Verdict == ""):
		problem = "of a verdict needs a submission and a value"
	case o.Action != OverrideVerdict && o.PoV+o.Test != "":
		problem = "of one test, or of a patch against a PoV, can only set a verdict"
	case o.Action == OverridePoints && (entrant == "" || !(math.Abs(o.Points) <= maxOverridePoints)):
		problem = "of points needs an entrant, and a number within a billion of 0"
	default:
		return named("the author of an override", o.By)
	}
	return errors.New("an override " + problem)
}
