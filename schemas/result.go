package schemas

import (
	"bytes"
	"errors"
	"strconv"
)

// Result is one immutable conclusion of the grader. Like git's blobs, trees and
// commits, sheets are named by heads and heads by standings, and each is
// published before whatever names it. A long list is in parts. Exactly one of the four is set.
type Result struct {
	V int `json:"v"`
	// ID hashes the rest.
	ID        string     `json:"id"`
	Contest   string     `json:"contest"`
	Sheet     *Sheet     `json:"sheet,omitzero"`
	Head      *Head      `json:"head,omitzero"`
	Standings *Standings `json:"standings,omitzero"`
	Part      *Part      `json:"part,omitzero"`
}

// Sheet is what one entrant did on one task. A long one is published as several
// sheets, of which only the first has the Score and Notes.
type Sheet struct {
	Task    string `json:"task"`
	Entrant string `json:"entrant"`
	// Score is nil when none of the submissions counts.
	Score       *TaskScore   `json:"score,omitzero"`
	Submissions []Submission `json:"submissions"`
	// Notes tell of the overrides that bear on it.
	Notes []string `json:"notes,omitempty"`
}

// TaskScore is an entrant's score on one task.
type TaskScore struct {
	Points      float64 `json:"points"`
	Provisional bool    `json:"provisional"`
	// Figures are the track's own numbers behind Points.
	Figures map[string]float64 `json:"figures,omitempty"`
	// Working is the arithmetic, a step per line, for people.
	Working []string `json:"working,omitempty"`
	// Waiting says what a provisional score waits for.
	Waiting []string `json:"waiting,omitempty"`
}

// Verdicts that any track may give a submission.
const (
	// VerdictPending means that a fact is still missing.
	VerdictPending = "pending"
	// VerdictErrored means that we could not judge it, through no fault of the entrant's.
	VerdictErrored = "errored"
	// VerdictIgnored means that it counts neither for nor against the entrant.
	VerdictIgnored = "ignored"
	// VerdictScored means that its points are all there is to say, so its reason gives them away.
	VerdictScored = "scored"
	// VerdictRejected means that it could not be taken, so whoever handed it in is told at once.
	VerdictRejected = "rejected"
)

// Submission is the judgement of one thing that an entrant handed in.
type Submission struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Time int64  `json:"time,omitzero"`
	// Recorded is when it was published, if Time is not known.
	Recorded int64   `json:"recorded,omitzero"`
	Verdict  string  `json:"verdict"`
	Points   float64 `json:"points"`
	Reason   string  `json:"reason"`
	// Version is empty unless an entrant's submissions replace one another.
	Version VersionState `json:"version,omitzero"`
	// Details are the reason's parts, for queries.
	Details map[string]string `json:"details,omitempty"`
	// Evidence backs the reason, a point per line, for people.
	Evidence []string  `json:"evidence,omitempty"`
	Tests    []Test    `json:"tests,omitempty"`
	Exhibits []Exhibit `json:"exhibits,omitempty"`
	// Job is the key of the job that built it, if there is just one.
	Job string `json:"job,omitzero"`
}

// VersionState says whether a version is the one that gives its entrant's score.
type VersionState string

// The states of a version.
const (
	VersionCounts   VersionState = "counts"
	VersionSetAside VersionState = "set_aside"
)

// MarkVersion says whether a version counts, to the engine and, as a detail, to queries.
func (s *Submission) MarkVersion(counts bool) {
	s.Details["counts"] = strconv.FormatBool(counts)
	s.Version = VersionSetAside
	if counts {
		s.Version = VersionCounts
	}
}

// Test is the outcome of one test of a submission.
type Test struct {
	Name    string `json:"name"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitzero"`
	// Points are earned out of MaxPoints, on a track that pays by the test.
	Points    float64 `json:"points,omitzero"`
	MaxPoints float64 `json:"max_points,omitzero"`
	// Job is the key of the job that ran it, if it had one to itself.
	Job string `json:"job,omitzero"`
	// Hidden keeps the test's name, reason and exhibits from the entrant, so
	// nothing outside the Test may quote them.
	Hidden   bool      `json:"hidden,omitzero"`
	Exhibits []Exhibit `json:"exhibits,omitempty"`
}

// ExhibitKind says how an exhibit is best shown.
type ExhibitKind string

// The kinds of exhibit.
const (
	ExhibitDiff   ExhibitKind = "diff"
	ExhibitSource ExhibitKind = "source"
	// ExhibitLog is a build log, a crash or a memory report.
	ExhibitLog ExhibitKind = "log"
	// ExhibitOutput is shown beside the ExhibitExpected that follows it.
	ExhibitOutput   ExhibitKind = "output"
	ExhibitExpected ExhibitKind = "expected"
	// ExhibitROC is a JSON list of pairs: a false and a true positive rate.
	ExhibitROC ExhibitKind = "roc"
	// ExhibitInput is bytes that a program was fed. It has no Blob if Scoreline was not given them.
	ExhibitInput ExhibitKind = "input"
)

// Exhibit is a text that backs a verdict.
type Exhibit struct {
	Kind  ExhibitKind `json:"kind"`
	Title string      `json:"title"`
	// Blob is the SHA-256 of the text in the blob store. Without one, it is in Text.
	Blob string `json:"blob,omitzero"`
	Text string `json:"text,omitzero"`
	// Private keeps it from the entrant.
	Private bool `json:"private,omitzero"`
	// Origin is set if it comes from another submission to the task.
	Origin Origin `json:"origin,omitzero"`
}

