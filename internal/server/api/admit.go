package api

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/scoreline/scoreline/internal/server/access"
)

// admit finds who is calling, and whether the route is for them.
func (s *Server) admit(c *call, r route) (err error) {
	if r.admit != nil {
		return r.admit(c)
	}
	if c.caller, err = s.identify(c, r); err != nil {
		return err
	}
	switch role := c.caller.Role; {
	case role == access.Organiser, slices.Contains(r.roles, role), slices.Contains(r.roles, access.Public):
		return nil
	case role == access.Public && s.Open():
		return fail(http.StatusUnauthorized, "%v, so this needs a token; make one with `scoreline tokens add --role organiser`", checkOwner(c.request))
	case role == access.Public:
		return fail(http.StatusUnauthorized, "this needs a token, sent as `Authorization: Bearer TOKEN`")
	}
	return fail(http.StatusForbidden, "a token for the role %s cannot do this", c.caller.Role)
}

func (s *Server) identify(c *call, r route) (access.Grant, error) {
	scheme, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	if token == "" && r.token != nil {
		token = r.token(c.request)
	}
	if token != "" || s.Open() {
		s.refreshTokens(c.ctx)
	}
	if s.Open() {
		if err := checkLocal(c.request); err != nil {
			return access.Grant{Role: access.Public}, err
		} else if checkOwner(c.request) == nil {
			return access.Grant{Role: access.Organiser, Hash: access.Owner}, nil
		}
	}
	switch grant, valid := s.tokens.Find(access.Hash(token)); {
	case token == "":
		return access.Grant{Role: access.Public}, nil
	case valid:
		return grant, nil
	}
	return access.Grant{Role: access.Public}, fail(http.StatusUnauthorized, "the token is unknown or has been revoked")
}

// refreshTokens makes a new or revoked token count at once. While the topics
// cannot be reached, the last known tokens hold.
func (s *Server) refreshTokens(ctx context.Context) {
	if time.Now().UnixMilli() < s.staleUntil.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := s.tokens.Refresh(ctx); err != nil {
		s.Logger.Warn("using the last known tokens", zap.Error(err))
		s.staleUntil.Store(time.Now().Add(10 * time.Second).UnixMilli())
	}
}

// followTokens ends what a token has open as soon as it is revoked.
func (s *Server) followTokens(ctx context.Context) error {
	delays := backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0), backoff.WithMaxInterval(5*time.Second))
	return backoff.RetryNotify(func() error { return s.tokens.Follow(ctx) }, backoff.WithContext(delays, ctx),
		func(err error, _ time.Duration) { s.Logger.Warn("following the tokens", zap.Error(err)) })
}

// term ends when the grant with this hash does. Without one, there is nothing to revoke.
func (s *Server) term(hash string) context.Context {
	if hash == "" {
		return context.Background()
	}
	return s.tokens.Term(hash)
}

// peerKey leads, in a request's context, to the check of its connection's other end.
type peerKey struct{}

// checkOwner says why a request is not known to be from the account that runs the server.
func checkOwner(r *http.Request) error {
	// A bare proxy_pass adds no header, but most versions of nginx then speak HTTP/1.0.
	marks := []string{"Via", "X-Real-IP", "X-Forwarded-Host", "X-Forwarded-Proto"}
	if !r.ProtoAtLeast(1, 1) || slices.ContainsFunc(marks, func(name string) bool { return r.Header.Get(name) != "" }) {
		return errors.New("the call looks like one from a proxy")
	}
	check, _ := r.Context().Value(peerKey{}).(func() error)
	return check()
}

// checkLocal guards a server with no tokens against a browser that another site
// is steering, by a form, a script or a name that it has pointed at loopback.
func checkLocal(r *http.Request) error {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	proxied := r.Header.Get("X-Forwarded-For")+r.Header.Get("Forwarded") != ""
	if proxied || host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return fail(http.StatusForbidden, "with no tokens, this server answers only to localhost; make one with `scoreline tokens add --role organiser`")
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	if origin != "" && origin != "http://"+r.Host || site != "" && site != "same-origin" && site != "none" {
		return fail(http.StatusForbidden, "requests made by other web sites are refused")
	}
	return nil
}

// limiters holds the rate of uploads for each entrant, and for all other callers together.
type limiters struct{ byCaller sync.Map }

func (l *limiters) allow(c *call) error {
	key, perSecond, burst := "", 1000, 2000
	if c.caller.Role == access.Entrant {
		key, perSecond, burst = c.caller.Entrant, 2, 100
	}
	held, _ := l.byCaller.LoadOrStore(key, rate.NewLimiter(rate.Limit(perSecond), burst))
	if limiter, _ := held.(*rate.Limiter); !limiter.Allow() {
		c.Header().Set("Retry-After", "1")
		return fail(http.StatusTooManyRequests, "past the limit of %d uploads a second, after a burst of %d", perSecond, burst)
	}
	return nil
}
