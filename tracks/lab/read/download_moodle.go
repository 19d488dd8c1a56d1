package read

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// moodleName has the student or group, its number, the kind of submission and, in a flat download, the file.
var moodleName = regexp.MustCompile(`^(.+?)(?:_(\d+))?__?assignsubmission_([a-z0-9]+)(?:_(.*))?$`)

func (d *download) readMoodle() error {
	var owners []event.Owner
	files, texts := map[event.Owner][]entry{}, map[event.Owner][]entry{}
	for _, item := range d.names() {
		match := moodleName.FindStringSubmatch(item)
		if match == nil {
			continue
		}
		owner, entries := event.Owner{LMS: event.Moodle, Name: match[1], Number: match[2]}, d.items[item].entries
		if d.items[item].lone {
			entries = []entry{d.take(item, cmp.Or(match[4], match[3]))}
		}
		delete(d.items, item)
		if _, seen := files[owner]; !seen {
			owners, files[owner] = append(owners, owner), nil
		}
		if match[3] == "file" {
			files[owner] = append(files[owner], entries...)
		} else {
			texts[owner] = append(texts[owner], entries...)
		}
	}
	for _, owner := range owners {
		work, name := submission{entries: files[owner]}, owner.Name
		if len(work.entries) == 0 {
			work.entries = texts[owner]
		}
		if name == "Participant" || strings.HasSuffix(name, "-Participant") { // marking is anonymous
			owner.Name = ""
		}
		d.parcels = append(d.parcels, parcel{owner: owner, name: name, attempts: []attempt{{submission: work}}})
	}
	return nil
}
