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

// record is one prediction or instance in a SWE-bench file.
type record struct {
	line int
	// key is its name in a keyed object.
	key  string
	text []byte
}

// splitRecords takes apart an array, an object keyed by instance, or JSON Lines.
func splitRecords(text []byte) ([]record, error) {
	trimmed := bytes.TrimSpace(text)
	isArray := bytes.HasPrefix(trimmed, []byte("["))
	var records []record
	if first, _, _ := bytes.Cut(trimmed, []byte("\n")); !isArray && !json.Valid(trimmed) && string(bytes.TrimSpace(first)) != "{" {
		number := 0
		for line := range bytes.Lines(text) {
			number++
			if line = bytes.TrimSpace(line); len(line) > 0 {
				records = append(records, record{line: number, text: line})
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
			return []record{{line: 1, text: text}}, nil //nolint:nilerr // reading the record reports it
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
		records = append(records, record{lines.at(int(decoder.InputOffset()) - len(value)), name, value})
	}
	return records, err
}

// readRecords reads the predictions or the instances in a JSON file.
func readRecords(path string) ([]record, error) {
	text, err := readText(path, maxTextBytes)
	if err != nil {
		return nil, err
	}
	records, err := splitRecords(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return records, nil
}

func decodeRecord(text []byte) (fields, error) {
	f, err := decodeFields(text)
	if errors.Is(err, errPastLimit) {
		return nil, err
	} else if err != nil || !json.Valid(text) {
		return nil, errors.New("this is not one JSON object")
	}
	return f, nil
}

func (p *Patches) readPredictions(path string, b *Benchmark) error {
	records, err := readRecords(path)
	if err != nil {
		return err
	}
	byInstance := map[string][]*entry{}
	for _, e := range b.entries {
		for _, name := range tidy([]string{e.text("instance_id"), e.task, e.folder(), e.bugID,
			e.subject + "-" + e.bugID, e.subject + "__" + e.bugID, e.subject + "__" + e.subject + "-" + e.bugID}) {
			byInstance[name] = append(byInstance[name], e)
		}
	}
	var all []prediction
	places := map[[2]string]int{}
	for _, r := range records {
		source := fmt.Sprintf("%s:%d", path, r.line)
		next, err := newPrediction(r, source, filepath.Base(path), byInstance)
		key := [2]string{next.tool, next.task}
		switch at, repeated := places[key]; {
		case err != nil:
			p.Problems.Add(source, err)
		case repeated && b.IsDataset():
			p.Problems.Add(all[at].source, fmt.Errorf("the prediction of %s for %s is repeated at line %d, and as in the harness the last one counts", next.tool, next.task, r.line))
			all[at] = next
		default:
			places[key], all = len(all), append(all, next)
		}
	}
	for _, one := range all {
		p.addPrediction(one, filepath.Base(path))
	}
	return nil
}

type prediction struct{ source, tool, task, patch string }

func newPrediction(r record, source, file string, byInstance map[string][]*entry) (prediction, error) {
	f, err := decodeRecord(r.text)
	if err != nil {
		return prediction{}, err
	}
	instance := cmp.Or(f.text("instance_id"), r.key)
	value, present := f["model_patch"]
	patch, isText := value.(string)
	bugs := byInstance[instance]
	if at := slices.IndexFunc(bugs, func(e *entry) bool { return e.text("instance_id") == instance }); at >= 0 {
		bugs = bugs[at : at+1]
	}
	switch {
	case instance == "":
		return prediction{}, errors.New("the prediction has no instance_id")
	case !present || value != nil && !isText:
		return prediction{}, errors.New("the prediction needs a model_patch that is a string or null")
	case len(bugs) == 0:
		return prediction{}, fmt.Errorf("the benchmark has no bug %q", instance)
	case len(bugs) > 1:
		return prediction{}, fmt.Errorf("%q could be %s or %s", instance, bugs[0].task, bugs[1].task)
	}
	tool := cmp.Or(f.text("model_name_or_path"), strings.TrimSuffix(file, filepath.Ext(file)))
	return prediction{source: source, tool: tool, task: bugs[0].task, patch: patch}, nil
}

func (p *Patches) addPrediction(one prediction, name string) {
	if earlier := len(p.byTool[one.tool][one.task]); earlier > 0 {
		name = fmt.Sprintf("%s#%d", name, earlier+1)
	}
	if err := p.add(one.tool, one.task, candidate{name: name, text: one.patch}, int64(len(one.patch))); err != nil {
		p.Problems.Add(one.source, err)
	} else if p.picked[one.task] && strings.TrimSpace(one.patch) == "" {
		p.Blank.Add(one.source, fmt.Errorf("the patch of %s for %s is null or empty", one.tool, one.task))
	}
}

func (p *Patches) addGold(instances []*entry) {
	for _, e := range instances {
		p.addPrediction(prediction{source: e.source, tool: gold, task: e.task, patch: e.verbatim("patch")}, gold)
	}
}
