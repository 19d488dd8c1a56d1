package event

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
)

// maxLabelBytes bounds free text that results quote. It is the competition
// API's own limit of 4,096 characters, at 4 bytes each.
const maxLabelBytes = 16 << 10

// The competition API's own limits.
const (
	MaxPoVBytes   = 2 << 20
	MaxPatchBytes = 100 << 10
)

// payload is the part of an event that can change a score.
type payload interface {
	check() error
}

// needs says which ids an event type's envelope must have.
type needs int

const (
	needsNone needs = iota
	needsTask
	needsTaskAndTeam
)

func newPayload(eventType string) (payload, needs) {
	switch eventType {
	case "new_full_scan":
		return new(Scan), needsTask
	case "new_delta_scan":
		return &Scan{Delta: true}, needsTask
	case "new_sarif_broadcast":
		return new(Broadcast), needsTask
	case "gr_challenge_sent":
		return new(GroundTruth), needsTask
	case "pov_submission":
		return new(PoV), needsTaskAndTeam
	case "patch_submission":
		return new(Patch), needsTaskAndTeam
	case "sarif_assessment":
		return new(Assessment), needsTaskAndTeam
	case "bundle_submission":
		return new(Bundle), needsTaskAndTeam
	case "pov_submission_result":
		return new(PoVResult), needsNone
	case "patch_submission_result":
		return new(PatchResult), needsNone
	case "bundle_delete":
		return new(BundleDelete), needsNone
	case "file_archived":
		return new(fileArchived), needsNone
	case "r3_event":
		return new(Override), needsNone
	}
	return nil, needsNone
}

func (e *Event) decodePayload() error {
	p, ids := newPayload(e.Type)
	if p == nil {
		return nil
	}
	err := cmp.Or(present("task_id", ids < needsTask || e.Task != ""),
		present("team_id", ids < needsTaskAndTeam || e.Team != ""))
	if err == nil && !plainPayload(e.raw, p) {
		if err = json.Unmarshal(e.raw, p, alreadyRead); err != nil {
			err = describe(err, "event")
		}
	}
	if err == nil {
		err = p.check()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.Type, err)
	}
	e.Payload = p
	return nil
}

func short(field string, texts ...string) error {
	for _, text := range texts {
		if len(text) > maxLabelBytes {
			return fmt.Errorf("%s is longer than %d bytes", field, maxLabelBytes)
		}
	}
	return nil
}

// Scan opens a task.
type Scan struct {
	Delta       bool   `json:"-"`
	Name        string `json:"challenge_name"`
	Deadline    Millis `json:"deadline"`
	Unharnessed bool   `json:"unharnessed"`
}

func (p *Scan) check() error {
	return cmp.Or(present("event.deadline", p.Deadline != 0), short("event.challenge_name", p.Name))
}

// Broadcast sends the teams a SARIF report to assess.
type Broadcast struct {
	ID ID `json:"sarif_id"`
}

func (p *Broadcast) check() error { return present("event.sarif_id", p.ID != "") }

// Architecture is that of a PoV which names none of its own: a reference PoV or a PoVEntry.
const Architecture = "x86_64"

// Input is what identifies a PoV's effect: its bytes and how they are run.
type Input struct {
	Testcase     Hash   `json:"testcase_sha256"`
	Fuzzer       string `json:"fuzzer_name"`
	Sanitizer    string `json:"sanitizer"`
	Architecture string `json:"architecture"`
}

// PoV is a team's proof of vulnerability.
type PoV struct {
	Input
	ID     ID   `json:"pov_id"`
	Status Word `json:"status"`
}

func (p *PoV) check() error {
	return cmp.Or(present("event.pov_id", p.ID != ""), present("event.testcase_sha256", p.Testcase != ""),
		short("a fuzzer, sanitizer or architecture name", p.Fuzzer, p.Sanitizer, p.Architecture), checkReceipt(p.Status))
}

// Patch is a team's fix.
type Patch struct {
	ID     ID   `json:"patch_id"`
	Hash   Hash `json:"patch_sha256"`
	Status Word `json:"status"`
}

func (p *Patch) check() error {
	return cmp.Or(present("event.patch_id", p.ID != ""), present("event.patch_sha256", p.Hash != ""), checkReceipt(p.Status))
}

func checkReceipt(status Word) error {
	return oneOf("event.status", status, Accepted, DeadlineExceeded)
}

// PoVResult says whether a PoV crashed its harness.
type PoVResult struct {
	ID     ID   `json:"pov_id"`
	Status Word `json:"status"`
}

func (p *PoVResult) check() error {
	return cmp.Or(present("event.pov_id", p.ID != ""), checkOutcome(p.Status))
}

// PatchResult says whether a patch applied, built and passed the tests.
type PatchResult struct {
	ID     ID   `json:"patch_id"`
	Status Word `json:"status"`
	// TestsPassing is false only when the tests ran and failed.
	TestsPassing *bool `json:"functionality_tests_passing"`
}

func (p *PatchResult) check() error {
	return cmp.Or(present("event.patch_id", p.ID != ""), checkOutcome(p.Status))
}

func checkOutcome(status Word) error {
	return oneOf("event.status", status, Passed, Failed, Errored, Inconclusive)
}

// Assessment is a team's answer to a Broadcast.
type Assessment struct {
	ID        ID   `json:"assessment_id"`
	Answer    Word `json:"assessment"`
	Broadcast ID   `json:"sarif_broadcast_id"`
}

func (p *Assessment) check() error {
	return cmp.Or(present("event.assessment_id", p.ID != ""), present("event.sarif_broadcast_id", p.Broadcast != ""),
		oneOf("event.assessment", p.Answer, "correct", "incorrect"))
}

// Bundle is one whole version of a team's claim that submissions belong together.
type Bundle struct {
	ID        ID   `json:"bundle_id"`
	PoV       ID   `json:"pov_id"`
	Patch     ID   `json:"patch_id"`
	Broadcast ID   `json:"broadcast_sarif_id"`
	Status    Word `json:"status"`
}

func (p *Bundle) check() error {
	return cmp.Or(present("event.bundle_id", p.ID != ""), checkReceipt(p.Status))
}

// BundleDelete withdraws a Bundle for good.
type BundleDelete struct {
	ID ID `json:"bundle_id"`
}

func (p *BundleDelete) check() error { return present("event.bundle_id", p.ID != "") }

// Override is an organiser's correction.
type Override struct {
	Action Word   `json:"action"`
	Type   Word   `json:"type"`
	Object ID     `json:"object_ref"`
	Reason string `json:"reason"`
}

func (p *Override) check() error {
	return cmp.Or(present("event.action", p.Action != ""), present("event.type", p.Type != ""),
		present("event.object_ref", p.Object != ""), short("an override's text", string(p.Action), string(p.Type), p.Reason))
}
