package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
)

const (
	maxViewers = 10_000
	heartbeat  = 15 * time.Second
	// patience is how long a viewer may take to accept an event.
	patience = 30 * time.Second
)

// events sends a board whenever it differs for this viewer, so that not even the
// timing of events tells of what is hidden. A slow viewer skips to the newest.
func (s *Server) events(c *route.Call, visible *live.Visibility) error {
	defer s.viewers.Add(-1)
	if s.viewers.Add(1) > maxViewers {
		return route.Fail(http.StatusServiceUnavailable, "past the limit of %d viewers", maxViewers)
	}
	c.Header().Set("Content-Type", "text/event-stream")
	c.Header().Set("X-Accel-Buffering", "no")
	control, ticker := http.NewResponseController(c.ResponseWriter), time.NewTicker(heartbeat)
	defer ticker.Stop()
	send := func(format string, args ...any) bool {
		_ = control.SetWriteDeadline(time.Now().Add(patience)) // a failure shows in the write
		fmt.Fprintf(c, format, args...)                        //nolint:gosec // it is not HTML
		return control.Flush() == nil
	}
	var sent []byte
	term := s.Term(c.Caller.Hash)
	for {
		board, err := visible.Board(c.Ctx)
		if err != nil || !bytes.Equal(board, sent) && !send("event: standings\ndata: %s\n\n", board) {
			return nil //nolint:nilerr // the answer has begun, and the viewer will reconnect
		}
		sent = board
		select {
		case <-visible.Changed:
		case <-term.Done():
		case <-ticker.C:
			if !send(":\n\n") {
				return nil
			}
		case <-c.Ctx.Done():
			return nil
		case <-s.Life.Done():
			return nil
		}
		if visible, err = s.see(c); errors.Is(err, live.ErrUnavailable) {
			return nil // the viewer will reconnect
		} else if err != nil || term.Err() != nil {
			send("event: gone\ndata: {}\n\n")
			return nil //nolint:nilerr // the viewer has been told
		}
	}
}
