// Package quickjson reads and writes the flat wrappers that we put around each
// event. Every stage pays for those once an event, and this library does them
// several times faster than the strict one that reads users' input. The two also
// escape differently, so a change of library would change stored bytes.
package quickjson

import (
	"errors"

	strict "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/encoding/json"
)

// maxBytes keeps from the library, which recurses without a limit, any text that could overflow the stack.
const maxBytes = 64 << 10

// Unmarshal fills a struct of strings, integers and json.RawMessages.
func Unmarshal(data []byte, wrapper any) error {
	if len(data) > maxBytes {
		return strict.Unmarshal(data, wrapper, jsontext.AllowDuplicateNames(true))
	}
	rest, err := json.Parse(data, wrapper, json.DontMatchCaseInsensitiveStructFields)
	if err == nil && len(rest) > 0 {
		return errors.New("there is more after the end of the JSON value")
	}
	return err
}

// Marshal encodes such a struct. Its json.RawMessages must be known to be valid.
// The size is a guess at the result's.
func Marshal(wrapper any, size int) ([]byte, error) {
	return json.Append(make([]byte, 0, size), wrapper, json.TrustRawMessage)
}
