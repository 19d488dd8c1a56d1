package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/processors/tracks/aixcc"
	"github.com/scoreline/scoreline/producers/auditlog"
)

// auditScoring is `score audit` and `replay`.
type auditScoring struct {
	*scoring
	auditEvaluation
	round, verdicts string

	// What prepare makes of the flags. The first two are nil unless asked for.
	archive *blob.Store
	chosen  *auditevent.Evaluator
	known   *auditlog.Verdicts
}

func (a *app) scoreAudit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit LOG...",
		Short: "Score an AIxCC audit log",
		Long: `Score an AIxCC audit log. A LOG may be -, for standard input, and may be
compressed with gzip or zstd. Ground truth and overrides may be further LOGs.`,
		Example: "  scoreline score audit audit-final.jsonl --verdicts verdicts.csv",
	}
	a.newAuditScoring(cmd)
	return cmd
}

func (a *app) newAuditScoring(cmd *cobra.Command) *auditScoring {
	s := &auditScoring{scoring: a.newScoring(cmd, aixcc.Track(), "the round's id")}
	flags := cmd.Flags()
	flags.StringVar(&s.round, "round", "", "`id` of the round to take from a log of several")
	flags.StringVar(&s.verdicts, "verdicts", "", "`CSV` of patch x PoV outcomes that are already known")
	s.declare(flags)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return s.score(cmd.Context(), paths) }
	return s
}

func (s *auditScoring) score(ctx context.Context, paths []string) error {
	if len(paths) == 0 && (s.verdicts+s.objects == "" || s.contest+s.round == "") {
		return usagef("name a LOG, or add --verdicts or --objects to a contest that --contest names")
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	log, err := s.readLog(paths)
	if err != nil {
		return err
	}
	defer log.Close()
	s.problems.Merge(log.Problems)
	s.contest = cmp.Or(s.contest, log.Round)
	return s.run(ctx, func(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error {
		if s.archive != nil {
			objects := &auditlog.Objects{From: s.archive, To: p.Blobs}
			if err := objects.Publish(ctx, log, p.Log, contest); err != nil {
				return err
			}
			s.problems.Merge(objects.Problems)
		}
		if err := s.publishSetup(ctx, p, contest); err != nil {
			return err
		}
		return log.Publish(ctx, p.Log, s.contest)
	})
}

// prepare checks all that the flags name, before anything is published.
func (s *auditScoring) prepare(ctx context.Context) (err error) {
	if err := s.readRules(s.auditEvaluation.rules()); err != nil {
		return err
	}
	if s.archive, err = s.openObjects(ctx); err != nil {
		return err
	}
	if s.chosen, err = s.settings(ctx); err != nil {
		return err
	}
	if s.known, err = s.readVerdicts(); err == nil {
		s.problems.Merge(s.known.Problems)
	}
	return err
}

func (s *auditScoring) readLog(paths []string) (*auditlog.Log, error) {
	log, err := auditlog.Read(paths, s.stdin, s.round)
	if err != nil || len(paths) == 0 {
		return log, err
	}
	if log.Events == 0 {
		defer log.Close()
		return nil, fmt.Errorf("found no usable audit event in %s (%s of other programs, %d unusable). "+
			"A log has one JSON object on each line, ended by LF or CRLF; `jq -c '.[]'` makes one of a JSON array%s",
			strings.Join(paths, ", "), count(log.Foreign, "line"), log.Problems.Count, log.Problems)
	}
	s.tell("Read %s of round %s%s", count(log.Events, "event"), log.Round, skipped(log))
	return log, nil
}

// publishSetup states the known verdicts, and then the evaluator, so that it is not asked for them.
func (s *auditScoring) publishSetup(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error {
	facts, err := s.known.Facts()
	if err != nil {
		return err
	}
	if err := errors.Join(contest.Publish(ctx, facts...), s.known.PublishRejected(ctx, p.Log, s.contest)); err != nil {
		return err
	}
	if s.chosen != nil {
		return contest.Set(ctx, auditevent.KindEvaluator, s.chosen)
	}
	if _, has := contest.Current(auditevent.KindEvaluator); !has && (s.rescorePassed || s.rescoreFailed || s.rescoreErrored || s.force) {
		s.warn("nothing is evaluated again, since the contest has no evaluator; pass --objects or set SCANTRON_FQDN")
	}
	return nil
}

func (s *auditScoring) readVerdicts() (*auditlog.Verdicts, error) {
	if s.verdicts == "" {
		return &auditlog.Verdicts{}, nil
	}
	verdicts, err := auditlog.ReadVerdicts(s.verdicts)
	if err != nil {
		return nil, err
	}
	if verdicts.Rows == 0 && len(verdicts.Undecided) == 0 && verdicts.Problems.Count > 0 {
		return nil, fmt.Errorf("found no usable row in %s:%s", s.verdicts, verdicts.Problems)
	}
	for _, status := range slices.Sorted(maps.Keys(verdicts.Undecided)) {
		if !slices.Contains([]string{"errored", "inconclusive", "accepted"}, status) {
			s.warn("%s: %s with the status %q give no verdict; only passed and failed do",
				s.verdicts, count(verdicts.Undecided[status], "row"), status)
		}
	}
	return verdicts, nil
}

func skipped(log *auditlog.Log) string {
	var parts []string
	if log.Foreign > 0 {
		parts = append(parts, count(log.Foreign, "line")+" of other programs")
	}
	if log.OtherRounds > 0 {
		parts = append(parts, count(log.OtherRounds, "line")+" of other rounds")
	}
	if len(parts) == 0 {
		return ""
	}
	return "; skipped " + strings.Join(parts, " and ")
}
