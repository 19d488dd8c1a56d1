package sources

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// findFile looks for the source that a policy names: as named, in another
// folder, in other letter case or, in a lab of one program, under any name.
func (c *chooser) findFile(name string) string {
	for _, fits := range []func(string) bool{
		func(file string) bool { return file == name },
		func(file string) bool { return path.Base(file) == path.Base(name) },
		func(file string) bool { return strings.EqualFold(path.Base(file), path.Base(name)) },
		func(file string) bool {
			return strings.EqualFold(backupMark.ReplaceAllString(stem(file), ""), stem(name))
		},
		func(file string) bool { return c.dialect == Java && publicClass(c.texts[file]) == stem(name) },
	} {
		if found := those(c.sources, fits); len(found) > 0 {
			return c.settle(found[0], found)
		}
	}
	if len(c.recipe.Programs) == 1 && len(c.starts()) > 0 {
		return c.guessMain()
	}
	return ""
}

// guessMain picks the file at which a program starts, if the policy does not say.
func (c *chooser) guessMain() string {
	starts := c.starts()
	if len(starts) == 0 {
		return c.sources[0]
	}
	for _, preferred := range []func(string) bool{
		func(file string) bool { return c.given[file] },
		func(file string) bool {
			return c.recipe.MainClass != "" && MainClass(c.texts[file]) == c.recipe.MainClass
		},
		func(file string) bool { return isMain(file) && c.standing[file] == c.standing[starts[0]] },
	} {
		if found := those(starts, preferred); len(found) > 0 {
			if c.given[found[0]] || c.recipe.MainClass != "" {
				return found[0]
			}
			return c.settle(found[0], starts)
		}
	}
	return c.settle(starts[0], starts)
}

// settle returns the chosen file, and raises a doubt if others were as likely. A build or a test that names its own has no use for it.
func (c *chooser) settle(chosen string, candidates []string) string {
	rivals := those(candidates, func(file string) bool {
		return c.standing[file] <= c.standing[chosen] && !bytes.Equal(c.texts[file], c.texts[chosen])
	})
	if len(rivals) > 0 && c.recipe.Build == nil && !c.recipe.SkipPlainBuild {
		c.doubt("%s was taken for the main file, and not %s", chosen, listed(rivals))
	}
	return chosen
}

func isMain(file string) bool { return strings.EqualFold(strings.Trim(stem(file), "_"), "main") }

var pascalUnit = regexp.MustCompile(`(?is)\A(?:\s|\{[^}]*\}|\(\*.*?\*\)|//[^\n]*\n)*unit\s+[\w.]+\s*;`)

// starts lists the sources at which a program could start.
func (c *chooser) starts() []string {
	marked := func(file string) bool { return c.outline(file).starts }
	switch {
	case len(c.sources) == 1:
		return c.sources
	case c.native(), c.dialect == Java, c.dialect == Go, c.dialect == Rust:
		return those(c.sources, marked)
	}
	roots := slices.DeleteFunc(c.unused(), c.isGivenLibrary)
	if c.dialect == Pascal {
		roots = those(c.sources, func(file string) bool { return !pascalUnit.Match(c.texts[file]) })
	}
	if len(roots) == 0 {
		return c.sources
	}
	likeliest := those(roots, func(file string) bool { return c.standing[file] == c.standing[roots[0]] })
	// A script needs no guard, so one without stays a candidate.
	return slices.Concat(those(likeliest, marked), those(likeliest, func(file string) bool { return !marked(file) }))
}

// isGivenLibrary holds for a script of the instructor's that is there to be imported, and drives none of the student's.
func (c *chooser) isGivenLibrary(file string) bool {
	if !c.given[file] || isMain(file) || c.outline(file).starts || slices.Contains(c.outline(file).uses, anyModule) {
		return false
	}
	words := word.FindAllString(strings.ToLower(string(c.texts[file])), -1)
	own := those(c.sources, func(source string) bool { return !c.given[source] })
	return len(own) > 0 && !slices.ContainsFunc(own, func(source string) bool { return slices.Contains(words, strings.ToLower(stem(source))) })
}

// unused lists the sources that no other as likely names, as it would to import them. A file called main is always one.
func (c *chooser) unused() []string {
	used := map[string]standing{}
	for _, file := range slices.Backward(c.sources) {
		for _, name := range c.outline(file).uses {
			if name != strings.ToLower(stem(file)) {
				used[name] = c.standing[file]
			}
		}
	}
	return those(c.sources, func(file string) bool {
		by, found := used[strings.ToLower(stem(file))]
		return isMain(file) || stem(file) != "__init__" && (!found || by > c.standing[file])
	})
}
