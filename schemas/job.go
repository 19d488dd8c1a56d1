package schemas

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
)

// Job asks for one evaluation.
type Job struct {
	V int `json:"v"`
	// Key hashes Kind, Salt and Spec, which hold all that decides the outcome.
	Key string `json:"key"`
	// Kind names the evaluator, and says what Spec is.
	Kind string          `json:"kind"`
	Spec json.RawMessage `json:"spec"`
	// Salt tells a job that was forced to run again from its earlier self.
	Salt string `json:"salt,omitzero"`

	// The answer goes to this task of this contest.
	Contest string `json:"contest"`
	Track   string `json:"track"`
	Task    string `json:"task"`
	// Entrant is whose share of the workers it uses. It is empty for a task's own jobs.
	Entrant string `json:"entrant,omitzero"`
	// Build is the same for jobs that use one build, so that they can run where it is.
	Build string `json:"build,omitzero"`
	// Attempt is the sum of those of the contest's Redos when the job was asked for.
	Attempt int `json:"attempt,omitzero"`
	// Label describes the job to people.
	Label string `json:"label,omitzero"`
	// Withdrawn says that the task no longer needs the job with this Key. Kind and Spec are then empty.
	Withdrawn bool `json:"withdrawn,omitzero"`
}

// Seal sets a job's version and key.
func (j *Job) Seal() {
	content := strconv.Quote(j.Kind) + strconv.Quote(j.Salt) + string(j.Spec)
	j.V, j.Key = FormatVersion, digest([]byte(content))
}

// Route is the key of the job's record, and of its withdrawal's.
func (j *Job) Route() string { return cmp.Or(j.Build, j.Key) }

// Verdict returns one that names the job, and says nothing yet.
func (j *Job) Verdict() Verdict {
	return Verdict{Key: j.Key, Kind: j.Kind, Contest: j.Contest, Task: j.Task, Label: j.Label}
}

// DecodeJob reads a record of the jobs topic.
func DecodeJob(data []byte) (Job, error) {
	var j Job
	if err := decode(data, &j, &j.V); err != nil {
		return j, err
	}
	sealed := j
	if sealed.Seal(); sealed.Key != j.Key && !j.Withdrawn {
		return j, errors.New("the job's key is not the hash of its content")
	}
	return j, cmp.Or(named("contest", j.Contest), named("track", j.Track), named("task", j.Task))
}

// Status sums up how a job ended.
type Status string

// The statuses.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Errored is a fault of ours. It says nothing of the submission and is never reused.
	Errored Status = "errored"
)

// Verdict records one job that really ran.
type Verdict struct {
	V int `json:"v"`
	// ID hashes the rest.
	ID     string `json:"id"`
	Key    string `json:"key"`
	Kind   string `json:"kind"`
	Status Status `json:"status"`
	// Outcome is what the evaluator found, unless Error says why it could not.
	Outcome json.RawMessage `json:"outcome,omitzero"`
	Error   string          `json:"error,omitzero"`

	// Contest, Task and Label are those of the job that asked first.
	Contest string `json:"contest"`
	Task    string `json:"task"`
	Label   string `json:"label,omitzero"`
	// Time is when it ended, in Unix milliseconds.
	Time       int64 `json:"time"`
	WallMillis int64 `json:"wall_ms"`
	// CPUMillis counts what ran in the sandbox, and Limits were in force there.
	CPUMillis int64    `json:"cpu_ms"`
	Limits    []string `json:"limits,omitempty"`
	// Unconfined means that it was reached with no sandbox.
	Unconfined bool `json:"unconfined,omitzero"`
}

// Seal sets a verdict's version and id.
func (v *Verdict) Seal() error {
	v.V, v.ID = FormatVersion, ""
	content, err := Marshal(v)
	v.ID = digest(content)
	return err
}

// DecodeVerdict reads a record of the verdicts topic.
func DecodeVerdict(data []byte) (Verdict, error) {
	var v Verdict
	err := decode(data, &v, &v.V)
	return v, err
}

// KindAnswer is the kind of a Fact whose Data is an Answer, and whose Time is
// that of the Verdict.
const KindAnswer = "answer"

// Answer is a Verdict as one task that asked for it receives it.
type Answer struct {
	Key     string          `json:"key"`
	Status  Status          `json:"status"`
	Outcome json.RawMessage `json:"outcome,omitzero"`
	Error   string          `json:"error,omitzero"`
	// Attempt is that of the job, on an errored answer.
	Attempt int `json:"attempt,omitzero"`
	// Cached is true if the job ran for another task or contest.
	Cached bool `json:"cached,omitzero"`
}

// KindRedo is the kind, and the slot, of a Fact whose Data is a Redo.
const KindRedo = "redo"

// RetrySlot holds a second Redo, with only attempts, so that a server's retry never replaces an organiser's salts.
const RetrySlot = "retry"

// Redo says which of a contest's jobs are to run again.
type Redo struct {
	// Attempt is raised to ask again for all that errored.
	Attempt int `json:"attempt,omitzero"`
	// Attempts, in RetrySlot, are added to that for single jobs, by key.
	Attempts map[string]int `json:"attempts,omitempty"`
	// Salt goes into every job's key, and Salts into those of the jobs that
	// concern a task or submission with the given id.
	Salt  string            `json:"salt,omitzero"`
	Salts map[string]string `json:"salts,omitempty"`
}

// JobCounts says how the jobs behind some standings have fared.
type JobCounts struct {
	Done    int `json:"done,omitzero"`
	Open    int `json:"open,omitzero"`
	Errored int `json:"errored,omitzero"`
	// Blocked jobs lack an evaluator or a file, and have not been published.
	Blocked int `json:"blocked,omitzero"`
	// Reused counts the needs that were met by a job that ran for another.
	Reused int `json:"reused,omitzero"`
}

// Negated returns the counts that cancel these.
func (c JobCounts) Negated() JobCounts {
	return JobCounts{Done: -c.Done, Open: -c.Open, Errored: -c.Errored, Blocked: -c.Blocked, Reused: -c.Reused}
}

// Add sums counts.
func (c *JobCounts) Add(more JobCounts) {
	c.Done += more.Done
	c.Open += more.Open
	c.Errored += more.Errored
	c.Blocked += more.Blocked
	c.Reused += more.Reused
}
