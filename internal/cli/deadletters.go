package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/letters"
	"github.com/scoreline/scoreline/internal/format/meter"
	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const shortID = 12

func (a *app) deadLetters() *cobra.Command {
	var contest string
	columns := []string{"contest", "stage", "source", "reason", "excerpt", "id"}
	cmd := a.listing("deadletters", "List the records that could not be used", columns,
		func(ctx context.Context, p *deployment.Pipeline, table *report.Table) error {
			all, err := p.Store.DeadLetters(ctx, contest)
			for _, d := range all {
				table.Add(d.Contest, d.Stage, d.Source, d.Reason, d.Excerpt, d.ID[:min(shortID, len(d.ID))])
			}
			if a.Format == report.Text { // an excerpt can fill a screen
				table.Columns = slices.Delete(slices.Clone(columns), 4, 5)
				for i, row := range table.Rows {
					table.Rows[i] = slices.Delete(row, 4, 5)
				}
			}
			return err
		})
	cmd.PersistentFlags().StringVar(&contest, "contest", "", "only this contest's")
	cmd.AddCommand(a.showLetter(&contest), a.retryLetters(&contest), a.dismissLetters(&contest))
	return cmd
}

// pickLetters finds letters by the start of their ids. With none, it gives all.
func pickLetters(ctx context.Context, p *deployment.Pipeline, contest string, ids []string) ([]schemas.DeadLetter, error) {
	all, err := p.Store.DeadLetters(ctx, contest)
	if err != nil || len(ids) == 0 {
		return all, err
	}
	var picked []schemas.DeadLetter
	for _, id := range ids {
		found := slices.DeleteFunc(slices.Clone(all), func(d schemas.DeadLetter) bool { return !strings.HasPrefix(d.ID, strings.ToLower(id)) })
		if len(found) != 1 {
			return nil, fmt.Errorf("%q names %s, not one; `scoreline deadletters` lists them", id, report.Count(len(found), "dead letter"))
		}
		picked = append(picked, found[0])
	}
	return picked, nil
}

func (a *app) showLetter(contest *string) *cobra.Command {
	return a.Asking("show ID", "Print a dead letter's whole record, to be corrected", func(ctx context.Context, p *deployment.Pipeline, args []string) error {
		picked, err := pickLetters(ctx, p, *contest, args)
		if err := errors.Join(err, p.NeedLog()); err != nil {
			return err
		}
		record, err := letters.Record(ctx, p.Log, picked[0])
		if err != nil {
			return err
		}
		if meter.IsTerminal(a.Stdout) {
			record.Value = []byte(report.Lines(string(record.Value)))
		}
		_, err = fmt.Fprintf(a.Stdout, "%s\n", record.Value)
		return err
	})
}

// settleLetters lets settle publish for some letters, and waits for the pipeline.
func (a *app) settleLetters(ctx context.Context, contest string, ids []string, settle func(context.Context, *deployment.Pipeline, []schemas.DeadLetter) error) error {
	if err := a.Config.CheckExists(); err != nil {
		return err
	}
	return a.With(ctx, deployment.Scorer, func(p *deployment.Pipeline) error {
		picked, err := pickLetters(ctx, p, contest, ids)
		if err != nil {
			return err
		}
		return a.Process(ctx, p, deployment.WaitRequest{Contest: contest, Publish: func(ctx context.Context) error { return settle(ctx, p, picked) }})
	})
}

func (a *app) retryLetters(contest *string) *cobra.Command {
	var fixed string
	var fix letters.Fix
	cmd := &cobra.Command{Use: "retry [ID...]", Short: "Publish again the records that can now be used", Args: console.Operands}
	cmd.Flags().StringVar(&fixed, "with", "", "a `file` that holds one letter's record, corrected")
	cmd.Flags().StringVar(&fix.Contest, "into", "", "file audit lines under this `contest`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if fixed != "" {
			if len(args) != 1 {
				return publish.Usagef("--with needs exactly one ID")
			}
			content, err := os.ReadFile(fixed)
			if err != nil {
				return err
			}
			fix.Value = append([]byte{}, bytes.TrimSpace(text.TrimMark(content))...)
		}
		var outcome letters.Outcome
		err := a.settleLetters(cmd.Context(), *contest, args, func(ctx context.Context, p *deployment.Pipeline, picked []schemas.DeadLetter) (err error) {
			outcome, err = letters.Retry(ctx, p.Log, a.Config.Tracks, picked, fix)
			return err
		})
		if err != nil {
			return err
		}
		if a.Tell("Retried %s", report.Count(outcome.Retried, "dead letter")); outcome.Left.Count == 0 {
			return nil
		}
		err = fmt.Errorf("%s still cannot be used:%s", report.Count(outcome.Left.Count, "record"), outcome.Left)
		if outcome.Retried == 0 {
			return err
		}
		a.Warn("%v", err)
		return nil
	}
	return cmd
}

func (a *app) dismissLetters(contest *string) *cobra.Command {
	return &cobra.Command{
		Use: "dismiss [ID...]", Short: "Take off the list these letters, or all of one --contest", Args: console.Operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && *contest == "" {
				return publish.Usagef("name some IDs, or a --contest")
			}
			return a.settleLetters(cmd.Context(), *contest, args, func(ctx context.Context, p *deployment.Pipeline, picked []schemas.DeadLetter) error {
				a.Tell("Dismissing %s", report.Count(len(picked), "dead letter"))
				return letters.Dismiss(ctx, p.Log, picked)
			})
		},
	}
}
