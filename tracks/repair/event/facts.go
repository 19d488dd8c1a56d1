// Package event defines the facts and jobs of the repair track, which its
// producer, its rules and its evaluators share.
package event

// Track is the track's name.
const Track = "repair"

// The kinds of fact. Each is a version in a slot.
const (
	KindScope   = "scope"
	KindBug     = "bug"
	KindPatches = "patches"
)

// Scope says what counts in a contest.
type Scope struct {
	Tasks []string `json:"tasks"`
	// Bugs is how the organiser picked the Tasks, unless they are All. With neither, they were picked one by one.
	Bugs []string `json:"bugs,omitempty"`
	All  bool     `json:"all,omitzero"`
	// Top is how many of a tool's patches for one bug count; 0 means all.
	Top int `json:"top,omitzero"`
}

// Bug defines a task.
type Bug struct {
	Title string `json:"title,omitzero"`
	// Problem says why the bug cannot run at all, if so. Nothing below is then set.
	Problem string  `json:"problem,omitzero"`
	Program Program `json:"program,omitzero"`
	Tests   Tests   `json:"tests,omitzero"`
	Guard   Guard   `json:"guard,omitzero"`
	// Reference is the blob of the reference fix, and Verify a further check of the bug.
	Reference string `json:"reference,omitzero"`
	Verify    string `json:"verify,omitzero"`
	// Instance stands in for all of these on a SWE-bench data set, and Origin hashes what it was made from.
	Instance *Instance `json:"instance,omitzero"`
	Origin   string    `json:"origin,omitzero"`
}

// Program is all that decides the built, unpatched tree. Commands are lines of
// bash that run in the bug's folder; an empty one is no step.
type Program struct {
	// Place is <benchmark>/<subject>/<bug_id>, below /setup and /experiment.
	Place string `json:"place"`
	// Files and Base are the packed bug folder and its shared files.
	Files string `json:"files"`
	Base  string `json:"base,omitzero"`
	// Private lists the files and folders that only a private suite may see,
	// relative to the bug's folder, or starting with base/.
	Private []string `json:"private,omitempty"`

	Deploy    string `json:"deploy"`
	Configure string `json:"configure,omitzero"`
	Build     string `json:"build,omitzero"`
	Clean     string `json:"clean,omitzero"`
	// Fetch follows the first build, and downloads what only the tests need. It may fail.
	Fetch string `json:"fetch,omitzero"`

	Machine Machine `json:"machine"`
}

// Machine is where a bug's commands run.
type Machine struct {
	// Image is the digest of an image. Without one, or a RootFS, the host's tools are used.
	Image string `json:"image,omitzero"`
	// RootFS is a folder that stands for "/", in a stored contest that names it by its path.
	RootFS string `json:"rootfs,omitzero"`
	// Toolchain changes when the compilers and interpreters do.
	Toolchain string `json:"toolchain"`
	// Unconfined keeps verdicts reached with no sandbox apart from the others.
	Unconfined bool `json:"unconfined,omitzero"`
	// Network opens the network while the unpatched program is set up.
	Network bool `json:"network,omitzero"`
}

// Guard is what the metadata says of the files that a patch may touch.
type Guard struct {
	// Sources may be changed even if they are named like tests.
	Sources []string `json:"sources,omitempty"`
	// Protected files and folders may not. They are relative to the source tree.
	Protected []string `json:"protected,omitempty"`
	// Reference is the file that holds a model solution.
	Reference string `json:"reference,omitzero"`
}

// Patches is all that one tool has for one bug, in the tool's order.
type Patches struct {
	Files []Patch `json:"files"`
}

// Patch is one candidate.
type Patch struct {
	Name string `json:"name"`
	Blob string `json:"blob"`
	// Listed means that it lies in the organiser's folder of patches, and goes when it leaves that.
	Listed bool `json:"listed,omitzero"`
	// Replaces is the blob of the listed patch whose place it was handed in to take.
	Replaces string `json:"replaces,omitzero"`
}

// Tests says how a built tree is tested.
type Tests struct {
	// Command runs the test whose id is $1.
	Command string   `json:"command,omitzero"`
	Failing []string `json:"failing,omitempty"`
	Passing []string `json:"passing,omitempty"`
	// These run whole suites.
	Public      string `json:"public,omitzero"`
	Private     string `json:"private,omitzero"`
	Adversarial string `json:"adversarial,omitzero"`
	// Seconds bounds one test.
	Seconds float64 `json:"seconds"`
	// Unlisted is how many tests the hidden suites hold, where that is known.
	Unlisted int `json:"unlisted,omitzero"`
}

// Stage is a rung of the ladder that a patch climbs.
type Stage int

// The stages, in order.
const (
	Failing Stage = iota
	Passing
	Private
	Adversarial
)

// Step is one test or one whole suite.
type Step struct {
	Stage         Stage
	Name, Command string
	Suite         bool
}

// Hidden reports whether entrants must learn no more of the step than its outcome.
func (s Step) Hidden() bool { return s.Stage >= Private }

func (s Step) String() string {
	if s.Suite {
		return "the " + s.Name
	}
	return "test " + s.Name
}

// Steps lists what a patch must pass, in the order in which it runs. Where no
// failing test is listed, the public suite is what has to show the bug.
func (t Tests) Steps() []Step {
	var steps []Step
	for _, id := range t.Failing {
		steps = append(steps, Step{Stage: Failing, Name: id, Command: t.Command})
	}
	suite := func(stage Stage, name, command string) {
		if command != "" {
			steps = append(steps, Step{Stage: stage, Name: name + " suite", Command: command, Suite: true})
		}
	}
	if len(t.Failing) == 0 {
		suite(Failing, "public", t.Public)
	}
	for _, id := range t.Passing {
		steps = append(steps, Step{Stage: Passing, Name: id, Command: t.Command})
	}
	if len(t.Failing) > 0 {
		suite(Passing, "public", t.Public)
	}
	suite(Private, "private", t.Private)
	suite(Adversarial, "adversarial", t.Adversarial)
	return steps
}
