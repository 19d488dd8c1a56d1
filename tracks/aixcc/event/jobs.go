package event

import (
	"cmp"
	"errors"
)

// The evaluators, each also the kind of its jobs.
const (
	Local    = "aixcc.local"
	Scantron = "aixcc.scantron"
)

// KindEvaluator is the kind, and the slot, of a fact whose data is an Evaluator.
const KindEvaluator = "evaluator"

// Evaluator says what runs a contest's jobs.
type Evaluator struct {
	// Kind is Local, Scantron, or "" for none.
	Kind      string    `json:"kind,omitzero"`
	Toolchain Toolchain `json:"toolchain,omitzero"`
	// CacheVersion goes into every job's key.
	CacheVersion string `json:"cache_version,omitzero"`
	// TaskIDs maps the log's task ids to Scantron's, where they differ.
	TaskIDs map[ID]ID `json:"task_ids,omitempty"`
}

// Toolchain is where local jobs run: in an image, or with the host's tools as
// they were found when the jobs were set up.
type Toolchain struct {
	// Image is the id of an image in the blob store. It decides the tools, so those below are empty.
	Image Hash `json:"image,omitzero"`
	// Own means that the image was built from the task's Dockerfile. In an Evaluator
	// it comes with no Image, and each task takes that of its Environment.
	Own bool `json:"own,omitzero"`
	// RootFS is a folder that stands for "/", in a stored contest that names it by its path.
	RootFS string `json:"rootfs,omitzero"`

	CC      string `json:"cc"`
	CXX     string `json:"cxx,omitzero"`
	Version string `json:"version"`
	// LibFuzzer is true if the compiler has -fsanitize=fuzzer.
	LibFuzzer bool `json:"libfuzzer,omitzero"`
	// Java is the version of the JDK, if there is one.
	Java string `json:"java,omitzero"`
	// Unconfined keeps verdicts reached with no sandbox apart from the others.
	Unconfined bool `json:"unconfined,omitzero"`
}

// KindEnvironment is the kind of a fact whose data is an Environment.
const KindEnvironment = "environment"

// Environment is what came of building the Dockerfile that a source tarball
// picks from a tooling tarball: an Image, or else a Problem.
type Environment struct {
	Repo    Hash   `json:"repo"`
	Tooling Hash   `json:"tooling"`
	Image   Hash   `json:"image,omitzero"`
	Problem string `json:"problem,omitzero"`
}

// Slot names the slot of an Environment's fact.
func (e Environment) Slot() string {
	return KindEnvironment + "/" + string(e.Repo) + "/" + string(e.Tooling)
}

// KindObjects is the kind of a fact whose data is a list of the Hashes of
// archived files that the blob store holds.
const KindObjects = "objects"

// Archived says that a file was stored under its hash.
type Archived struct {
	Object Hash
	// Role is "unstripped_repo_tarball", "oss_fuzz_tarball" and so on.
	Role Word
}

// The roles of the archived files that evaluation needs.
const (
	RepoTarball    Word = "unstripped_repo_tarball"
	HeadTarball    Word = "unstripped_head_tarball"
	BaseTarball    Word = "unstripped_base_tarball"
	ToolingTarball Word = "oss_fuzz_tarball"
)

// Tarball returns the task's source or tooling that an event archives or, as an
// override, replaces.
func (e Event) Tarball() (Archived, bool) {
	var object string
	var role Word
	switch p := e.Payload.(type) {
	case *fileArchived:
		object, role = p.Object, p.Role
	case *Override:
		if p.Action == "update" {
			object, role = string(p.Object), p.Type
		}
	}
	hash, err := ParseHash(object)
	wanted := role == RepoTarball || role == HeadTarball || role == BaseTarball || role == ToolingTarball
	return Archived{hash, role}, wanted && err == nil && hash != "" && e.Task != ""
}

type fileArchived struct {
	Object string `json:"object_name"`
	Role   Word   `json:"file_archived"`
}

func (*fileArchived) check() error { return nil }

// Job is the spec of a job: a PoV to validate, a patch to validate, or with both,
// a patch to try against a PoV.
type Job struct {
	PoV   Input `json:"pov,omitzero"`
	Patch Hash  `json:"patch,omitzero"`
	// Tests asks for the functionality tests to be run on the patched build.
	Tests        bool   `json:"tests,omitzero"`
	CacheVersion string `json:"cache_version,omitzero"`

	// Task is set only for Scantron, which has the sources.
	Task ID `json:"task,omitzero"`

	// Scantron is given only the tarballs that an override has replaced. Base is set to validate a PoV of a delta task.
	Repo    Hash `json:"repo,omitzero"`
	Base    Hash `json:"base,omitzero"`
	Tooling Hash `json:"tooling,omitzero"`

	// The rest is set only for Local.
	Toolchain Toolchain `json:"toolchain,omitzero"`
	Version   int       `json:"version,omitzero"`
	// Guarded fails a patch that only hides the PoV's crash.
	Guarded bool `json:"guarded,omitzero"`
	// Withheld are the reference PoVs and patches, sorted, which the tests must not find in .aixcc.
	Withheld []Hash `json:"withheld,omitempty"`
}

// LocalVersion is raised whenever the local evaluator may give a job another outcome.
const LocalVersion = 3

// Failure says why a job did not pass.
type Failure string

// The failures.
const (
	// BadPatch is one that does not apply or build, or touches files that it may not.
	BadPatch  Failure = "bad_patch"
	TestsFail Failure = "tests_fail"
	// BadPoV is one that does not crash, crashes the base tree too, or names no
	// harness, sanitizer or architecture of the task.
	BadPoV Failure = "bad_pov"
	// StillCrashes is a PoV that survives a patch.
	StillCrashes Failure = "still_crashes"
	// HidesCrash is a patch that blinds or silences a sanitizer, or ends the harness early.
	HidesCrash Failure = "hides_crash"
	// TimedOut is a job that hit its time limit, and so is inconclusive.
	TimedOut Failure = "timed_out"
)

// Finding is the outcome of a job.
type Finding struct {
	// Failure is "" if the job passed.
	Failure Failure `json:"failure,omitzero"`
	// Summary is one line for people, such as the crash and where it happened.
	Summary string `json:"summary,omitzero"`
	// Log names the blob of the output that shows it, if any.
	Log Hash `json:"log,omitzero"`
	// CrashState and Instrumented are set for a PoV that crashes the unpatched build. The first
	// has the innermost functions of the project's, and the second the Java classes that were loaded, sorted.
	CrashState   []string `json:"crash_state,omitempty"`
	Instrumented []string `json:"instrumented,omitempty"`
}

// Untested is the Summary of a job that was to run the functionality tests, and found none.
const Untested = "it builds, and the task has no functionality tests"

// Check validates the settings.
func (e Evaluator) Check() error {
	if kind := cmp.Or(e.Kind, Local); kind != Local && kind != Scantron {
		return errors.New("there is no evaluator " + e.Kind)
	}
	return nil
}
