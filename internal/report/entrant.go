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

// Withhold returns a sheet that says what was taken or rejected, and nothing of its worth.
func Withhold(sheet schemas.Sheet) schemas.Sheet {
	bare := schemas.Sheet{Task: sheet.Task, Entrant: sheet.Entrant}
	for _, s := range sheet.Submissions {
		if s.Verdict == schemas.VerdictScored {
			s.Reason = "its score is withheld until the organiser reveals it"
		}
		bare.Submissions = append(bare.Submissions, schemas.Submission{ID: s.ID, Kind: s.Kind, Time: s.Time, Verdict: s.Verdict, Reason: s.Reason})
	}
	return bare
}
