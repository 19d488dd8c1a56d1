package schemas

import "strings"

// maxExcerptBytes bounds what a dead letter quotes of its record or reason.
const maxExcerptBytes = 4 << 10

// DeadLetter reports a record that a stage could not use. The record itself
// stays where it was.
type DeadLetter struct {
	V int `json:"v"`
	// ID hashes the rest except Position and Closed, so a bad line read twice is one letter.
	ID    string `json:"id"`
	Stage string `json:"stage"`
	// Contest is empty when the record does not say.
	Contest string `json:"contest,omitzero"`
	// Source is "file:line" if the record came from a file, and else Position.
	Source string `json:"source"`
	// Position is "topic/partition@offset"; empty if the record reached no topic.
	Position string `json:"position,omitzero"`
	Reason   string `json:"reason"`
	// Excerpt is the start of the record.
	Excerpt string `json:"excerpt"`
	// Closed says how the letter was dealt with, on a repeat of it that takes it off the list.
	Closed string `json:"closed,omitzero"`
}

// Seal cuts a letter to size and sets its version and id.
func (d *DeadLetter) Seal() {
	for _, text := range []*string{&d.Contest, &d.Source, &d.Reason, &d.Excerpt} {
		*text = strings.ToValidUTF8((*text)[:min(len(*text), maxExcerptBytes)], "\uFFFD")
	}
	content := strings.Join([]string{d.Stage, d.Contest, d.Source, d.Reason, d.Excerpt}, "\x00")
	d.V, d.ID = FormatVersion, digest([]byte(content))
}

// DecodeDeadLetter reads a record of the deadletters topic.
func DecodeDeadLetter(data []byte) (DeadLetter, error) {
	var d DeadLetter
	err := decode(data, &d, &d.V)
	return d, err
}
