package sources

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
)

// gathering is a program that is being put together.
type gathering struct {
	*chooser
	main string
	// taken has its files. Those that another includes are not compiled by themselves.
	taken, included map[string]bool
	// used, named and offered gather the uses, offers and settles of their outlines.
	used, named, offered map[string]bool
	// definer gives the file that defines a thing.
	definer map[string]string
}

// add makes a program of a file and what that needs. If the policy names no file, or
// tests may call any, it has all other sources too, but for backups and test programs.
func (c *chooser) add(name, file string) {
	g := gathering{
		chooser: c, main: file, taken: map[string]bool{file: true}, included: map[string]bool{},
		used: map[string]bool{}, named: map[string]bool{}, offered: map[string]bool{}, definer: map[string]string{},
	}
	if len(c.names) > 1 {
		g.gather(name == "" || c.recipe.SkipPlainBuild)
	}
	program := Program{Name: name, File: file}
	for _, source := range c.names {
		if !g.taken[source] {
			continue
		}
		c.Texts[source] = c.texts[source]
		if source == file || HasExtension(source, c.Language.Extensions) && !g.included[source] {
			program.Sources = append(program.Sources, source)
		}
	}
	c.Programs = append(c.Programs, program)
}

func (g gathering) gather(all bool) {
	main := g.main
	candidates := those(g.sources, func(file string) bool {
		if g.dialect == Go {
			return path.Dir(file) == path.Dir(main) && !strings.HasSuffix(file, "_test.go")
		}
		return g.Language.Family != "" || path.Base(file) != path.Base(main)
	})
	slices.SortStableFunc(candidates, func(a, b string) int {
		return cmp.Or(cmp.Compare(g.standing[a], g.standing[b]), nearness(main, b)-nearness(main, a))
	})
	g.take(main)
	for _, text := range g.callers {
		o := g.outlineOf("", text)
		for _, name := range o.uses {
			g.used[name] = true
		}
		for _, name := range o.defines {
			g.offered[name] = true
		}
	}
	takeAll := func(wanted func(string) bool) {
		for more := true; more; {
			more = false
			for _, file := range candidates {
				if !g.taken[file] && wanted(file) && g.rival(file) == "" {
					g.take(file)
					more = true
				}
			}
		}
	}
	// The likeliest files get the first chance to meet each need.
	for _, most := range []standing{ordinary, test, duplicate} {
		takeAll(func(file string) bool { return g.standing[file] <= most && g.needs(file) })
	}
	if all || g.dialect == Go {
		takeAll(func(file string) bool { return g.needs(file) || g.belongs(file) })
	}
	for _, file := range candidates {
		if g.taken[file] || g.standing[file] != ordinary || g.outline(file).starts || g.recipe.Build != nil {
			continue
		}
		if rival := g.rival(file); rival != "" && rival != main && !bytes.Equal(g.texts[file], g.texts[rival]) {
			g.doubt("%s was built, and not %s, which defines the same", rival, file)
		}
	}
}

// nearness counts the folders that two paths start with.
func nearness(a, b string) (shared int) {
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			shared++
		}
	}
	return shared
}

func (g gathering) take(file string) {
	o := g.outline(file)
	g.taken[file] = true
	for _, name := range o.uses {
		g.used[name] = true
	}
	for _, name := range o.offers {
		g.named[name] = true
	}
	for _, name := range o.settles {
		g.offered[name] = true
	}
	for _, name := range o.defines {
		g.definer[name] = file
	}
	for _, operand := range o.includes {
		if found := g.resolve(file, operand); found != "" {
			if g.included[found] = true; !g.taken[found] {
				g.take(found)
			}
		}
	}
}

// resolve finds the file that an #include names.
func (g gathering) resolve(from, operand string) string {
	beside := path.Join(path.Dir(from), operand)
	if _, found := g.texts[beside]; found {
		return beside
	}
	if at := slices.IndexFunc(g.names, func(name string) bool { return strings.HasSuffix("/"+name, "/"+operand) }); at >= 0 {
		return g.names[at]
	}
	return ""
}

// needs reports whether the program uses something that only this file can give it.
func (g gathering) needs(file string) bool {
	o := g.outline(file)
	modules := !g.native() && g.dialect != Java && g.dialect != Go
	if dir := path.Dir(file); g.dialect == Python && dir != "." && !strings.HasPrefix(g.main, dir+"/") &&
		!g.used[strings.ToLower(path.Base(dir))] && !g.used[anyFolder] && !g.used[anyModule] {
		return false
	}
	if modules && g.standing[file] != duplicate {
		// Packages may each have a module of one name.
		return g.used[anyModule] && g.standing[file] == ordinary || slices.ContainsFunc(o.offers, func(name string) bool { return g.used[name] })
	}
	if g.dialect == CPP && g.standing[file] == ordinary && g.hasHeader(file) { // it may define only static members
		return true
	}
	return slices.ContainsFunc(o.offers, func(name string) bool {
		// In C++ many functions may have one name, but a backup's are those of its original.
		return g.used[name] && !g.offered[name] && (g.standing[file] != duplicate || !g.named[name])
	})
}

// hasHeader reports whether a source includes a header of its own name that the program has.
func (g gathering) hasHeader(file string) bool {
	return slices.ContainsFunc(g.outline(file).includes, func(operand string) bool {
		return strings.EqualFold(stem(operand), stem(file)) && g.taken[g.resolve(file, operand)]
	})
}

// belongs reports whether a source that nothing is seen to use is part of the work.
func (g gathering) belongs(file string) bool {
	switch g.standing[file] {
	case duplicate:
		return false
	case test:
		return !g.outline(file).starts && !testFramework.Match(g.texts[file])
	default:
		return stem(file) != "module-info"
	}
}

// rival gives a file of the program that this one cannot be built with, or "".
func (g gathering) rival(file string) string {
	for _, name := range g.outline(file).defines {
		if other := g.definer[name]; other != "" && other != file {
			return other
		}
	}
	return ""
}
