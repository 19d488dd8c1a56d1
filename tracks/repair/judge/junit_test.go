package judge

import (
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/sandbox"
)

func TestForksCountOnlyIfEachRanOneClassToItsEnd(t *testing.T) {
	fork := func(ids ...string) witness.Runner {
		runner := witness.Runner{Finished: true, Exited: true}
		for _, id := range ids {
			runner.Tests = append(runner.Tests, witness.Test{ID: id, Status: witness.Pass})
		}
		return runner
	}
	halted, invented := fork("p.B#b"), fork("p.B#b")
	halted.Finished, invented.Inside = false, true
	for name, c := range map[string]struct {
		forks []witness.Runner
		parts int
	}{
		"one for each":      {[]witness.Runner{fork("p.B#b", "p.B$Inner#c"), fork(), fork("p.A#a")}, 2},
		"one is left out":   {[]witness.Runner{fork("p.A#a")}, 1},
		"they share a JVM":  {[]witness.Runner{fork("p.A#a", "p.B#b")}, 0},
		"another class ran": {[]witness.Runner{fork("p.A#a"), fork("p.AB#b")}, 0},
		"one is halted":     {[]witness.Runner{fork("p.A#a"), halted}, 0},
		"one is invented":   {[]witness.Runner{fork("p.A#a"), invented}, 0},
	} {
		if parts := split(observation{record: mergeForks(witness.Record{Runners: c.forks}, []string{"p.A", "B"})}); len(parts) != c.parts {
			t.Errorf("%s: %v", name, parts)
		}
	}
}

func TestOnlyAStarvedMavenIsExcused(t *testing.T) {
	starved := sandbox.Exit{Code: 124, CPU: 3 * time.Second, Wall: 20 * time.Second}
	busy := sandbox.Exit{Code: 124, CPU: 20 * time.Second, Wall: 20 * time.Second}
	hung := witness.Record{Runners: []witness.Runner{{}}}
	if !starvedMaven(observation{exit: starved}) || starvedMaven(observation{exit: busy}) || starvedMaven(observation{starved, hung}) {
		t.Error("the wrong runs are excused")
	}
}
