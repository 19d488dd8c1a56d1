package read

import (
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/sources"
)

// Spare files count against no limit. They are kept while there is this much room, in case the program opens them.
const (
	maxSpareFiles = 2000
	maxSpareBytes = 64 << 20
)

// isSpare recognises documents, installed packages and the output of builds.
func isSpare(recipe event.Recipe, name string) bool {
	_, archive := splitArchive(name)
	return sources.Installed(name) || sources.Incidental(name) && !archive && !isSource(recipe, name, true)
}

// addSpare keeps no installed package but those of Node.js, which loads them from there.
func (f *folder) addSpare(name string, e entry) {
	loadable := strings.Contains(name, "node_modules/") &&
		slices.ContainsFunc(f.recipe.Languages, func(l event.Language) bool { return sources.Dialect(l) == sources.JavaScript })
	if f.spareFull || sources.Installed(name) && !loadable {
		return
	}
	content, err := e.read(maxSpareBytes - f.spareBytes + 1)
	f.spareFiles, f.spareBytes = f.spareFiles+1, f.spareBytes+len(content)
	switch {
	case f.spareFiles > maxSpareFiles || f.spareBytes > maxSpareBytes:
		f.spareFull = true
		f.note("Skipped %s, and any more documents, packages and built files, for their size.", name)
	case err != nil:
		f.note("Could not read %s: %v.", name, err)
	default:
		f.files[name] = content
	}
}
