package labpolicy

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/format/when"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// This file reads the optional keys, which are the same in all three formats.

const (
	autoChecker           = "auto"
	defaultCompileSeconds = 30
)

// usualLimits are autOScan's, and fill any gap in a buildservice task.
var usualLimits = event.Limits{CPUSeconds: 10, WallSeconds: 10, MemoryBytes: 512 << 20, OutputBytes: 1 << 20}

// wallFor leaves room for a program that waits, or shares a busy machine.
func wallFor(cpuSeconds float64) float64 { return 2*cpuSeconds + 1 }

func timeLimit(limits value) value {
	return limits.get("time_limit").or(limits.get("time")).or(limits.get("timeout"))
}

// adjust applies the keys that a whole lab and a single test have in common.
func (l *loader) adjust(test *event.Test, v value) {
	if points := v.get("points").number(test.Points); !test.Unjudged {
		test.Points = points
	}
	test.Hidden = v.get("hidden").flag(test.Hidden)
	test.Case.JudgeExit = v.get("judge_exit").flag(test.Case.JudgeExit)
	l.runOnly[test.Name] = v.get("run_only").flag(l.runOnly[test.Name])
	test.Case.Strict = v.get("strict_memory").flag(test.Case.Strict)
	compare(test, v.get("compare"))
	given, limits := v.get("limits"), &test.Case.Limits
	if cpu := timeLimit(given); !cpu.blank() {
		limits.CPUSeconds = cpu.seconds(0)
		limits.WallSeconds = wallFor(limits.CPUSeconds)
		l.timed[test.Name] = true
	}
	limits.WallSeconds = given.get("wall_time").seconds(limits.WallSeconds)
	limits.MemoryBytes = given.get("memory").size(limits.MemoryBytes)
	limits.OutputBytes = given.get("output").size(limits.OutputBytes)
}

// options applies the keys of a whole lab, once its tests have been added.
func (l *loader) options(root value) {
	a := &l.assignment
	l.adjust(&event.Test{}, root) // so that they are checked even if there is no test
	a.Weight = root.get("weight").number(a.Weight)
	a.Recipe.CompileSeconds = root.get("limits").get("compilation_time").seconds(a.Recipe.CompileSeconds)
	if memcheck := root.get("memcheck"); !memcheck.blank() {
		l.Memcheck = memcheck.choice(l.Memcheck, autoChecker, event.Sanitizers, event.Valgrind, event.Off)
	}
	l.ban(root.get("banned"))
	if starter := root.get("starter"); !starter.blank() {
		if file := starter.beside(); file != "" {
			a.Starter = l.keepFolder(starter, filesUnder(starter, file))
		}
	}
	for _, reference := range root.get("reference").items() {
		if file := reference.beside(); file != "" {
			l.References = append(l.References, Reference{Name: filepath.Base(file), Path: file, Expect: Accepted})
		}
	}
	l.deadline(root.get("deadline"), root.get("time_zone").or(root.get("timezone")))
	if overrides := root.get("tests"); overrides.is(yaml.MappingNode) {
		for _, e := range overrides.entries() {
			l.override(e)
		}
	} else if overrides.given() {
		overrides.warn("is ignored, since it does not map test names to settings")
	}
}

// override adjusts the tests that a name, a folder of tests or a pattern stands for.
func (l *loader) override(e entry) {
	found := false
	for i := range l.assignment.Tests {
		test := &l.assignment.Tests[i]
		if matched, _ := path.Match(e.key, test.Name); matched || test.Name == e.key || strings.HasPrefix(test.Name, e.key+"/") {
			l.adjust(test, e.value)
			found = true
		}
	}
	if l.Units != nil { // it may yet match one of those
		l.adjust(&event.Test{}, e.value)
		l.Units.overrides, l.Units.matched = append(l.Units.overrides, e), append(l.Units.matched, found)
	} else if !found {
		e.fail("matches no test%s", suggest(e.key, slices.Sorted(maps.Keys(l.testPlaces))))
	}
}

// checkTests refuses a lab with nothing to run. place is where tests belong.
func (l *loader) checkTests(place value) {
	if l.Units != nil {
		return
	}
	if len(l.assignment.Tests) == 0 {
		place.fail("there are no tests")
	} else if !slices.ContainsFunc(l.assignment.Tests, func(test event.Test) bool { return test.Points > 0 }) {
		place.warn("no test is worth any points")
	}
}

var functionName = regexp.MustCompile(`^[\pL_$][\pL\d_$.:]*$`)

func (l *loader) ban(list value) {
	for _, item := range list.items() {
		name := strings.TrimSuffix(item.trimmed(), "()")
		if functionName.MatchString(name) {
			l.assignment.Banned = append(l.assignment.Banned, name)
		} else if name != "" {
			item.fail("%q is not the name of one function", name)
		}
	}
	slices.Sort(l.assignment.Banned)
	l.assignment.Banned = slices.Compact(l.assignment.Banned)
}

func (l *loader) deadline(v, zoneName value) {
	// "Local" would make a grade depend on the machine.
	zone, err := time.LoadLocation(zoneName.trimmed())
	if err != nil || zone == time.Local {
		zoneName.fail("is %q, but must be a zone's name, such as Europe/London or UTC", zoneName.text())
		zone = time.UTC
	}
	if l.Zone = zone; v.blank() {
		return
	}
	moment := func(date value) int64 {
		text := date.required()
		at, err := when.Parse(text, zone)
		if err != nil && text != "" {
			date.fail("%v", err)
		}
		if elsewhere, _ := when.Parse(text, time.FixedZone("", 1)); zoneName.blank() && !elsewhere.Equal(at) {
			zoneName.warn("is missing, so dates without an offset are in UTC")
		}
		return at.UnixMilli()
	}
	due := v
	if v.is(yaml.MappingNode) {
		due = v.get("due")
	} else {
		v.node = nil
	}
	penalty := v.get("penalty").or(v.get("late_penalty"))
	deadline := &event.Deadline{
		Due: moment(due), Percent: penalty.percent(0), MaxPercent: v.get("max_penalty").percent(100),
		GraceMillis: int64(v.get("grace").duration() * 1000), PeriodMillis: int64(v.get("per").duration() * 1000),
		Extensions: map[string]int64{},
	}
	if penalty.blank() {
		penalty.warn("is missing, so late work loses nothing")
	} else if penalty.bare() && deadline.Percent > 0 && deadline.Percent < 1 {
		penalty.fail("is ambiguous: write %g%% or %g%%", deadline.Percent*100, deadline.Percent)
	}
	for _, e := range v.get("extensions").entries() {
		if deadline.Extensions[e.key] = moment(e.value); deadline.Extensions[e.key] < deadline.Due {
			e.warn("is before the deadline")
		}
	}
	l.assignment.Deadline = deadline
}
