package aixcc

import (
	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/schemas"
)

// judgement is the track's Judgement.
func judgement(fact schemas.Fact) (schemas.Fact, bool) {
	switch fact.Kind {
	case audit.KindVerdicts, audit.KindEvaluator, audit.KindEnvironment, audit.KindObjects:
		return fact, true
	}
	event, err := audit.FromFact(fact)
	if err != nil || !judges(event) {
		return fact, false
	}
	event.Team, event.TeamName = "", "" // or it could enter a team, or rename one
	bare, err := event.Fact()
	fact.Entrant, fact.Data = "", bare.Data
	return fact, err == nil
}

func judges(event audit.Event) bool {
	if _, ok := event.Tarball(); ok {
		return true
	}
	switch p := event.Payload.(type) {
	case *audit.PoVResult, *audit.PatchResult, *audit.GroundTruth:
		return true
	case *audit.Override:
		return p.Type == onPoV || p.Type == onPatch
	}
	return false
}
