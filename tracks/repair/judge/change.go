package judge

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/format/unidiff"
)

var cUnits = []string{".c", ".cc", ".cpp", ".cxx"}

// change writes changes into a site, such that no build tool takes an old product
// for a new one. It returns the phases that bring the build up to date.
func (p *prepared) change(s site, changes []unidiff.Change) (phases []phase, err error) {
	err = s.visit(func(root *os.Root) (err error) {
		phases, err = p.changeIn(root, changes)
		return err
	})
	return phases, err
}

func (p *prepared) changeIn(root *os.Root, changes []unidiff.Change) ([]phase, error) {
	s := p.start()
	source, err := root.OpenRoot(s.sourcePath())
	if err != nil {
		return nil, err
	}
	defer source.Close()
	// Python trusts a cached module whose source has the same size and the same whole second.
	stamp, incremental := time.Now(), !p.FromScratch
	for _, c := range changes {
		info, err := source.Stat(c.Path)
		if err == nil && info.ModTime().Unix() == stamp.Unix() {
			stamp = time.Unix(stamp.Unix()+1, 0)
		}
		extension := path.Ext(c.Path)
		unit := slices.Contains(cUnits, extension) || extension == ".py" || extension == ".java"
		incremental = incremental && unit && err == nil && !c.Delete
	}
	if err := unidiff.Write(filepath.Join(root.Name(), s.sourcePath()), changes); err != nil {
		return nil, err
	}
	var stale []string
	for _, c := range changes {
		if !c.Delete {
			stale = append(stale, c.Path)
		}
	}
	phases := []phase{{"build", s.program.Build}}
	if !incremental {
		phases = slices.Insert(phases, 0, phase{"configure", s.program.Configure})
		// Many makefiles do not know which headers a unit includes.
		for _, name := range p.Deployed {
			if name, ok := strings.CutPrefix(name, s.sourcePath()+"/"); ok && slices.Contains(cUnits, path.Ext(name)) {
				stale = append(stale, name)
			}
		}
	}
	for _, name := range stale {
		if err := source.Chtimes(name, stamp, stamp); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return phases, nil
}
