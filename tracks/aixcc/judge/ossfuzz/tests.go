package ossfuzz

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/internal/evaluator/commandcache"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// test runs the functionality tests on the source alone, with no sanitizer.
// It returns the home that the unpatched tests leave.
func (s session) test(ctx context.Context, t target, withheld []event.Hash) (finding event.Finding, home string, err error) {
	src, err := s.source(ctx, t)
	if err != nil || len(src.Tests) == 0 {
		return event.Finding{Summary: event.Untested}, "", err
	}
	t.Sanitizer = address
	finding, dir, err := once(ctx, s, []any{"test", t, withheld}, func(dir string) (event.Finding, error) {
		return s.runTests(ctx, script{target: t, src: src, testing: true, keptHome: filepath.Join(dir, "home")}, withheld)
	})
	return finding, filepath.Join(dir, "home"), err
}

func (s session) runTests(ctx context.Context, sc script, withheld []event.Hash) (event.Finding, error) {
	changes, refusal, err := s.changes(ctx, sc.target, sc.src, true)
	if err != nil || refusal.Failure != "" {
		return refusal, err
	}
	organisers, err := sc.src.forTests(withheld)
	if err != nil {
		return event.Finding{}, err
	}
	sc.changes = slices.Concat(changes, organisers)
	if sc.home, err = s.homeForTests(ctx, sc, withheld); err != nil {
		return event.Finding{}, err
	}
	if sc.out, err = s.Scratch(); err != nil {
		return event.Finding{}, err
	}
	exit, err := s.runCheaply(ctx, sc, organisers, withheld)
	switch {
	case err != nil:
		return event.Finding{}, err
	case exit.OK():
		if sc.online() {
			_, err = settleRepositories(sc.keptHome)
		}
		return event.Finding{Summary: "it builds, and passes the functionality tests"}, err
	case sc.Patch == "":
		return event.Finding{}, sc.taskFault("the task fails its own tests unpatched", exit)
	}
	if _, _, err := s.test(ctx, sc.control(sc.src), withheld); err != nil {
		return event.Finding{}, err
	}
	return s.withLog(ctx, failure(unlessTimedOut(exit, event.TestsFail), "the functionality tests fail (%s)", exit), exit.Stdout)
}

// runCheaply runs a C or C++ patch's tests with what the unpatched tests have configured and compiled.
// The clean way has the last word on a failure.
func (s session) runCheaply(ctx context.Context, sc script, organisers []unidiff.Change, withheld []event.Hash) (sandbox.Exit, error) {
	if sc.src.JVM || sc.Patch == "" {
		return s.runScript(ctx, sc)
	}
	cacheIn := func(dir string) commandcache.Cache { return commandcache.Cache(filepath.Join(dir, "cache")) }
	refusal, dir, err := once(ctx, s, []any{"test cache", sc.unpatched(), withheld}, func(dir string) (string, error) {
		found, err := s.tools(ctx, sc.Toolchain)
		if err != nil {
			return "", err
		}
		return cacheIn(dir).Fill(ctx, s.Work, found.CC, func() (sandbox.Spec, error) { return s.trialSpec(ctx, sc, organisers) })
	})
	if err != nil {
		return sandbox.Exit{}, err
	}
	if refusal != "" {
		s.Note("tested in a clean build, as " + refusal)
		return s.runScript(ctx, sc)
	}
	spec, err := s.trialSpec(ctx, sc, sc.changes)
	if err != nil {
		return sandbox.Exit{}, err
	}
	result, err := s.Run(ctx, cacheIn(dir).Over(spec))
	if err != nil {
		return sandbox.Exit{}, err
	}
	// No cache makes a test hang, and hours are not waited twice.
	if exit := result.Exits[0]; exit.OK() || outOfTime(exit) {
		s.Note("tested with what the unpatched tests configured and compiled")
		return exit, nil
	}
	return s.runScript(ctx, sc)
}

// homeForTests has what the unpatched build kept and, for a Java patch, what the unpatched tests downloaded.
func (s session) homeForTests(ctx context.Context, sc script, withheld []event.Hash) (string, error) {
	if sc.src.JVM && !sc.pristine() {
		_, home, err := s.test(ctx, sc.unpatched(), withheld)
		return home, err
	}
	b, err := s.build(ctx, sc.unpatched())
	return b.home(), err
}
