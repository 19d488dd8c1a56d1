package labpolicy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// value is a part of a document, which may be absent. Asking it for the wrong
// type records a fault, and gives the fallback.
type value struct {
	l          *loader
	node       *yaml.Node
	file, path string
	line       int
}

type entry struct {
	key string
	value
}

// at is a place to report a fault in a whole file.
func (l *loader) at(file string) value { return value{l: l, file: file} }

func (v value) remark(format string, args []any) remark {
	text := fmt.Sprintf(format, args...)
	if v.path != "" {
		text = v.path + ": " + text
	}
	return remark{event.Place{File: v.file, Line: v.line}, text}
}

func (v value) fail(format string, args ...any) {
	v.l.faults = append(v.l.faults, v.remark(format, args))
}

func (v value) warn(format string, args ...any) {
	v.l.warnings = append(v.l.warnings, v.remark(format, args))
}

func (v value) given() bool            { return v.node != nil && v.node.Tag != "!!null" }
func (v value) is(kind yaml.Kind) bool { return v.given() && v.node.Kind == kind }

// blank also holds for "", which forms write for a field left empty.
func (v value) blank() bool {
	return !v.given() || v.is(yaml.ScalarNode) && strings.TrimSpace(v.node.Value) == ""
}

// or is v if that is given, and otherwise other.
func (v value) or(other value) value {
	if v.given() || !other.given() {
		return v
	}
	return other
}

func (v value) child(key string, node *yaml.Node, line int) value {
	return value{v.l, node, v.file, strings.TrimPrefix(v.path+"."+key, "."), line}
}

func (v value) section() *section {
	if s := v.l.sections[v.node]; s != nil {
		return s
	}
	s := &section{byKey: map[string]value{}, asked: map[string]bool{}}
	switch {
	case v.is(yaml.MappingNode):
		s.entries = v.pairs()
		for _, e := range s.entries {
			s.byKey[plainKey(e.key)] = e.value
		}
		v.l.sections[v.node] = s
	case v.blank(), v.is(yaml.SequenceNode) && len(v.node.Content) == 0: // PHP writes {} as []
	default:
		v.fail("must be keys with values")
	}
	return s
}

// pairs lists a mapping's own entries, then those that YAML's << merges in.
func (v value) pairs() []entry {
	var own, merged []entry
	seen := map[string]bool{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		e := entry{pair[0].Value, v.child(pair[0].Value, pair[1], pair[0].Line)}
		switch {
		case pair[0].Tag == "!!merge":
			for _, source := range e.items() {
				merged = append(merged, source.entries()...)
			}
		case seen[e.key]:
			e.fail("is given twice")
		default:
			own, seen[e.key] = append(own, e), true
		}
	}
	for _, e := range merged {
		if !seen[e.key] {
			own, seen[e.key] = append(own, entry{e.key, v.child(e.key, e.node, e.line)}), true
		}
	}
	return own
}

var keySeparators = strings.NewReplacer("-", "_", " ", "_")

func plainKey(key string) string { return keySeparators.Replace(strings.ToLower(key)) }

func (v value) entries() []entry { return v.section().entries }

func (v value) get(key string) value {
	s := v.section()
	s.asked[key] = true
	if found, ok := s.byKey[key]; ok {
		return v.child(key, found.node, found.line)
	}
	return v.child(key, nil, v.line)
}

// allow marks keys as known that change nothing here.
func (v value) allow(keys ...string) {
	for _, key := range keys {
		v.get(key)
	}
}

// items takes a lone value for a list of one.
func (v value) items() []value {
	if !v.is(yaml.SequenceNode) {
		if v.blank() {
			return nil
		}
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = value{v.l, node, v.file, fmt.Sprintf("%s[%d]", v.path, i), node.Line}
	}
	return items
}

// text is as it was written, so 007 stays 007.
func (v value) text() string {
	if v.is(yaml.ScalarNode) {
		return v.node.Value
	}
	if v.given() {
		v.fail("must be a single value")
	}
	return ""
}

func (v value) trimmed() string { return strings.TrimSpace(v.text()) }

