package live

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/scoreline/scoreline/schemas"
)

// Summary is one line of the list of contests.
type Summary struct {
	Contest     string `json:"contest"`
	Track       string `json:"track"`
	Tasks       int    `json:"tasks"`
	Entrants    int    `json:"entrants"`
	Provisional bool   `json:"provisional"`
	Private     bool   `json:"private"`
	// Confidential means that an entrant sees only their own results, and so counts no other.
	Confidential bool `json:"confidential,omitzero"`
	// Leader is empty while nobody is ranked with a score above 0.
	Leader string `json:"leader"`
	// Tied counts the others who share the lead.
	Tied int `json:"tied,omitzero"`
}

// Board is a leaderboard, with what a page needs to show it.
type Board struct {
	Scores
	Stamp
}

// Stamp is the part of a Board that is one viewer's own.
type Stamp struct {
	// Version changes whenever anything does that the viewer may see of this board.
	Version string `json:"version"`
	// You is an entrant's id in this contest, whichever of their names their token has.
	You string `json:"you,omitempty"`
	// RunsVersion, for organisers of a contest with several runs, changes whenever any run may have.
	RunsVersion int64 `json:"runs_version,omitzero"`
}

// Scores are the part of a Board that viewers share.
type Scores struct {
	Contest string   `json:"contest"`
	Track   string   `json:"track"`
	Split   string   `json:"split,omitempty"`
	Splits  []string `json:"splits,omitempty"`
	// Withheld boards have no entries, except for organisers.
	Withheld bool `json:"withheld,omitzero"`
	// Confidential boards have only the viewer's own entry, with no rank, except for organisers.
	Confidential bool `json:"confidential,omitzero"`
	// FreezeAt is when the public board stops, in Unix milliseconds. It may be
	// ahead. Organisers see past it, unless they ask for the public's view.
	FreezeAt int64              `json:"freeze_at,omitzero"`
	Method   string             `json:"method"`
	Columns  []schemas.Column   `json:"columns"`
	Entries  []schemas.Standing `json:"entries"`

	// The rest is for organisers.
	Run      string             `json:"run,omitempty"`
	Runs     []string           `json:"runs,omitempty"`
	Jobs     *schemas.JobCounts `json:"jobs,omitempty"`
	Warnings []string           `json:"warnings,omitempty"`
}

// Overview is what the charts of a contest show.
type Overview struct {
	Tasks []TaskScores `json:"tasks"`
	// Timeline is for the first 20 entrants, in order of rank.
	Timeline []Series `json:"timeline"`

	// Charts are the track's own members.
	Charts jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this library's options
}

// TaskScores is one column of the entrant by task grid.
type TaskScores struct {
	Task  string `json:"task"`
	Title string `json:"title"`
	// Scores are by entrant, and lack those who have none.
	Scores map[string]Cell `json:"scores"`
}

// Cell is one entrant's score on one task.
type Cell struct {
	Points      float64 `json:"points"`
	Provisional bool    `json:"provisional,omitzero"`
}

// Series is an entrant's present score, laid out by when the submissions that earn it came.
type Series struct {
	Entrant string `json:"entrant"`
	// Points are steps: a time in Unix milliseconds, and the score from then on.
	Points [][2]float64 `json:"points"`
}

// Explanation is one entrant's results in full.
type Explanation struct {
	Contest string `json:"contest"`
	Entrant string `json:"entrant"`
	// Standing is missing for an entrant who is not on the board that the caller may see.
	Standing *schemas.Standing `json:"standing,omitempty"`
	Method   string            `json:"method"`
	Tasks    []TaskSheet       `json:"tasks"`
}

// TaskSheet is what the entrant did on one task.
type TaskSheet struct {
	Title string        `json:"title"`
	Sheet schemas.Sheet `json:"sheet"`
	// LeftOut counts, by verdict, the submissions that a brief sheet lacks.
	LeftOut map[string]int `json:"left_out,omitempty"`
}
