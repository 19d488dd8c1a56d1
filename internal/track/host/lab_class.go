package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	labevent "github.com/scoreline/scoreline/tracks/lab/event"
	labread "github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// labTables are those that came with a lab.
type labTables struct {
	roster *labevent.Roster
	times  labread.Timetable
}

func (l Lab) readTables(policy *labpolicy.Policy) (tables labTables, err error) {
	if l.Roster != "" {
		roster, err := labread.ReadRoster(l.Roster)
		if tables.roster = &roster; err != nil {
			return tables, err
		}
	}
	if l.Times == "" {
		return tables, nil
	}
	zone := policy.Zone
	if l.Zone != "" {
		if zone, err = time.LoadLocation(l.Zone); err != nil {
			return tables, publish.Usagef("--time-zone: %w", err)
		}
	}
	tables.times, err = labread.ReadTimes(l.Times, zone)
	return tables, err
}

// checkNames refuses a time or an extension for someone who is not in the class.
func (t labTables) checkNames(contest *publish.Contest, assignment labevent.Assignment, delivery labread.Delivery) error {
	members, err := labread.MembersOf(contest, t.roster, slices.Collect(maps.Keys(delivery.Works))...)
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
	return t.times.Check(members)
}

// readClass stores the submissions at a path, which may be empty, and publishes nothing.
func (h Host) readClass(ctx context.Context, path string, assignment labevent.Assignment, blobs *blob.Store) (labread.Delivery, error) {
	if path == "" {
		return labread.Delivery{}, nil
	}
	class, err := labread.OpenClass(path, assignment.Recipe)
	if err != nil {
		return labread.Delivery{}, err
	}
	defer class.Close() //nolint:errcheck // it was only read
	h.tell("Read %s for %s; memory checker: %s", count(class.Len(), "submission"), count(len(assignment.Tests), "test"), assignment.Checker.Mode)
	for _, note := range class.Notes {
		h.warn("%s", note)
	}
	return class.Store(ctx, blobs)
}
