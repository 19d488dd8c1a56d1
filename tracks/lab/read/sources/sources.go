// Package sources picks, from all that a student handed in, the files that make the
// program. The build, the checks on it and the search for copies all go by this choice.
package sources

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Choice is what a Recipe makes of a student's files.
type Choice struct {
	Language event.Language
	// Texts are the sources and headers that count, as UTF-8, under the names that the compiler needs.
	Texts map[string][]byte
	// Aside are the other sources: backups, test programs and the like.
	Aside    map[string][]byte
	Programs []Program
	// Notes say what was assumed. Doubts are those of them where another choice was as good.
	Notes, Doubts []string
	// Absent says why there is nothing to build.
	Absent string
}

// Program is one of a Choice's.
type Program struct {
	// Name is as in Recipe.Programs, and File is where it starts.
	Name, File string
	// Sources are given to the compiler.
	Sources []string
}

// chooser makes a Choice.
type chooser struct {
	Choice
	recipe  event.Recipe
	dialect string
	callers [][]byte
	// given marks the instructor's files.
	given map[string]bool
	// texts are all sources and headers, and names theirs, the likeliest first.
	texts          map[string][]byte
	names, sources []string
	standing       map[string]standing
	outlines       map[string]outline
}

// LanguageOf picks the language of the files with these names. Without one, absent says so.
func LanguageOf(recipe event.Recipe, names []string) (language event.Language, absent string) {
	if found := languagesOf(recipe, names); len(found) > 0 {
		return found[0], ""
	}
	var wanted []string
	for _, language := range recipe.Languages {
		wanted = append(wanted, language.Extensions...)
	}
	absent = fmt.Sprintf("no source file (%s) was handed in", strings.Join(wanted, ", "))
	if len(names) > 0 {
		absent += ", only " + listed(names)
	}
	return language, absent
}

