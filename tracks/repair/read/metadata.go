package read

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/scoreline/scoreline/schemas"
)

// lineCounter gives the line numbers of offsets that never decrease.
type lineCounter struct {
	text           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	c.breaks += bytes.Count(c.text[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.breaks + 1
}

// fields is one JSON object, with its keys in lower case.
type fields map[string]any

func decodeFields(text []byte) (fields, error) {
	if _, err := checkShape(text, 0); err != nil {
		return nil, fmt.Errorf("this is %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var raw map[string]any
	if err := decoder.Decode(&raw); err != nil || raw == nil {
		return nil, errors.New("this is not a JSON object")
	}
	f := fields{}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		f[strings.ToLower(strings.TrimSpace(key))] = raw[key]
	}
	return f, nil
}

func scalar(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value), true
	case json.Number:
		return value.String(), true
	}
	return "", false
}

// text returns a string or a number as it is written, and "" for anything else.
func (f fields) text(key string) string {
	text, _ := scalar(f[key])
	return text
}

// list reads the first of the keys that is present: an array of strings or
// numbers, such an array inside a string, or a comma-separated string.
func (f fields) list(keys ...string) ([]string, error) {
	at := slices.IndexFunc(keys, func(key string) bool { return f[key] != nil })
	if at < 0 {
		return nil, nil
	}
	if strings.Count(f.text(keys[at]), ",") >= maxRecordValues {
		return nil, fmt.Errorf("%s is %w", keys[at], past(maxRecordValues, "values"))
	}
	items, isArray := f[keys[at]].([]any)
	if text, ok := scalar(f[keys[at]]); ok && json.Unmarshal([]byte(text), &items) != nil {
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, item)
		}
	} else if !ok && !isArray {
		return nil, fmt.Errorf("%s must be an array or a comma-separated string", keys[at])
	}
	var list []string
	seen := map[string]bool{"": true}
	for _, item := range items {
		if number, ok := item.(float64); ok {
			item = strconv.FormatFloat(number, 'f', -1, 64)
		}
		text, ok := scalar(item)
		if !ok || strings.ContainsRune(text, 0) {
			return nil, fmt.Errorf("%s may hold only names and numbers", keys[at])
		}
		if !seen[text] {
			list, seen[text] = append(list, text), true
		}
	}
	return list, nil
}

// entry is one bug of meta-data.json.
type entry struct {
	fields
	// source is "file:line".
	source             string
	id, subject, bugID string
	task               string
}

func (e *entry) folder() string { return e.subject + "/" + e.bugID }

func (b *Benchmark) parseMetadata(name string, text []byte) error {
	if line, err := checkShape(text, 1); err != nil {
		return fmt.Errorf("%s:%d: the file is %w", name, line, err)
	}
	document, err := hujson.Parse(bytes.Clone(text))
	if err != nil {
		return fmt.Errorf("%s is not JSON: %s", name, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	array, ok := document.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s must hold one JSON array, with an object for each bug", name)
	}
	if !document.IsStandard() {
		b.Warnings = append(b.Warnings, name+" has trailing commas or comments, which are accepted here but not by Cerberus")
	}
	lines, sharing := lineCounter{text: text}, map[string]int{}
	var entries []*entry
	for i, element := range array.Elements {
		source := fmt.Sprintf("%s:%d", name, lines.at(element.StartOffset))
		element.Standardize()
		e, err := newEntry(element.Pack(), source, i+1)
		if err != nil {
			b.Problems.Add(source, err)
			continue
		}
		entries = append(entries, e)
		sharing[e.folder()]++
	}
	taken := map[string]string{}
	for _, e := range entries {
		if e.task = e.folder(); sharing[e.folder()] > 1 {
			e.task += "/" + e.id
		}
		if err := schemas.CheckName(e.task); err != nil {
			b.Problems.Add(e.source, fmt.Errorf("the bug's name %w", err))
		} else if taken[e.task] != "" {
			b.Problems.Add(e.source, fmt.Errorf("the bug has the same id, subject and bug_id as the one at %s", taken[e.task]))
		} else {
			b.entries, taken[e.task] = append(b.entries, e), e.source
		}
	}
	if len(b.entries) == 0 {
		return fmt.Errorf("found no usable bug in %s%s", name, b.Problems)
	}
	return nil
}

func newEntry(text []byte, source string, position int) (*entry, error) {
	f, err := decodeFields(text)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"subject", "bug_id"} {
		if name := f.text(key); name == "" {
			return nil, fmt.Errorf("the bug has no %s", key)
		} else if !fs.ValidPath(name) || name == "." {
			return nil, fmt.Errorf("the %s %q cannot name a folder of the benchmark", key, name)
		}
	}
	return &entry{fields: f, source: source, id: cmp.Or(f.text("id"), strconv.Itoa(position)), subject: f.text("subject"), bugID: f.text("bug_id")}, nil
}

// sources lists the files in which the metadata places the fault.
func (e *entry) sources() []string {
	names, _ := e.list("source_file_list") // a list that makes no sense only exempts nothing from the guard
	names = append(names, e.text("source_file"))
	places, _ := e.fields["localization"].([]any)
	for _, place := range places {
		if place, ok := place.(map[string]any); ok {
			names = append(names, fields(place).text("source_file"))
		}
	}
	for i, name := range names {
		if e.text("source_directory") != "" && name != "" && !strings.HasSuffix(name, ".java") {
			names[i] = strings.ReplaceAll(name, ".", "/") + ".java"
		}
	}
	return tidy(names)
}

// tidy sorts names, and drops repeats and empty ones.
func tidy(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
