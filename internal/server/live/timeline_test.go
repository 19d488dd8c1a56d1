package live

import (
	"fmt"
	"testing"

	"github.com/scoreline/scoreline/schemas"
)

func TestTheChartHasEveryLeader(t *testing.T) {
	standings := &schemas.Standings{Entries: []schemas.Standing{
		{Entrant: "bonus", Score: new(9.0)}, {Entrant: "undated", Score: new(5.0)}, {Entrant: "dated", Score: new(2.0)}, {Entrant: "unscored"},
	}}
	sheet := func(entrant string, at int64, points float64) schemas.Sheet {
		return schemas.Sheet{Entrant: entrant, Score: &schemas.TaskScore{Points: points}, Submissions: []schemas.Submission{{Time: at, Points: points}}}
	}
	tasks := []schemas.TaskResults{{Sheets: []schemas.Sheet{sheet("undated", 0, 5), sheet("dated", 700, 2)}}}
	if got, want := fmt.Sprint(timeline(standings, tasks)), "[{bonus [[700 9]]} {undated [[700 5]]} {dated [[700 2]]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := timeline(standings, nil); got != nil {
		t.Errorf("with no time at all, got %v", got)
	}
}

func TestWhoLeads(t *testing.T) {
	entry := func(rank int, name string, score float64) schemas.Standing {
		return schemas.Standing{Rank: rank, Entrant: name, Score: &score}
	}
	for want, entries := range map[string][]schemas.Standing{
		`"" 0`:    {entry(1, "ann", 0), entry(1, "bob", 0)},
		`"ann" 0`: {entry(1, "ann", 2), entry(2, "bob", 0)},
		`"ann" 1`: {entry(1, "ann", 2), entry(1, "bob", 2), entry(3, "cy", 1)},
	} {
		name, tied := leaderOf(entries)
		if got := fmt.Sprintf("%q %d", name, tied); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
