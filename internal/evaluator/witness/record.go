package witness

import (
	"path"
	"slices"
)

// Record is what the witness saw in one run of a sandbox. All its text comes from the sandbox.
type Record struct {
	// Runners are in the order in which they began.
	Runners []Runner
	// Processes counts those that loaded the witness, with or without a runner.
	Processes int
}

// Runner is one run of a test framework.
type Runner struct {
	// Framework is "pytest", "unittest" or another kit's name for its own.
	Framework string
	Args      []string
	// Setting is equal for runners with the same program, folder and environment.
	Setting string
	// Inside says that its process started while another with the witness ran. That is so under a
	// wrapper such as tox, and also for whatever program code starts or invents.
	Inside bool
	// Finished says that it reached its end. If not, QuitIn may name the function that ended the process.
	Finished bool
	QuitIn   string
	// Exited says that its process then ended in the ordinary way.
	Exited bool
	// Tests are in the order in which they began. One that never ended is an Error.
	Tests     []Test
	Tampering []Tamper
}

// Status is how a test ended.
type Status string

// The statuses. A test that passes although it is expected to fail has the status that its framework gives it.
const (
	Pass  Status = "pass"
	Fail  Status = "fail"
	Error Status = "error"
	Skip  Status = "skip"
	XFail Status = "xfail"
)

// Failed reports whether the status is Fail or Error.
func (s Status) Failed() bool { return s == Fail || s == Error }

// Test is one test's outcome, with that of its set-up, tear-down and subtests.
type Test struct {
	// ID is pytest's node id as its summary prints it, or unittest's module.Class.method.
	ID     string
	Status Status
	// Message says why it did not pass.
	Message string
	// Problem marks an Error that is no test's own: ID is a file that does not load, say, or a class's set-up.
	Problem bool
	// Target is the one of Orders.Targets that it ran for.
	Target string
}

// Tamper is a change to how tests are run or judged. Honest suites make some too, as with a hook
// in conftest.py, so compare with a trusted run ([Record.Unexpected]) or look at By.
type Tamper struct {
	// What is a clause such as "unittest.case.TestCase.assertEqual is replaced".
	What string `json:"what"`
	// By is the file of the code that was put in, if that is known.
	By string `json:"by,omitzero"`
}

func (t Tamper) String() string {
	if t.By == "" {
		return t.What
	}
	return t.What + " by " + path.Base(t.By)
}

// Tests lists the tests of all runners.
func (r Record) Tests() (tests []Test) {
	for _, runner := range r.Runners {
		tests = append(tests, runner.Tests...)
	}
	return tests
}

// Finished reports whether there was a runner, and all reached their end.
func (r Record) Finished() bool {
	return len(r.Runners) > 0 && !slices.ContainsFunc(r.Runners, func(runner Runner) bool { return !runner.Finished })
}

// Outermost leaves out the runners that are Inside. Use it unless a trusted run has only such.
func (r Record) Outermost() Record {
	r.Runners = slices.DeleteFunc(slices.Clone(r.Runners), func(runner Runner) bool { return runner.Inside })
	return r
}

// Unexpected lists, once each, the tampering that is not among the usual. The folders of files are not compared.
func (r Record) Unexpected(usual []Tamper) (found []Tamper) {
	for _, runner := range r.Runners {
		for _, t := range runner.Tampering {
			same := func(other Tamper) bool { return other.String() == t.String() }
			if !slices.ContainsFunc(usual, same) && !slices.ContainsFunc(found, same) {
				found = append(found, t)
			}
		}
	}
	return found
}