// languagesOf tries the likeliest files first, and exact extensions, as .C and .c may be different languages.
func languagesOf(recipe event.Recipe, names []string) []event.Language {
	names = slices.DeleteFunc(slices.Clone(names), Installed)
	likely := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return testName.MatchString(name) || buildFolder.MatchString(name) || backupFolder.MatchString(name)
	})
	for _, among := range [][]string{likely, names} {
		for _, exact := range []bool{true, false} {
			found := slices.DeleteFunc(slices.Clone(recipe.Languages), func(language event.Language) bool {
				return !slices.ContainsFunc(among, func(name string) bool {
					return HasExtension(name, language.Extensions) && (!exact || slices.Contains(language.Extensions, path.Ext(name)))
				})
			})
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// IsText reports whether Choose needs the content of a file, for work in that language.
func IsText(language event.Language, name string) bool {
	return (HasExtension(name, language.Extensions) || HasExtension(name, language.Headers)) && !Installed(name)
}

// Choose picks among a student's files, with the instructor's laid over them.
// Callers are sources from elsewhere, such as the instructor's libraries, whose needs count too.
func Choose(recipe event.Recipe, files, overlay map[string][]byte, callers ...[]byte) Choice {
	c := &chooser{recipe: recipe, callers: callers, given: map[string]bool{}, texts: map[string][]byte{}, outlines: map[string]outline{}}
	c.Texts, c.Aside = map[string][]byte{}, map[string][]byte{}
	names := slices.Sorted(maps.Keys(files))
	if c.Language, c.Absent = LanguageOf(recipe, names); c.Absent != "" {
		return c.Choice
	}
	for _, other := range languagesOf(recipe, names)[1:] {
		if at := slices.IndexFunc(names, func(name string) bool {
			return IsText(other, name) && !IsText(c.Language, name) && HasExtension(name, other.Extensions)
		}); at >= 0 {
			c.doubt("the work was built as %s, without %s, which is %s", c.Language.Name, names[at], other.Name)
		}
	}
	if c.read(files, overlay); len(c.sources) == 0 {
		c.Absent = "only tests were handed in: " + listed(slices.Sorted(maps.Keys(c.Aside)))
		return c.Choice
	}
	if len(recipe.Programs) == 0 {
		c.add("", c.guessMain())
	}
	for _, name := range recipe.Programs {
		file := c.findFile(name)
		if file == "" {
			c.Absent = fmt.Sprintf("%s was not handed in, only %s", name, listed(c.sources))
			return c.Choice
		}
		if file != name {
			c.note("%s was built in place of %s", file, name)
		}
		c.add(name, file)
	}
	if recipe.Framework != "" && !recipe.SkipPlainBuild {
		c.keepForUnitTests()
	}
	c.setAside()
	for _, name := range c.names {
		if text := c.Texts[name]; bytes.Contains(text, replacement) && !bytes.Contains(files[name], replacement) && !c.given[name] {
			c.note("%s is not UTF-8, so its accented letters were replaced", name)
		}
	}
	if c.dialect == Java {
		c.nameAfterClasses()
	}
	return c.Choice
}

var replacement = []byte("\uFFFD")

func (c *chooser) read(files, overlay map[string][]byte) {
	c.dialect = Dialect(c.Language)
	for i, layer := range []map[string][]byte{files, overlay} {
		for name, content := range layer {
			if !IsText(c.Language, name) {
				continue
			}
			if text := decode(content, c.dialect); i == 0 && c.isOwnTest(name, text) {
				c.Aside[name] = text
			} else {
				c.texts[name], c.given[name] = text, i > 0
			}
		}
	}
	c.names = slices.Collect(maps.Keys(c.texts))
	c.standing = standings(c.names)
	for _, name := range c.names {
		if c.given[name] {
			c.standing[name] = ordinary
		}
	}
	slices.SortFunc(c.names, func(a, b string) int { return cmp.Or(c.compare(a, b), strings.Compare(a, b)) })
	c.sources = those(c.names, func(name string) bool { return HasExtension(name, c.Language.Extensions) })
}

// compare puts the likelier file first.
func (c *chooser) compare(a, b string) int {
	return cmp.Or(cmp.Compare(c.standing[a], c.standing[b]), strings.Count(a, "/")-strings.Count(b, "/"))
}

func (c *chooser) native() bool { return c.dialect == C || c.dialect == CPP }

// outline is made when it is first needed, which for work of one file is never.
func (c *chooser) outline(name string) outline {
	if _, known := c.outlines[name]; !known {
		c.outlines[name] = c.outlineOf(name, c.texts[name])
	}
	return c.outlines[name]
}

func (c *chooser) outlineOf(name string, text []byte) outline {
	switch c.dialect {
	case C, CPP:
		return outlineC(text, c.dialect == CPP)
	case Java:
		return outlineJava(text)
	case Go:
		return outlineGo(text)
	default:
		return outlineModule(name, text, c.dialect)
	}
}

// setAside keeps any header but a backup, since flags and tests may include it.
func (c *chooser) setAside() {
	var unused []string
	for _, name := range c.names {
		switch _, taken := c.Texts[name]; {
		case taken:
		case !HasExtension(name, c.Language.Extensions) && c.standing[name] != duplicate:
			c.Texts[name] = c.texts[name]
		default:
			c.Aside[name], unused = c.texts[name], append(unused, name)
		}
	}
	// Other languages find their own files, in ways that we do not follow.
	if len(unused) > 0 && c.Language.Family != "" && c.recipe.Build == nil {
		c.note("left out, as no part of the program: %s", listed(unused))
	}
}

// nameAfterClasses gives each Java source the name that javac insists on.
func (c *chooser) nameAfterClasses() {
	for _, name := range c.sources {
		class := publicClass(c.Texts[name])
		wanted := path.Join(path.Dir(name), cmp.Or(class, stem(name))+".java")
		if _, taken := c.Texts[wanted]; taken || c.Texts[name] == nil || len(class) > maxClassName {
			continue
		}
		c.note("%s was built as %s, after its public class", name, path.Base(wanted))
		c.Texts[wanted], c.Aside[name] = c.Texts[name], c.Texts[name]
		delete(c.Texts, name)
		delete(c.Aside, wanted)
		for i, program := range c.Programs {
			if at := slices.Index(program.Sources, name); at >= 0 {
				program.Sources[at] = wanted
			}
			if program.File == name {
				c.Programs[i].File = wanted
			}
		}
	}
}

const (
	maxClassName = 200
	maxNotes     = 20
	maxListed    = 10
)

func (c *chooser) note(format string, args ...any) {
	if len(c.Notes) < maxNotes {
		c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
	}
}

func (c *chooser) doubt(format string, args ...any) {
	if c.note(format, args...); len(c.Doubts) < maxNotes {
		c.Doubts = append(c.Doubts, fmt.Sprintf(format, args...))
	}
}

func listed(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

func those(names []string, fits func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fits(name) })
}
