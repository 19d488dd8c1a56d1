package unidiff

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxLinks = 40

type state struct {
	exists, executable bool
	content            string
}

type file struct {
	before, now state
	patched     bool
}

// workspace is the tree as the patches so far have left it.
type workspace struct {
	tree     fs.FS
	files    map[string]*file
	folders  map[string]bool     // that hold new files
	byBase   map[string][]string // the tree's files; nil until needed
	prefixes map[string]bool     // stripped from the diff's names to reach the tree
	repairs  repairs
	work     budget
	fuzz     bool
	origins  map[string]string // of renamed and copied files
	undo     map[*file]state   // the files as the current patch found them
}

func newWorkspace(tree fs.FS) *workspace {
	return &workspace{tree: tree, files: map[string]*file{}, folders: map[string]bool{}, prefixes: map[string]bool{}, work: maxWork,
		origins: map[string]string{}, undo: map[*file]state{}}
}

type kind int

const (
	absent kind = iota
	regular
	folder
	link
	unusable // a special file, a name no file can have, or a path through a file
)

// place is where a relative path leads.
type place struct {
	path   string
	kind   kind
	linked bool // the path's last part is a link
}

// kindOf needs a name whose folders are not links.
func (w *workspace) kindOf(name string) (kind, error) {
	f, loaded := w.files[name]
	switch base := path.Base(name); {
	case len(name) > maxPathBytes || len(base) > maxNameBytes || !utf8.ValidString(base) || strings.Contains(base, "\x00"):
		return unusable, nil
	case w.folders[name]:
		return folder, nil
	case loaded && f.now.exists:
		return regular, nil
	case loaded:
		return absent, nil
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if w.files[dir] != nil { // deleted, so the tree has no folder here
			return absent, nil
		}
	}
	w.work.spend(lookupWork + len(name))
	info, err := fs.Lstat(w.tree, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return absent, nil
	case err != nil:
		return absent, err
	case info.IsDir():
		return folder, nil
	case info.Mode().IsRegular():
		return regular, nil
	case info.Mode()&fs.ModeSymlink != 0:
		return link, nil
	}
	return unusable, nil
}

// resolve follows links itself, because an fs.FS may follow them anywhere.
func (w *workspace) resolve(name string, line int) (place, error) {
	at := place{path: ".", kind: folder}
	parts := strings.Split(name, "/")
	for links := 0; len(parts) > 0; {
		if err := w.work.check(line, name); err != nil {
			return at, err
		}
		w.work.spend(len(at.path) + len(parts))
		next := path.Join(at.path, parts[0])
		parts = parts[1:]
		switch {
		case at.kind != folder && at.kind != absent:
			return place{path: name, kind: unusable}, nil
		case next == "..":
			return at, reject(line, "%s lies outside the tree", name)
		case strings.EqualFold(path.Base(next), ".git"):
			return at, reject(line, "%s belongs to git, not to the tree", name)
		}
		found, err := w.kindOf(next)
		if err != nil {
			return at, err
		}
		if found != link {
			at.path, at.kind = next, found
			continue
		}
		target, err := fs.ReadLink(w.tree, next)
		if err != nil {
			return at, err
		}
		if links++; path.IsAbs(target) || links > maxLinks {
			return at, reject(line, "%s leads outside the tree, or nowhere, through the symbolic link %s", name, next)
		}
		at.linked = at.linked || len(parts) == 0
		parts = append(strings.Split(target, "/"), parts...)
	}
	return at, nil
}

// load needs a place that is regular or absent.
func (w *workspace) load(at place, line int) (*file, error) {
	if f, loaded := w.files[at.path]; loaded {
		if _, noted := w.undo[f]; !noted {
			w.undo[f] = f.now
		}
		return f, nil
	}
	f := &file{}
	if at.kind == regular {
		info, err := fs.Stat(w.tree, at.path)
		if err != nil {
			return nil, err
		}
		if info.Size() > maxFileBytes {
			return nil, reject(line, "%s is past the limit of %d MiB for a patched file", at.path, maxFileBytes>>20)
		}
		content, err := fs.ReadFile(w.tree, at.path)
		if err != nil {
			return nil, err
		}
		f.before = state{exists: true, executable: info.Mode()&0o111 != 0, content: string(content)}
	}
	f.now = f.before
	w.files[at.path], w.undo[f] = f, f.now
	return f, nil
}

func (w *workspace) changes() []Change {
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		switch f := w.files[name]; {
		case f.now == f.before:
		case f.now.exists:
			changes = append(changes, Change{Path: name, Content: []byte(f.now.content), Executable: f.now.executable})
		default:
			changes = append(changes, Change{Path: name, Delete: true})
		}
	}
	return changes
}
