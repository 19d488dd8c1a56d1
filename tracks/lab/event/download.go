package event

import "fmt"

// KindDownloads has a task, and Downloads.
const KindDownloads = "downloads"

// DownloadsSlot names the slot of a task's Downloads.
func DownloadsSlot(task string) string { return fmt.Sprintf("downloads/%q", task) }

// The products whose downloads are read.
const (
	Moodle     = "Moodle"
	Canvas     = "Canvas"
	Blackboard = "Blackboard"
	GitHub     = "GitHub Classroom"
	Gradescope = "Gradescope"
)

// Downloads is what an LMS has said of a lab's work, besides its files.
type Downloads struct {
	// Owners are by the name that work is handed in under.
	Owners map[string]Owner `json:"owners,omitempty"`
	// Stamps are by VersionKey.
	Stamps map[string]Stamp `json:"stamps,omitempty"`
}

// Owner is how a download names a student. It is kept so that any later roster can be matched to it.
type Owner struct {
	LMS  string `json:"lms"`
	Name string `json:"name,omitzero"`
	// Number is Canvas's for the user, or Moodle's for the participant in one assignment.
	Number string `json:"number,omitzero"`
	Login  string `json:"login,omitzero"`
	Email  string `json:"email,omitzero"`
	SISID  string `json:"sis_id,omitzero"`
	// Listed is the student's id on the last roster that had this participant or group.
	Listed string `json:"listed,omitzero"`
}

// Stamp says when a version was handed in to the LMS.
type Stamp struct {
	// Attempt grows with each of a student's attempts. Repeat is the last that had the same files.
	Attempt int64 `json:"attempt"`
	Repeat  int64 `json:"repeat,omitzero"`
	// At is in Unix milliseconds, or 0 if the download does not say.
	At   int64 `json:"at,omitzero"`
	Late bool  `json:"late,omitzero"`
}
