package live

import (
	"testing"

	"github.com/scoreline/scoreline/schemas"
)

func TestWhichRunsAreCompared(t *testing.T) {
	all, made := []string{"frozen", "main", "new", "old"}, map[string]int64{"old": 1, "new": 2, "main": 3}
	for name, c := range map[string]struct {
		runs, promoted      []string
		own, base, to, want string
	}{
		"after a backfill":        {runs: all, own: "main", want: "main new"},
		"an older run is shown":   {runs: all, promoted: []string{"old"}, own: "old", want: "old new"},
		"the newest is shown":     {runs: all, promoted: []string{"old", "new"}, own: "new", want: "old new"},
		"another run is selected": {runs: all, own: "old", want: "main old"},
		"only the base is named":  {runs: all, own: "main", base: "new", want: "new old"},
		"both are named":          {runs: all, own: "old", base: "new", to: "main", want: "new main"},
		"only a freeze":           {runs: all[:2], own: "main", want: "frozen main"},
		"one run":                 {runs: all[1:2], own: "main", want: "main main"},
	} {
		s := Visibility{runs: c.runs, settings: schemas.Settings{Promoted: c.promoted}, own: &snapshot{standings: &schemas.Standings{Run: c.own}}}
		if base, to := s.RunsToCompare(c.base, c.to, made); base+" "+to != c.want {
			t.Errorf("%s: from %s to %s, want %s", name, base, to, c.want)
		}
	}
}
