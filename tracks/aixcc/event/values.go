package event

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/scoreline/scoreline/schemas"
)

// ID names a task, team or submission. A UUID is kept in lower case, and any
// other name as it was written. Null is "".
type ID string

// ParseID normalises an id, which may be empty.
func ParseID(text string) (ID, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", nil
	}
	if len(text) == 36 {
		if lower, ok := lowerHex(text, dash); ok {
			return ID(lower), nil
		}
	}
	return ID(text), schemas.CheckName(text)
}

// UnmarshalText normalises the id.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// The classes of the bytes in a UUID or a hash.
const (
	lowerDigit = 1 << iota
	upperDigit
	dash
	notHex
)

var classes = func() (of [256]byte) {
	for c := range of {
		of[c] = notHex
	}
	for class, members := range map[byte]string{lowerDigit: "0123456789abcdef", upperDigit: "ABCDEF", dash: "-"} {
		for _, c := range members {
			of[c] = class
		}
	}
	return of
}()

// lowerHex returns in lower case a text of hex digits and bytes of one more class.
func lowerHex(text string, also byte) (string, bool) {
	var found byte
	for i := range len(text) {
		found |= classes[text[i]]
	}
	if found&upperDigit != 0 {
		text = strings.ToLower(text)
	}
	return text, found&^(lowerDigit|upperDigit|also) == 0
}

// Hash is a SHA-256 in lower-case hex. Null is "".
type Hash string

// ParseHash normalises a hash, which may be empty.
func ParseHash(text string) (Hash, error) {
	lower, ok := lowerHex(text, 0)
	if text != "" && (len(text) != 64 || !ok) {
		return "", fmt.Errorf("%.80q is not a SHA-256 of 64 hex digits", text)
	}
	return Hash(lower), nil
}

// UnmarshalText normalises the hash.
func (h *Hash) UnmarshalText(text []byte) (err error) {
	*h, err = ParseHash(string(text))
	return err
}

// Word is one of a fixed set of values, in lower case.
type Word string

// UnmarshalText normalises the word.
func (w *Word) UnmarshalText(text []byte) error {
	*w = Word(strings.ToLower(strings.TrimSpace(string(text))))
	return nil
}

// The statuses of a submission or its result.
const (
	Accepted         Word = "accepted"
	DeadlineExceeded Word = "deadline_exceeded"
	Passed           Word = "passed"
	Failed           Word = "failed"
	Errored          Word = "errored"
	Inconclusive     Word = "inconclusive"
)

// Millis is a Unix time in milliseconds. Null is 0.
type Millis int64

// UnmarshalJSON also reads the fractional seconds of the organisers' export,
// and the RFC 3339 dates that people type into overrides.
func (m *Millis) UnmarshalJSON(value []byte) error {
	if jsontext.Value(value).Kind() == 'n' {
		return nil
	}
	text := strings.Trim(string(value), `"`)
	n, err := strconv.ParseFloat(text, 64)
	if err == nil {
		n = inMillis(n)
	} else if date, err := time.Parse(time.RFC3339, text); err == nil {
		n = float64(date.UnixMicro()) / 1000
	} else {
		return fmt.Errorf("must be a Unix time in milliseconds or seconds, or like 2025-06-26T15:00:00Z, not %.40s", value)
	}
	if !inRange(n) {
		return fmt.Errorf("%.40s is out of range for a Unix time in milliseconds or seconds", value)
	}
	*m = Millis(math.Round(n))
	return nil
}

// inMillis converts a Unix time that may be in seconds.
func inMillis(n float64) float64 {
	const secondsBelow = 1e11 // as milliseconds, 1973; as seconds, the year 5138
	if n < secondsBelow {
		return n * 1000
	}
	return n
}

func inRange(millis float64) bool {
	const latest = 9_000_000_000e3 // the year 2255, within what ClickHouse can store
	return millis >= 0 && millis <= latest
}

func checkName(field, name string) error {
	if err := schemas.CheckName(name); err != nil {
		return fmt.Errorf("%s %w", field, err)
	}
	return nil
}

func present(field string, is bool) error {
	if !is {
		return errors.New(field + " is missing")
	}
	return nil
}

func oneOf(field string, word Word, allowed ...Word) error {
	names := make([]string, len(allowed))
	for i, a := range allowed {
		if a == word {
			return nil
		}
		names[i] = string(a)
	}
	return fmt.Errorf("%s is %.40q, not one of: %s", field, word, strings.Join(names, ", "))
}
