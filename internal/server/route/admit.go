package route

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
func (e *Env) admit(c *Call, r Route) (err error) {
	if r.Admit != nil {
		return r.Admit(c)
	}
	if c.Caller, err = e.Identify(c, r); err != nil {
		return err
	}
	switch role := c.Caller.Role; {
	case role == access.Organiser, slices.Contains(r.Roles, role), slices.Contains(r.Roles, access.Public):
		return nil
	case role == access.Public && e.Open():
		return Fail(http.StatusUnauthorized, "%v, so this needs a token; make one with `scoreline tokens add --role organiser`", checkOwner(c.Request))
	case role == access.Public:
		return Fail(http.StatusUnauthorized, "this needs a token, sent as `Authorization: Bearer TOKEN`")
	}
	return Fail(http.StatusForbidden, "a token for the role %s cannot do this", c.Caller.Role)
}

// Identify finds who is calling.
func (e *Env) Identify(c *Call, r Route) (access.Grant, error) {
	scheme, token, _ := strings.Cut(c.Request.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	if token == "" && r.Token != nil {
		token = r.Token(c.Request)
	}
	if token != "" || e.Open() {
		e.RefreshTokens(c.Ctx)
	}
	if e.Open() {
		if err := checkLocal(c.Request); err != nil {
			return access.Grant{Role: access.Public}, err
		} else if checkOwner(c.Request) == nil {
			return access.Grant{Role: access.Organiser, Hash: access.Owner}, nil
		}
	}
	switch grant, valid := e.tokens.Find(access.Hash(token)); {
	case token == "":
		return access.Grant{Role: access.Public}, nil
	case valid:
		return grant, nil
	}
	return access.Grant{Role: access.Public}, Fail(http.StatusUnauthorized, "the token is unknown or has been revoked")
}

// RefreshTokens makes a new or revoked token count at once. While the topics
// cannot be reached, the last known tokens hold.
func (e *Env) RefreshTokens(ctx context.Context) {
	if time.Now().UnixMilli() < e.staleUntil.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := e.tokens.Refresh(ctx); err != nil {
		e.Host.Config.Logger.Warn("using the last known tokens", zap.Error(err))
		e.staleUntil.Store(time.Now().Add(10 * time.Second).UnixMilli())
	}
}

// FollowTokens ends what a token has open as soon as it is revoked.
func (e *Env) FollowTokens(ctx context.Context) error {
	delays := backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0), backoff.WithMaxInterval(5*time.Second))
	return backoff.RetryNotify(func() error { return e.tokens.Follow(ctx) }, backoff.WithContext(delays, ctx),
		func(err error, _ time.Duration) { e.Host.Config.Logger.Warn("following the tokens", zap.Error(err)) })
}

// Term ends when the grant with this hash does. Without one, there is nothing to revoke.
func (e *Env) Term(hash string) context.Context {
	if hash == "" {
		return context.Background()
	}
	return e.tokens.Term(hash)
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
		return Fail(http.StatusForbidden, "with no tokens, this server answers only to localhost; make one with `scoreline tokens add --role organiser`")
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	if origin != "" && origin != "http://"+r.Host || site != "" && site != "same-origin" && site != "none" {
		return Fail(http.StatusForbidden, "requests made by other web sites are refused")
	}
	return nil
}

// limiters holds the rate of uploads for each entrant, and for all other callers together.
type limiters struct{ byCaller sync.Map }

func (l *limiters) allow(c *Call) error {
	key, perSecond, burst := "", 1000, 2000
	if c.Caller.Role == access.Entrant {
		key, perSecond, burst = c.Caller.Entrant, 2, 100
	}
	held, _ := l.byCaller.LoadOrStore(key, rate.NewLimiter(rate.Limit(perSecond), burst))
	if limiter, _ := held.(*rate.Limiter); !limiter.Allow() {
		c.Header().Set("Retry-After", "1")
		return Fail(http.StatusTooManyRequests, "past the limit of %d uploads a second, after a burst of %d", perSecond, burst)
	}
	return nil
}
