package rules

import (
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func TestAVerdictSaysWhatWasSetAside(t *testing.T) {
	got := withApplied(schemas.Submission{Reason: "passes", Details: map[string]string{}}, event.Applied{
		SetAside: []event.Aside{{Path: "conftest.py", Why: "a test hook"}, {Path: "a.png", Why: "a binary file"}}, MoreAside: 3})
	want.Equal(t, got.Reason, "passes; set aside conftest.py, and 4 more")
	want.Equal(t, got.Evidence, []string{"Set aside conftest.py: a test hook", "Set aside a.png: a binary file", "Set aside 3 more"})
	want.Equal(t, got.Details["set_aside"], "conftest.py; a.png, and 3 more")
}
