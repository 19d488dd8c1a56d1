package read

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// prediction is one record of a SWE-bench predictions file.
type prediction struct {
	line int
	// key is its name in a keyed object.
	key  string
	text []byte
}

// splitPredictions takes apart an array, an object keyed by instance, or JSON Lines.
func splitPredictions(text []byte) ([]prediction, error) {
	trimmed := bytes.TrimSpace(text)
	isArray := bytes.HasPrefix(trimmed, []byte("["))
	var records []prediction
	if first, _, _ := bytes.Cut(trimmed, []byte("\n")); !isArray && !json.Valid(trimmed) && string(bytes.TrimSpace(first)) != "{" {
		number := 0
		for line := range bytes.Lines(text) {
			number++
			if line = bytes.TrimSpace(line); len(line) > 0 {
				records = append(records, prediction{line: number, text: line})
			}
			if len(records) > maxRecords {
				return nil, fmt.Errorf("%d: the file is %w", number, past(maxRecords, "records"))
			}
		}
		return records, nil
	}
	if line, err := checkShape(text, 1); err != nil {
		return nil, fmt.Errorf("%d: the file is %w", line, err)
	}
	lines := lineCounter{text: text}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("%d: %w", lines.at(min(int(syntax.Offset), len(text))), syntax)
	}
	if !isArray {
		if f, err := decodeFields(text); err != nil || f["instance_id"] != nil {
			return []prediction{{line: 1, text: text}}, nil //nolint:nilerr // reading the record reports it
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		if !isArray {
			key, _ = decoder.Token() // the text is known to be valid
		}
		var value json.RawMessage
		err = decoder.Decode(&value)
		name, _ := key.(string)
		records = append(records, prediction{lines.at(int(decoder.InputOffset()) - len(value)), name, value})
	}
	return records, err
}

func (p *Patches) readPredictions(path string, entries []*entry) error {
	text, err := readText(path, maxTextBytes)
	if err != nil {
		return err
	}
	records, err := splitPredictions(text)
	if err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	byInstance := map[string][]*entry{}
	for _, e := range entries {
		for _, name := range tidy([]string{e.text("instance_id"), e.task, e.folder(), e.bugID,
			e.subject + "-" + e.bugID, e.subject + "__" + e.bugID, e.subject + "__" + e.subject + "-" + e.bugID}) {
			byInstance[name] = append(byInstance[name], e)
		}
	}
	for _, record := range records {
		if err := p.addPrediction(record, filepath.Base(path), byInstance); err != nil {
			p.Problems.Add(fmt.Sprintf("%s:%d", path, record.line), err)
		}
	}
	return nil
}

func (p *Patches) addPrediction(record prediction, file string, byInstance map[string][]*entry) error {
	f, err := decodeFields(record.text)
	if errors.Is(err, errPastLimit) {
		return err
	} else if err != nil || !json.Valid(record.text) {
		return errors.New("this is not one JSON object")
	}
	instance := cmp.Or(f.text("instance_id"), record.key)
	value, present := f["model_patch"]
	patch, isText := value.(string)
	bugs := byInstance[instance]
	if at := slices.IndexFunc(bugs, func(e *entry) bool { return e.text("instance_id") == instance }); at >= 0 {
		bugs = bugs[at : at+1]
	}
	switch {
	case instance == "":
		return errors.New("the prediction has no instance_id")
	case !present || value != nil && !isText:
		return errors.New("the prediction needs a model_patch that is a string or null")
	case len(bugs) == 0:
		return fmt.Errorf("the benchmark has no bug %q", instance)
	case len(bugs) > 1:
		return fmt.Errorf("%q could be %s or %s", instance, bugs[0].task, bugs[1].task)
	}
	tool := cmp.Or(f.text("model_name_or_path"), strings.TrimSuffix(file, filepath.Ext(file)))
	if earlier := len(p.byTool[tool][bugs[0].task]); earlier > 0 {
		file = fmt.Sprintf("%s#%d", file, earlier+1)
	}
	return p.add(tool, bugs[0].task, candidate{name: file, text: patch}, int64(len(patch)))
}
