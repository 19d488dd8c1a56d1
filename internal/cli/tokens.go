package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/organiser"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/producers/publish"
)

func (a *app) tokens() *cobra.Command {
	return console.Parent("tokens", "Make, list and revoke the API's tokens", a.tokensAdd(), a.tokensList(), a.tokensRevoke())
}

func (a *app) tokensAdd() *cobra.Command {
	var grant access.Grant
	var role, roster string
	cmd := &cobra.Command{
		Use: "add [ROLE]", Short: "Make tokens, and print them this once", Args: console.Operands,
		Example: "  scoreline tokens add --role organiser\n  scoreline tokens add --roster class.csv --contest term --format csv",
	}
	cmd.Flags().StringVar(&role, "role", "", "`organiser|entrant|worker` (default: entrant, with --entrant or --roster)")
	cmd.Flags().StringVar(&grant.Entrant, "entrant", "", "`name` of the entrant")
	cmd.Flags().StringVar(&roster, "roster", "", "make one for each entrant in this `CSV`")
	cmd.Flags().StringVar(&grant.Contest, "contest", "", "limit an entrant's token to the contest of this `name`")
	cmd.Flags().StringVar(&grant.Note, "note", "", "`text` to remember it by")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		grant.Role = access.Role(cmp.Or(strings.Join(args, ""), role))
		grants, err := a.planGrants(grant, roster)
		if err != nil {
			return err
		}
		table := report.Table{Columns: []string{"id", "role", "entrant", "contest", "token"}}
		for i := range grants {
			token := access.Issue(&grants[i])
			table.Add(grants[i].ID(), string(grants[i].Role), grants[i].Entrant, grants[i].Contest, token)
		}
		return deployment.WithTopics(cmd.Context(), a.Config, func(p *deployment.Topics) error {
			if err := organiser.CheckEntrants(cmd.Context(), p, a.tracks, grant.Contest, grants); err != nil {
				return err
			}
			if err := access.Store(cmd.Context(), p.Log, grants); err != nil {
				return err
			}
			return a.Print(table)
		})
	}
	return cmd
}

func (a *app) planGrants(grant access.Grant, rosterFile string) ([]access.Grant, error) {
	grant, err := organiser.PlanGrant(grant, rosterFile != "")
	if err != nil || rosterFile == "" {
		return []access.Grant{grant}, err
	}
	at := slices.IndexFunc(a.tracks, func(t track.Track) bool { return t.Roster.Read != nil })
	if at < 0 {
		return nil, publish.Usagef("no track has rosters")
	}
	names, err := a.tracks[at].Roster.Read(rosterFile)
	var grants []access.Grant
	for _, grant.Entrant = range names {
		grants = append(grants, grant)
	}
	return grants, err
}

func (a *app) withTokens(ctx context.Context, use func(*deployment.Topics, []access.Grant) error) error {
	return deployment.WithTopics(ctx, a.Config, func(p *deployment.Topics) error {
		book, err := access.Open(ctx, p.Log)
		if err != nil {
			return err
		}
		return use(p, book.All())
	})
}

func (a *app) tokensList() *cobra.Command {
	return &cobra.Command{Use: "list", Short: "List the tokens, without their secrets", Args: console.Operands, RunE: func(cmd *cobra.Command, _ []string) error {
		return a.withTokens(cmd.Context(), func(_ *deployment.Topics, grants []access.Grant) error {
			table := report.Table{Columns: []string{"id", "role", "entrant", "contest", "created", "revoked", "note"}}
			for _, g := range grants {
				table.Add(g.ID(), string(g.Role), g.Entrant, g.Contest, time.UnixMilli(g.Created).UTC(), g.Revoked, g.Note)
			}
			return a.Print(table)
		})
	}}
}

func (a *app) tokensRevoke() *cobra.Command {
	return &cobra.Command{Use: "revoke ID...", Short: "Revoke tokens, by id or by the token itself", Args: console.Operands, RunE: func(cmd *cobra.Command, ids []string) error {
		return a.withTokens(cmd.Context(), func(p *deployment.Topics, grants []access.Grant) error {
			var revoked []access.Grant
			for i, id := range ids {
				at := slices.IndexFunc(grants, func(g access.Grant) bool { return strings.EqualFold(g.ID(), id) || g.Hash == access.Hash(id) })
				if at < 0 {
					return fmt.Errorf("argument %d is no token's id; `scoreline tokens list` has them", i+1)
				}
				grants[at].Revoked = true
				revoked = append(revoked, grants[at])
			}
			if err := access.Store(cmd.Context(), p.Log, revoked); err != nil {
				return err
			}
			a.Tell("Revoked %s", report.Count(len(revoked), "token"))
			return nil
		})
	}}
}
