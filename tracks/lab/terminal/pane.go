package terminal

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
)

const (
	maxFrameBytes = 1 << 20
	maxSize       = 1000
	// heartbeat keeps proxies from closing a quiet pane, and finds a browser that has vanished.
	heartbeat = 25 * time.Second
)

// Attach makes a WebSocket of a request, and runs a pane on it until either side ends it.
// term is that of the claims' issuer, and ends the whole terminal.
// A browser cannot read an HTTP refusal, so what goes wrong from here on is told in the close frame.
func (d *Server) Attach(term context.Context, w http.ResponseWriter, r *http.Request, claims Claims, find Finder) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: d.Origins})
	if err != nil {
		return // it has answered
	}
	conn.SetReadLimit(maxFrameBytes)
	s, err := d.join(claims, find)
	if err != nil {
		hangUp(conn, err)
		return
	}
	defer d.busy.Done()
	forget := context.AfterFunc(term, func() { s.end(errRevoked) })
	context.AfterFunc(s.ctx, func() { forget() })
	p := &pane{conn: conn, touch: func() { s.idle.Reset(d.Idle) }}
	var pumps sync.WaitGroup
	defer pumps.Wait()
	if p.pty, err = d.startShell(s); err == nil {
		ctx, end := context.WithCancelCause(s.ctx)
		// A read or write whose context ends would drop the socket without a reason. Closing ends them.
		lasting := context.WithoutCancel(ctx)
		pumps.Go(func() { end(p.show(lasting)) })
		pumps.Go(func() { end(p.listen(lasting)) })
		pumps.Go(func() { end(p.ping(ctx)) })
		<-ctx.Done()
		_ = p.pty.Close()
		err = context.Cause(ctx)
	}
	d.leave(s)
	hangUp(conn, cmp.Or(context.Cause(s.ctx), err))
}

func (d *Server) startShell(s *session) (*sandbox.PTY, error) {
	select {
	case <-s.ready:
	case <-s.ctx.Done():
		return nil, context.Cause(s.ctx)
	}
	pty, err := s.shells.Start()
	if err != nil {
		d.Logger.Warn("a pane did not start", zap.Error(err))
		return nil, err
	}
	_ = pty.Resize(80, 24) // until the page says; it fails only on a closed file
	return pty, nil
}

// pane joins a socket to a shell. Each of its loops returns why the pane is over.
type pane struct {
	conn *websocket.Conn
	pty  *sandbox.PTY
	// touch puts off the idle limit.
	touch func()
}

// show keeps no backlog: a program that writes faster than the browser reads is made to wait.
func (p *pane) show(ctx context.Context) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := p.pty.Read(buffer)
		if err != nil {
			return errExited
		}
		p.touch()
		if err := p.conn.Write(ctx, websocket.MessageBinary, buffer[:n]); err != nil {
			return err
		}
	}
}

func (p *pane) listen(ctx context.Context) error {
	for {
		kind, content, err := p.conn.Read(ctx)
		if err != nil {
			return err
		}
		if kind == websocket.MessageBinary {
			p.touch()
			_, _ = p.pty.Write(content) // show finds that the shell has gone, after its last output
			continue
		}
		var frame struct {
			Type string `json:"type"`
			Cols uint16 `json:"cols"`
			Rows uint16 `json:"rows"`
		}
		if schemas.Unmarshal(content, &frame) != nil || frame.Type != "resize" || min(frame.Cols, frame.Rows) < 1 || max(frame.Cols, frame.Rows) > maxSize {
			return errBadFrame
		}
		_ = p.pty.Resize(frame.Cols, frame.Rows) // as above
	}
}

func (p *pane) ping(ctx context.Context) error {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		patient, cancel := context.WithTimeout(ctx, 2*heartbeat)
		err := p.conn.Ping(patient)
		cancel()
		if err != nil {
			return err
		}
	}
}
