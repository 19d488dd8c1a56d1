package read

import (
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// githubFolder ends the name of the folder that `gh classroom clone student-repos` makes.
const githubFolder = "-submissions"

// isClone holds for a folder that is named so, and holds that assignment's repositories.
func isClone(folder string, items map[string]submission) bool {
	slug, ok := strings.CutSuffix(folder, githubFolder)
	return ok && slices.ContainsFunc(slices.Collect(maps.Keys(items)), func(name string) bool { return strings.HasPrefix(name, slug+"-") })
}

func (d *download) readGitHub() error {
	repositories := slices.DeleteFunc(d.names(), func(name string) bool {
		_, archive := splitArchive(name)
		return d.items[name].lone && !archive
	})
	prefix := d.githubPrefix(repositories)
	for _, item := range repositories {
		repository := stemOf(item, d.items[item].lone)
		login, ok := strings.CutPrefix(repository, prefix)
		if d.isTeam(repository) {
			login = repository
		} else if !ok || prefix == "" || login == "" {
			continue
		}
		p := parcel{owner: event.Owner{LMS: event.GitHub, Login: login}, name: login, attempts: []attempt{{submission: d.items[item]}}}
		if slices.Contains(d.members.others, repository) { // it was read as a plain class before
			p.name = repository
		}
		d.parcels = append(d.parcels, p)
		delete(d.items, item)
	}
	return nil
}

// isTeam holds for a group with a member on GitHub.
func (d *download) isTeam(name string) bool {
	return slices.ContainsFunc(d.directory.Group(name), func(id string) bool { return d.members.roster.Students[id].GitHub != "" })
}

// githubPrefix is the assignment's part of the repositories' names, or "" for a plain class. Both that and
// a login may hold hyphens, so it is the folder's, or else the one that leaves the most of the roster's logins.
func (d *download) githubPrefix(repositories []string) (prefix string) {
	found, most := map[string]int{}, 0
	slug, cloned := strings.CutSuffix(d.folder, githubFolder)
	for _, item := range repositories {
		name := stemOf(item, d.items[item].lone)
		if cloned && strings.HasPrefix(name, slug+"-") {
			return slug + "-"
		}
		for i, r := range name {
			if rest := name[i+1:]; r == '-' && (d.directory.HasGitHub(rest) || d.isTeam(rest)) {
				found[name[:i+1]]++
			}
		}
	}
	for start, count := range found {
		if count > most {
			prefix, most = start, count
		} else if count == most {
			prefix = ""
		}
	}
	return prefix
}
