package judge

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)`)

// linked lists the instructor's files that are built with sources. If there are
// headers among them, as in autOScan, a source must include one.
func (p *project) linked(sources []string) (files []string) {
	var headers []string
	for _, name := range p.libraries.files {
		switch {
		case hasExtension(name, p.language.Headers):
			headers = append(headers, path.Base(name))
		case hasExtension(name, p.language.Extensions), p.native() && hasExtension(name, []string{".o", ".a"}):
			files = append(files, path.Join(libraryDir, name))
		}
	}
	if len(headers) == 0 || !p.native() {
		return files
	}
	for _, source := range sources {
		for _, match := range includeLine.FindAllSubmatch(p.texts[source], -1) {
			if slices.Contains(headers, path.Base(string(match[2]))) {
				return files
			}
		}
	}
	return nil
}

// operand keeps a file's name from being read as an option, or as a file of options.
func operand(name string) string {
	if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "@") {
		return "./" + name
	}
	return name
}

// operands names sources to the compiler. gcc would take MAIN.C for C++, and MAIN.Cpp for an object.
func (p *project) operands(sources []string) (words []string) {
	for _, name := range sources {
		if p.native() && path.Ext(name) != strings.ToLower(path.Ext(name)) {
			words = append(words, "-x", p.language.Family, operand(name), "-x", "none")
		} else {
			words = append(words, operand(name))
		}
	}
	return words
}

// splitFlags gives the flags that go before the sources, and those that a linker needs after them.
func (p *project) splitFlags(flags []string) (before, after []string) {
	if !p.native() {
		return flags, nil
	}
	if len(p.libraries.files) > 0 {
		before = append(before, "-I", libraryDir)
	}
	before = append(before, p.includeFlags()...)
	for i, flag := range flags {
		if strings.HasPrefix(flag, "-l") || i > 0 && flags[i-1] == "-l" {
			after = append(after, flag)
		} else {
			before = append(before, flag)
		}
	}
	// Backtraces and valgrind need line numbers, and -g changes no code.
	if !slices.Contains(before, "-g") {
		before = append(before, "-g")
	}
	return before, after
}

// includeFlags let the compiler find the student's headers in other folders. The system's come first for <name>.
func (p *project) includeFlags() (flags []string) {
	names, seen := slices.Sorted(maps.Keys(p.texts)), map[[2]string]bool{}
	add := func(option, dir string) {
		if pair := [2]string{option, operand(path.Clean(dir))}; !seen[pair] {
			seen[pair], flags = true, append(flags, pair[:]...)
		}
	}
	for _, name := range names {
		if len(p.recipe.Programs) == 0 && hasExtension(name, p.language.Headers) { // an Autotest may include any
			add("-iquote", path.Dir(name))
		}
		for _, match := range includeLine.FindAllSubmatch(p.texts[name], -1) {
			option, wanted := "-idirafter", path.Clean(string(match[2]))
			if match[1][0] == '"' {
				option = "-iquote"
			}
			if _, beside := p.texts[path.Join(path.Dir(name), wanted)]; beside && option == "-iquote" || p.libraries.has(wanted) {
				continue
			}
			if at := slices.IndexFunc(names, func(file string) bool { return strings.HasSuffix("/"+file, "/"+wanted) }); at >= 0 {
				add(option, strings.TrimSuffix(names[at], wanted))
			}
		}
	}
	return flags
}

// outPath is the folder that the project's nth program is built into.
func outPath(n int) string { return path.Join(outDir, strconv.Itoa(n)) }

func (p *project) programPath(n int) string {
	return path.Join(outPath(n), stem(cmp.Or(p.programs[n].name, "program")))
}

// expand fills in a Language's command for the nth program.
func (p *project) expand(command []string, n int, main string, flags, sources []string) (words []string) {
	fill := strings.NewReplacer("{main}", main, "{program}", p.programPath(n), "{out}", outPath(n))
	for _, word := range command {
		switch word {
		case "{flags}":
			words = append(words, flags...)
		case "{sources}":
			words = append(words, sources...)
		default:
			words = append(words, fill.Replace(word))
		}
	}
	return words
}

// compileDir is where the compiler runs, from the top of the work. Go looks upwards from there for its module.
func (p *project) compileDir(n int) string {
	if toolOf(p.language) == "go" {
		return path.Dir(p.programs[n].file)
	}
	return "."
}

func (p *project) compileCommand(n int, target program, how plan) []string {
	before, after := p.splitFlags(how.Flags)
	target.sources = slices.Clone(target.sources)
	for i, source := range target.sources {
		target.sources[i] = strings.TrimPrefix(source, p.compileDir(n)+"/")
	}
	sources := slices.Concat(p.operands(target.sources), p.linked(p.programs[n].sources), after)
	words := p.expand(p.language.Compile, n, operand(target.main), before, sources)
	words[0] = cmp.Or(how.Variant.Compiler, words[0])
	return append(words, how.Variant.Flags...)
}

func (p *project) runCommand(n int, target program) []string {
	if p.recipe.Build != nil && p.language.Family == java {
		return slices.Concat(slices.DeleteFunc(slices.Clone(p.language.Run), func(word string) bool {
			return word == "-cp" || strings.Contains(word, "{")
		}), []string{"-jar", p.programPath(n)})
	}
	main := target.main
	if p.language.Family != java {
		main = path.Join(sourceDir, main)
	}
	return p.expand(p.language.Run, n, main, nil, nil)
}

// runEnv lets Python find the instructor's modules, and order sets alike in every run.
// A main file inside a package may import from the folders above it.
func (p *project) runEnv() []string {
	if p.language.Family != python {
		return nil
	}
	folders := []string{sourceDir, libraryDir}
	for dir := path.Dir(path.Dir(p.programs[0].file)); dir != "."; dir = path.Dir(dir) {
		folders = append(folders, path.Join(sourceDir, dir))
	}
	return []string{"PYTHONPATH=" + strings.Join(folders, ":"), "PYTHONHASHSEED=0"}
}
