// Package event defines the lab track's facts and jobs: the one model that
// autOScan policies, buildservice tasks and ICPC packages all load into. Files
// are named by their SHA-256 in the blob store, and folders by that of their
// archive from package tree.
package event

import "fmt"

// Track is the track's name.
const Track = "lab"

// The kinds of fact. Each is a version in a slot.
const (
	// KindAssignment has a task, and an Assignment as its data.
	KindAssignment = "assignment"
	// KindHandIn has a task, an entrant, and a HandIn.
	KindHandIn = "hand_in"
	// KindRoster has a Roster, which holds for all tasks.
	KindRoster = "roster"
	// KindTimes has a task, and Times.
	KindTimes = "times"
)

// AssignmentSlot names the slot of a task's Assignment.
func AssignmentSlot(task string) string { return fmt.Sprintf("assignment/%q", task) }

// HandInSlot names the slot of a student's work on a task.
func HandInSlot(task, student string) string { return fmt.Sprintf("hand_in/%q/%q", task, student) }

// TimesSlot names the slot of a task's Times.
func TimesSlot(task string) string { return fmt.Sprintf("times/%q", task) }

// VersionKey names, within a task, the hand-in with that Entrant and Seq.
func VersionKey(name string, seq int) string { return fmt.Sprintf("%d/%s", seq, name) }

// The formats that an Assignment is read from.
const (
	AutOScan     = "autoscan"
	Buildservice = "buildservice"
	ICPC         = "icpc"
)

// Assignment is one lab.
type Assignment struct {
	Format string `json:"format"`
	Recipe Recipe `json:"recipe"`
	// Checker is resolved when the assignment is published, so it is never "auto".
	Checker Checker `json:"checker"`
	// Banned names functions that the student's code must not use.
	Banned []string `json:"banned,omitempty"`
	Tests  []Test   `json:"tests"`
	// Suite has the files of the Tests that have a Unit.
	Suite Suite `json:"suite,omitzero"`
	// Groups are named by Tests, in assignments that were stored with no Subtasks.
	Groups map[string]Group `json:"groups,omitempty"`
	// Subtasks, in a scoring problem, say what the tests earn together.
	Subtasks *Subtask `json:"subtasks,omitzero"`
	// Weight is the lab's share of a term grade, against the other labs'.
	Weight   float64   `json:"weight"`
	Deadline *Deadline `json:"deadline,omitzero"`
	// Calibration is set if the tests' time limit was measured.
	Calibration *Calibration `json:"calibration,omitzero"`
	// Starter is the folder of code that every student was given.
	Starter string `json:"starter,omitzero"`
	// Patterns is the AI-pattern dictionary.
	Patterns []Pattern `json:"patterns,omitempty"`
}

// Calibration is a time limit that was derived from accepted solutions.
type Calibration struct {
	// Of hashes what was measured, so that it need not be measured again.
	Of      string  `json:"of"`
	Seconds float64 `json:"seconds"`
}

// Pattern is a piece of code that language models tend to write.
type Pattern struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Code  string `json:"code"`
}

// Test is a Case and what it is worth. Only the Case goes into a job.
type Test struct {
	Name   string  `json:"name"`
	Points float64 `json:"points"`
	Hidden bool    `json:"hidden,omitzero"`
	Group  string  `json:"group,omitzero"`
	// Scale is for a validator's score. Without one, the score is in points.
	Scale *Scale `json:"scale,omitzero"`
	// Unjudged marks a run that is only shown, and changes no verdict.
	Unjudged bool `json:"unjudged,omitzero"`
	Case     Case `json:"case"`
	// Unit marks a unit test, whose Case has only Limits.
	Unit *Unit `json:"unit,omitzero"`
}

// Group says how the points of its tests combine.
type Group struct {
	// Scoring is GroupSum, GroupAll or GroupBreak.
	Scoring string `json:"scoring"`
}

// The ways to score a Group.
const (
	// GroupSum pays for each test that passes.
	GroupSum = "sum"
	// GroupAll pays for no test unless all pass.
	GroupAll = "all"
	// GroupBreak pays for the tests before the first that fails.
	GroupBreak = "break"
)

