package read

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// Course is what is known of a class before an LMS's download is read.
type Course struct {
	task      string
	zone      *time.Location
	members   Members
	directory rules.Directory
	// owners are those of earlier downloads, by task.
	owners map[string]map[string]event.Owner
}

// CourseOf knows a contest's roster, or the one that is about to replace it. Zone is that of times with no offset.
func CourseOf(contest *publish.Contest, task string, next *event.Roster, zone *time.Location) (*Course, error) {
	members, err := MembersOf(contest, next)
	if err != nil {
		return nil, err
	}
	course := &Course{
		task:      task,
		zone:      cmp.Or(zone, time.UTC),
		members:   members,
		directory: rules.NewDirectory(members.roster),
		owners:    map[string]map[string]event.Owner{},
	}
	for _, task := range contest.Tasks(event.KindDownloads) {
		held, err := publish.Value[event.Downloads](contest, event.DownloadsSlot(task))
		if err != nil {
			return nil, err
		}
		course.owners[task] = held.Owners
	}
	return course, nil
}

// lists reports whether the roster has a file or folder under the name that it has in a plain class.
func (c *Course) lists(name string, g submission) bool {
	_, listed := c.members.roster.Students[c.members.find(stemOf(name, g.lone))]
	return listed
}

// attempt is what a student handed in to an LMS at one time.
type attempt struct {
	submission
	stamp event.Stamp
}

// parcel is one student's part of a download.
type parcel struct {
	owner event.Owner
	// name is the one to hand in under, unless an earlier download gave another.
	name string
	// attempts are oldest first.
	attempts []attempt
}

// download is the top of a class's folder. Each LMS's reader takes the items that it knows.
type download struct {
	*Course
	// folder is the name of the one that holds the items.
	folder  string
	recipe  event.Recipe
	items   map[string]submission
	parcels []parcel
	notes   []string
}

func (d *download) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// names are in order, and leave out what the roster knows as it is.
func (d *download) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.items)), func(name string) bool { return d.lists(name, d.items[name]) })
}

// take removes a file from the items, and gives it back the student's name for it.
func (d *download) take(item, name string) entry {
	e := d.items[item].entries[0]
	delete(d.items, item)
	e.name = name
	return e
}

// isDownload tells the top of a download by the names that only an LMS gives.
func isDownload(items map[string]submission) bool {
	for name, g := range items {
		if moodleName.MatchString(name) || g.lone && (name == gradescopeMetadata || blackboardName.MatchString(name)) {
			return true
		}
		if match := canvasName.FindStringSubmatch(name); match != nil && g.lone && len(match[3]) > 2 && len(match[4]) > 2 {
			return true
		}
	}
	return false
}

// readDownload takes from the items all that an LMS has named. The rest are a plain class's.
func (c *Class) readDownload(course *Course, folder string, items map[string]submission) error {
	d := &download{Course: course, folder: folder, recipe: c.recipe, items: items}
	for _, read := range []func() error{d.readGradescope, d.readMoodle, d.readBlackboard, d.readCanvas, d.readGitHub} {
		if err := read(); err != nil {
			return err
		} else if len(d.parcels) > 0 {
			break
		}
	}
	for _, p := range d.shareGroups() {
		if ids := d.directory.Participant(p.owner); len(ids) == 1 {
			p.owner.Listed, p.owner.Email = ids[0], d.members.roster.Students[ids[0]].Email
		}
		name := c.freeName(d.nameOf(&p), false)
		if ids, _ := d.directory.Candidates(p.owner); len(ids) > 1 && !d.lists(name, submission{}) {
			d.note("%s could be %s, so it is given to none of them; put that name in the right student's folder column on the roster", name, strings.Join(ids, " or "))
		}
		c.students[name], c.parcels[name] = p.attempts[len(p.attempts)-1].submission, p
	}
	c.Notes = append(c.Notes, d.notes...)
	return nil
}

// shareGroups gives a group's work to each member that the roster names.
func (d *download) shareGroups() (parcels []parcel) {
	for _, p := range d.parcels {
		members := d.directory.Group(cmp.Or(p.owner.Name, p.owner.Login))
		if ids, _ := d.directory.Candidates(p.owner); len(members) == 0 || len(ids) > 0 && p.owner.LMS != event.Canvas {
			parcels = append(parcels, p)
			continue
		}
		for _, id := range members {
			owner := event.Owner{LMS: p.owner.LMS, Listed: id, Email: d.members.roster.Students[id].Email}
			parcels = append(parcels, parcel{owner: owner, name: id, attempts: p.attempts})
		}
	}
	return parcels
}

// nameOf keeps the name that a numbered student had in an earlier download. Moodle numbers students
// anew for each assignment, so its number is part of the name only where it tells namesakes apart.
func (d *download) nameOf(p *parcel) string {
	o := p.owner
	if o.Number == "" {
		return p.name
	}
	ids, _ := d.directory.Candidates(event.Owner{LMS: o.LMS, Name: o.Name})
	isNamesake := func(other event.Owner) bool {
		return other.Number != o.Number && strings.EqualFold(other.Name, o.Name)
	}
	shared := len(ids) > 1 || slices.ContainsFunc(d.parcels, func(other parcel) bool { return isNamesake(other.owner) })
	for _, task := range slices.Sorted(maps.Keys(d.owners)) {
		for name, held := range d.owners[task] {
			if held.LMS == o.LMS && held.Number == o.Number && (task == d.task || o.LMS == event.Canvas) {
				p.owner.Listed, p.owner.Email = cmp.Or(o.Listed, held.Listed), cmp.Or(o.Email, held.Email)
				return name
			}
			shared = shared || isNamesake(held) && (task == d.task || strings.HasSuffix(name, "_"+held.Number))
		}
	}
	if o.LMS == event.Moodle && o.Name != "" && !shared {
		return p.name
	}
	return p.name + "_" + o.Number
}
