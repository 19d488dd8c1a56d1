package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/remote/lease"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const (
	// pollTime is how long a worker is kept waiting for a job, below the usual time-outs of proxies.
	pollTime        = 20 * time.Second
	maxWishBytes    = 64 << 10
	maxVerdictBytes = 1 << 20
	maxBlobBytes    = 2 << 30
)

func (s *Server) workRoutes() []route.Route {
	const held, file = " /v1/work/leases/{lease}", " /v1/work/blobs/{blob}"
	leases, workers := s.Pipeline.Leases(), []access.Role{access.Worker}
	onLease := func(pattern, summary, takes string, do func(c *route.Call, id string) error) route.Route {
		return route.Route{Pattern: pattern, Summary: summary, Roles: workers, Takes: takes, Gives: struct{}{}, Handle: func(c *route.Call) error {
			err := do(c, c.Request.PathValue("lease"))
			if errors.Is(err, lease.ErrGone) {
				return route.Fail(http.StatusGone, "%v", err)
			}
			return c.JSON(struct{}{}, err)
		}}
	}
	return []route.Route{
		{Pattern: "POST /v1/work/leases", Summary: "Take a job, for choice of one of the `builds` that the body may list. The list is empty if none came in 20 s, or at once with wait=false",
			Roles: workers, Takes: "application/json", Query: []string{"wait"}, Gives: []lease.Lease{}, Handle: s.lend},
		onLease("POST"+held+"/renewal", "Keep a job for another term", "", func(_ *route.Call, id string) error { return leases.Renew(id) }),
		onLease("DELETE"+held, "Hand a job back unfinished", "", func(_ *route.Call, id string) error { return leases.Return(id) }),
		onLease("POST"+held+"/verdict", "Finish a job", "application/json", s.finish),
		{Pattern: "GET" + file, Summary: "Get a file by its SHA-256", Roles: workers, Gives: "application/octet-stream", Handle: s.getBlob},
		{Pattern: "PUT" + file, Summary: "Store a file under its SHA-256", Roles: workers, Takes: "application/octet-stream", Gives: struct{}{}, Handle: s.putBlob},
	}
}

func (s *Server) lend(c *route.Call) error {
	wait, err := route.Flag("wait", c.Query("wait"), true)
	if err != nil {
		return err
	}
	content, err := io.ReadAll(http.MaxBytesReader(c.ResponseWriter, c.Request.Body, maxWishBytes))
	if err != nil {
		return err
	}
	var wish lease.Wish
	if len(content) > 0 {
		if err := schemas.Unmarshal(content, &wish); err != nil {
			return publish.Refusef("%w", err)
		}
	}
	ctx, cancel := context.WithTimeout(c.Ctx, map[bool]time.Duration{true: pollTime, false: time.Millisecond}[wait])
	defer cancel()
	defer context.AfterFunc(s.Life, cancel)()
	defer context.AfterFunc(s.Term(c.Caller.Hash), cancel)()
	if s.Life.Err() != nil {
		return route.Fail(http.StatusServiceUnavailable, "the server is stopping")
	}
	leases := []lease.Lease{}
	if taken, ok := s.Pipeline.Leases().Take(ctx, wish); ok {
		leases = append(leases, taken)
	}
	return c.JSON(leases, nil)
}

func (s *Server) finish(c *route.Call, id string) error {
	content, err := io.ReadAll(http.MaxBytesReader(c.ResponseWriter, c.Request.Body, maxVerdictBytes))
	if err != nil {
		return err
	}
	var verdict schemas.Verdict
	if err = schemas.Unmarshal(content, &verdict); err == nil {
		err = s.Pipeline.Leases().Finish(id, verdict)
	}
	if err != nil && !errors.Is(err, lease.ErrGone) {
		return publish.Refusef("%w", err)
	}
	return err
}

func (s *Server) getBlob(c *route.Call) error {
	path, err := s.Pipeline.Blobs.Path(c.Ctx, c.Request.PathValue("blob"))
	switch {
	case errors.Is(err, blob.ErrMissing):
		return route.Fail(http.StatusNotFound, "there is no such file")
	case errors.Is(err, blob.ErrCorrupt):
		return route.Fail(http.StatusNotFound, "the server's copy is damaged; supply the file again")
	case err != nil:
		return err
	}
	c.Header().Set("Content-Type", "application/octet-stream")
	http.ServeFile(c.ResponseWriter, c.Request, path)
	return nil
}

func (s *Server) putBlob(c *route.Call) error {
	if err := c.BeginUpload(maxBlobBytes); err != nil {
		return err
	}
	err := s.Pipeline.Blobs.PutAs(c.Ctx, c.Request.PathValue("blob"), c.Request.Body)
	if errors.Is(err, blob.ErrCorrupt) {
		return publish.Refusef("the content does not have that SHA-256")
	}
	return c.JSON(struct{}{}, err)
}
