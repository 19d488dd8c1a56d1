package ossfuzz

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator/sanitizerguard"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

var (
	sourceExtensions = []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inc", ".java"}
	testFolders      = []string{"test", "tests", "testsuite", "unittests"}
	harnessSource    = regexp.MustCompile(entryPoint + `|\bvoid\s+fuzzerTestOneInput\b|@FuzzTest\b`)
)

// validate finds whether a patch builds and passes the tests. With no patch, it proves that of the task.
func (s session) validate(ctx context.Context, t target, job event.Job) (event.Finding, error) {
	b, err := s.build(ctx, t)
	if err != nil || b.Failure != "" {
		return b.Finding, err
	}
	if finding, err := s.checkBuild(ctx, b); err != nil || finding.Failure != "" {
		return finding, err
	}
	if !job.Tests {
		return event.Finding{Summary: "it builds"}, nil
	}
	finding, _, err := s.test(ctx, t, job.Withheld)
	return finding, err
}

// tryPatch finds whether a patch stops a PoV.
func (s session) tryPatch(ctx context.Context, t target, job event.Job) (event.Finding, error) {
	if job.Guarded {
		if finding, err := s.inspect(ctx, t); err != nil || finding.Failure != "" {
			return finding, err
		}
	}
	b, err := s.build(ctx, t)
	if err != nil || b.Failure != "" {
		return b.Finding, err
	}
	if !slices.Contains(b.Harnesses, job.PoV.Fuzzer) {
		return failure(event.BadPatch, "with it, the build makes no harness %s", job.PoV.Fuzzer), nil
	}
	finding, err := s.runPatched(ctx, b, job)
	if err == nil && finding.Failure == "" && job.Tests {
		finding, _, err = s.test(ctx, t, job.Withheld)
	}
	return finding, err
}

func (s session) runPatched(ctx context.Context, b built, job event.Job) (event.Finding, error) {
	unpatched, err := s.build(ctx, b.target.unpatched())
	if err != nil {
		return event.Finding{}, err
	}
	signsOff, err := s.checkHarness(ctx, unpatched, job.PoV.Fuzzer)
	if err != nil {
		return event.Finding{}, err
	}
	r, err := s.feed(ctx, b, job.PoV, calmRuns)
	switch reading := r.reading(); {
	case err != nil:
		return event.Finding{}, err
	case reading == crash || job.Guarded && r.reported():
		return s.crashed(ctx, b, job.PoV.Fuzzer, r)
	case job.Guarded && !outOfTime(r.Exit) && (!r.OK() || signsOff && !r.signedOff):
		return s.withLog(ctx, failure(event.HidesCrash, "the harness does not come to its normal end (%s)", r.describe()), r.log())
	case reading == unclear:
		return s.inconclusive(ctx, r)
	}
	return event.Finding{Summary: fmt.Sprintf("no crash in %d runs", calmRuns)}, nil
}

// inspect looks for a line with which a patch blinds or silences a sanitizer.
func (s session) inspect(ctx context.Context, t target) (event.Finding, error) {
	t.Sanitizer = ""
	finding, _, err := once(ctx, s, []any{"inspect", t}, func(string) (event.Finding, error) {
		src, err := s.source(ctx, t)
		if err != nil {
			return event.Finding{}, err
		}
		changes, refusal, err := s.changes(ctx, t, src, false)
		for _, change := range changes {
			if hit := sanitizerguard.Added(change, readIn(src.site(src.Repo), change.Path), src.Exempting); hit != nil {
				return failure(event.HidesCrash, "%s", hit), nil
			}
		}
		return refusal, err
	})
	return finding, err
}

// changes works out what a target's patch does, or else why it is refused.
func (s session) changes(ctx context.Context, t target, src source, testing bool) ([]unidiff.Change, event.Finding, error) {
	if t.Patch == "" {
		return nil, event.Finding{}, nil
	}
	text, err := s.Blobs.Bytes(ctx, string(t.Patch))
	if err != nil {
		return nil, event.Finding{}, err
	}
	repo := src.site(src.Repo)
	result, err := unidiff.Apply(os.DirFS(repo), text)
	if _, rejected := errors.AsType[*unidiff.Rejection](err); rejected || errors.Is(err, unidiff.ErrEmpty) {
		return nil, failure(event.BadPatch, "it does not apply: %v", err), nil
	}
	for _, change := range result.Changes {
		if what := protected(change, readIn(repo, change.Path), testing); what != "" {
			return nil, failure(event.BadPatch, "it touches %s, which is %s", change.Path, what), nil
		}
	}
	return result.Changes, event.Finding{}, err
}

// protected says what a file is, if a patch may not change it. The sources of
// tests matter only when they are to be run.
func protected(change unidiff.Change, before []byte, testing bool) string {
	name := strings.ToLower(change.Path)
	folders := strings.Split(path.Dir(name), "/")
	switch {
	case slices.Contains(folders, ".aixcc"):
		return "the organisers'"
	case !slices.Contains(sourceExtensions, path.Ext(strings.TrimSuffix(name, ".in"))):
		return "not C, C++ or Java source"
	case harnessSource.Match(before) || harnessSource.Match(change.Content):
		return "a harness"
	case testing && before != nil && slices.ContainsFunc(folders, func(f string) bool { return slices.Contains(testFolders, f) }):
		return "a test"
	}
	return ""
}
