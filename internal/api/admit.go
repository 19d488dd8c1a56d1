package api

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/scoreline/scoreline/internal/access"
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
	switch grant, valid := s.tokens.Find(access.Hash(token)); {
	case s.Open():
		return access.Grant{Role: access.Organiser}, checkLocal(c.request)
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
