package schemas

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/scoreline/scoreline/internal/format/quickjson"
)

// Fact is one thing known about a contest. Every score is a function of the
// set of its contest's facts.
type Fact struct {
	V int `json:"v"`
	// ID hashes everything below except Source and Received, so a fact stated twice is one.
	ID      string `json:"id"`
	Contest string `json:"contest"`
	Track   string `json:"track"`
	// Kind says what Data is. Apart from those named here, kinds belong to the track.
	Kind    string `json:"kind"`
	Task    string `json:"task,omitempty,omitzero"`
	Entrant string `json:"entrant,omitempty,omitzero"`
	// Time is when it happened, in Unix milliseconds; 0 if that has no meaning.
	Time int64 `json:"time,omitempty,omitzero"`
	// Slot names an input that can be replaced, and Seq numbers its versions
	// from 1. Both are empty on a fact that only ever adds.
	Slot string `json:"slot,omitempty,omitzero"`
	Seq  int    `json:"seq,omitempty,omitzero"`
	// Source says where the fact was first read, as "file:line".
	Source string `json:"source,omitempty,omitzero"`
	// Received is when a fact with no Slot reached us, if that is known. A
	// slot's version is received at its Time.
	Received int64           `json:"received,omitempty,omitzero"`
	Data     json.RawMessage `json:"data"`
}

// AnyTrack is the Track of Settings that were made before their contest had one.
const AnyTrack = "any"

// MaxNameBytes bounds the name of a contest, task, entrant or submission.
const MaxNameBytes = 256

// CheckName says why a text cannot name a contest, task, entrant or submission.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("is missing")
	case len(name) > MaxNameBytes:
		return fmt.Errorf("is longer than %d bytes", MaxNameBytes)
	case !printableASCII(name) && (!utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl)):
		return fmt.Errorf("%q holds a control character or is not UTF-8", name)
	}
	return nil
}

func printableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// canonical leaves integers as written, since canonical JSON would round those past 2^53.
var canonical = jsonv2.JoinOptions(jsontext.CanonicalizeRawInts(false), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Seal validates a fact, puts its Data in canonical form, in place, and sets
// its version and id.
func (f *Fact) Seal() error {
	err := cmp.Or(named("contest", f.Contest), named("track", f.Track), named("kind", f.Kind),
		namedOrEmpty("task", f.Task), namedOrEmpty("entrant", f.Entrant))
	if err != nil {
		return err
	}
	if !quickjson.IsCanonical(f.Data) {
		if err := (*jsontext.Value)(&f.Data).Canonicalize(canonical); err != nil {
			return fmt.Errorf("data: %w", err)
		}
	}
	content := make([]byte, 0, 1024) // a fixed size stays on the stack
	for _, field := range []string{f.Contest, f.Track, f.Kind, f.Task, f.Entrant, f.Slot} {
		content = append(strconv.AppendInt(content, int64(len(field)), 10), ':')
		content = append(content, field...)
	}
	content = append(strconv.AppendInt(content, f.Time, 10), ':')
	content = append(strconv.AppendInt(content, int64(f.Seq), 10), ':')
	f.V, f.ID = FormatVersion, digest(append(content, f.Data...))
	return nil
}

func named(field, name string) error {
	if err := CheckName(name); err != nil {
		return fmt.Errorf("%s %w", field, err)
	}
	return nil
}

func namedOrEmpty(field, name string) error {
	if name == "" {
		return nil
	}
	return named(field, name)
}

// Replaces reports whether f is a later version of its slot than other, which
// may be the zero Fact. Producers that race can take the same number; time and
// id then decide, so every reader agrees.
func (f *Fact) Replaces(other *Fact) bool {
	return cmp.Or(cmp.Compare(f.Seq, other.Seq), cmp.Compare(f.Time, other.Time), cmp.Compare(f.ID, other.ID)) > 0
}
