package labpolicy

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

//go:embed languages.yaml
var builtInLanguages []byte

// Languages returns the built-in languages, which the caller may change.
func Languages() []event.Language {
	var languages []event.Language
	if err := yaml.Unmarshal(builtInLanguages, &languages); err != nil {
		panic(err) // the file is part of the program
	}
	return languages
}

var languageAliases = map[string]string{
	"cpp": "c++", "cxx": "c++", "python3": "python", "py": "python", "fpc": "pascal",
	"js": "javascript", "node": "javascript", "golang": "go",
}

func languageName(text string) string {
	name := strings.ToLower(strings.TrimSpace(text))
	return cmp.Or(languageAliases[name], name)
}

func isNative(language event.Language) bool {
	return language.Family == "c" || language.Family == "c++"
}

// takes reports whether file is one of a language's sources.
func takes(language event.Language, file string) bool {
	return slices.Contains(language.Extensions, extension(file))
}

func (l *loader) languageIndex(name string) int {
	return slices.IndexFunc(l.known, func(language event.Language) bool { return language.Name == name })
}

// languages takes in the policy's definitions, and gives the languages that it
// names. If it names none, they are the known ones for which usual holds.
func (l *loader) languages(root value, usual func(event.Language) bool) []event.Language {
	names, defined := root.get("language").items(), []string(nil)
	for _, item := range root.get("languages").items() {
		if item.is(yaml.MappingNode) {
			defined = append(defined, l.define(item))
		} else if item.trimmed() != "all" {
			names = append(names, item)
		}
	}
	var allowed []event.Language
	for _, name := range names {
		switch i := l.languageIndex(languageName(name.text())); {
		case i >= 0:
			allowed = append(allowed, l.known[i])
		case l.assignment.Format == event.ICPC && len(names) > 1:
			name.warn("%q is not built in, so work in it is not graded", name.text())
		default:
			name.fail("%q is not built in; define it under languages, with its extensions and commands", name.text())
		}
	}
	for _, language := range l.known {
		if len(names) == 0 && usual(language) || !root.get("language").given() && slices.Contains(defined, language.Name) {
			allowed = append(allowed, language)
		}
	}
	// Of two languages for one extension, the policy's own has it.
	var claimed []string
	for _, language := range allowed {
		if slices.Contains(defined, language.Name) {
			claimed = append(claimed, language.Extensions...)
		}
	}
	for i, language := range allowed {
		if !slices.Contains(defined, language.Name) {
			allowed[i].Extensions = slices.DeleteFunc(slices.Clone(language.Extensions), func(e string) bool { return slices.Contains(claimed, e) })
		}
	}
	allowed = slices.DeleteFunc(allowed, func(language event.Language) bool { return len(language.Extensions) == 0 })
	if len(allowed) == 0 && len(l.faults) == 0 {
		root.get("language").fail("is missing, or names no known language")
	}
	return allowed
}

// define adds a language, or changes the given parts of a known one.
func (l *loader) define(v value) string {
	if l.dir == "" {
		v.fail("defines commands, which a task sent to a server cannot do")
	}
	name := languageName(v.get("name").required())
	if l.languageIndex(name) < 0 {
		l.known = append(l.known, event.Language{Name: name})
	}
	language := &l.known[l.languageIndex(name)]
	language.Family = v.get("family").choice(language.Family, "c", "c++", "java", "python")
	for key, field := range map[string]*[]string{"extensions": &language.Extensions, "headers": &language.Headers} {
		if list := v.get(key); list.given() {
			*field = nil
			for _, word := range list.words() {
				*field = append(*field, "."+strings.ToLower(strings.TrimLeft(word, "*.")))
			}
		}
	}
	for key, field := range map[string]*[]string{"compile": &language.Compile, "run": &language.Run} {
		if command := v.get(key); command.given() {
			*field = command.command()
		}
	}
	// A whole definition that runs the source itself takes no compiler from a built-in language of its name.
	if run := strings.Join(language.Run, " "); v.get("extensions").given() && v.get("run").given() && !v.get("compile").given() &&
		language.Family == "" && !strings.Contains(run, "{program}") && !strings.Contains(run, "{out}") {
		language.Compile = nil
	}
	if crash := v.get("crash"); crash.given() {
		language.Crash = crash.text()
		if _, err := regexp.Compile(language.Crash); err != nil {
			crash.fail("%v", err)
		}
	}
	if len(language.Extensions) == 0 || len(language.Run) == 0 {
		v.fail("needs both extensions and run")
	}
	return name
}

var placeholder = regexp.MustCompile(`\$?\{\w+\}`)

func (v value) command() []string {
	words, known := v.words(), []string{"{sources}", "{flags}", "{main}", "{program}", "{out}"}
	for _, found := range placeholder.FindAllString(strings.Join(words, " "), -1) {
		if found[0] != '$' && !slices.Contains(known, found) {
			v.fail("has %s, which is none of %s", found, strings.Join(known, ", "))
		}
	}
	return words
}

// useCompiler replaces the compiler of C and C++.
func (l *loader) useCompiler(command []string) {
	for i, language := range l.assignment.Recipe.Languages {
		if !isNative(language) || len(command) == 0 || len(language.Compile) == 0 {
			continue
		}
		compiler := slices.Clone(command)
		if language.Family == "c++" { // the C driver would not link the C++ library
			compiler[0] = cmp.Or(map[string]string{"gcc": "g++", "clang": "clang++"}[compiler[0]], compiler[0])
		}
		l.assignment.Recipe.Languages[i].Compile = slices.Concat(compiler, language.Compile[1:])
	}
}
