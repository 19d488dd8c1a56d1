package route

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/access/peer"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
)

// Env is a running server, as its routes see it.
type Env struct {
	Pipeline *deployment.Pipeline
	// Host reads what is uploaded.
	Host host.Host
	Hub  *live.Hub
	// Life ends when the server is told to stop. Background is what outlives a request.
	Life       context.Context
	Background sync.WaitGroup

	tokens   *access.Book
	loopback bool
	peers    peer.Judge
	limits   limiters
	// staleUntil is when next to try for fresh tokens, after a failure.
	staleUntil atomic.Int64
	// publishing has a mutex for each contest.
	publishing sync.Map
	contests   publish.Shelf
}

// Service is what a track adds to a server.
type Service struct {
	// Prepare checks the track's flags before anything is opened. It may be nil.
	Prepare func(ctx context.Context, config *deployment.Config, withAPI bool) error
	// Start is called if the process runs the API.
	Start func(*Env) (Offer, error)
}

// Offer is a Service that has started.
type Offer struct {
	Routes []Route
	// Features become members of /v1/me for organisers, so that a page knows what to show them.
	Features []string
	// Close, unless nil, is called once the last request has ended.
	Close func()
}

// NewEnv reads the tokens. Loopback says that no other machine can call.
func NewEnv(ctx context.Context, p *deployment.Pipeline, h host.Host, loopback bool) (*Env, error) {
	tokens, err := access.Open(ctx, p.Log)
	return &Env{Pipeline: p, Host: h, tokens: tokens, loopback: loopback}, err
}

// Open reports that there are no tokens, so that the account that runs the server needs none.
func (e *Env) Open() bool { return e.loopback && e.tokens.Unused() }

// HasOrganiser reports whether anyone can be let in as one.
func (e *Env) HasOrganiser() bool {
	return e.loopback || slices.ContainsFunc(e.tokens.All(), func(g access.Grant) bool { return g.Role == access.Organiser && !g.Revoked })
}

// Grants lists what each token allows, oldest first.
func (e *Env) Grants() []access.Grant { return e.tokens.All() }

// Connected is for an http.Server's ConnContext.
func (e *Env) Connected(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, peerKey{}, e.peers.Check(conn))
}

// Publish gives use a contest to itself, so that versions get their numbers in turn. Use must not keep it.
func (e *Env) Publish(ctx context.Context, name, track string, use func(*publish.Contest) error) error {
	defer e.Lock(name)()
	return e.contests.Use(ctx, e.Pipeline.Log, e.Pipeline.Tracks(), name, track, use)
}

// Lock keeps other requests from publishing to a contest.
func (e *Env) Lock(contest string) (unlock func()) {
	held, _ := e.publishing.LoadOrStore(contest, &sync.Mutex{})
	mutex, _ := held.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}
