package rules

import (
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// judgement is the track's Judgement.
func judgement(fact schemas.Fact) (schemas.Fact, bool) {
	switch fact.Kind {
	case event.KindVerdicts, event.KindEvaluator, event.KindEnvironment, event.KindObjects:
		return fact, true
	}
	ev, err := event.FromFact(fact)
	if err != nil || !judges(ev) {
		return fact, false
	}
	ev.Team, ev.TeamName = "", "" // or it could enter a team, or rename one
	bare, err := ev.Fact()
	fact.Entrant, fact.Data = "", bare.Data
	return fact, err == nil
}

func judges(ev event.Event) bool {
	if _, ok := ev.Tarball(); ok {
		return true
	}
	switch p := ev.Payload.(type) {
	case *event.PoVResult, *event.PatchResult, *event.GroundTruth:
		return true
	case *event.Override:
		return p.Type == onPoV || p.Type == onPatch
	}
	return false
}