// Origin names a submission within its task.
type Origin struct {
	Entrant string `json:"entrant"`
	Kind    string `json:"kind"`
	ID      string `json:"id"`
}

// Head lists the current sheets of one task.
type Head struct {
	Task string `json:"task"`
	// Title describes the task to people.
	Title  string   `json:"title,omitzero"`
	Sheets []string `json:"sheets"`
	// Parts are the branches that stand for Sheets when there are many.
	Parts []string `json:"parts,omitempty"`
}

// Standings are a run's ranking at one revision. The current ones are those
// with the greatest Grader and then the greatest Offset.
type Standings struct {
	// Run is a BoardName.
	Run   string `json:"run"`
	Track string `json:"track"`
	// Split is one of Splits, on a track that has them.
	Split  string   `json:"split,omitzero"`
	Splits []string `json:"splits,omitempty"`
	// Withheld scores are for organisers alone.
	Withheld bool `json:"withheld,omitzero"`
	// Until leaves out what entrants did after it, in Unix milliseconds.
	Until int64 `json:"until,omitzero"`
	// Rescore picks the verdicts that were evaluated again for this run.
	Rescore Rescore `json:"rescore,omitzero"`
	// Shown marks the boards of the run that Settings.Shown names.
	Shown bool `json:"shown,omitzero"`
	// Retired says that there is no longer such a board.
	Retired bool `json:"retired,omitzero"`
	// Independent means that no entrant's results depend on another's work.
	Independent bool `json:"independent,omitzero"`
	// Personal results, such as grades, are published only by Settings.Public.
	Personal bool     `json:"personal,omitzero"`
	Settings Settings `json:"settings,omitzero"`
	// Aliases lead from the other names of entrants, in lower case, to their ids. They are not for the public.
	Aliases map[string]string `json:"aliases,omitempty"`
	// OpenUntil has the tasks on which what one entrant found would help another, each with its deadline.
	OpenUntil map[string]int64 `json:"open_until,omitempty"`
	// Weights say how much of each task's score goes into a score, if not all.
	Weights map[string]float64 `json:"weights,omitempty"`
	// Grader is the version of the scoring code.
	Grader int `json:"grader"`
	// Offset is that of the last fact taken into account.
	Offset int64 `json:"offset"`
	// Rules has every rule of the track, with its value in this run.
	Rules map[string]string `json:"rules"`
	// Columns are the track's own, after rank, entrant, score and provisional.
	Columns []Column   `json:"columns"`
	Entries []Standing `json:"entries"`
	Heads   []string   `json:"heads"`
	// Parts stand for the fields that are long, until Whole puts those in place.
	Parts StandingsParts `json:"parts,omitzero"`
	// Jobs counts the jobs that these standings need.
	Jobs JobCounts `json:"jobs,omitzero"`
	// AllJobs, on the board called main, counts once each job that any board of the contest needs.
	AllJobs JobCounts `json:"all_jobs,omitzero"`
	// Method says in a sentence how task scores make a score.
	Method string `json:"method,omitzero"`
	// Warnings point the organiser at inputs that look wrong or incomplete.
	Warnings []string `json:"warnings,omitempty"`
	// Error is set, and Entries is empty, when the grader itself failed.
	Error string `json:"error,omitzero"`
}

// ColumnType says where a column's values are found and how they are printed.
type ColumnType string

// The types of column.
const (
	ColumnText   ColumnType = "text"   // in Standing.Labels
	ColumnCount  ColumnType = "count"  // a whole number in Standing.Figures
	ColumnPoints ColumnType = "points" // a fraction in Standing.Figures
)

// Column is one of a track's leaderboard columns.
type Column struct {
	Name string     `json:"name"`
	Type ColumnType `json:"type"`
	// Minor columns are left out of a table for people, unless it is of one task.
	// One of text is named TASK_NAME, and stands in for the column NAME on that task's board.
	Minor bool `json:"minor,omitzero"`
}

// Standing is one line of a leaderboard.
type Standing struct {
	// Rank is 0, and Score nil, for an entrant with no score.
	Rank        int                `json:"rank,omitzero"`
	Entrant     string             `json:"entrant"`
	Score       *float64           `json:"score,omitzero"`
	Provisional bool               `json:"provisional"`
	Labels      map[string]string  `json:"labels,omitempty"`
	Figures     map[string]float64 `json:"figures,omitempty"`
	// Notes tell of overrides of the Score itself. They are not for the public.
	Notes []string `json:"notes,omitempty"`
}

// partsVersion is the "v" of a result that is a part or has parts. Any other is as it was in FormatVersion.
const partsVersion = 2

// Seal sets a result's version and id.
func (r *Result) Seal() error {
	r.V, r.ID = FormatVersion, ""
	if r.Part != nil || r.Head != nil && len(r.Head.Parts) > 0 || r.Standings != nil && len(r.Standings.Parts.all()) > 0 {
		r.V = partsVersion
	}
	content, err := Marshal(r)
	r.ID = digest(content)
	return err
}

// IsStandings tells standings from other results without decoding them. No
// string can hold these quotes unescaped, and no map has objects as its values.
func IsStandings(data []byte) bool { return bytes.Contains(data, []byte(`,"standings":{`)) }

// DecodeResult reads a record of the results topic.
func DecodeResult(data []byte) (Result, error) {
	var r Result
	if err := decodeUpTo(partsVersion, Unmarshal, data, &r, &r.V); err != nil {
		return r, err
	}
	if r.Sheet == nil && r.Head == nil && r.Standings == nil && r.Part == nil {
		return r, errors.New("the result is neither a sheet, a head, standings nor a part")
	}
	return r, nil
}
