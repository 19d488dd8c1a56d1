package lookup_test

import (
	"testing"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/deployment/pipelinetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/schemas"
)

func TestMain(m *testing.M) {
	chdb.Main()
	m.Run()
}

func TestPickTakesAnIDThenANameThenAPrefix(t *testing.T) {
	const uuid = "0196a3c2-7f10-7000-8000-000000000001"
	names := map[string]string{uuid: "Cedar", "ada": "", "Ada": "", "bob": "ada", "a-long-name": ""}
	for wanted, id := range map[string]string{"ada": "ada", "BOB": "bob", "cedar": uuid, "0196A3C2": uuid} {
		picked, err := lookup.Pick("entrant", wanted, names)
		want.NoError(t, err)
		want.Equal(t, picked, id)
	}
	for wanted, refusal := range map[string]string{"ADA": "any of Ada, ada, bob", "0196a3c": "there is no entrant", "a-long-nam": `The nearest is "a-long-name"`} {
		_, err := lookup.Pick("entrant", wanted, names)
		want.Error(t, err, refusal)
	}
}

func TestASelectionIsFoundOrToldItsChoices(t *testing.T) {
	p := pipelinetest.Open(t, "")
	_, err := lookup.StandingsOf(t.Context(), p, "cup", "")
	want.Error(t, err, "nor any other")

	ignore := schemas.Override{Action: schemas.OverrideIgnore, By: "chair", Reason: "left"}
	ignored := gradingtest.Version(schemas.KindOverride, schemas.OverrideSlot(ignore.ID("", "bob")), 1, ignore)
	ignored.Entrant = "bob"
	pipelinetest.Score(t, p, gradingtest.Points("sort", "ada", 1), gradingtest.Points("sort", "bob", 2), gradingtest.Points("ping", "bob", 3), ignored)

	selection := lookup.Selection{Contest: "cup", Task: "SORT", Entrant: "Bob"}
	standings, tasks, err := selection.Load(t.Context(), p)
	want.NoError(t, err)
	want.Equal(t, selection, lookup.Selection{Contest: "cup", Task: "sort", Entrant: "bob"})
	if len(standings.Entries) != 1 || len(tasks) != 1 || len(tasks[0].Sheets) != 1 || tasks[0].Sheets[0].Entrant != "bob" {
		t.Errorf("an ignored entrant gives %+v and %+v", standings.Entries, tasks)
	}
	for refusal, selection := range map[string]lookup.Selection{
		`no contest "cap"; choose from cup`:      {Contest: "cap"},
		`no run "other"; choose from main`:       {Contest: "cup", Run: "other"},
		`no split "dev", nor any other`:          {Contest: "cup", Split: "Dev"},
		`no task "x"; choose from ping, sort`:    {Contest: "cup", Task: "x"},
		`no entrant "eve"; choose from ada, bob`: {Contest: "cup", Entrant: "eve"},
	} {
		_, _, err := selection.Load(t.Context(), p)
		want.Error(t, err, refusal)
	}
}