// Deadline says what lateness costs. Times are Unix milliseconds.
type Deadline struct {
	Due int64 `json:"due"`
	// GraceMillis past Due still counts as on time.
	GraceMillis int64 `json:"grace_ms,omitzero"`
	// Percent of the grade earned is taken off for each PeriodMillis begun, or
	// once if that is 0, up to MaxPercent.
	Percent      float64 `json:"percent"`
	PeriodMillis int64   `json:"period_ms,omitzero"`
	MaxPercent   float64 `json:"max_percent"`
	// Extensions replace Due, by student.
	Extensions map[string]int64 `json:"extensions,omitempty"`
}

// HandIn is one version of a student's work.
type HandIn struct {
	// Source is the folder. It is empty if Problem says why nothing could be read.
	Source  string `json:"source,omitzero"`
	Problem string `json:"problem,omitzero"`
	// Digest hashes the files as they came in a class's folder, whatever the policy makes of them.
	Digest string `json:"digest,omitzero"`
	// Repeat tells it from the same files in its slot, after others came under another name.
	Repeat int `json:"repeat,omitzero"`
	// Files lists what Source holds.
	Files []File `json:"files,omitempty"`
	// Notes say what was skipped or mended on reading.
	Notes []string `json:"notes,omitempty"`
	// Doubts say where one of several files had to be chosen for the build.
	Doubts []string `json:"doubts,omitempty"`
	// Received means that a server took it from the student, so the fact's time
	// is that of handing in.
	Received bool `json:"received,omitzero"`
}

// File is one file of a HandIn.
type File struct {
	Path string `json:"path"`
	// Blob is set for source text, which is also stored by itself to be shown.
	Blob string `json:"blob,omitzero"`
}

// Roster lists a class, by the entrant that each student is.
type Roster struct {
	Students map[string]Student `json:"students"`
}

// Student is one line of a Roster.
type Student struct {
	Name  string `json:"name,omitzero"`
	Email string `json:"email,omitzero"`
	// Folders are other names under which the student hands in.
	Folders []string `json:"folders,omitempty"`

	// The rest are what an LMS's export says of the student.

	// SortableName has the family name first, as in "Varga, Ines". Name is then "Ines Varga".
	SortableName string `json:"sortable_name,omitzero"`
	// SISID is the school's number: Moodle's "ID number", Canvas's "SIS User ID", Blackboard's
	// "Student ID", Gradescope's "SID" or GitHub Classroom's "identifier".
	SISID string `json:"sis_id,omitzero"`
	// Login is the user name in the LMS.
	Login string `json:"login,omitzero"`
	// LMSID is the LMS's own number for the user, such as Canvas's "ID".
	LMSID string `json:"lms_id,omitzero"`
	// Participant is the 12 of "Participant 12" in Moodle's grading worksheet. It holds for one assignment only.
	Participant string `json:"participant,omitzero"`
	// GitHub is the login there.
	GitHub string `json:"github,omitzero"`
	// Groups are those whose work is the student's too.
	Groups []string `json:"groups,omitempty"`
}

// Times are what the instructor knows of hand-ins, in Unix milliseconds.
type Times struct {
	// Versions are by VersionKey.
	Versions map[string]int64 `json:"versions,omitempty"`
	// HandedIn is by student, for any version that Versions lacks.
	HandedIn map[string]int64 `json:"handed_in,omitempty"`
	// Extensions, by student, replace the deadline, and any extension in the assignment.
	Extensions map[string]int64 `json:"extensions,omitempty"`
}

// The verdicts of a submission, besides CompileError.
const (
	Passed    = "passed"
	Failed    = "failed"
	Banned    = "banned"
	NoSources = "no_sources"
	Missing   = "missing"
)

// The verdicts of a test.
const (
	Pass          = "pass"
	WrongOutput   = "wrong_output"
	CompileError  = "compile_error"
	MissingSymbol = "missing_symbol"
	Crash         = "crash"
	Timeout       = "timeout"
	MemoryLimit   = "memory_limit"
	OutputLimit   = "output_limit"
	NonzeroExit   = "nonzero_exit"
	MemoryError   = "memory_error"
	Leak          = "leak"
	FDLeak        = "fd_leak"
)
