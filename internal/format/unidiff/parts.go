package unidiff

import (
	"errors"
	"io/fs"
	"path"
)

// Parts is what a diff does when each file's part stands or falls alone.
type Parts struct {
	Result
	// Misfits are the parts that do not apply, and that Result therefore lacks.
	Misfits []Misfit
	// Origins has the file that each renamed or copied one came from.
	Origins map[string]string
}

// Misfit is a part of a diff that does not apply.
type Misfit struct {
	// Paths has the file, as the tree names it if it is there, and then the new name of a rename.
	Paths []string
	// Binary and Link say that the part is about no text file. A submodule counts as a link.
	Binary, Link bool
	Rejection    *Rejection
}

// ApplyParts is Apply for a caller that can do without some of the files. With
// fuzz, hunks go where git apply, or else patch --forward --fuzz=5, puts them.
// It returns ErrEmpty only for blank text.
func ApplyParts(tree fs.FS, text []byte, fuzz bool) (Parts, error) {
	w := newWorkspace(tree)
	w.fuzz = fuzz
	patches, err := w.read(text, true)
	if err != nil {
		return Parts{}, err
	}
	var misfits []Misfit
	for _, p := range patches {
		err := w.try(p)
		rejection, rejected := errors.AsType[*Rejection](err)
		if err != nil && (!rejected || w.work < 0) {
			return Parts{}, err
		}
		if rejected {
			misfits = append(misfits, Misfit{Paths: w.pathsOf(p), Binary: p.binary, Link: p.link, Rejection: rejection})
		}
	}
	return Parts{Result{w.changes(), w.repairs.list}, misfits, w.origins}, nil
}

// try applies p, or leaves the files and the repairs as they were.
func (w *workspace) try(p *patch) error {
	if p.refusal != nil {
		return p.refusal
	}
	w.undo = map[*file]state{}
	repaired := len(w.repairs.list)
	err := w.apply(p)
	if err != nil {
		for f, was := range w.undo {
			f.now = was
		}
		w.repairs.keep(repaired)
	}
	return err
}

// pathsOf falls back on the names as written: p's rejection already says what is wrong with them.
func (w *workspace) pathsOf(p *patch) []string {
	defer w.repairs.keep(len(w.repairs.list))
	paths := []string{p.name()}
	if p.create {
		if at, err := w.destination(p.name(), p.line); err == nil {
			paths[0] = at.path
		}
	} else if at, err := w.source(p); err == nil {
		paths[0] = at.path
	}
	switch {
	case p.copied:
		return []string{path.Clean(p.to)}
	case p.to != "":
		return append(paths, path.Clean(p.to))
	}
	return paths
}
