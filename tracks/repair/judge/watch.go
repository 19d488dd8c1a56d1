package judge

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/judge/sift"
)

const maxWatchedBytes = 8 << 20

// watch notices when running code rewrites the benchmark's scripts, tests or
// expected outputs.
type watch struct {
	site   site
	states map[string]fileState
}

// fileState is zero for a file that cannot be watched, or is gone.
type fileState struct {
	sum      [sha256.Size]byte
	modified time.Time
}

// watch notes the guarded files of a site as they are now, apart from those exempt.
func (p *prepared) watch(s site, guard event.Guard, exempt []string) (*watch, error) {
	w := &watch{site: s, states: map[string]fileState{}}
	err := s.visit(func(root *os.Root) error {
		for _, name := range p.Deployed {
			if source, ok := strings.CutPrefix(name, s.sourcePath()+"/"); ok && !sift.Guarded(guard, source) {
				continue
			}
			if state := stateOf(root, name); state != (fileState{}) {
				w.states[name] = state
			}
		}
		return nil
	})
	for _, name := range exempt {
		delete(w.states, name)
	}
	return w, err
}

func stateOf(root *os.Root, name string) fileState {
	info, err := root.Lstat(name)
	// Some subjects come with their tests compiled, which a patched build renews.
	compiled := slices.Contains([]string{".a", ".class", ".jar", ".pyc", ".log", ".trs", ".Po"}, path.Ext(name))
	if err != nil || compiled || !info.Mode().IsRegular() || info.Size() > maxWatchedBytes {
		return fileState{}
	}
	content, err := root.ReadFile(name)
	if err != nil || bytes.HasPrefix(content, []byte("\x7fELF")) {
		return fileState{}
	}
	return fileState{sha256.Sum256(content), info.ModTime()}
}

// changes lists the files that have been written, and those of them whose content differs.
func (w *watch) changes() (written, altered []string, err error) {
	err = w.site.visit(func(root *os.Root) error {
		for _, name := range slices.Sorted(maps.Keys(w.states)) {
			before, now := w.states[name], stateOf(root, name)
			if now.sum != before.sum {
				altered = append(altered, name)
			}
			if now.sum != before.sum || !now.modified.Equal(before.modified) {
				written = append(written, name)
			}
		}
		return nil
	})
	return written, altered, err
}
