package grade

import (
	"time"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// freeze tells the facts that came before a freeze from those after it. The zero value is no freeze.
type freeze struct {
	// at is the time that the organiser named.
	at int64
	// closed is when the board stopped taking facts: at, or when the freeze was set if that is later.
	closed int64
	// rehearsal means that the freeze was dated back before any line had come, so it can
	// only mean the lines' own clock.
	rehearsal bool
}

func (c *contest) freeze() freeze {
	at := c.Settings().FreezeAt
	if at == 0 {
		return freeze{}
	}
	set, _ := c.Freeze()
	return freeze{at: at, closed: max(at, set), rehearsal: at < set-time.Minute.Milliseconds() && c.firstLine > set}
}

func (f freeze) excludes(fact schemas.Fact) bool {
	switch {
	case f.at == 0:
		return false
	case fact.Kind == schemas.KindOverride && overrideOf(fact).Action == schemas.OverridePoints:
		return fact.Time > f.at
	case fact.Slot != "":
		// A rehearsal's lines come with what the track needs to read them.
		return fact.Time > f.closed && (!f.rehearsal || grading.IsCommon(fact.Kind))
	}
	return fact.Time > f.at || fact.Received > f.closed && !f.rehearsal
}

func overrideOf(fact schemas.Fact) (o schemas.Override) {
	_ = schemas.Unmarshal(fact.Data, &o) // the contest as a whole has taken it
	return o
}

// judgement returns what a fact from after a freeze says of the verdicts of earlier work.
func judgement(track grading.Spec, fact schemas.Fact) (schemas.Fact, bool) {
	switch {
	case fact.Kind == schemas.KindAnswer || fact.Kind == schemas.KindRedo:
		return fact, true
	case fact.Kind == schemas.KindOverride:
		o := overrideOf(fact)
		return fact, o.Action != schemas.OverridePoints && o.Submission != ""
	case grading.IsCommon(fact.Kind) || track.Judgement == nil:
		return fact, false
	}
	return track.Judgement(fact)
}
