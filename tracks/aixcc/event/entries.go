package event

import (
	"cmp"
	"fmt"
)

// KindEntries is the kind of a fact that has a task, an entrant, and Entries as its data.
const KindEntries = "entries"

// EntriesSlot names the slot of a team's Entries.
func EntriesSlot(task, team string) string { return fmt.Sprintf("%s/%q/%q", KindEntries, task, team) }

// Entries is all that a team's folder holds for a challenge. It replaces what the folder held before.
type Entries struct {
	// Time is when each counts as submitted, in Unix milliseconds.
	Time    int64        `json:"time"`
	PoVs    []PoVEntry   `json:"povs,omitempty"`
	Patches []PatchEntry `json:"patches,omitempty"`
}

// PoVEntry is a PoV that counts under the first of its Sanitizers with which it passes.
type PoVEntry struct {
	ID         ID       `json:"id"`
	Testcase   Hash     `json:"testcase_sha256"`
	Harness    string   `json:"harness"`
	Sanitizers []string `json:"sanitizers"`
}

// PatchEntry is a patch.
type PatchEntry struct {
	ID   ID   `json:"id"`
	Hash Hash `json:"patch_sha256"`
}

// Check validates the entries. No two may share an id.
func (e Entries) Check() error {
	seen := map[ID]bool{}
	check := func(id ID, problems ...error) error {
		if seen[id] {
			return fmt.Errorf("two entries have the id %q", id)
		}
		seen[id] = true
		if err := cmp.Or(present("id", id != ""), cmp.Or(problems...)); err != nil {
			return fmt.Errorf("entry %q: %w", id, err)
		}
		return nil
	}
	var err error
	for _, p := range e.PoVs {
		err = cmp.Or(err, check(p.ID, present("testcase_sha256", p.Testcase != ""), present("sanitizers", len(p.Sanitizers) > 0),
			short("harness", p.Harness), short("a sanitizer", p.Sanitizers...)))
	}
	for _, p := range e.Patches {
		err = cmp.Or(err, check(p.ID, present("patch_sha256", p.Hash != "")))
	}
	return err
}
