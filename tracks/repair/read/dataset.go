package read

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/schemas"
)

// IsDataset reports whether a path names a SWE-bench data set, and not a Cerberus benchmark.
func IsDataset(path string) bool {
	return slices.Contains([]string{".json", ".jsonl", ".parquet"}, strings.ToLower(filepath.Ext(path))) &&
		filepath.Base(path) != metadataFile && !isDir(path)
}

// IsDataset reports whether the bugs are a SWE-bench data set's instances.
func (b *Benchmark) IsDataset() bool { return b.dir == "" }

func readDataset(path string, options Options) (*Benchmark, error) {
	b := &Benchmark{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), options: options}
	taken, position := map[string]string{}, 0
	add := func(source, key string, text []byte) {
		position++
		e, err := newInstance(text, key)
		if err == nil && taken[e.task] != "" {
			err = fmt.Errorf("the instance %s is repeated; the one at %s counts", e.task, taken[e.task])
		}
		if err != nil {
			b.Problems.Add(source, err)
			return
		}
		e.source, e.id = source, strconv.Itoa(position)
		b.entries, taken[e.task] = append(b.entries, e), source
	}
	each := eachJSONRecord
	if strings.EqualFold(filepath.Ext(path), ".parquet") {
		each = eachParquetRow
	}
	if err := each(path, add); err != nil {
		return nil, err
	}
	if len(b.entries) == 0 {
		return nil, fmt.Errorf("found no usable instance in %s%s", path, b.Problems)
	}
	return b, b.pick(options.Bugs)
}

func eachJSONRecord(path string, visit func(source, key string, text []byte)) error {
	records, err := readRecords(path)
	for _, r := range records {
		visit(fmt.Sprintf("%s:%d", path, r.line), r.key, r.text)
	}
	return err
}

// The fields of an instance that are read.
var (
	instanceTexts = []string{"instance_id", "repo", "base_commit", "patch", "test_patch", "image", "eval_script", "log_parser", "eval_type"}
	instanceLists = []string{"fail_to_pass", "pass_to_pass"}
	instanceKeys  = slices.Concat(instanceTexts, instanceLists, []string{"version"})
)

func newInstance(text []byte, key string) (*entry, error) {
	all, err := decodeRecord(text)
	if err != nil {
		return nil, err
	}
	f := fields{}
	for _, name := range instanceKeys {
		f[name] = all[name]
	}
	id := cmp.Or(f.text("instance_id"), key)
	if err := schemas.CheckName(id); err != nil {
		return nil, fmt.Errorf("the instance_id %w", err)
	}
	if _, isPrediction := all["model_patch"]; isPrediction && f["fail_to_pass"] == nil {
		return nil, errors.New("this is a prediction; give the data set first, and then the predictions")
	}
	for _, name := range instanceTexts {
		if _, ok := scalar(f[name]); !ok && f[name] != nil {
			return nil, fmt.Errorf("the %s of %s must be a string", name, id)
		}
	}
	for _, name := range instanceLists {
		if _, err := f.tests(name); err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
	}
	f["instance_id"] = id
	return &entry{fields: f, task: id, bugID: id, subject: f.text("repo")}, nil
}
