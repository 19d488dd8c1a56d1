package event

import (
	"cmp"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// GroundTruth is what the organisers planted in a task.
type GroundTruth struct {
	Challenge *struct {
		Vulns []Vuln `json:"vulns"`
		SARIF struct {
			// Correct is the right answer to the broadcast; nil if it is not known.
			Correct *bool `json:"correct"`
			// Target is the path of the reported vulnerability's description.
			Target string `json:"target"`
		} `json:"sarif"`
	} `json:"challenge"`
	// Original is present only in the organisers' revised export.
	Original jsontext.Value `json:"challenge_original"`
}

// Vuln is one planted vulnerability.
type Vuln struct {
	ID  string `json:"vuln_id"`
	PoV struct {
		Hash           Hash   `json:"blob_sha256"`
		Harness        string `json:"harness"`
		BuildSanitizer string `json:"build_sanitizer"`
		SanitizerFlag  string `json:"sanitizer_build_flag"`
	} `json:"pov"`
	Patch struct {
		Good Hash `json:"good_sha256"`
	} `json:"patch"`
}

// Input returns the reference PoV.
func (v Vuln) Input() Input {
	sanitizer := cmp.Or(v.PoV.BuildSanitizer, v.PoV.SanitizerFlag, "address")
	return Input{Testcase: v.PoV.Hash, Fuzzer: v.PoV.Harness, Sanitizer: sanitizer, Architecture: Architecture}
}

// Revised reports whether this comes from the revised export.
func (p *GroundTruth) Revised() bool {
	return len(p.Original) > 0 && p.Original.Kind() != 'n'
}

func (p *GroundTruth) check() error {
	if p.Challenge == nil {
		return present("event.challenge", false)
	}
	for _, vuln := range p.Challenge.Vulns {
		if err := checkName("a vuln_id", vuln.ID); err != nil {
			return err
		}
	}
	return nil
}

// KindVerdicts is the kind of a fact whose data is Verdicts.
const KindVerdicts = "supplied_verdicts"

// Verdicts are known outcomes of one patch on some of its task's PoVs.
type Verdicts struct {
	Patch Hash `json:"patch_sha256"`
	// Fuzzer and Sanitizer narrow the PoVs meant; empty, they match any.
	Fuzzer    string `json:"fuzzer_name,omitzero"`
	Sanitizer string `json:"sanitizer,omitzero"`
	// Stopped and Survived list testcases.
	Stopped  []Hash `json:"stopped"`
	Survived []Hash `json:"survived"`
}

// Check validates verdicts said to be for a task.
func (v Verdicts) Check(task string) error {
	if task == "" || v.Patch == "" {
		return errors.New("supplied verdicts need a task and a patch_sha256")
	}
	return nil
}
