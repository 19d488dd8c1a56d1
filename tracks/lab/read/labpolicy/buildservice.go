package labpolicy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

// leastMemory is about what a program needs to start.
const leastMemory = 16 << 20

// task is a buildservice task that is being read.
type task struct {
	*loader
	root   value
	family string
}

func (l *loader) buildservice(root value) {
	if !root.is(yaml.MappingNode) {
		root.fail("must hold one JSON object, the task")
		return
	}
	root.allow("id", "debug", "compiler_features", "exe_file", "debug_exe_file", "running_params")
	l.Name, l.Memcheck = root.get("name").trimmed(), event.Off
	if assumed(root.get("profile"), false) {
		l.Memcheck = autoChecker
	}
	l.assignment = event.Assignment{Format: event.Buildservice, Weight: 1}
	t := task{loader: l, root: root}
	t.recipe()
	if root.get("run").flag(false) {
		test := t.test("run", root.get("running_params"))
		test.Points, test.Unjudged = 0, true
		l.add(root.get("run"), test)
	}
	specifications := root.get("test_specifications")
	if items := tests(specifications); assumed(root.get("test"), len(items) > 0) {
		for i, v := range items {
			t.autotest(v, i+1)
		}
	} else if len(items) > 0 {
		specifications.warn("are not run, since test is false")
	}
	l.options(root)
	l.checkTests(specifications)
}

// assumed reads a switch that matters enough to say when it is missing.
func assumed(v value, fallback bool) bool {
	if v.blank() {
		v.warn("is missing, and taken to be %t", fallback)
	}
	return v.flag(fallback)
}

func (t *task) recipe() {
	recipe := &t.assignment.Recipe
	recipe.Languages = t.languages(t.root, func(event.Language) bool { return false })
	recipe.Flags = t.root.get("compiler_options").words()
	recipe.TestFlags = t.root.get("compiler_options_debug").words()
	recipe.SkipPlainBuild = !assumed(t.root.get("compile"), true)
	recipe.CompileSeconds = defaultCompileSeconds
	required, preferred := t.root.get("required_compiler"), t.root.get("preferred_compiler")
	if len(recipe.Languages) == 0 {
		return
	}
	t.family = recipe.Languages[0].Family
	if !isNative(recipe.Languages[0]) {
		return
	}
	if len(recipe.TestFlags) == 0 && t.root.get("compiler_options_debug").given() {
		recipe.TestFlags = []string{"-g"} // or tests would get compiler_options
	}
	compilers := []string{"gcc", "g++", "clang", "clang++"}
	if compiler := required.choice("", compilers...); compiler != "" {
		t.useCompiler([]string{compiler})
	} else if slices.Contains(compilers, preferred.trimmed()) {
		t.useCompiler([]string{preferred.trimmed()})
	}
}

// test reads running_params. Their limits win over those of the whole lab.
func (t *task) test(name string, params value) event.Test {
	stdin := params.get("stdin").text()
	if params.get("use_pipes").flag(false) {
		stdin += "\n"
	}
	process := event.Process{Stdin: t.keepInput(stdin), Match: event.Match{Style: event.Buildservice}}
	test := event.Test{Name: name, Points: 1, Case: event.Case{Processes: []event.Process{process}, Limits: usualLimits}}
	t.adjust(&test, t.root)
	limits := &test.Case.Limits
	if timeout := params.get("timeout"); !timeout.blank() && (!timeout.bare() || timeout.number(1) > 0) {
		limits.CPUSeconds = timeout.seconds(0)
		// buildservice compares whole seconds.
		limits.WallSeconds = t.root.get("limits").get("wall_time").seconds(limits.CPUSeconds + 1)
	} else if !t.timed[name] {
		timeout.warn("is missing or 0, so the time limit is %g s", limits.CPUSeconds)
	}
	vmem := params.get("vmem")
	if size := int64(vmem.number(0)) << 10; size > 0 && t.family != "java" {
		if limits.MemoryBytes = max(size, leastMemory); size < leastMemory {
			vmem.warn("is in KiB, and too little for a program to start, so the limit is %d MiB", leastMemory>>20)
		}
	}
	t.mainClass(params.get("main_class"), params.get("package").trimmed())
	return test
}

func (t *task) mainClass(v value, inPackage string) {
	class := v.trimmed()
	if class == "" || t.family != "java" {
		return
	}
	if inPackage != "" && !strings.Contains(class, ".") {
		class = inPackage + "." + class
	}
	recipe := &t.assignment.Recipe
	if recipe.MainClass = cmp.Or(recipe.MainClass, class); recipe.MainClass != class {
		v.fail("is %q here and %q earlier, but a task has one main class", class, recipe.MainClass)
	}
}

func (t *task) autotest(v value, position int) {
	id := v.get("id")
	test := t.test(cmp.Or(id.trimmed(), strconv.Itoa(position)), v.get("running_params"))
	if id.blank() {
		id.warn("is missing, and taken to be %d", position)
	}
	t.adjust(&test, v)
	c := &test.Case
	c.Autotest = t.patch(v)
	c.ExpectCrash, c.ExpectException = v.get("expected_crash").flag(false), v.get("expected_exception").flag(false)
	if c.ExpectException && t.family == "c" {
		v.get("expected_exception").warn("is ignored, since C has no exceptions")
		c.ExpectException = false
	}
	process := &c.Processes[0]
	process.Match.IgnoreWhitespace = v.get("ignore_whitespace").flag(false)
	process.Match.Substring, process.Match.Regex = v.get("substring").flag(false), v.get("regex").flag(false)
	expected := v.get("expected")
	alternatives := expected.items()
	switch {
	case len(alternatives) > 0, c.ExpectException:
	case c.ExpectCrash, expected.is(yaml.ScalarNode):
		alternatives = []value{t.at(v.file)} // no output
	default:
		expected.fail(`is missing, so nothing could pass; write [""] for no output`)
	}
	for _, alternative := range alternatives {
		text := []byte(alternative.text())
		if err := labcheck.ValidateMatch(process.Match, [][]byte{text}); err != nil {
			alternative.fail("%v", err)
		}
		process.Expected = append(process.Expected, t.keepBytes(text))
	}
	t.add(id, test)
}

// patch is nil for a language in which programs can only be run whole.
func (t *task) patch(v value) *event.Autotest {
	autotest := &event.Autotest{
		Code: v.get("code").text(), GlobalTop: v.get("global_top").text(), GlobalAboveMain: v.get("global_above_main").text(),
	}
	for _, symbol := range v.get("require_symbols").items() {
		if name := symbol.trimmed(); name != "" {
			autotest.Require = append(autotest.Require, name)
		}
	}
	for _, item := range v.get("replace_symbols").items() {
		for _, e := range item.entries() {
			if strings.TrimSpace(e.key) == "" {
				item.fail("replaces an empty name")
			}
			autotest.Replace = append(autotest.Replace, [2]string{e.key, e.text()})
		}
	}
	if t.family != "" || len(t.assignment.Recipe.Languages) == 0 {
		return autotest
	}
	code := strings.TrimSpace(autotest.Code + autotest.GlobalTop + autotest.GlobalAboveMain)
	if code != "" && code != "_main();" || len(autotest.Require)+len(autotest.Replace) > 0 {
		v.get("code").fail("code and symbols can be tested only in C, C++, Java and Python")
	}
	return nil
}
