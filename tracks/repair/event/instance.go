package event

// The kinds of job for an instance of a SWE-bench data set, in the order of their waves.
const (
	JobInstanceCheck = "repair-instance-check"
	JobInstanceApply = "repair-instance-apply"
	JobInstanceTrial = "repair-instance-trial"
	JobRecheck       = "repair-instance-recheck"
)

// Instance defines a bug of a SWE-bench data set.
type Instance struct {
	// Missing says why it has no environment yet, if so. Nothing below is then set.
	Missing string  `json:"missing,omitzero"`
	Testbed Testbed `json:"testbed,omitzero"`
	// Gold is the blob of the data set's own patch, if it has one.
	Gold string `json:"gold,omitzero"`
}

// Testbed is all that decides how the unpatched repository is tested.
type Testbed struct {
	// Tree is the packed repository. Without one, it is the image's /testbed.
	Tree string `json:"tree,omitzero"`
	// Suite is the blob of a Suite.
	Suite string `json:"suite"`
	// Seconds bounds one run of all the tests.
	Seconds float64 `json:"seconds"`
	Machine Machine `json:"machine"`
}

// Suite is an instance's tests. With neither a Script nor a Command, pytest runs those that are listed.
type Suite struct {
	// Script is an eval_script, which applies the TestPatch itself.
	Script string `json:"script,omitzero"`
	// Command is the repository's own runner, and Env its variables.
	Command    []string `json:"command,omitempty"`
	Env        []string `json:"env,omitempty"`
	TestPatch  string   `json:"test_patch,omitzero"`
	FailToPass []string `json:"fail_to_pass"`
	PassToPass []string `json:"pass_to_pass"`
	// TestFiles are the paths that the TestPatch names.
	TestFiles []string `json:"test_files,omitempty"`
	// Parser and EvalType are as package testlog names them.
	Parser   string `json:"parser"`
	EvalType string `json:"eval_type"`
}

// InstanceCheck asks whether an instance's tests tell its gold program from the unpatched one.
type InstanceCheck struct {
	Version int     `json:"version"`
	Testbed Testbed `json:"testbed"`
	Gold    string  `json:"gold,omitzero"`
}

// Check returns the job that checks the instance.
func (i Instance) Check() InstanceCheck {
	return InstanceCheck{Version: Version, Testbed: i.Testbed, Gold: i.Gold}
}

// InstanceChecked is the outcome of an InstanceCheck.
type InstanceChecked struct {
	Fault *Fault `json:"fault,omitzero"`
	// Notes say what is odd about the instance, and which guard cannot work on it.
	Notes []string `json:"notes,omitempty"`
	// Baseline is a blob that says which tests are flaky, and which must be witnessed.
	Baseline string `json:"baseline,omitzero"`
	// Selective means that some of its tests can be run without the others.
	Selective bool `json:"selective,omitzero"`
	// Sources are the files that the gold patch touches.
	Sources []string `json:"sources,omitempty"`
	// Gold and GoldTried are what an apply and a trial of the gold patch would find.
	Gold      Applied       `json:"gold,omitzero"`
	GoldTried InstanceTried `json:"gold_tried,omitzero"`
}

// InstanceApply asks what a diff does to an instance's repository. Its outcome is an Applied.
type InstanceApply struct {
	Version int      `json:"version"`
	Testbed Testbed  `json:"testbed"`
	Sources []string `json:"sources,omitempty"`
	Patch   string   `json:"patch"`
}

// InstanceTrial asks for one run of all the tests on a changed repository.
type InstanceTrial struct {
	Version  int     `json:"version"`
	Testbed  Testbed `json:"testbed"`
	Baseline string  `json:"baseline"`
	Changes  string  `json:"changes"`
}

// InstanceTried is the outcome of an InstanceTrial.
type InstanceTried struct {
	// Fault is set if the run as a whole decides the verdict, whatever the Tests say.
	Fault *Fault `json:"fault,omitzero"`
	Log   string `json:"log,omitzero"`
	// These count the listed tests.
	Passed int `json:"passed"`
	Failed int `json:"failed,omitzero"`
	Flaky  int `json:"flaky,omitzero"`
	// Tests has the first of them: those that failed, then the flaky ones, then the rest.
	Tests []TestResult `json:"tests,omitempty"`
	// Doubtful means that the failures are few and unlike the unpatched program's, so they may be chance.
	Doubtful bool `json:"doubtful,omitzero"`
}

// The verdicts of one test.
const (
	TestPassed = "pass"
	TestFailed = "fail"
	TestFlaky  = "flaky"
)

// FlakyReason is the reason of a flaky test.
const FlakyReason = "it flips on the unpatched or the gold program, so it decides nothing"

// TestResult is how one listed test fared.
type TestResult struct {
	Name    string `json:"name"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitzero"`
	// ShowsBug means that it is in FAIL_TO_PASS.
	ShowsBug bool `json:"shows_bug,omitzero"`
}

// Recheck asks whether some tests flip when a program that passed them in the check runs them again.
type Recheck struct {
	Version int     `json:"version"`
	Testbed Testbed `json:"testbed"`
	// Changes are the gold patch's, if there is one.
	Changes string `json:"changes,omitzero"`
	// Tests are the only ones to run, unless there are none.
	Tests []string `json:"tests,omitempty"`
}

// Rechecked is the outcome of a Recheck.
type Rechecked struct {
	Flaky []string `json:"flaky,omitempty"`
}
