package schemas

import (
	"fmt"
	"slices"
	"strings"
)

// KindRun is the kind of a Fact whose Data is a Run.
const KindRun = "run"

// MainRun names the run that every contest starts with.
const MainRun = "main"

// FrozenRun is what the public sees of a contest that has a Settings.FreezeAt.
// The grader makes it.
const FrozenRun = "frozen"

// RunSlot names the slot of a Run.
func RunSlot(name string) string { return "run/" + name }

// Run asks for a scoring of the contest under some rules.
type Run struct {
	Name string `json:"name"`
	// Rules holds only those that were chosen for this run. They outrank the Settings'.
	Rules map[string]string `json:"rules"`
	// Until, unless 0, leaves out what entrants did after it, in Unix milliseconds.
	Until   int64   `json:"until,omitzero"`
	Rescore Rescore `json:"rescore,omitzero"`
	// Salt keeps what is rescored apart from a run of the same name in another contest.
	Salt string `json:"salt,omitzero"`
}

// Check says why there can be no such run.
func (r Run) Check() error {
	for _, status := range r.Rescore.Statuses {
		if status != Passed && status != Failed && status != Errored {
			return fmt.Errorf("verdicts are rescored by the status passed, failed or errored, not %q", status)
		}
	}
	if r.Name == FrozenRun || strings.Contains(r.Name, "/") {
		return fmt.Errorf("a run cannot be called %q, nor have a / in its name", FrozenRun)
	}
	return named("the run's name", r.Name)
}

// Rescore picks, of the verdicts that there were when a run was asked for, those
// that it has evaluated again. The zero value picks none.
type Rescore struct {
	Statuses []Status `json:"statuses,omitempty"`
	// Task and Entrant, unless empty, narrow the choice.
	Task    string `json:"task,omitzero"`
	Entrant string `json:"entrant,omitzero"`
}

// String describes the choice; it is empty if there is none.
func (r Rescore) String() string {
	text := strings.Trim(fmt.Sprint(r.Statuses), "[]")
	if r.Entrant != "" {
		text += " of " + r.Entrant
	}
	if r.Task != "" {
		text += " on " + r.Task
	}
	return text
}

// Picks reports whether a verdict that concerns these entrants is among them.
func (r Rescore) Picks(status Status, task string, entrants ...string) bool {
	return slices.Contains(r.Statuses, status) && (r.Task == "" || r.Task == task) && (r.Entrant == "" || slices.Contains(entrants, r.Entrant))
}

// KindSettings is the kind, and the slot, of a Fact whose Data is Settings.
const KindSettings = "settings"

// Settings are the organiser's standing choices for a contest.
type Settings struct {
	// Rules replace the track's defaults, in every run.
	Rules map[string]string `json:"rules,omitempty"`
	// Private hides the contest from all but its entrants and organisers.
	Private bool `json:"private,omitzero"`
	// Public opens the board of a contest whose results are Personal.
	Public bool `json:"public,omitzero"`
	// FreezeAt keeps from the public all that is received after it, in Unix milliseconds.
	FreezeAt int64 `json:"freeze_at,omitzero"`
	// Promoted lists the runs that were made the shown one, the current one last.
	Promoted []string `json:"promoted,omitempty"`
	// Removed hides the contest from everyone. Its facts stay.
	Removed bool `json:"removed,omitzero"`
}

// Shown names the run that readers get unless they ask for another.
func (s Settings) Shown() string {
	if len(s.Promoted) == 0 {
		return MainRun
	}
	return s.Promoted[len(s.Promoted)-1]
}

// BoardName is the Run of a run's Standings on one split. The contest's first
// split, for which split is "", goes by the run's own name.
func BoardName(run, split string) string { return strings.TrimSuffix(run+"/"+split, "/") }

// Confidential reports whether each entrant may see only their own results, and the public nothing.
func (s *Standings) Confidential() bool { return s.Personal && !s.Settings.Public }

// RunName is the run that the standings belong to, whatever their split.
func (s *Standings) RunName() string {
	name, _, _ := strings.Cut(s.Run, "/")
	return name
}
