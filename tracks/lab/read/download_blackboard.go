package read

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

var (
	// blackboardName has the assignment and user, the attempt, and the file unless it is the receipt.
	blackboardName = regexp.MustCompile(`^(.+?_.+?)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))$`)

	// What the student typed comes after a receipt's first lines, so only those are believed.
	receiptName = regexp.MustCompile(`\A[^:\n]+: *(.*?) *\(([^()\n]+)\)\s*\n`)
	receiptDate = regexp.MustCompile(`\A(?:.*\n){1,3}?Date Submitted: *(?:\w+day, )?(.+?) (\S+)\s*?(?:\n|\z)`)
	receiptFile = regexp.MustCompile(`(?m)^\s*Original filename: *([^/\\\r\n]+?)\s*\n\s*Filename: *(.+?)\s*$`)
)

// blackboardAttempt has the items of one attempt.
type blackboardAttempt struct {
	receipt string
	files   map[string]string
}

func (d *download) readBlackboard() error {
	users := map[string]map[string]*blackboardAttempt{}
	for _, item := range d.names() {
		match := blackboardName.FindStringSubmatch(item)
		if match == nil || !d.items[item].lone {
			continue
		}
		head, stamp := match[1], match[2]
		if users[head] == nil {
			users[head] = map[string]*blackboardAttempt{}
		}
		a := cmp.Or(users[head][stamp], &blackboardAttempt{files: map[string]string{}})
		if users[head][stamp] = a; match[3] != "" {
			a.files[item] = match[3]
			continue
		}
		content, err := d.take(item, item).read(maxShownBytes)
		if err == nil {
			content, err = text.Decode(content)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", item, err)
		}
		a.receipt = strings.NewReplacer("\u00a0", " ", "\u202f", " ").Replace(string(content))
	}
	heads, assignments := slices.Sorted(maps.Keys(users)), map[string]bool{}
	for _, head := range heads {
		p := parcel{owner: event.Owner{LMS: event.Blackboard, Login: d.blackboardUser(head, heads)}}
		for _, stamp := range slices.Sorted(maps.Keys(users[head])) {
			a := users[head][stamp]
			if match := receiptName.FindStringSubmatch(a.receipt); match != nil && strings.HasSuffix(head, "_"+match[2]) {
				p.owner.Name, p.owner.Login = strings.ToValidUTF8(match[1], ""), match[2]
				assignments[strings.TrimSuffix(head, "_"+match[2])] = true
			}
			p.attempts = append(p.attempts, d.blackboardAttempt(stamp, a))
		}
		p.name = p.owner.Login
		d.parcels = append(d.parcels, p)
	}
	if len(assignments) > 1 {
		return fmt.Errorf("it holds several assignments (%s); download one at a time", strings.Join(slices.Sorted(maps.Keys(assignments)), ", "))
	}
	return nil
}

// blackboardUser is for want of a receipt: the longest end of a name that the roster has, or else what the names do not share.
func (d *download) blackboardUser(head string, heads []string) string {
	for _, rest, ok := strings.Cut(head, "_"); ok; _, rest, ok = strings.Cut(rest, "_") {
		if ids, _ := d.directory.Candidates(event.Owner{LMS: event.Blackboard, Login: rest}); len(ids) > 0 && strings.HasPrefix(sharedStart(head, heads), strings.TrimSuffix(head, rest)) {
			return rest
		}
	}
	return head[len(sharedStart(head, heads)):]
}

// sharedStart is the assignment's part of a name. Both that and a user's name may hold underscores.
func sharedStart(head string, heads []string) string {
	for end := len(head) - 1; end > 0; end-- {
		if start := head[:end]; head[end-1] == '_' && strings.HasPrefix(heads[0], start) && strings.HasPrefix(heads[len(heads)-1], start) {
			return start
		}
	}
	return ""
}

func (d *download) blackboardAttempt(stamp string, from *blackboardAttempt) (a attempt) {
	for _, match := range receiptFile.FindAllStringSubmatch(from.receipt, -1) {
		if item, name := tidy(match[2]), tidy(match[1]); from.files[item] != "" && !isJunk(name) {
			from.files[item] = name
		}
	}
	for _, item := range slices.Sorted(maps.Keys(from.files)) {
		a.entries = append(a.entries, d.take(item, from.files[item]))
	}
	const layout = "2006-01-02-15-04-05"
	order, _ := time.Parse(layout, stamp)
	a.stamp.Attempt = order.Unix()
	if match := receiptDate.FindStringSubmatch(from.receipt); match != nil {
		for _, layout := range []string{"January 2, 2006 3:04:05 PM", "2 January 2006 15:04:05", "2 January 2006 3:04:05 PM"} {
			if clock, err := time.Parse(layout, strings.TrimSuffix(match[1], " o'clock")); err == nil {
				a.stamp.At = d.inZone(clock, match[2])
				return a
			}
		}
	}
	if at, err := time.ParseInLocation(layout, stamp, d.zone); err == nil {
		a.stamp.At = at.UnixMilli()
		d.note("where no receipt gives a date, the time in the file's name is taken to be in %s; --time-zone sets another", d.zone)
	}
	return a
}

// zoneHours has the abbreviations that need no --time-zone. Others, such as CST and IST, have several meanings.
var zoneHours = map[string]int{
	"UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "AEST": 10, "AEDT": 11,
	"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}

// inZone reads a clock's face in the zone that a receipt names. It is 0 if that zone is not known.
func (d *download) inZone(clock time.Time, abbreviation string) int64 {
	face := clock.Format(time.DateTime) + " " + abbreviation
	if at, err := time.ParseInLocation(time.DateTime+" MST", face, d.zone); err == nil && at.Location() == d.zone {
		return at.UnixMilli()
	} else if hours, known := zoneHours[abbreviation]; known {
		return clock.Add(-time.Duration(hours) * time.Hour).UnixMilli()
	} else if at, err := time.Parse(time.DateTime+" GMT-07:00", face); err == nil {
		return at.UnixMilli()
	}
	d.note("the receipts' times in %q are not used; say where that is with --time-zone, or give --times", abbreviation)
	return 0
}
