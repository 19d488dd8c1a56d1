package when

import (
	"errors"
	"fmt"
	"time"
)

// order says how to read a date such as 03/04/2026.
type order int

const (
	unsettled order = iota
	dayFirst
	monthFirst
)

var errAmbiguous = errors.New("is ambiguous")

// Column reads the dates of one column of a table, where 16/03/2026 shows what 04/03/2026 means.
type Column struct {
	zone *time.Location
	// examples has a date that can be read in that order only.
	examples map[order]string
}

// NewColumn looks at all the cells. The zone is as for Parse.
func NewColumn(cells []string, zone *time.Location) Column {
	c := Column{zone: zone, examples: map[order]string{}}
	for _, cell := range cells {
		_, asDayFirst := parseIn(cell, zone, dayFirst)
		_, asMonthFirst := parseIn(cell, zone, monthFirst)
		if asDayFirst == nil && asMonthFirst != nil {
			c.examples[dayFirst] = cell
		} else if asDayFirst != nil && asMonthFirst == nil {
			c.examples[monthFirst] = cell
		}
	}
	return c
}

// Parse reads one of the cells.
func (c Column) Parse(cell string) (time.Time, error) {
	moment, err := Parse(cell, c.zone)
	byDay, byMonth := c.examples[dayFirst], c.examples[monthFirst]
	switch {
	case !errors.Is(err, errAmbiguous):
		return moment, err
	case byDay != "" && byMonth != "":
		return moment, fmt.Errorf("%w, since its column has both the day first (%q) and the month first (%q)", err, byDay, byMonth)
	case byDay != "":
		return parseIn(cell, c.zone, dayFirst)
	case byMonth != "":
		return parseIn(cell, c.zone, monthFirst)
	}
	return moment, fmt.Errorf("%w, since no date in its column has a day past the 12th to show which comes first", err)
}
