package event

// Version is in every job, and is raised when an evaluator may conclude differently.
const Version = 4

// The kinds of job, in the order of their waves.
const (
	JobCheck = "repair-check"
	JobApply = "repair-apply"
	JobTrial = "repair-trial"
)

// The verdicts of a patch.
const (
	Correct       = "correct"
	Plausible     = "plausible"
	Overfitting   = "overfitting"
	BreaksPassing = "breaks_passing"
	StillFailing  = "still_failing"
	DoesNotBuild  = "does_not_build"
	DoesNotApply  = "does_not_apply"
	EditsTests    = "edits_tests"
	Empty         = "empty"
	BrokenBug     = "broken_bug"
)

// Fault says why a job did not pass.
type Fault struct {
	Verdict string `json:"verdict"`
	// Reason never quotes a private suite.
	Reason string `json:"reason"`
	// Log is a blob, which entrants must not see if Private is set.
	Log     string `json:"log,omitzero"`
	Private bool   `json:"private,omitzero"`
}

// Check asks whether a bug shows, and whether its reference fix cures it.
type Check struct {
	Version int `json:"version"`
	Bug     Bug `json:"bug"`
}

// CheckOf returns the job that checks a bug.
func CheckOf(bug Bug) Check {
	bug.Title = ""
	return Check{Version: Version, Bug: bug}
}

// Checked is the outcome of a Check.
type Checked struct {
	Fault    *Fault   `json:"fault,omitzero"`
	Baseline Baseline `json:"baseline,omitzero"`
	// Unguarded says which guards cannot work on this bug.
	Unguarded []string `json:"unguarded,omitempty"`
	// Builds says how patches are built on the worker that checked it.
	Builds string `json:"builds,omitzero"`
}

// Baseline is how the tests behave when nobody interferes with them.
type Baseline struct {
	// Witnessed is a blob that says what the witness has to see in each step, and how the tests run in one process.
	Witnessed string `json:"witnessed,omitzero"`
	// Summarised means that every test ends with a test framework's summary.
	Summarised bool `json:"summarised,omitzero"`
	// Decoy is the id of a test that does not exist, and that fails for that reason.
	Decoy string `json:"decoy,omitzero"`
	// Rewritten is a blob that lists the guarded files which the tests write themselves.
	Rewritten string `json:"rewritten,omitzero"`
	// Reporting is a blob that lists the steps which pass although a sanitizer reports an error.
	Reporting string `json:"reporting,omitzero"`
}

// Apply asks what a diff does to a bug's tree.
type Apply struct {
	Version int     `json:"version"`
	Program Program `json:"program"`
	Guard   Guard   `json:"guard"`
	Patch   string  `json:"patch"`
}

// Applied is the outcome of an Apply.
type Applied struct {
	Fault *Fault `json:"fault,omitzero"`
	// Changes is a blob of the changed files, so equal results have equal names.
	Changes string `json:"changes,omitzero"`
	// Likeness is equal for results that differ at most in spacing within lines.
	Likeness string   `json:"likeness,omitzero"`
	Repairs  []string `json:"repairs,omitempty"`
	// SetAside lists the first of the files that are left out of Changes, and MoreAside counts the rest.
	SetAside  []Aside `json:"set_aside,omitempty"`
	MoreAside int     `json:"more_aside,omitzero"`
}

// Aside is a file of a patch that is no part of the fix.
type Aside struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Trial asks for a changed tree to be built and tested.
type Trial struct {
	Version  int      `json:"version"`
	Program  Program  `json:"program"`
	Guard    Guard    `json:"guard"`
	Tests    Tests    `json:"tests"`
	Baseline Baseline `json:"baseline"`
	Changes  string   `json:"changes"`
}

// Tried is the outcome of a Trial.
type Tried struct {
	// Passed counts the Steps that passed. If Stopped, the next one ran and did not.
	Passed  int  `json:"passed"`
	Stopped bool `json:"stopped,omitzero"`
	// Fault has no Verdict when only the adversarial suite failed.
	Fault *Fault `json:"fault,omitzero"`
	// Exit says how the step that did not pass ended.
	Exit string `json:"exit,omitzero"`
}
