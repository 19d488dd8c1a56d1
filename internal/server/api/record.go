package api

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/scoreline/scoreline/internal/archive"
	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
)

func (s *Server) recordRoutes() []route.Route {
	return []route.Route{
		{
			Pattern: "GET /v1/actions", Summary: "List what organisers did through the API, newest first", Query: []string{"contest"}, Gives: []route.Action{},
			Handle: func(c *route.Call) error { return c.JSON(s.Actions(c.Ctx, c.Query("contest"))) },
		},
		{Pattern: "GET " + route.ContestPath + "/archive", Summary: "Download the contest's events, results and files", Gives: "application/zip", Handle: s.archive},
	}
}

// archive writes the whole file first, so that a failure is an error and not a download that is cut short.
func (s *Server) archive(c *route.Call) error {
	contest := c.Request.PathValue("contest")
	if _, err := s.Hub.See(c.Caller, live.Query{Contest: contest}); err != nil {
		return err
	}
	s.catchUp(c)
	p := s.Pipeline
	standings, err := p.Store.Published(c.Ctx, contest)
	if err != nil {
		return err
	} else if len(standings) == 0 {
		return fmt.Errorf("%s has only just been graded; try again", contest)
	}
	temp, err := scratch.NewFolder("archive")
	if err != nil {
		return err
	}
	defer temp.Discard()
	path := filepath.Join(temp.Path, "archive.zip")
	if _, err := archive.Export(c.Ctx, archive.Source{Log: p.Log, Blobs: p.Blobs, Results: p.Store, Tracks: p.Tracks(), Standings: standings}, path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := c.Record(contest, "downloaded the archive"); err != nil {
		return err
	}
	c.Attach(contest + ".zip")
	c.Header().Set("Content-Type", "application/zip")
	c.Request.Header.Del("Range") // each export has other bytes, so none can be resumed
	http.ServeContent(c.ResponseWriter, c.Request, "", time.Time{}, file)
	return nil
}
