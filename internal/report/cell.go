package report

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// exact prints every digit that a number has, and at least 9 decimals.
func exact(n float64) string {
	text := strconv.FormatFloat(n, 'f', -1, 64)
	if _, decimals, _ := strings.Cut(text, "."); len(decimals) < 9 {
		return strconv.FormatFloat(n, 'f', 9, 64)
	}
	return text
}

func rounded(n float64) string { return strconv.FormatFloat(n, 'f', 6, 64) }

func isNumber(cell any) bool {
	v := reflect.ValueOf(cell)
	return v.CanInt() || v.CanUint() || v.CanFloat()
}

const timeLayout = "2006-01-02T15:04:05.000Z07:00"

// plain words a cell, with lists and maps as JSON.
func plain(cell any, float func(float64) string) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return float(v)
	case time.Time:
		return v.Format(timeLayout)
	}
	text := asJSON(cell)
	var unquoted string
	if json.Unmarshal([]byte(text), &unquoted) == nil {
		return unquoted
	}
	return text
}

var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true),
	json.FormatNilSliceAsNull(false), json.WithMarshalers(json.JoinMarshalers(
		json.MarshalFunc(func(n float64) ([]byte, error) {
			if math.IsNaN(n) || math.IsInf(n, 0) {
				return []byte("null"), nil
			}
			return []byte(exact(n)), nil
		}),
		json.MarshalFunc(func(t time.Time) ([]byte, error) { return json.Marshal(t.Format(timeLayout)) }),
		// ClickHouse's Array(UInt8) is a list of numbers, not bytes to encode.
		json.MarshalFunc(func(list []uint8) ([]byte, error) {
			return []byte(strings.ReplaceAll(fmt.Sprintf("%d", list), " ", ",")), nil
		}),
	)))

func asJSON(cell any) string {
	// Some of the driver's types, such as big.Int, marshal only through a pointer.
	if v := reflect.ValueOf(cell); v.Kind() == reflect.Struct {
		pointer := reflect.New(v.Type())
		pointer.Elem().Set(v)
		cell = pointer.Interface()
	}
	text, err := json.Marshal(cell, jsonOptions)
	if err != nil {
		text, _ = json.Marshal(fmt.Sprint(cell), jsonOptions) // a string cannot fail
	}
	return escape(string(text), "", func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

// Line makes text safe to show on one line of a terminal.
func Line(text string) string { return escape(text, "", goEscape) }

// Lines makes text safe to show in a terminal, and keeps its layout.
func Lines(text string) string { return escape(text, "\n\t", goEscape) }

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

// escape spells out the characters that move a cursor or reorder a line.
func escape(text, keep string, spell func(rune) string) string {
	steers := func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune(keep, r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steers) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if steers(r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
