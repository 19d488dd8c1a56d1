package auditgen

import (
	"strings"
	"time"
)

// The finalists come first, the busiest at the top. An override ignores the rest.
const finalists = 7

var teamNames = []string{
	"Heap Herons", "Null Narwhals", "Stack Stoats", "Fuzzy Ferrets", "Canary Cartel",
	"Off By Otter", "Dangling Dingoes", "Smoke Test", "Dry Run",
}

type team struct{ id, name string }

func newTeams(d dice) []*team {
	teams := make([]*team, len(teamNames))
	for i, name := range teamNames {
		teams[i] = &team{id: d.id(d.within(roundStart.AddDate(0, -1, 0), time.Hour)), name: name}
	}
	return teams
}

// checkStatus polls the teams in turn until the log has its full size.
func (l *leg) checkStatus() {
	checks := max(len(l.teams), l.scaled(finalEvents)-len(l.events))
	interval := finalDuration / time.Duration(checks)
	for i := range checks {
		t := l.teams[i%len(l.teams)]
		status := object{
			"crs_url": "https://" + strings.ToLower(strings.ReplaceAll(t.name, " ", "-")) + ".example.invalid",
			"ready":   false, "version": nil, "details": nil, "state": nil, "error": "context deadline exceeded",
		}
		if l.chance(97) {
			status["ready"], status["version"], status["details"], status["error"] = true, "1.4.0", object{}, nil
			status["state"] = object{"tasks": object{
				"pending": l.rand.IntN(4) - 1, "processing": l.rand.IntN(9), "succeeded": i * len(l.tasks) / checks,
				"errored": 0, "canceled": 0, "waiting": 0, "failed": 0,
			}}
		}
		l.emit(origin{team: t, at: l.start.Add(time.Duration(i) * interval)}, "crs_status_check", status)
	}
}
