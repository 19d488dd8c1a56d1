package judge

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// commentOrLiteral is for C, C++ and Java.
	commentOrLiteral = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	cMain            = regexp.MustCompile(`\bmain\s*\(`)
	pythonMain       = regexp.MustCompile(`(?m)^if\b.*__main__`)
	javaPackage      = regexp.MustCompile(`\bpackage\s+([\pL\pN_.]+)`)
	javaOutline      = regexp.MustCompile(`(?:^|[^.\w])(?:class|enum|interface|record)\s+([\pL\pN_$]+)[^{;]*\{|[{}]|\bvoid\s+main\s*\(`)
	wordInText       = regexp.MustCompile(`[\pL\pN_]+`)
)

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// findFile looks for the source that a policy names: as named, in another
// folder, in other letter case or, in a lab of one program, under any name.
func (p *project) findFile(name string) string {
	for _, fits := range []func(string) bool{
		func(file string) bool { return file == name },
		func(file string) bool { return path.Base(file) == path.Base(name) },
		func(file string) bool { return strings.EqualFold(path.Base(file), path.Base(name)) },
	} {
		if i := slices.IndexFunc(p.sources, fits); i >= 0 {
			return p.sources[i]
		}
	}
	if starts := p.starts(); len(p.recipe.Programs) == 1 && len(starts) == 1 {
		return starts[0]
	}
	return ""
}

// guessMain picks the file at which a program made of all the sources starts.
func (p *project) guessMain() string {
	starts := p.starts()
	if len(starts) == 0 {
		starts = p.sources
	}
	chosen := starts[0]
	for _, preferred := range []func(string) bool{
		p.overlay.has,
		func(file string) bool { return strings.EqualFold(strings.Trim(stem(file), "_"), "main") },
	} {
		if i := slices.IndexFunc(starts, preferred); i >= 0 {
			chosen = starts[i]
			break
		}
	}
	if len(starts) > 1 && !p.native() && p.recipe.MainClass == "" {
		p.note("%s was taken for the main file, out of %s", chosen, strings.Join(starts, ", "))
	}
	return chosen
}

// starts lists the sources at which a program could start.
func (p *project) starts() []string {
	those := func(among []string, fits func(text []byte) bool) []string {
		return slices.DeleteFunc(slices.Clone(among), func(file string) bool { return !fits(p.texts[file]) })
	}
	switch {
	case len(p.sources) == 1:
		return p.sources
	case p.native():
		return those(p.sources, func(text []byte) bool { return cMain.Match(commentOrLiteral.ReplaceAll(text, nil)) })
	case p.language.Family == java:
		return those(p.sources, func(text []byte) bool { return mainClass(text) != "" })
	}
	roots := p.unmentioned()
	if guarded := those(roots, pythonMain.Match); len(guarded) > 0 && !slices.ContainsFunc(roots, func(file string) bool { return stem(file) == "main" }) {
		return guarded
	}
	return roots
}

// unmentioned lists the sources that no other one names, as it would to import them. A file called main is always one.
func (p *project) unmentioned() []string {
	mentioned := map[string]bool{"__init__": true}
	for _, file := range p.sources {
		for _, word := range wordInText.FindAllString(strings.ToLower(string(p.texts[file])), -1) {
			if word != strings.ToLower(stem(file)) && strings.Trim(word, "_") != "main" {
				mentioned[word] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(p.sources), func(file string) bool { return mentioned[strings.ToLower(stem(file))] })
}

// mainClass gives the binary name of the first class with a main method in a Java source, or "".
func mainClass(text []byte) string {
	code := commentOrLiteral.ReplaceAllString(string(text), " ")
	var open []string // for each open brace, its class if it has one
	for _, match := range javaOutline.FindAllStringSubmatch(strings.NewReplacer("{", "{ ", "}", "} ").Replace(code), -1) {
		switch {
		case strings.HasSuffix(match[0], "{"):
			open = append(open, match[1])
		case match[0] == "}":
			open = open[:max(len(open)-1, 0)]
		case len(open) > 0 && !slices.Contains(open, ""):
			if in := javaPackage.FindStringSubmatch(code); in != nil {
				return in[1] + "." + strings.Join(open, "$")
			}
			return strings.Join(open, "$")
		}
	}
	return ""
}
