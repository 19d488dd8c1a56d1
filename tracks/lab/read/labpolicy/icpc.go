package labpolicy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

const maxPasses = 1000

// problem is an ICPC package that is being read.
type problem struct {
	*loader
	// root is problem.yaml. sidecar has optional keys that other tools would refuse there.
	root, sidecar   value
	legacy, scoring bool
	// final means version 2025-09, and domjudge that the package was made for DOMjudge.
	final, domjudge bool
	validator       *event.Validator
	// declaresScores means that a legacy package says that its validator scores.
	declaresScores bool
	constants      *strings.Replacer
}

func (l *loader) icpc(root value) {
	root.allow("uuid", "version", "author", "credits", "source", "source_url", "license", "rights_owner", "keywords",
		"embargo_until", "allow_file_writing")
	root.get("limits").allow("time_multiplier", "time_safety_margin", "time_multipliers", "time_resolution", "code",
		"compilation_memory", "validation_time", "validation_memory", "validation_output", "validation_passes")
	root.get("limits").get("time_multipliers").allow("ac_to_time_limit", "time_limit_to_tle")
	l.Name, l.Memcheck = problemName(root.get("name")), event.Off
	l.assignment = event.Assignment{Format: event.ICPC, Weight: 1}
	p := problem{loader: l, root: root, sidecar: l.optionalDocument(filepath.Join(l.dir, "scoreline.yaml"))}
	version := root.get("problem_format_version").choice("legacy", "legacy", "legacy-icpc", "2023-07-draft", "2023-07", "2025-09-draft", "2025-09")
	p.legacy, p.final = strings.HasPrefix(version, "legacy"), strings.HasPrefix(version, "2025")
	p.readConstants()
	p.recipe()
	p.judging()
	data := p.data()
	data.submissions()
	l.options(root)
	l.options(p.sidecar)
	data.score()
	l.checkTests(l.at(filepath.Join(l.dir, "data")))
	p.timing()
	data.refuseUnknownKeys()
}

// problemName prefers English among a name's translations.
func problemName(v value) string {
	if !v.is(yaml.MappingNode) {
		return v.trimmed()
	}
	name := ""
	for _, e := range v.entries() {
		if name == "" || e.key == "en" {
			name = e.trimmed()
		}
	}
	return name
}

func (p *problem) recipe() {
	for i, language := range p.known {
		if isNative(language) { // as contests build
			p.known[i].Compile = slices.Concat(language.Compile[:1], []string{"-O2"}, language.Compile[1:], []string{"-lm"})
		}
	}
	recipe, all := &p.assignment.Recipe, func(event.Language) bool { return true }
	recipe.Languages, recipe.CompileSeconds, recipe.Include = p.languages(p.root, all), 60, map[string]string{}
	if p.sidecar.get("language").or(p.sidecar.get("languages")).given() {
		recipe.Languages = p.languages(p.sidecar, all)
	}
	include, folders := filepath.Join(p.dir, "include"), map[string]string{}
	for _, name := range visible(include) {
		folders[languageName(name)] = filepath.Join(include, name)
	}
	for _, language := range recipe.Languages {
		if dir := cmp.Or(folders[language.Name], folders["default"]); dir != "" {
			recipe.Include[language.Name] = p.keepFilled(p.at(dir), filesUnder(p.at(dir), dir))
		}
	}
}

