package labpolicy

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

var autOScanEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r")

// scanPolicy is an autOScan policy that is being read.
type scanPolicy struct {
	*loader
	root value
	data *dataFiles
}

func (l *loader) autOScan(root value) {
	l.Name, l.Memcheck = root.get("name").trimmed(), autoChecker
	l.assignment = event.Assignment{Format: event.AutOScan, Weight: 1}
	p := scanPolicy{loader: l, root: root, data: &dataFiles{listed: map[string]map[string]string{}, named: map[string]bool{}}}
	p.testFiles(root.get("test_files"))

	compile, cases, multi := root.get("compile"), root.get("run").get("test_cases"), root.get("run").get("multi_process")
	sources, executables, scenarios := []value{compile.get("source_file")}, multi.get("executables"), multi.get("test_scenarios")
	if l.unitTests(root); l.Units != nil {
		p.assignment.Recipe.SkipPlainBuild = len(cases.items()) == 0 && !multi.get("enabled").flag(false)
		sources = slices.DeleteFunc(sources, value.blank)
	}
	if multi.get("enabled").flag(false) {
		sources = nil
		for _, executable := range executables.items() {
			sources = append(sources, executable.get("source_file"))
		}
		if len(sources) == 0 {
			executables.fail("is missing")
		}
		if len(cases.items()) > 0 {
			cases.warn("are not run, since multi_process is enabled")
		}
		p.recipe(compile, sources)
		p.scenarios(scenarios, sources)
	} else {
		if len(scenarios.items()) > 0 {
			scenarios.warn("are not run, since multi_process is not enabled")
		}
		p.recipe(compile, sources)
		for _, v := range tests(cases) {
			p.testCase(v)
		}
	}
	p.furnishTests(root.get("test_files"))
	if banned := p.shared("banned"); banned.given() {
		l.ban(banned.get("banned"))
	}
	p.dictionary(p.shared("ai_dictionary"))
	l.options(root)
	l.checkTests(cases)
	l.checkFramework()
	p.mendBlindTests()
}

// shared reads a file beside the policy or, in the service's layout, at the top of the bucket.
func (p scanPolicy) shared(name string) value {
	dirs := []string{p.dir}
	if absolute, err := filepath.Abs(p.dir); err == nil && filepath.Base(filepath.Dir(absolute)) == "assignments" {
		dirs = append(dirs, filepath.Join(p.dir, "..", ".."))
	}
	for _, dir := range dirs {
		for _, file := range visible(dir) {
			if isYAML(file) && strings.EqualFold(stem(file), name) {
				return p.document(filepath.Join(dir, file))
			}
		}
	}
	return p.at(name)
}

// ReadDictionary reads an ai_dictionary.yaml that goes with no policy.
func ReadDictionary(file string) ([]event.Pattern, error) {
	l := newLoader(filepath.Dir(file))
	if root := l.document(file); len(l.faults) == 0 {
		scanPolicy{loader: l}.dictionary(root)
	}
	_, err := l.finish(file, "")
	return l.assignment.Patterns, err
}

func (p scanPolicy) dictionary(root value) {
	entries := root.get("entries")
	if root.line > 0 && len(entries.items()) == 0 {
		entries.fail("is missing")
	}
	seen := map[string]bool{}
	for _, v := range entries.items() {
		v.get("code").required()
		pattern := event.Pattern{ID: v.get("id").required(), Title: v.get("title").required(), Code: v.get("code").text()}
		if seen[pattern.ID] {
			v.get("id").fail("another entry already has the id %q", pattern.ID)
		}
		seen[pattern.ID] = true
		p.assignment.Patterns = append(p.assignment.Patterns, pattern)
	}
}

func (p scanPolicy) recipe(compile value, sources []value) {
	if build := p.root.get("build"); build.given() {
		p.build(build, compile)
		return
	}
	recipe := &p.assignment.Recipe
	recipe.Flags, recipe.CompileSeconds = compile.get("flags").words(), defaultCompileSeconds
	recipe.Libraries = p.libraries(p.root.get("library_files"))
	for _, source := range sources {
		recipe.Programs = append(recipe.Programs, source.inside())
	}
	recipe.Languages = p.languages(p.root, func(language event.Language) bool {
		return len(sources) > 0 && takes(language, recipe.Programs[0]) || len(sources) == 0 && language.Name == frameworkLanguages[recipe.Framework]
	})
	for i, program := range recipe.Programs {
		if program != "" && !slices.ContainsFunc(recipe.Languages, func(language event.Language) bool { return takes(language, program) }) {
			sources[i].fail("%q does not end like a source file of the lab's language", program)
		}
	}
	p.useCompiler(compile.get("gcc").words())
}