func (v value) required() string {
	if v.blank() {
		v.fail("is missing")
	}
	return v.trimmed()
}

func (v value) texts() []string {
	var texts []string
	for _, item := range v.items() {
		texts = append(texts, item.text())
	}
	return texts
}

// words is a list, or one text that is split as a shell would, with nothing expanded.
func (v value) words() []string {
	if !v.is(yaml.ScalarNode) {
		return v.texts()
	}
	words, err := shellquote.Split(strings.ReplaceAll(v.text(), "\r\n", "\n"))
	if err != nil {
		v.fail("cannot be split into words: %v", err)
	}
	return words
}

func (v value) choice(fallback string, choices ...string) string {
	word := strings.ToLower(v.trimmed())
	if slices.Contains(choices, word) {
		return word
	}
	if word != "" {
		v.fail("is %q, but must be one of %s", v.text(), strings.Join(choices, ", "))
	}
	return fallback
}

func (v value) flag(fallback bool) bool {
	switch strings.ToLower(v.trimmed()) {
	case "":
		return fallback
	case "true", "yes", "y", "on", "1":
		return true
	case "false", "no", "n", "off", "0":
		return false
	}
	v.fail("is %q, but must be true or false", v.text())
	return fallback
}

// maxNumber keeps every product of a number and a unit within an int64.
const maxNumber = 1e9

func (v value) number(fallback float64) float64 { return v.numberIn(v.trimmed(), fallback, maxNumber) }

func (v value) percent(fallback float64) float64 {
	return v.numberIn(strings.TrimRight(v.trimmed(), " %"), fallback, 100)
}

func (v value) numberIn(text string, fallback, most float64) float64 {
	if v.blank() {
		return fallback
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n <= most {
		return n
	}
	v.fail("is %q, but must be a number from 0 to %.0f, with a dot before any decimals", v.text(), most)
	return fallback
}

var (
	durationPart  = regexp.MustCompile(`(\d*\.?\d+)? ?([a-z]+) ?`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "millisecond": time.Millisecond, "s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute, "h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": 24 * time.Hour, "day": 24 * time.Hour, "w": 7 * 24 * time.Hour, "week": 7 * 24 * time.Hour,
	}
)

// duration reads "90s", "1h 30m", "2 days" or "day", in seconds.
func (v value) duration() float64 {
	text, seconds := strings.ToLower(v.trimmed()), 0.0
	rest := durationPart.ReplaceAllStringFunc(text, func(part string) string {
		m := durationPart.FindStringSubmatch(part)
		unit, ok := durationUnits[m[2]]
		if !ok {
			if unit, ok = durationUnits[strings.TrimSuffix(m[2], "s")]; !ok {
				return part
			}
		}
		count, err := strconv.ParseFloat(m[1], 64)
		if err != nil {
			count = 1
		}
		seconds += count * unit.Seconds()
		return ""
	})
	if rest != "" && text != "0" || seconds > maxNumber {
		v.fail("is %q, but must be a length of time with its unit, such as 30s, 15m or 2 days", v.text())
		return 1
	}
	return seconds
}

// bare reports whether the value is a number with no unit.
func (v value) bare() bool {
	_, err := strconv.ParseFloat(v.trimmed(), 64)
	return err == nil
}

// seconds reads a time limit. A bare number is in seconds.
func (v value) seconds(fallback float64) float64 {
	const most = 3600
	var seconds float64
	switch {
	case v.blank():
		return fallback
	case v.bare():
		seconds = v.number(1)
	default:
		seconds = v.duration()
	}
	if seconds <= 0 || seconds > most {
		v.fail("must be above 0 and at most %d seconds", most)
	}
	return seconds
}

// size reads a limit in bytes. A bare number is in MiB.
func (v value) size(fallback int64) int64 {
	if v.blank() {
		return fallback
	}
	text := v.trimmed()
	if v.bare() {
		text += " MiB"
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > 1<<40 || strings.Contains(text, ",") {
		v.fail("is %q, but must be a size up to 1 TiB, such as 256 (in MiB) or 64 KiB", v.text())
		return fallback
	}
	return int64(size)
}
