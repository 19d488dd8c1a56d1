package labpolicy

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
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
}

func (p *problem) data() {
	d := testData{problem: p, dir: filepath.Join(p.dir, "data"), documents: map[string]value{}}
	d.files = filesUnder(p.at(d.dir), d.dir)
	names := d.names()
	if len(names) > maxTests {
		p.at(d.dir).fail("has %d tests, past the limit of %d", len(names), maxTests)
		return
	}
	groups := map[string][]int{}
	for i, name := range names {
		test := d.test(name)
		groups[d.groupOf(name)] = append(groups[d.groupOf(name)], i)
		p.add(p.at(d.files[name+".in"]), test)
	}
	for name, members := range groups {
		d.score(name, members)
	}
	for i, name := range names {
		test := &p.assignment.Tests[i]
		for _, document := range slices.Concat(settings{p.root, p.sidecar}, d.settings(name)) {
			p.adjust(test, document)
		}
	}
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
			d.at(d.files[file]).fail("files in a test's working folder are not supported")
		case path.Ext(file) == ".in":
			names = append(names, name)
		case path.Ext(file) == ".ans" && d.files[name+".in"] == "":
			d.at(d.files[file]).fail("has no %s.in beside it", path.Base(name))
		}
	}
	slices.SortFunc(names, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
	return names
}

// own reads a folder's or a test's configuration, once.
func (d testData) own(name string) value {
	document, ok := d.documents[name]
	if ok {
		return document
	}
	document = d.at(filepath.Join(d.dir, name))
	for _, file := range []string{path.Join(name, "test_group.yaml"), path.Join(name, "testdata.yaml"), name + ".yaml"} {
		if d.files[file] != "" {
			document = d.document(d.files[file])
			break
		}
	}
	document.allow("input_validator_flags", "input_validator_args", "input_visualizer_args", "output_visualizer_args", "hint",
		"static_validator_args", "full_feedback", "args", "output_validator_args", "output_validator_flags",
		"description", "on_reject", "accept_score", "range", "grader_flags", "max_score", "score_aggregation")
	for _, key := range []string{"require_pass", "static_validation_score", "reject_score"} {
		if v := document.get(key); d.scoring && strings.Trim(strings.Join(v.texts(), ""), "0.") != "" {
			v.warn("is not supported, and is ignored")
		}
	}
	if grading := document.get("grading"); d.scoring && grading.trimmed() == "custom" {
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
	process := event.Process{
		Args: s.get("args").words(), Stdin: d.keepFile(place, d.files[name+".in"]), Match: match,
		Expected: []string{d.keepFile(place, filepath.Join(d.dir, name+".ans"))},
	}
	limits := event.Limits{
		CPUSeconds: usualLimits.CPUSeconds, WallSeconds: wallFor(usualLimits.CPUSeconds), MemoryBytes: 2048 << 20, OutputBytes: 8 << 20,
	}
	return event.Test{
		Name: name, Points: 1, Hidden: !s.get("full_feedback").flag(strings.HasPrefix(name, "sample/")),
		Case: event.Case{Processes: []event.Process{process}, Limits: limits, JudgeExit: true},
	}
}

// groupOf gives a test's group. Since 2025-09, deeper folders are not groups.
func (d testData) groupOf(test string) string {
	parts := strings.Split(path.Dir(test), "/")
	if !d.legacy {
		parts = parts[:min(len(parts), 2)]
	}
	return path.Join(parts...)
}

// score shares out a group's points among its members, which index the tests.
func (d testData) score(name string, members []int) {
	scoring, total := event.GroupSum, float64(len(members))
	switch {
	case !d.scoring:
	case d.legacy:
		scoring, total = d.legacyScore(name, total)
	default:
		scoring, total = d.currentScore(name, total)
	}
	d.assignment.Groups[name] = event.Group{Scoring: scoring}
	for _, i := range members {
		test := &d.assignment.Tests[i]
		test.Group, test.Points = name, total/float64(len(members))
		// A validator's score is for a test, and so cannot count where a group is paid as one.
		if validator := test.Case.Processes[0].Match.Validator; validator != nil && validator.Scores && (scoring == event.GroupAll || total == 0) {
			validator.Scores = false
			if total > 0 && (d.legacy || d.own(name).get("score_aggregation").trimmed() == "min") {
				d.own(name).warn("the group is paid in full or not at all, whatever scores the validator gives")
			}
		}
	}
}

func (d testData) legacyScore(name string, count float64) (scoring string, total float64) {
	if name == "sample" && slices.Contains(d.own(".").get("grader_flags").words(), "ignore_sample") {
		return event.GroupSum, 0
	}
	s := d.settings(name)
	flags, each := s.get("grader_flags"), s.get("accept_score").number(1)
	scoring, total = event.GroupBreak, each*count
	if s.get("on_reject").choice("break", "break", "continue") == "continue" {
		scoring = event.GroupSum
	}
	switch words := flags.words(); {
	case slices.Contains(words, "min"):
		scoring, total = event.GroupAll, each
	case slices.Contains(words, "avg"):
		total = each
	case slices.Contains(words, "max"):
		flags.fail("max is not supported")
	}
	if d.validator == nil || !d.validator.Scores {
		return scoring, total
	}
	// Only the range says how much a scoring validator can give.
	bounds := d.own(name).get("range")
	if words := bounds.words(); len(words) == 2 {
		if most, err := strconv.ParseFloat(words[1], 64); err == nil && most >= 0 && most <= maxNumber {
			return scoring, most
		}
	}
	if total > 0 && !s.get("points").or(d.root.get("points")).or(d.sidecar.get("points")).given() {
		bounds.warn("has no upper bound, so the validator's score counts up to %g a test; set points to change that", total/count)
	}
	return scoring, total
}

func (d testData) currentScore(name string, count float64) (scoring string, total float64) {
	if strings.HasPrefix(name, "sample") {
		return event.GroupSum, 0
	}
	own, aggregation := d.own(name), "pass-fail"
	most := own.get("max_score")
	if name == "secret" {
		aggregation, total = "sum", 100
	}
	if most.trimmed() == "unbounded" || most.blank() && name != "secret" {
		most.warn("is unbounded, so each test is worth 1 point")
		total = count
	} else {
		total = most.number(total)
	}
	if own.get("score_aggregation").choice(aggregation, "pass-fail", "sum", "min") == "sum" {
		return event.GroupSum, total
	}
	return event.GroupAll, total
}
