package feedback

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/read/classlist"
)

// gradeColumn is a column of an LMS's sheet that takes grades.
type gradeColumn struct {
	at int
	// title is the heading without what the LMS adds to an assignment's name.
	heading, title string
	// maximum is as the sheet writes it for all rows. Otherwise each row has it in maximumColumn, or nobody knows.
	maximum, maximumColumn string
}

var (
	canvasHeading     = regexp.MustCompile(`^(.*) \(\d+\)$`)
	blackboardHeading = regexp.MustCompile(`^(.*?) ?\[Total Pts: ([\d.,]+) ?([^\]]*)\]`)
	moodleHeading     = regexp.MustCompile(`^(?:[^:]+: )?(.*) \(Real\)$`)
	numberPattern     = regexp.MustCompile(`^(\d+|\d{1,3}(?:[., \x{a0}\x{202f}]\d{3})+?)(?:([.,])(\d+))?$`)
)

// maximumColumns has the columns for one assignment's grade, each with that of its maximum.
var maximumColumns = map[string]string{"grade": "maximum_grade", "totalscore": "max_points", "pointsawarded": "points_available", "score": "max_points"}

// describeColumn also says whether the LMS means the column for points.
func describeColumn(sheet *classlist.Table, at int) (gradeColumn, bool) {
	heading := strings.TrimSpace(sheet.Columns[at])
	c := gradeColumn{at: at, heading: heading, title: heading}
	if m := blackboardHeading.FindStringSubmatch(heading); m != nil {
		c.title = m[1]
		if m[3] == "Score" || m[3] == "" {
			c.maximum = m[2]
		}
		return c, c.maximum != ""
	}
	if sheet.LMS == classlist.Canvas {
		m := canvasHeading.FindStringSubmatch(heading)
		if m != nil {
			c.title = m[1]
		}
		c.maximum = sheet.PointsPossible.At(at)
		_, numeric := parsePoints(c.maximum)
		return c, numeric || m != nil && c.maximum == ""
	}
	if m := moodleHeading.FindStringSubmatch(heading); m != nil {
		c.title = m[1]
		return c, !strings.HasSuffix(c.title, " total")
	}
	if c.maximumColumn = heading + " - Max Points"; sheet.Rows[0].Has(c.maximumColumn) {
		return c, true
	}
	c.maximumColumn = maximumColumns[classlist.Plain(heading)]
	return c, c.maximumColumn != ""
}

func gradeColumns(sheet *classlist.Table) (columns []gradeColumn) {
	for at := range sheet.Columns {
		if c, takesGrades := describeColumn(sheet, at); takesGrades {
			columns = append(columns, c)
		}
	}
	return columns
}

// pickColumn finds the column for the grades, and never chooses between two.
func (f Filling) pickColumn(sheet *classlist.Table) (gradeColumn, error) {
	columns := gradeColumns(sheet)
	var headings, titles []string
	for _, c := range columns {
		headings, titles = append(headings, c.heading), append(titles, c.title)
	}
	choices := "its grade columns are " + classlist.List(headings)
	if len(columns) == 0 {
		choices = "its columns are " + classlist.List(sheet.Columns)
	}
	var found []int
	if f.Column != "" {
		if exact := headed(sheet, f.Column); len(exact) == 1 {
			c, _ := describeColumn(sheet, exact[0])
			return c, f.checkLab(c, true)
		}
		found = classlist.NamedAfter(f.Column, titles)
	} else if found = classlist.NamedAfter(f.Name, titles); len(found) == 0 && len(columns) == 1 && !f.Term {
		found = []int{0}
	}
	switch {
	case len(found) == 1:
		return columns[found[0]], f.checkLab(columns[found[0]], f.Column != "")
	case f.Column != "":
		return gradeColumn{}, publish.Usagef("%s has no single column %q; %s", sheet.File, f.Column, choices)
	case f.Term:
		return gradeColumn{}, publish.Usagef("%s has several labs; pick one of %s with --task, or give the term's grade a --column of %s; %s",
			f.Name, classlist.List(f.Labs), sheet.File, choices)
	}
	return gradeColumn{}, publish.Usagef("pick the column for %s in %s with --column; %s", f.Name, sheet.File, choices)
}

func headed(sheet *classlist.Table, name string) (places []int) {
	for at, heading := range sheet.Columns {
		if strings.EqualFold(strings.TrimSpace(heading), name) {
			places = append(places, at)
		}
	}
	return places
}

// checkLab keeps a term's grade out of a lab's column, and one lab's out of another's unless it was asked for.
func (f Filling) checkLab(c gradeColumn, asked bool) error {
	isOf := func(lab string) bool { return len(classlist.NamedAfter(lab, []string{c.title})) > 0 }
	if at := slices.IndexFunc(f.Labs, isOf); at >= 0 && (f.Term || !asked && !isOf(f.Name)) {
		return publish.Usagef("the column %q is named after the lab %s; give --task %[2]s, or another --column", c.heading, f.Labs[at])
	}
	return nil
}

// outOf is a row's maximum, as the sheet writes it.
func (c gradeColumn) outOf(row classlist.Row) string {
	if c.maximumColumn != "" {
		return row.Get(c.maximumColumn)
	}
	return c.maximum
}

// parsePoints reads a number with a decimal point or comma, and any marks between its thousands.
func parsePoints(text string) (float64, bool) {
	m := numberPattern.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	points, err := strconv.ParseFloat(fmt.Sprintf("%s.%s0", classlist.Plain(m[1]), m[3]), 64)
	return points, err == nil
}

// decimalMark is the one that the sheet's grades and maxima have.
func decimalMark(sheet *classlist.Table, filled gradeColumn) string {
	for _, c := range append([]gradeColumn{filled}, gradeColumns(sheet)...) {
		for _, row := range sheet.Rows {
			for _, text := range []string{row.At(c.at), c.outOf(row)} {
				if m := numberPattern.FindStringSubmatch(text); m != nil && m[2] != "" {
					return m[2]
				}
			}
		}
	}
	return "."
}
