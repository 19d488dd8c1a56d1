package unidiff

import (
	"cmp"
	"path"
)

func (w *workspace) apply(p *patch) error {
	switch {
	case p.create && p.remove:
		return reject(p.line, "%s is both created and deleted", p.name())
	case (p.from == "") != (p.to == ""):
		return reject(p.line, "%s: a rename or copy needs both its from and its to line", p.name())
	case p.create:
		return w.create(p, p.bare(p.newName), state{}, "")
	case len(p.hunks) == 0 && !p.remove && p.from == "" && p.executable == nil:
		return nil
	case p.onlyAdds() && p.from == "" && !p.remove && (p.oldEpoch || !isAbsolute(p.oldName)):
		at, err := w.destination(p.bare(p.newName), p.line)
		if err != nil {
			return err
		}
		if p.oldEpoch || at.kind == absent && baseName(p.oldName) == baseName(p.newName) {
			return w.create(p, p.bare(p.newName), state{}, "")
		}
	}
	return w.change(p)
}

// change edits, deletes, renames or copies an existing file.
func (w *workspace) change(p *patch) error {
	at, err := w.source(p)
	if err != nil {
		return err
	}
	if at.linked && (p.remove || p.from != "") {
		return reject(p.line, "%s is a symbolic link", p.name())
	}
	f, err := w.load(at, p.line)
	if err != nil {
		return err
	}
	start := f.now
	if p.copied && f.before.exists {
		// git describes a copy by the original, even if the diff changes that too.
		start = f.before
	}
	if f.patched {
		w.work.spend(rereadWork * len(start.content))
	}
	f.patched = true
	if p.from != "" {
		if !p.copied {
			f.now = state{}
		}
		return w.create(p, path.Clean(p.to), start, cmp.Or(w.origins[at.path], at.path))
	}
	if f.now, err = w.edit(p, at.path, start); err != nil {
		return err
	}
	switch empty := f.now.content == ""; {
	case p.remove && !empty && len(p.hunks) > 0:
		return reject(p.line, "%s is deleted, but has lines that the diff does not remove", at.path)
	case p.remove || p.newEpoch && empty:
		f.now = state{}
	}
	return nil
}

func (w *workspace) create(p *patch, name string, start state, origin string) error {
	at, err := w.destination(name, p.line)
	if err != nil {
		return err
	}
	if at.linked || at.kind != absent && at.kind != regular {
		return reject(p.line, "%s cannot be created: the name is taken, or is not one a file can have", name)
	}
	f, err := w.load(at, p.line)
	if err != nil {
		return err
	}
	if f.now.content != "" {
		return reject(p.line, "%s cannot be created: it exists already", at.path)
	}
	f.patched = true
	if f.now, err = w.edit(p, at.path, start); err != nil {
		return err
	}
	for dir := path.Dir(at.path); dir != "."; dir = path.Dir(dir) {
		w.folders[dir] = true
	}
	if origin != "" {
		w.origins[at.path] = origin
	}
	return nil
}

func (w *workspace) edit(p *patch, name string, s state) (state, error) {
	if err := w.work.check(p.line, name); err != nil {
		return s, err
	}
	if p.executable != nil {
		s.executable = *p.executable
	}
	content, err := w.applyHunks(name, s.content, p)
	return state{exists: true, executable: s.executable, content: content}, err
}
