package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// labTables are those that came with a lab.
type labTables struct {
	rosterFile *read.RosterFile
	// roster is that file's, once it has been set against the contest's.
	roster *event.Roster
	times  read.Timetable
	// zone is that of times with no offset, in a table or a download.
	zone *time.Location
}

func (l Input) readTables(h host.Host, policy *labpolicy.Policy) (tables labTables, err error) {
	if l.Roster != "" {
		roster, err := read.LoadRoster(l.Roster)
		if err != nil {
			return tables, err
		}
		tables.rosterFile = &roster
		for _, note := range roster.Notes {
			h.Tell("%s", note)
		}
	}
	tables.zone = policy.Zone
	if l.Zone != "" {
		if tables.zone, err = time.LoadLocation(l.Zone); err != nil {
			return tables, publish.Usagef("--time-zone: %w", err)
		}
	}
	if l.Times == "" {
		return tables, nil
	}
	tables.times, err = read.LoadTimes(l.Times, policy.Name, tables.zone)
	for _, note := range tables.times.Notes {
		h.Warn("%s", note)
	}
	return tables, err
}

// in gives the tables' students the ids that they have in a contest.
func (t labTables) in(contest *publish.Contest) (labTables, error) {
	roster, err := publish.Value[event.Roster](contest, event.KindRoster)
	if t.rosterFile != nil {
		roster = t.rosterFile.After(roster)
		t.roster = &roster
	}
	t.roster = cmp.Or(t.times.Numbered(roster), t.roster)
	return t, err
}

// addTimes refuses a time or an extension for someone who is not in the class.
func (t labTables) addTimes(contest *publish.Contest, course *read.Course, assignment event.Assignment, delivery *read.Delivery) error {
	members, err := read.MembersOf(contest, t.roster, slices.Collect(maps.Keys(delivery.Works))...)
	if err != nil {
		return err
	}
	if assignment.Deadline != nil {
		for _, name := range slices.Sorted(maps.Keys(assignment.Deadline.Extensions)) {
			if err := members.Check(name); err != nil {
				return fmt.Errorf("the policy's deadline.extensions: %w", err)
			}
		}
	}
	delivery.Times = t.times.For(course.Students(*delivery))
	return delivery.Times.Check(members)
}

// readClass stores the submissions at a path, which may be empty, and publishes nothing.
func readClass(ctx context.Context, h host.Host, path string, course *read.Course, assignment event.Assignment, blobs *blob.Store) (read.Delivery, error) {
	if path == "" {
		return read.Delivery{}, nil
	}
	class, err := read.OpenDownload(path, assignment.Recipe, course)
	if err != nil {
		return read.Delivery{}, err
	}
	defer class.Close() //nolint:errcheck // it was only read
	h.Tell("Read %s for %s; memory checker: %s", report.Count(class.Len(), "submission"), report.Count(len(assignment.Tests), "test"), assignment.Checker.Mode)
	for _, note := range class.Notes {
		h.Warn("%s", note)
	}
	return class.Store(ctx, blobs)
}
