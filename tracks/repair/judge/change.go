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

func isUnit(name string) bool {
	return slices.Contains(cUnits, path.Ext(name)) || path.Ext(name) == ".java"
}

// change writes changes into a site, such that no build tool takes an old product for a new one.
// With renew, every unit counts as changed: few build files know all that a unit depends on.
func (p *prepared) change(s site, changes []unidiff.Change, renew bool) error {
	return s.visit(func(root *os.Root) error {
		source, err := root.OpenRoot(s.sourcePath())
		if err != nil {
			return err
		}
		defer source.Close()
		var stale []string
		stamp := time.Now()
		for _, c := range changes {
			// Python trusts a cached module whose source has the same size and the same whole second.
			if info, err := source.Stat(c.Path); err == nil && path.Ext(c.Path) == ".py" && info.ModTime().Unix() == stamp.Unix() {
				stamp = time.Unix(stamp.Unix()+1, 0)
			}
			if !c.Delete {
				stale = append(stale, c.Path)
			}
		}
		if err := unidiff.Write(filepath.Join(root.Name(), s.sourcePath()), changes); err != nil {
			return err
		}
		for _, name := range p.Deployed {
			if name, ok := strings.CutPrefix(name, s.sourcePath()+"/"); ok && renew && isUnit(name) {
				stale = append(stale, name)
			}
		}
		for _, name := range stale {
			if err := source.Chtimes(name, stamp, stamp); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}

// sourceFile returns nil for a file that the source tree of a site with a dir lacks.
func (s site) sourceFile(name string) []byte {
	source, err := s.openSource()
	if err != nil {
		return nil
	}
	defer source.Close()
	content, _ := source.ReadFile(name)
	return content
}
