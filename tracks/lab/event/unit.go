package event

// The jobs of a lab with unit tests.
const (
	// JobListUnits takes a ListJob and gives a Listing. It is run before an Assignment is published.
	JobListUnits = "lab.list_units"
	// JobUnits takes a UnitJob and gives a UnitOutcome.
	JobUnits = "lab.units"
)

// The frameworks of unit tests.
const (
	Pytest = "pytest"
	JUnit  = "junit"
)

// Suite is the instructor's unit tests, for the Recipe's Framework.
type Suite struct {
	// Files and HiddenFiles are folders, with the paths that the files have beside the policy.
	Files       string `json:"files,omitzero"`
	HiddenFiles string `json:"hidden_files,omitzero"`
	// Modules are those that Python tests import from the student's work.
	Modules []string `json:"modules,omitempty"`
	// Toolchain is the version of pytest that listed the tests.
	Toolchain string `json:"toolchain,omitzero"`
}

// Unit says where a unit test is.
type Unit struct {
	File string `json:"file"`
	// Code is the test's function, if it could be found. An inherited one lies in another file.
	Code Span `json:"code,omitzero"`
	// Case is its position among the Cases of a parametrised function.
	Case  int `json:"case,omitzero"`
	Cases int `json:"cases,omitzero"`
}

// Span is the bytes of a file from From up to To.
type Span struct {
	File string `json:"file"`
	From int    `json:"from"`
	To   int    `json:"to"`
}

// UnitTest is all that decides a unit test's result, given the Suite.
type UnitTest struct {
	Name   string `json:"name"`
	Unit   Unit   `json:"unit"`
	Hidden bool   `json:"hidden,omitzero"`
	Limits Limits `json:"limits,omitzero"`
}

// ListJob finds the tests of a Suite. No student's work has a part in it.
type ListJob struct {
	Recipe Recipe `json:"recipe"`
	Suite  Suite  `json:"suite"`
	// Named are the files that the policy lists one by one. They may have any name.
	Named []string `json:"named,omitempty"`
	// Reference is the folder of the instructor's solution, if there is one.
	Reference string `json:"reference,omitzero"`
}

// Listing is the outcome of a ListJob.
type Listing struct {
	// Suite is the job's, completed.
	Suite Suite      `json:"suite"`
	Tests []UnitTest `json:"tests,omitempty"`
	// Omitted names the tests that are marked as skipped, or as expected to fail.
	Omitted []string `json:"omitted,omitempty"`
	// Problems say why files could not be listed.
	Problems []string `json:"problems,omitempty"`
}

// UnitJob runs all unit tests on one student's work. It is asked for once the BuildJob has passed.
type UnitJob struct {
	Version int        `json:"version"`
	Source  string     `json:"source"`
	Recipe  Recipe     `json:"recipe"`
	Suite   Suite      `json:"suite"`
	Tests   []UnitTest `json:"tests"`
}

// UnitOutcome is that of a UnitJob.
type UnitOutcome struct {
	// Tests are by name.
	Tests map[string]UnitResult `json:"tests"`
}

// UnitResult is how one unit test ended.
type UnitResult struct {
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitzero"`
	// Message, if it is more than the Reason, and Output are blobs.
	Message string `json:"message,omitzero"`
	Output  string `json:"output,omitzero"`
}

// UnitJob gives the job that runs the assignment's unit tests on a folder.
func (a Assignment) UnitJob(source string) UnitJob {
	job := UnitJob{Version: CacheVersion, Source: source, Recipe: a.Recipe, Suite: a.Suite}
	for _, test := range a.Tests {
		if test.Unit != nil {
			job.Tests = append(job.Tests, UnitTest{Name: test.Name, Unit: *test.Unit, Hidden: test.Hidden, Limits: test.Case.Limits})
		}
	}
	return job
}
