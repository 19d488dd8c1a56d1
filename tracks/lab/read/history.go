package read

import (
	"slices"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// history is one student's versions, oldest first.
type history []rules.Work

// versionsOf is by student.
func versionsOf(contest *publish.Contest, task string) (map[string]history, error) {
	versions, err := contest.View.Versions(task)
	class := map[string]history{}
	for _, version := range versions {
		class[version.Entrant] = append(class[version.Entrant], rules.WorkOf(version))
	}
	return class, err
}

// find returns the place of the version that a folder's work repeats, or -1 if it
// is new. Old files are new again only if that same folder has held others since.
func (h history) find(name, origin string, handIn event.HandIn) int {
	for at, version := range slices.Backward(h) {
		if sameFiles(version.Value, handIn) {
			return at
		} else if version.Fact.Entrant == name && version.Fact.Source == origin && version.Value.Source != "" {
			break
		}
	}
	return -1
}

func sameFiles(a, b event.HandIn) bool {
	return a.Source == b.Source && a.Problem == b.Problem || a.Digest == b.Digest && a.Digest != ""
}
