package api

import (
	"cmp"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
)

// taskTerms are a task's terms, with the entrant's submission that gives the score now.
type taskTerms struct {
	upload.Terms
	Counting *counting `json:"counting,omitzero"`
}

type counting struct {
	Submission string `json:"submission"`
	Kind       string `json:"kind"`
	// Points are left out while they are withheld, or not yet known.
	Points *float64 `json:"points,omitzero"`
}

func (s *Server) terms(c *route.Call) error {
	name, entrant := c.Request.PathValue("contest"), cmp.Or(c.Query("entrant"), c.Caller.Entrant)
	visible, err := s.Hub.See(c.Caller, live.Query{Contest: name, Split: c.Query("split")})
	if err != nil {
		return err
	}
	tasks, err := visible.Details(c.Ctx, entrant) // it refuses all but that entrant and organisers
	if err != nil {
		return err
	}
	enquiry := upload.Enquiry{Entrant: entrant, Split: visible.Standings().Split, Now: time.Now().UnixMilli()}
	var offered []upload.Terms
	err = s.Publish(c.Ctx, name, "", func(contest *publish.Contest) (err error) {
		to := upload.Target{Log: s.Pipeline.Log, Contest: contest, Blobs: s.Pipeline.Blobs}
		offered, err = s.config.Tracks.Find(contest.Track()).Uploads.Enquire(c.Ctx, to, enquiry)
		return err
	})
	results := map[string]schemas.TaskResults{}
	for _, task := range tasks {
		results[task.ID] = task
	}
	answer := make([]taskTerms, len(offered))
	for i, terms := range offered {
		task := results[terms.Task]
		terms.Title = cmp.Or(task.Title, terms.Title)
		answer[i].Terms = terms
		if entrant != "" && len(task.Sheets) > 0 {
			answer[i].Counting = countingOf(task.Sheets[0], terms.Counts)
		}
	}
	return c.JSON(answer, err)
}

// countingOf goes by a sheet as the caller may see it. A withheld one marks no version, since the best would
// tell how the scores compare; but which is the latest to be scored is no secret.
func countingOf(sheet schemas.Sheet, counts string) *counting {
	for _, s := range slices.Backward(sheet.Submissions) {
		found := &counting{Submission: s.ID, Kind: s.Kind}
		switch {
		case s.Version == schemas.VersionCounts:
			if s.Verdict != schemas.VerdictPending && s.Verdict != schemas.VerdictErrored {
				found.Points = &s.Points
			}
			return found
		case s.Version == "" && s.Verdict == schemas.VerdictScored && counts == upload.CountsLatest:
			return found
		}
	}
	return nil
}
