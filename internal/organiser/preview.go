package organiser

import (
	"context"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// OverridePreview is what an override would do to the board that is shown.
type OverridePreview struct {
	grading.Override
	Moves []report.Move
	// OpenJobs would still have to run, and their verdicts may move more.
	OpenJobs int
}

// PreviewOverride grades the contest as if the override had been made. It publishes nothing.
func PreviewOverride(ctx context.Context, p *deployment.Pipeline, tracks track.List, r OverrideRequest) (preview OverridePreview, err error) {
	contest, planned, err := r.plan(ctx, p, tracks)
	if err != nil {
		return preview, err
	}
	fact, err := planned.fact()
	if err != nil {
		return preview, err
	}
	if fact, err = contest.Draft(fact); err != nil {
		return preview, err
	}
	// It stops where the board does, so that no later hand-in passes for the override's doing.
	board := planned.before.Standings
	fresh, err := grade.Recompute(ctx, p.Log, p.Tracks(), r.Contest, board.Offset+1, fact)
	if err != nil {
		return preview, err
	}
	after, err := sideOf(fresh, board.Run)
	if err != nil {
		return preview, err
	}
	return OverridePreview{Override: planned.Override, Moves: report.Diff(planned.before, after), OpenJobs: after.Standings.Jobs.Open}, nil
}

func sideOf(fresh grade.Recomputed, board string) (side report.Side, err error) {
	at := slices.IndexFunc(fresh.Standings, func(s *schemas.Standings) bool { return s.Run == board })
	if at < 0 {
		return side, fmt.Errorf("the facts give no board called %s; `scoreline verify` says why", board)
	}
	byID := make(map[string]schemas.Result, len(fresh.Results))
	for _, record := range fresh.Results {
		result, err := schemas.DecodeResult(record.Value)
		if err != nil {
			return side, err
		}
		byID[result.ID] = result
	}
	side.Standings = fresh.Standings[at]
	side.Tasks, err = schemas.Assemble(side.Standings, byID)
	return side, err
}
