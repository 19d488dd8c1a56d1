package unidiff

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

func baseName(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

func isAbsolute(name string) bool {
	return path.IsAbs(name) || len(name) > 2 && name[1:3] == ":/"
}

// bare returns one of p's names without the prefix that only tells the sides apart.
func (p *patch) bare(name string) string {
	oldTop, oldRest, _ := strings.Cut(p.oldName, "/")
	newTop, newRest, _ := strings.Cut(p.newName, "/")
	top, rest, nested := strings.Cut(name, "/")
	lettered := (top == "a" || top == "b") && oldTop != newTop
	paired := oldTop != newTop && oldRest == newRest && !isAbsolute(p.oldName) && !isAbsolute(p.newName) &&
		oldTop != ".." && newTop != ".." && (p.create || p.onlyAdds())
	if nested && (lettered || paired) {
		name = rest
	}
	return path.Clean(name)
}

// onlyAdds reports whether p reads like a new file, although it names an old one.
func (p *patch) onlyAdds() bool {
	return len(p.hunks) == 1 && p.hunks[0].numbered && p.hunks[0].start == 0 && p.hunks[0].count('+') == len(p.hunks[0].edits)
}

// strip drops leading parts of a clean name until it names a file.
func (w *workspace) strip(name string, line int) (at place, prefix string, err error) {
	for rest, more := strings.TrimPrefix(name, "/"), true; more; _, rest, more = strings.Cut(rest, "/") {
		if at, err = w.resolve(rest, line); err != nil || at.kind == regular {
			return at, strings.TrimSuffix(name, rest), err
		}
	}
	return place{}, "", nil
}

// knows takes a fault for a no: applying the patch meets the fault again.
func (w *workspace) knows(name string) bool {
	if len(name) > maxPathBytes {
		return false
	}
	at, _, err := w.strip(path.Clean(name), 0)
	return err == nil && at.kind == regular
}

// learnPrefixes lets the existing files of a diff show where its new ones belong.
func (w *workspace) learnPrefixes(patches []*patch) {
	if !slices.ContainsFunc(patches, func(p *patch) bool { return p.create || p.to != "" || p.onlyAdds() }) {
		return
	}
	for _, p := range patches {
		if p.create || p.onlyAdds() {
			continue
		}
		if _, prefix, err := w.strip(p.sourceNames()[0], p.line); err == nil && prefix != "" {
			w.prefixes[prefix] = true
		}
	}
}

func (p *patch) sourceNames() []string {
	switch {
	case p.from != "":
		return []string{path.Clean(p.from)}
	case p.remove:
		return []string{p.bare(p.oldName)}
	}
	return []string{p.bare(p.oldName), p.bare(p.newName)}
}

// source finds the existing file that p starts from.
func (w *workspace) source(p *patch) (place, error) {
	names := p.sourceNames()
	if len(p.hunks) == 0 {
		// No content would expose a wrong guess.
		at, err := w.resolve(strings.TrimPrefix(names[0], "/"), p.line)
		if err == nil && at.kind != regular {
			err = reject(p.line, "%s is not a file in the tree", names[0])
		}
		return at, err
	}
	for i, name := range names {
		at, prefix, err := w.strip(name, p.line)
		if err != nil {
			return at, err
		}
		if at.kind != regular {
			continue
		}
		if prefix != "" || i > 0 {
			w.repairs.add("took %s to mean %s", names[0], at.path)
		}
		if i == 0 && len(names) > 1 && baseName(names[1]) != baseName(name) {
			w.repairs.add("%s: ignored the other name %s", at.path, names[1])
		}
		return at, nil
	}
	return w.complete(names[0], p.line)
}

// complete finds the one file whose path ends in name.
func (w *workspace) complete(name string, line int) (place, error) {
	if w.byBase == nil {
		w.byBase = map[string][]string{}
		err := fs.WalkDir(w.tree, ".", func(name string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case d.IsDir() && (d.Name() == ".git" || !fs.ValidPath(name)):
				return fs.SkipDir
			case d.Type().IsRegular():
				w.byBase[d.Name()] = append(w.byBase[d.Name()], name)
			}
			return nil
		})
		if err != nil {
			return place{}, err
		}
	}
	var found []string
	for _, candidate := range w.byBase[baseName(name)] {
		w.work.spend(len(name))
		if strings.HasSuffix(candidate, "/"+name) {
			found = append(found, candidate)
		}
	}
	if len(found) > 1 {
		return place{}, reject(line, "%s is ambiguous: it could be %s or %s", name, found[0], found[1])
	}
	if len(found) == 1 {
		if at, err := w.resolve(found[0], line); err != nil || at.kind == regular {
			w.repairs.add("took %s to mean %s", name, at.path)
			return at, err
		}
	}
	return place{}, reject(line, "%s is not a file in the tree", name)
}

// destination finds where a new file of this clean name goes. Something may be there.
func (w *workspace) destination(name string, line int) (place, error) {
	for i := len(name) - 1; i >= 0; i-- {
		if name[i] == '/' && w.prefixes[name[:i+1]] {
			w.repairs.add("took %s to mean %s", name, name[i+1:])
			return w.resolve(name[i+1:], line)
		}
	}
	if !isAbsolute(name) {
		return w.resolve(name, line)
	}
	for _, rest, _ := strings.Cut(name, "/"); strings.Contains(rest, "/"); _, rest, _ = strings.Cut(rest, "/") {
		parent, err := w.resolve(path.Dir(rest), line)
		if err != nil {
			return parent, err
		}
		if parent.kind == folder {
			w.repairs.add("took %s to mean %s", name, rest)
			return w.resolve(rest, line)
		}
	}
	return place{}, reject(line, "the new file %s lies outside the tree", name)
}
