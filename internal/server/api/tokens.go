package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/organiser"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const (
	maxTokensAtOnce = 5000
	// tokensLock is the name of no contest.
	tokensLock = ""
)

// tokenRequest has the flags of `tokens add`.
type tokenRequest struct {
	Role    access.Role `json:"role,omitzero"`
	Entrant string      `json:"entrant,omitzero"`
	Roster  []string    `json:"roster,omitzero" jsonschema:"Entrants, each of whom gets a token"`
	Contest string      `json:"contest,omitzero"`
	Note    string      `json:"note,omitzero"`
}

type tokenEntry struct {
	ID      string      `json:"id"`
	Role    access.Role `json:"role"`
	Entrant string      `json:"entrant,omitzero"`
	Contest string      `json:"contest,omitzero"`
	Note    string      `json:"note,omitzero"`
	Created int64       `json:"created"`
	Revoked bool        `json:"revoked"`
	// Yours marks the token that the caller uses, or must use from now on.
	Yours bool `json:"yours,omitzero"`
	// Token is given once, as it is made.
	Token string `json:"token,omitzero"`
}

func entryOf(g access.Grant, callers string) tokenEntry {
	return tokenEntry{ID: g.ID(), Role: g.Role, Entrant: g.Entrant, Contest: g.Contest, Note: g.Note, Created: g.Created, Revoked: g.Revoked, Yours: g.Hash == callers}
}

func (s *Server) tokenRoutes() []route.Route {
	return []route.Route{
		{Pattern: "GET /v1/tokens", Summary: "List the tokens, without their secrets", Gives: []tokenEntry{}, Handle: s.tokens},
		{
			Pattern: "POST /v1/tokens", Summary: "Make tokens, and give them this once. The first ones include an organiser's, for the caller",
			Reads: tokenRequest{}, Gives: []tokenEntry{}, Status: http.StatusCreated, Handle: s.addTokens,
		},
		{Pattern: "DELETE /v1/tokens/{id}", Summary: "Revoke a token, unless it is the last organiser's", Gives: tokenEntry{}, Handle: s.revoke},
	}
}

func (s *Server) tokens(c *route.Call) error {
	all := []tokenEntry{}
	for _, g := range s.Grants() {
		all = append(all, entryOf(g, c.Caller.Hash))
	}
	return c.JSON(all, nil)
}

func (body tokenRequest) grants() ([]access.Grant, error) {
	for _, member := range [][2]string{{"contest", body.Contest}, {"note", body.Note}} {
		if err := schemas.CheckName(member[1]); member[1] != "" && err != nil {
			return nil, publish.Usagef("--%s %w", member[0], err)
		}
	}
	if len(body.Roster) > maxTokensAtOnce {
		return nil, publish.Usagef("--roster is past the limit of %d entrants", maxTokensAtOnce)
	}
	grant, err := organiser.PlanGrant(access.Grant{Role: body.Role, Entrant: body.Entrant, Contest: body.Contest, Note: body.Note}, len(body.Roster) > 0)
	if err != nil || len(body.Roster) == 0 {
		return []access.Grant{grant}, err
	}
	var grants []access.Grant
	for i, entrant := range body.Roster {
		if err := schemas.CheckName(entrant); err != nil {
			return nil, publish.Usagef("name %d of --roster %w", i+1, err)
		}
		grant.Entrant = entrant
		grants = append(grants, grant)
	}
	return grants, nil
}

func (s *Server) addTokens(c *route.Call) error {
	var body tokenRequest
	if err := c.ReadJSON(&body); err != nil {
		return err
	}
	grants, err := body.grants()
	if err != nil {
		return err
	}
	if err := organiser.CheckEntrants(c.Ctx, s.Pipeline.Topics, s.config.Tracks, body.Contest, grants); err != nil {
		return err
	}
	// The first token ends the standing of the server's own account, which then needs one too.
	first := c.Caller.Hash == access.Owner
	if first && grants[0].Role != access.Organiser {
		grants = append(grants, access.Grant{Role: access.Organiser, Note: access.LoginName()})
	}
	var made []tokenEntry
	var names []string
	for i := range grants {
		secret := access.Issue(&grants[i])
		entry := entryOf(grants[i], "")
		entry.Token, entry.Yours = secret, first && entry.Role == access.Organiser
		made, names = append(made, entry), append(names, describeGrant(grants[i]))
	}
	// The record comes first: if it failed afterwards, there would be tokens that nobody was given.
	if err := c.Record(body.Contest, "made %s", lookup.SomeOf(names)); err != nil {
		return err
	}
	return c.JSON(made, access.Store(c.Ctx, s.Pipeline.Log, grants))
}

func describeGrant(g access.Grant) string {
	if g.Entrant != "" {
		return fmt.Sprintf("the token %s of %s", g.ID(), g.Entrant)
	}
	return fmt.Sprintf("the %s's token %s", g.Role, g.ID())
}

func (s *Server) revoke(c *route.Call) error {
	defer s.Lock(tokensLock)()
	s.RefreshTokens(c.Ctx)
	grants := s.Grants()
	at := slices.IndexFunc(grants, func(g access.Grant) bool { return strings.EqualFold(g.ID(), c.Request.PathValue("id")) })
	if at < 0 {
		return route.Fail(http.StatusNotFound, "no token has this id")
	}
	grant := &grants[at]
	if grant.Revoked {
		return c.JSON(entryOf(*grant, c.Caller.Hash), nil)
	}
	grant.Revoked = true
	if !slices.ContainsFunc(grants, func(g access.Grant) bool { return g.Role == access.Organiser && !g.Revoked }) {
		return route.Fail(http.StatusConflict, "this is the last organiser's token; make another first")
	}
	if err := access.Store(context.WithoutCancel(c.Ctx), s.Pipeline.Log, []access.Grant{*grant}); err != nil {
		return err
	}
	return c.JSON(entryOf(*grant, c.Caller.Hash), c.Record(grant.Contest, "revoked %s", describeGrant(*grant)))
}