// judging reads the problem's type, and its validator.
func (p *problem) judging() {
	kind, validation := p.root.get("type"), p.root.get("validation")
	has := map[string]bool{}
	for _, v := range []value{kind, validation} {
		for _, word := range v.words() {
			if has[word] = true; !slices.Contains([]string{"pass-fail", "scoring", "interactive", "multi-pass", "default", "custom", "score"}, word) {
				v.fail("%q is not supported", word)
			}
		}
	}
	p.scoring = has["scoring"]
	for _, v := range []value{p.root.get("grading"), p.root.get("scoring")} {
		v.allow("show_test_data_groups")
		if v.get("objective").trimmed() == "min" {
			v.get("objective").fail("min is not supported: a higher grade is always better")
		}
	}
	if code := p.root.get("limits").get("code"); code.given() {
		code.warn("is not enforced")
	}
	if dir := filepath.Join(p.dir, "static_validator"); len(visible(dir)) > 0 {
		p.at(dir).fail("static validators are not supported")
	}
	source := p.validatorSource()
	switch wanted := has["custom"] || has["interactive"] || has["score"] || has["multi-pass"]; {
	case source == "" && wanted:
		validation.or(kind).fail("needs a validator, but there is none in output_validators or output_validator")
	case source == "":
	case p.legacy && !wanted:
		validation.warn("is not custom, so %s is not used", source)
	default:
		p.validator = p.customValidator(source)
		p.validator.Interactive, p.declaresScores = has["interactive"], has["score"]
		if passes := p.root.get("limits").get("validation_passes"); has["multi-pass"] {
			if p.validator.Passes = int(passes.numberIn(passes.trimmed(), 2, maxPasses)); p.validator.Passes < 2 {
				passes.fail("must be at least 2")
			}
		}
	}
}

func (p *problem) validatorSource() string {
	if dir := filepath.Join(p.dir, "output_validator"); len(visible(dir)) > 0 {
		return dir
	}
	dir := filepath.Join(p.dir, "output_validators")
	var programs []string
	for _, name := range visible(dir) {
		if file := filepath.Join(dir, name); isDir(file) || p.isSource(name) {
			programs = append(programs, file)
		}
	}
	switch {
	case len(programs) > 1:
		p.at(dir).fail("holds %d validators, but only one is supported", len(programs))
		return programs[0]
	case len(programs) == 1 && isDir(programs[0]):
		return programs[0]
	case len(visible(dir)) > 0:
		return dir // with any header beside the source
	}
	return ""
}

func (p *problem) isSource(file string) bool {
	return slices.ContainsFunc(p.known, func(language event.Language) bool { return takes(language, file) })
}

func (p *problem) customValidator(dir string) *event.Validator {
	files := filesUnder(p.at(dir), dir)
	validator := &event.Validator{
		Passes: 1, Source: p.keepFilled(p.at(dir), files), Seconds: p.root.get("limits").get("validation_time").seconds(60),
	}
	names := slices.Collect(maps.Keys(files))
	for _, language := range p.known {
		if slices.ContainsFunc(names, func(name string) bool { return takes(language, name) }) {
			validator.Languages = append(validator.Languages, language)
		}
	}
	if len(validator.Languages) == 0 && files["build"] == "" && files["run"] == "" {
		p.at(dir).fail("has no source in a known language, and no build or run script")
	}
	return validator
}

// timing decides whether the time limit is still to be measured.
func (p *problem) timing() {
	limits, timed := p.root.get("limits"), 0
	for _, test := range p.assignment.Tests {
		if p.timed[test.Name] {
			timed++
		}
	}
	switch {
	case timed == len(p.assignment.Tests):
	case timed > 0:
		limits.get("time_limit").fail("is missing, but is needed once a single test has a time limit")
	case !slices.ContainsFunc(p.References, func(r Reference) bool { return slices.ContainsFunc(p.assignment.Tests, r.Times) }):
		limits.get("time_limit").warn("is missing, and there is no accepted solution to measure, so it is %g s", usualLimits.CPUSeconds)
	default:
		multiplier, usual := limits.get("time_multiplier"), 5.0
		if !p.legacy {
			multiplier, usual = limits.get("time_multipliers").get("ac_to_time_limit"), 2
		}
		p.TimeResolution = limits.get("time_resolution").seconds(1)
		if p.TimeMultiplier = multiplier.number(usual); p.TimeMultiplier < 1 {
			multiplier.fail("must be at least 1")
		}
	}
}
