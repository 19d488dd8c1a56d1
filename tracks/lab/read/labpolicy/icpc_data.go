package labpolicy

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

// settings are the documents that hold for a test or a group, outermost first.
type settings []value

// get gives the innermost value of a key.
func (s settings) get(key string) value {
	found := s[0].get(key)
	for _, document := range s[1:] {
		found = document.get(key).or(found)
	}
	return found
}

// testData is a package's data folder.
type testData struct {
	*problem
	dir       string
	files     map[string]string
	documents map[string]value
	// tests are in the order they run. configured has the folders and tests with a document.
	tests, configured []string
}

func (p *problem) data() testData {
	d := testData{problem: p, dir: filepath.Join(p.dir, "data"), documents: map[string]value{}}
	d.files = filesUnder(p.at(d.dir), d.dir)
	names, seconds := d.names(), p.domjudgeTimeLimit()
	if len(names) > maxTests {
		p.at(d.dir).fail("has %d tests, past the limit of %d", len(names), maxTests)
		return d
	}
	d.tests = names
	for _, name := range names {
		test := d.test(name)
		if seconds > 0 {
			test.Case.Limits.CPUSeconds, test.Case.Limits.WallSeconds, p.timed[name] = seconds, wallFor(seconds), true
		}
		for _, document := range slices.Concat(settings{p.root, p.sidecar}, d.settings(name)) {
			p.adjust(&test, document)
		}
		p.add(p.at(d.files[name+".in"]), test)
	}
	for _, name := range slices.Sorted(maps.Keys(d.documents)) {
		if d.documents[name].given() || d.configuration(name) != "" {
			d.configured = append(d.configured, name)
		}
	}
	return d
}

// names lists the tests in the order they run.
func (d testData) names() []string {
	var names []string
	for _, file := range slices.Sorted(maps.Keys(d.files)) {
		if !strings.HasPrefix(file, "sample/") && !strings.HasPrefix(file, "secret/") {
			continue
		}
		switch name := strings.TrimSuffix(file, path.Ext(file)); {
		case strings.Contains(file, ".files/"):
			if test, _, _ := strings.Cut(file, ".files/"); d.files[test+".in"] == "" {
				d.at(d.files[file]).fail("has no %s.in beside its folder", path.Base(test))
			}
		case path.Ext(file) == ".in":
			names = append(names, name)
		case path.Ext(file) == ".ans" && d.files[name+".in"] == "":
			d.at(d.files[file]).fail("has no %s.in beside it", path.Base(name))
		}
	}
	slices.SortFunc(names, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
	return names
}

// configuration is the file of a folder's settings, or "".
func (d testData) configuration(folder string) string {
	return cmp.Or(d.files[path.Join(folder, "test_group.yaml")], d.files[path.Join(folder, "testdata.yaml")])
}

// own reads a folder's or a test's configuration, once.
func (d testData) own(name string) value {
	document, ok := d.documents[name]
	if ok {
		return document
	}
	document = d.at(filepath.Join(d.dir, name))
	if file := cmp.Or(d.configuration(name), d.files[name+".yaml"]); file != "" {
		document = d.filledDocument(file)
	}
	document.allow("input_validator_flags", "input_validator_args", "input_visualizer_args", "output_visualizer_args", "hint",
		"static_validator_args", "full_feedback", "args", "output_validator_args", "output_validator_flags",
		"description")
	if d.files[name+".in"] == "" {
		document.allow(slices.Concat(graderKeys, currentKeys)...)
		document.get("scoring").allow("score", "max_score", "aggregation", "require_pass")
	}
	if v := document.get("static_validation_score").or(document.get("static_validation")); v.given() {
		v.fail("static validators are not supported")
	}
	if grading := document.get("grading"); grading.choice("default", "default", "custom") == "custom" {
		grading.fail("custom graders are not supported")
	}
	d.documents[name] = document
	return document
}

func (d testData) settings(name string) settings {
	if name == "." {
		return settings{d.own(name)}
	}
	return append(d.settings(path.Dir(name)), d.own(name))
}

func (d testData) test(name string) event.Test {
	s, place := d.settings(name), d.at(d.files[name+".in"])
	flags := s.get("output_validator_args").or(s.get("output_validator_flags"))
	match := event.Match{Style: event.ICPC, Flags: append(d.root.get("validator_flags").words(), flags.words()...)}
	if d.validator != nil {
		validator := *d.validator
		match.Validator = &validator
	} else if err := labcheck.ValidateMatch(match, nil); err != nil {
		flags.or(d.root.get("validator_flags")).fail("%v", err)
	}
	process := event.Process{Args: s.get("args").words(), Stdin: d.keepFile(place, d.files[name+".in"]), Match: match}
	// What a validator is given as the answer need not be a solution's output.
	if answer := filepath.Join(d.dir, name+".ans"); d.validator != nil || !d.isBlank(len(d.assignment.Tests), 0, answer) {
		process.Expected = []string{d.keepFile(place, answer)}
	}
	limits := event.Limits{
		CPUSeconds: usualLimits.CPUSeconds, WallSeconds: wallFor(usualLimits.CPUSeconds), MemoryBytes: 2048 << 20, OutputBytes: 8 << 20,
	}
	files := ""
	if dir := filepath.Join(d.dir, name+".files"); isDir(dir) {
		files = d.keepFolder(place, filesUnder(place, dir))
	}
	return event.Test{
		Name: name, Points: unpriced, Hidden: !s.get("full_feedback").flag(strings.HasPrefix(name, "sample/")),
		Case: event.Case{Processes: []event.Process{process}, Files: files, Limits: limits, JudgeExit: true},
	}
}

// refuseUnknownKeys refuses those that may be meant to change a verdict or a score. Others only warn.
func (d testData) refuseUnknownKeys() {
	limits := d.root.get("limits")
	strict := []value{limits, limits.get("time_multipliers"), d.root.get("grading"), d.root.get("scoring")}
	for _, document := range d.documents {
		strict = append(strict, document, document.get("scoring"), document.get("limits"))
	}
	for _, v := range strict {
		known := slices.Sorted(maps.Keys(v.section().asked))
		for _, e := range v.entries() {
			if key := plainKey(e.key); !slices.Contains(known, key) {
				e.fail("is not a known key, and may bear on the score%s", suggest(key, known))
				v.allow(key)
			}
		}
	}
	judging := slices.Concat(graderKeys, currentKeys, []string{
		"problem_format_version", "type", "validation", "validator", "validator_flags", "output_validator_args", "output_validator_flags",
		"limits", "time_limit", "memory_limit", "grading", "constants", "languages",
	})
	for _, e := range d.root.entries() {
		if key := plainKey(e.key); !d.root.section().asked[key] && suggest(key, judging) != "" {
			e.fail("is not a known key here, and may bear on the score")
		}
	}
}
