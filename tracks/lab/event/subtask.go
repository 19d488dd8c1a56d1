package event

// Subtask is a test, or a group of tests and groups, in a scoring problem. Its
// scores are in the package's own units. What a test earns is its part of them,
// scaled to the Points of the tests.
type Subtask struct {
	// Name is a Test's, or the folder of the group's tests.
	Name string  `json:"name"`
	Max  float64 `json:"max"`
	// Aggregate is how the scores of Parts combine. A test has neither.
	Aggregate string    `json:"aggregate,omitzero"`
	Parts     []Subtask `json:"parts,omitempty"`
	// Break leaves out the parts after the first that is not accepted.
	Break bool `json:"break,omitzero"`
	// AcceptAny and AcceptAlways accept a group of which not every part is accepted.
	AcceptAny    bool `json:"accept_any,omitzero"`
	AcceptAlways bool `json:"accept_always,omitzero"`
	// Requires names earlier groups, without whose acceptance this one scores nothing.
	Requires []string `json:"requires,omitempty"`
	// Ignored keeps it out of the score and the acceptance of the group above.
	Ignored bool `json:"ignored,omitzero"`
}

// The ways to aggregate.
const (
	Sum     = "sum"
	Average = "avg"
	Least   = "min"
	Most    = "max"
	// AllOrNothing gives Max if every part is accepted.
	AllOrNothing = "pass-fail"
)

// Scale turns a validator's score into a part of a test's Points.
type Scale struct {
	// Max is the score that earns them all.
	Max float64 `json:"max"`
	// Unscored is the part that a pass earns when the validator gives no score.
	Unscored float64 `json:"unscored"`
	// Open means that a score past Max counts as Max, and is no fault of the validator's.
	Open bool `json:"open,omitzero"`
}
