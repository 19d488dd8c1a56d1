package organiser

import (
	"context"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// Promote makes a run the one that the leaderboard shows.
func Promote(ctx context.Context, p *deployment.Pipeline, name, run string) error {
	contest, err := p.Contest(ctx, name, "")
	if err != nil {
		return err
	}
	if board, _, _ := strings.Cut(run, "/"); board == schemas.FrozenRun {
		return publish.Refusef("the frozen board is the run that was shown at the freeze, and cannot be promoted")
	}
	standings, err := lookup.StandingsOf(ctx, p, name, run)
	if err != nil {
		return err
	}
	settings := contest.View.Settings()
	if standings.RunName() != settings.Shown() {
		settings.Promoted = append(settings.Promoted, standings.RunName())
	}
	return contest.Set(ctx, schemas.KindSettings, settings)
}

// UndoPromotion goes back to the run that was shown before. A run that is named must be the one shown now.
func UndoPromotion(ctx context.Context, p *deployment.Pipeline, name, run string) error {
	contest, err := p.Contest(ctx, name, "")
	if err != nil {
		return err
	}
	settings := contest.View.Settings()
	switch {
	case len(settings.Promoted) == 0:
		return publish.Refusef("there is no promotion to undo")
	case run != "" && run != settings.Shown():
		return publish.Refusef("the run that is shown is %s", settings.Shown())
	}
	settings.Promoted = settings.Promoted[:len(settings.Promoted)-1]
	return contest.Set(ctx, schemas.KindSettings, settings)
}
