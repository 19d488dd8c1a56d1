package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/scoreline/scoreline/tracks/lab/compat/autoscan"
)

// autoscanSubmission finds what autOScan's clients call a submission. The
// version is the ID of a submission on the entrant's sheet.
func (s *Server) autoscanSubmission(ctx context.Context, runID, submissionID string) (contest, task, entrant, version string, err error) {
	run, err := autoscan.FindRun(ctx, s.Pipeline, runID)
	if errors.Is(err, autoscan.ErrNotFound) {
		return "", "", "", "", fail(http.StatusNotFound, "%v", err)
	} else if err != nil {
		return "", "", "", "", err
	}
	work, ok := run.Works[submissionID]
	if !ok {
		return "", "", "", "", fail(http.StatusNotFound, "the run has no submission %q", submissionID)
	}
	return run.Lab.Contest, run.Lab.Task, work.Entrant, work.Version, nil
}
