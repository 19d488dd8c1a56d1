package aixcc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
)

// Audit is an AIxCC round's logs, and how its jobs are run.
type Audit struct {
	host.Common
	// Logs are paths, or - for Stdin.
	Logs  []string
	Stdin io.Reader
	// Round picks one of several. Verdicts is the path of outcomes that are already known.
	Round, Verdicts string
	// Those of these that are empty get their defaults, from the environment too.
	Evaluator, Objects string
	host.Environment

	// Switches are those of the original pipeline that were given, by their flags' names.
	Switches map[string]bool
}

// auditing is an Audit while it is read and published.
type auditing struct {
	host.Host
	Audit
	in *host.Batch
	// The first three are nil unless asked for.
	env     *host.Runtime
	archive *blob.Store
	chosen  *event.Evaluator
	known   *auditlog.Verdicts
}

// largeBytes is the size of logs that take about a twentieth of a second to read.
const largeBytes = 8 << 20

// Large implements host.Large. It is false for a pipe, and where an environment may have to be built.
func (audit Audit) Large() bool {
	var size int64
	for _, path := range audit.Logs {
		info, err := os.Stat(path)
		if path == "-" || err != nil || !info.Mode().IsRegular() {
			return false
		}
		size += info.Size()
	}
	return size >= largeBytes && audit.OnHost()
}

// Read reads the logs to their end.
func (audit Audit) Read(ctx context.Context, h host.Host) (*host.Batch, error) {
	if len(audit.Logs) == 0 && (audit.Verdicts+audit.Objects == "" && audit.OnHost() || audit.Contest+audit.Round == "") {
		return nil, publish.Usagef("name a LOG, or add --verdicts or --objects to a contest that --contest names")
	}
	s, err := prepare(ctx, h, audit)
	if err != nil {
		return nil, err
	}
	log, err := s.readLog(s.Logs)
	if err != nil {
		return nil, err
	}
	s.in.Problems.Merge(log.Problems)
	s.in.Closer = log.Close
	s.in.Publisher = func(ctx context.Context, p *deployment.Topics, contest *publish.Contest) error {
		if s.copiesObjects() {
			objects := s.objects(p.Blobs, contest)
			if err := objects.Publish(ctx, log, p.Log, contest); err != nil {
				return err
			}
			s.in.Problems.Merge(objects.Problems)
		}
		if err := s.publishSetup(ctx, p, contest); err != nil {
			return err
		}
		return log.Publish(ctx, p.Log, contest.Name())
	}
	return s.in.Named(log.Round)
}

// prepare checks all but the logs.
func prepare(ctx context.Context, h host.Host, audit Audit) (s *auditing, err error) {
	s = &auditing{Host: h, Audit: audit}
	if s.in, err = h.NewBatch(event.Track, audit.Common, audit.rules()); err != nil {
		return nil, err
	}
	if s.archive, err = s.openObjects(ctx); err != nil {
		return nil, err
	}
	if s.chosen, err = s.settings(ctx); err != nil {
		return nil, err
	}
	if s.known, err = s.readVerdicts(); err == nil {
		s.in.Problems.Merge(s.known.Problems)
	}
	return s, err
}

func (s *auditing) readLog(paths []string) (*auditlog.Log, error) {
	log, err := auditlog.Read(paths, s.Stdin, s.Round)
	if err != nil || len(paths) == 0 {
		return log, err
	}
	if log.Events == 0 {
		defer log.Close()
		return nil, fmt.Errorf("found no usable audit event in %s (%s of other programs, %d unusable). "+
			"A log has one JSON object on each line, ended by LF or CRLF; `jq -c '.[]'` makes one of a JSON array%s",
			strings.Join(paths, ", "), report.Count(log.Foreign, "line"), log.Problems.Count, log.Problems)
	}
	s.Tell("Read %s of round %s%s", report.Count(log.Events, "event"), log.Round, skipped(log))
	return log, nil
}

// publishSetup states the known verdicts, and then the evaluator, so that it is not asked for them.
func (s *auditing) publishSetup(ctx context.Context, p *deployment.Topics, contest *publish.Contest) error {
	facts, err := s.known.Facts()
	if err != nil {
		return err
	}
	if err := errors.Join(contest.Publish(ctx, facts...), s.known.PublishRejected(ctx, p.Log, contest.Name())); err != nil {
		return err
	}
	if s.chosen != nil {
		return contest.Set(ctx, event.KindEvaluator, s.chosen)
	}
	if _, has := contest.Current(event.KindEvaluator); !has && (s.Switches["rescore-passed"] || s.Switches["rescore-failed"] || s.Switches["rescore-errored"] || s.Force) {
		s.Warn("nothing is evaluated again, since the contest has no evaluator; pass --objects or set SCANTRON_FQDN")
	}
	return nil
}

func (s *auditing) readVerdicts() (*auditlog.Verdicts, error) {
	if s.Verdicts == "" {
		return &auditlog.Verdicts{}, nil
	}
	verdicts, err := auditlog.ReadVerdicts(s.Verdicts)
	if err != nil {
		return nil, err
	}
	if verdicts.Rows == 0 && len(verdicts.Undecided) == 0 && verdicts.Problems.Count > 0 {
		return nil, fmt.Errorf("found no usable row in %s:%s", s.Verdicts, verdicts.Problems)
	}
	for _, status := range slices.Sorted(maps.Keys(verdicts.Undecided)) {
		if !slices.Contains([]string{"errored", "inconclusive", "accepted"}, status) {
			s.Warn("%s: %s with the status %q give no verdict; only passed and failed do",
				s.Verdicts, report.Count(verdicts.Undecided[status], "row"), status)
		}
	}
	return verdicts, nil
}

func skipped(log *auditlog.Log) string {
	var parts []string
	if log.Foreign > 0 {
		parts = append(parts, report.Count(log.Foreign, "line")+" of other programs")
	}
	if log.OtherRounds > 0 {
		parts = append(parts, report.Count(log.OtherRounds, "line")+" of other rounds")
	}
	if len(parts) == 0 {
		return ""
	}
	return "; skipped " + strings.Join(parts, " and ")
}
