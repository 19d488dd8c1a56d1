package schemas

import "strings"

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
}

// KindSettings is the kind, and the slot, of a Fact whose Data is Settings.
const KindSettings = "settings"

// Settings are the organiser's standing choices for a contest.
type Settings struct {
	// Rules replace the track's defaults, in every run.
	Rules map[string]string `json:"rules,omitempty"`
	// Private hides the contest from all but its entrants and organisers.
	Private bool `json:"private,omitzero"`
	// FreezeAt keeps from the public what entrants do after it, in Unix milliseconds.
	FreezeAt int64 `json:"freeze_at,omitzero"`
}

// BoardName is the Run of a run's Standings on one split. The contest's first
// split, for which split is "", goes by the run's own name.
func BoardName(run, split string) string { return strings.TrimSuffix(run+"/"+split, "/") }

// RunName is the run that the standings belong to, whatever their split.
func (s *Standings) RunName() string {
	name, _, _ := strings.Cut(s.Run, "/")
	return name
}