func (p scanPolicy) libraries(list value) string {
	dir, files := filepath.Join(p.dir, "libraries"), map[string]string{}
	for _, item := range list.items() {
		name := item.slashed()
		file := name
		if !filepath.IsAbs(name) {
			file = filepath.Join(dir, name)
		}
		if !filepath.IsLocal(name) {
			name = path.Base(name)
		}
		switch {
		case !exists(file):
			item.warn("%s does not exist, and is left out%s", file, suggest(path.Base(name), visible(dir)))
		case cmp.Or(files[name], file) != file:
			item.fail("another library file is already named %q", name)
		default:
			files[name] = file
		}
	}
	// autOScan puts the whole folder on the include path, listed or not.
	if len(files) > 0 && isDir(dir) {
		for name, file := range filesUnder(list, dir) {
			if extension(name) == ".h" {
				files[name] = cmp.Or(files[name], file)
			}
		}
	}
	return p.keepFolder(list, files)
}

// process reads the nth program's part, and adds the files that it names to data.
func (p scanPolicy) process(n int, args, input, expected value, produces string, data map[string]string) event.Process {
	process := event.Process{
		Args: args.words(), Stdin: p.keepInput(autOScanEscapes.Replace(input.text())),
		Produces: produces, Match: event.Match{Style: event.AutOScan},
	}
	for i, arg := range process.Args {
		if files, ok := p.data.listed[arg]; ok {
			process.Args[i] = path.Join(event.DataDir, strings.ReplaceAll(arg, `\`, "/"))
			p.data.take(data, files)
		}
	}
	if expected.blank() {
		return process
	}
	if name := expected.inside(); name != "" {
		p.expect(expected, name, len(p.assignment.Tests), n, &process)
	}
	return process
}

func (p scanPolicy) testCase(v value) {
	produces, data := "", map[string]string{}
	if file := v.get("produced_file"); !file.blank() {
		produces = file.inside()
	}
	process := p.process(0, v.get("args"), v.get("input"), v.get("expected_output_file"), produces, data)
	p.test(v, []event.Process{process}, data)
}

func (p scanPolicy) scenarios(list value, sources []value) {
	var names []string
	for i, program := range p.assignment.Recipe.Programs {
		if slices.Contains(names, stem(program)) {
			sources[i].fail("another process is already named %q", stem(program))
		}
		names = append(names, stem(program))
	}
	scenarios := tests(list)
	if len(list.items()) == 0 { // they run once, with no arguments or input
		scenarios = []value{p.at(list.file)}
	}
	for _, v := range scenarios {
		args, inputs := byProcess(v.get("process_args"), names), byProcess(v.get("process_inputs"), names)
		delays, outputs := byProcess(v.get("process_delays"), names), byProcess(v.get("expected_outputs"), names)
		processes, data := make([]event.Process, len(names)), map[string]string{}
		for i := range names {
			processes[i] = p.process(i, args[i], inputs[i], outputs[i], "", data)
			processes[i].Program = p.assignment.Recipe.Programs[i]
			processes[i].DelayMillis = int(delays[i].numberIn(delays[i].trimmed(), 0, 600_000))
		}
		p.test(v, processes, data)
	}
}

// byProcess gives a mapping's values in the order of names.
func byProcess(v value, names []string) []value {
	values := slices.Repeat([]value{v.l.at(v.file)}, len(names))
	for _, e := range v.entries() {
		if i := slices.Index(names, e.key); i >= 0 {
			values[i] = e.value
		} else {
			e.fail("is not a process; they are %s", strings.Join(names, ", "))
		}
	}
	return values
}

func (p scanPolicy) test(v value, processes []event.Process, data map[string]string) {
	test := event.Test{
		Name: cmp.Or(v.get("name").trimmed(), fmt.Sprintf("test %d", len(p.assignment.Tests)+1)), Points: 1,
		Case: event.Case{Processes: processes, Data: p.keepFolder(v, data), Limits: usualLimits, Strict: true},
	}
	p.noteWorkingFiles(v)
	p.adjust(&test, p.root)
	p.adjust(&test, v)
	p.add(v.get("name"), test)
}
