package organiser

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// PlanGrant completes what a token is asked for, or says what is wrong with it.
// With roster, it is the pattern for the tokens of a list of entrants.
func PlanGrant(grant access.Grant, roster bool) (access.Grant, error) {
	grant.Role = access.Role(strings.Replace(strings.ToLower(string(grant.Role)), "organizer", "organiser", 1)) //nolint:misspell // both are typed
	named := grant.Entrant != "" || roster
	if grant.Role == "" && named {
		grant.Role = access.Entrant
	}
	switch {
	case !slices.Contains([]access.Role{access.Organiser, access.Entrant, access.Worker}, grant.Role):
		return grant, publish.Usagef("--role must be organiser, entrant or worker")
	case grant.Role != access.Entrant && (named || grant.Contest != ""):
		return grant, publish.Usagef("--entrant, --roster and --contest are for entrants' tokens; any other is for all contests")
	case grant.Role == access.Entrant && (grant.Entrant != "") == roster:
		return grant, publish.Usagef("an entrant's token needs either --entrant or --roster")
	case grant.Entrant != "" && schemas.CheckName(grant.Entrant) != nil:
		return grant, publish.Usagef("--entrant %w", schemas.CheckName(grant.Entrant))
	}
	return grant, nil
}

// CheckEntrants refuses a token for someone who is not on its contest's roster.
func CheckEntrants(ctx context.Context, p *deployment.Topics, tracks track.List, name string, grants []access.Grant) error {
	if name == "" {
		return nil
	}
	contest, err := p.Contest(ctx, name, "")
	if errors.Is(err, publish.ErrNoContest) { // tokens may come first
		return nil
	} else if err != nil {
		return err
	}
	check := tracks.Find(contest.Track()).Roster.Check
	if check == nil {
		return nil
	}
	var names []string
	for _, grant := range grants {
		names = append(names, grant.Entrant)
	}
	return check(contest, names)
}
