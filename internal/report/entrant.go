package report

import (
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

// ForEntrant returns a sheet as its entrant may see it: with no private exhibit,
// and with only the verdict and points of a hidden test.
func ForEntrant(sheet schemas.Sheet) schemas.Sheet {
	public := func(exhibits []schemas.Exhibit) []schemas.Exhibit {
		return slices.DeleteFunc(slices.Clone(exhibits), func(e schemas.Exhibit) bool { return e.Private })
	}
	sheet.Submissions = slices.Clone(sheet.Submissions)
	for i := range sheet.Submissions {
		s, hidden := &sheet.Submissions[i], 0
		s.Exhibits, s.Tests, s.Job = public(s.Exhibits), slices.Clone(s.Tests), ""
		for j, test := range s.Tests {
			if test.Exhibits, test.Job = public(test.Exhibits), ""; test.Hidden {
				hidden++
				test.Name, test.Reason, test.Exhibits = fmt.Sprintf("hidden %d", hidden), "", nil
			}
			s.Tests[j] = test
		}
	}
	return sheet
}
