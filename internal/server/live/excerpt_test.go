package live

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/scoreline/scoreline/schemas"
)

func TestExcerpts(t *testing.T) {
	var crowded, versions []schemas.Submission
	for i := range 40 {
		crowded = append(crowded, schemas.Submission{ID: strconv.Itoa(i), Kind: "pov", Verdict: "deleted", Evidence: []string{"why"}})
	}
	idle := slices.Clone(crowded)
	crowded[5].Verdict, crowded[5].Points = "accurate", 2
	crowded[9].Verdict, crowded[9].Points, crowded[9].Kind = "accurate", 6, "patch"
	crowded[20].Verdict = schemas.VerdictPending
	for i, state := range []schemas.VersionState{schemas.VersionSetAside, schemas.VersionCounts, schemas.VersionSetAside} {
		versions = append(versions, schemas.Submission{ID: strconv.Itoa(i), Points: float64(90 - i), Version: state})
	}
	whole := Explanation{Tasks: []TaskSheet{
		{Sheet: schemas.Sheet{Task: "crowded", Submissions: crowded}},
		{Sheet: schemas.Sheet{Task: "idle", Submissions: idle}},
		{Sheet: schemas.Sheet{Task: "versions", Submissions: versions}},
	}}
	before := digest(whole)
	for excerpt, want := range map[Excerpt]string{
		{Brief: true}:                                   "9 5 20 map[deleted:37];39 38 37 map[deleted:37];1 2 0 map[];",
		{Task: "versions"}:                              "0 1 2 map[];",
		{Task: "crowded", Submission: "9"}:              "9[why] map[];",
		{Task: "crowded", Kind: "pov", Submission: "9"}: "map[];",
		{Task: "none"}:                                  "",
	} {
		got := ""
		for _, task := range excerpt.Of(whole).Tasks {
			for _, s := range task.Sheet.Submissions {
				if got += s.ID; s.Evidence != nil {
					got += fmt.Sprint(s.Evidence)
				}
				got += " "
			}
			got += fmt.Sprint(task.LeftOut, ";")
		}
		if got != want {
			t.Errorf("%+v gives %q, want %q", excerpt, got, want)
		}
	}
	if digest(whole) != before || digest(Excerpt{}.Of(whole)) != before {
		t.Error("the whole explanation has changed")
	}
}
