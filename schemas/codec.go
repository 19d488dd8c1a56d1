// Package schemas defines the events that travel in Scoreline's topics. It does
// no I/O. The JSON Schemas beside it describe the same events to other languages.
package schemas

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/scoreline/scoreline/internal/format/quickjson"
)

// FormatVersion is the "v" of every event that this release writes, but for results in parts. Stages pass over newer
// events, so a release that raises it must give every stage a new consumer group.
const FormatVersion = 1

// ErrNewerFormat is returned for an event that a later release wrote.
var ErrNewerFormat = errors.New("written by a newer release of Scoreline; upgrade this one")

// Marshal encodes a value so that equal values give equal bytes, which content
// ids rely on. Bytes that are not UTF-8 become U+FFFD.
func Marshal(v any) ([]byte, error) {
	if f, ok := v.(*Fact); ok && f.ID != "" && len(f.Data) > 0 { // sealing has checked its data
		return quickjson.Marshal(f, len(f.Data)+len(f.Source)+320)
	}
	return json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// Unmarshal decodes what Marshal wrote, ignoring keys that it does not know.
func Unmarshal(data []byte, v any) error {
	return json.Unmarshal(data, v, jsontext.AllowDuplicateNames(true))
}

// decode unmarshals an event and checks its version. The version is judged
// first, since a newer event need not fit our types.
func decode(data []byte, event any, version *int) error {
	return decodeWith(Unmarshal, data, event, version)
}

func decodeWith(unmarshal func([]byte, any) error, data []byte, event any, version *int) error {
	return decodeUpTo(FormatVersion, unmarshal, data, event, version)
}

func decodeUpTo(newest int, unmarshal func([]byte, any) error, data []byte, event any, version *int) error {
	err := unmarshal(data, event)
	if err != nil {
		// Decoding stops at the first misfit, which may come before "v".
		_ = Unmarshal(data, &struct {
			V *int `json:"v"`
		}{version})
	}
	switch {
	case *version > newest:
		return notOurFormat(data, *version)
	case err != nil:
		return err
	case *version < 1:
		return errors.New(`the format version "v" is missing`)
	}
	return nil
}

// notOurFormat tells a later release's event, which names its contest, from another program's JSON.
func notOurFormat(data []byte, version int) error {
	if ContestOf(data) == "" {
		return fmt.Errorf(`it has "v":%d and names no contest, so it is no event of Scoreline's`, version)
	}
	return fmt.Errorf("event format %d was %w", version, ErrNewerFormat)
}

// ContestOf returns the contest that an event of any format names, or "".
func ContestOf(data []byte) string {
	var event struct {
		Contest string `json:"contest"`
	}
	if Unmarshal(data, &event) != nil || CheckName(event.Contest) != nil {
		return ""
	}
	return event.Contest
}

// DecodeNote reads a record of the tokens or requests topic, and refuses one of another format.
func DecodeNote(data []byte, note any) error {
	var head struct {
		V int `json:"v"`
	}
	if err := Unmarshal(data, &head); err != nil {
		return err
	}
	if head.V > FormatVersion {
		return fmt.Errorf("format %d is unknown to this release", head.V)
	}
	return Unmarshal(data, note)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return string(hex.AppendEncode(make([]byte, 0, 2*sha256.Size), sum[:]))
}
