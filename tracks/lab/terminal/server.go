// Package terminal gives organisers shells on a throwaway copy of a lab
// submission. docs/serving.md describes it.
package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// MaxPanes is how many shells may share a terminal.
const MaxPanes = 4

// Settings are the operator's.
type Settings struct {
	// Key signs tokens. Without one, a random key lasts as long as the Server.
	Key string
	// Origins are patterns for the sites, besides ours, whose pages may open a pane.
	Origins []string
	// Most is how many terminals may be open at once.
	Most int
	// A terminal ends after Idle with no input or output, after Life in all, or after Linger with no pane.
	Idle, Life, Linger time.Duration
}

// Config is what a Server works with.
type Config struct {
	Settings
	Sandbox *sandbox.Sandbox
	Blobs   *blob.Store
	// Image unpacks a stored image, and keeps it until release is called.
	Image func(ctx context.Context, id string) (unpacked sandbox.Image, release func(), err error)
	// Dir is for the copies. Servers may share it.
	Dir    string
	Logger *zap.Logger
}

// Server keeps the open terminals. It is safe for concurrent use.
type Server struct {
	Config
	// busy counts terminals and panes.
	busy sync.WaitGroup

	// mu also guards each session's count of panes.
	mu       sync.Mutex
	sessions map[Claims]*session
	closed   bool
}

// New returns a Server, which must be closed.
func New(config Config) (*Server, error) {
	config.Key = cmp.Or(config.Key, rand.Text())
	if err := sweepRooms(config.Dir); err != nil {
		return nil, fmt.Errorf("remove old terminals: %w", err)
	}
	return &Server{Config: config, sessions: map[Claims]*session{}}, nil
}

// Close ends every terminal, and returns once their processes and files are gone.
func (d *Server) Close() {
	d.mu.Lock()
	d.closed = true
	for _, s := range d.sessions {
		s.end(errStopping)
	}
	d.mu.Unlock()
	d.busy.Wait()
}

// End ends the terminals of a session, if there are any.
func (d *Server) End(sessionID string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for key, s := range d.sessions {
		if key.SessionID == sessionID {
			s.end(errEnded)
		}
	}
}

// join takes a pane's place in a terminal, which it opens if need be. The place is given back with leave.
func (d *Server) join(claims Claims, find Finder) (*session, error) {
	// A session's name opens no other submission than the one it was signed with.
	key := claims
	key.Panes, key.Expires, key.Issuer = 0, 0, ""
	d.mu.Lock()
	defer d.mu.Unlock()
	for key, s := range d.sessions {
		if s.ctx.Err() != nil {
			delete(d.sessions, key)
		}
	}
	s := d.sessions[key]
	switch {
	case d.closed:
		return nil, errStopping
	case s == nil && len(d.sessions) >= d.Most:
		return nil, full("The server has as many terminals open as it allows (%d).", d.Most)
	case s == nil:
		s = d.open(claims, find)
		d.sessions[key] = s
	case s.panes >= claims.Panes:
		return nil, full("This terminal has as many panes as it may (%d).", claims.Panes)
	}
	s.panes++
	s.linger.Stop()
	d.busy.Add(1)
	return s, nil
}

func (d *Server) leave(s *session) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s.panes--; s.panes == 0 {
		s.linger.Reset(d.Linger)
	}
}

// Finder says which files a token is for. It is asked once for each terminal.
type Finder func(context.Context, Claims) (Files, error)

// session is one terminal.
type session struct {
	// The cause of ctx is why it ended.
	ctx          context.Context //nolint:containedctx // it outlives the request that made it
	end          context.CancelCauseFunc
	idle, linger *time.Timer
	panes        int
	// ready is closed once shells is set.
	ready  chan struct{}
	shells *sandbox.Shells
}

func (d *Server) open(claims Claims, find Finder) *session {
	s := &session{ready: make(chan struct{})}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	after := func(limit time.Duration, reason string) *time.Timer {
		return time.AfterFunc(limit, func() { s.end(over(reason, spell(limit))) })
	}
	s.idle, s.linger = after(d.Idle, "The terminal was idle for %s."), after(d.Linger, "The terminal had no pane for %s.")
	life := after(d.Life, "The terminal reached its limit of %s in all.")
	log := d.Logger.With(zap.String("contest", cmp.Or(claims.RunID, claims.Contest)), zap.String("student", claims.Student), zap.String("submission", claims.SubmissionID))
	d.busy.Go(func() {
		defer life.Stop()
		log.Info("a terminal opens")
		switch err := d.run(s, claims, find); {
		case errors.Is(err, ErrNoFiles):
			s.end(errMissing)
		case errors.Is(err, sandbox.ErrFull):
			s.end(errFilled)
		case err != nil && !errors.Is(err, context.Canceled):
			log.Warn("a terminal failed", zap.Error(err))
		}
		s.end(errBroken)
		log.Info("a terminal has ended", zap.NamedError("reason", context.Cause(s.ctx)))
	})
	return s
}

// run keeps a session's sandbox until either ends.
func (d *Server) run(s *session, claims Claims, find Finder) (err error) {
	files, err := find(s.ctx, claims)
	if err != nil {
		return err
	}
	room, remove, err := newRoom(d.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	work, err := files.layOut(s.ctx, d.Blobs, room)
	if err != nil {
		return err
	}
	box := d.Sandbox
	if files.Image != "" {
		image, release, err := d.Image(s.ctx, files.Image)
		if err != nil {
			return err
		}
		defer release()
		box = box.In(image)
	}
	const inside = "/lab"
	s.shells, err = box.Shells(s.ctx, sandbox.Spec{
		Room:   sandbox.Room{Source: work, Target: inside},
		Limits: sandbox.Limits{Wall: d.Life},
		Processes: []sandbox.Process{{Args: []string{"bash", "--norc"}, Dir: inside, Env: []string{
			"TERM=xterm-256color", "SHELL=/bin/bash", `PS1=\[\e[1;33m\]\w\[\e[0m\] $ `,
		}}},
	})
	if err != nil {
		return err
	}
	close(s.ready)
	<-s.shells.Done()
	return s.shells.Close()
}
