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
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const (
	// pollTime is how long a worker is kept waiting for a job, below the usual time-outs of proxies.
	pollTime        = 20 * time.Second
	maxVerdictBytes = 1 << 20
	maxBlobBytes    = 2 << 30
)

func (s *Server) workRoutes() []route {
	const held, file = " /v1/work/leases/{lease}", " /v1/work/blobs/{blob}"
	desk, workers := s.Pipeline.Desk(), []access.Role{access.Worker}
	onLease := func(pattern, summary, takes string, do func(c *call, id string) error) route {
		return route{pattern: pattern, summary: summary, roles: workers, takes: takes, gives: struct{}{}, handle: func(c *call) error {
			err := do(c, c.request.PathValue("lease"))
			if errors.Is(err, lease.ErrGone) {
				return fail(http.StatusGone, "%v", err)
			}
			return c.json(struct{}{}, err)
		}}
	}
	return []route{
		{pattern: "POST /v1/work/leases", summary: "Take a job. The list is empty if none came in 20 s, or at once with wait=false",
			roles: workers, query: []string{"wait"}, gives: []lease.Lease{}, handle: s.lend},
		onLease("POST"+held+"/renewal", "Keep a job for another term", "", func(_ *call, id string) error { return desk.Renew(id) }),
		onLease("DELETE"+held, "Hand a job back unfinished", "", func(_ *call, id string) error { return desk.Return(id) }),
		onLease("POST"+held+"/verdict", "Finish a job", "application/json", s.finish),
		{pattern: "GET" + file, summary: "Get a file by its SHA-256", roles: workers, gives: "application/octet-stream", handle: s.getBlob},
		{pattern: "PUT" + file, summary: "Store a file under its SHA-256", roles: workers, takes: "application/octet-stream", gives: struct{}{}, handle: s.putBlob},
	}
}

func (s *Server) lend(c *call) error {
	wait, err := flag("wait", c.query("wait"), true)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.ctx, map[bool]time.Duration{true: pollTime, false: time.Millisecond}[wait])
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	defer context.AfterFunc(s.term(c.caller.Hash), cancel)()
	if s.life.Err() != nil {
		return fail(http.StatusServiceUnavailable, "the server is stopping")
	}
	leases := []lease.Lease{}
	if taken, ok := s.Pipeline.Desk().Take(ctx); ok {
		leases = append(leases, taken)
	}
	return c.json(leases, nil)
}

func (s *Server) finish(c *call, id string) error {
	content, err := io.ReadAll(http.MaxBytesReader(c.ResponseWriter, c.request.Body, maxVerdictBytes))
	if err != nil {
		return err
	}
	var verdict schemas.Verdict
	if err = schemas.Unmarshal(content, &verdict); err == nil {
		err = s.Pipeline.Desk().Finish(id, verdict)
	}
	if err != nil && !errors.Is(err, lease.ErrGone) {
		return publish.Refusef("%w", err)
	}
	return err
}

func (s *Server) getBlob(c *call) error {
	path, err := s.Pipeline.Blobs.Path(c.ctx, c.request.PathValue("blob"))
	if errors.Is(err, blob.ErrMissing) {
		return fail(http.StatusNotFound, "there is no such file")
	} else if errors.Is(err, blob.ErrCorrupt) {
		return fail(http.StatusNotFound, "the server's copy is damaged; supply the file again")
	} else if err != nil {
		return err
	}
	c.Header().Set("Content-Type", "application/octet-stream")
	http.ServeFile(c.ResponseWriter, c.request, path)
	return nil
}

func (s *Server) putBlob(c *call) error {
	if err := s.beginUpload(c, maxBlobBytes); err != nil {
		return err
	}
	err := s.Pipeline.Blobs.PutAs(c.ctx, c.request.PathValue("blob"), c.request.Body)
	if errors.Is(err, blob.ErrCorrupt) {
		return publish.Refusef("the content does not have that SHA-256")
	}
	return c.json(struct{}{}, err)
}
