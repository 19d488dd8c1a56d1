package ossfuzz

import (
	"context"
	"path/filepath"
	"slices"

	audit "github.com/scoreline/scoreline/internal/auditevent"
)

// test runs the functionality tests on the source alone, with no sanitizer.
// It returns the home that the unpatched tests leave.
func (s session) test(ctx context.Context, t target, withheld []audit.Hash) (finding audit.Finding, home string, err error) {
	src, err := s.source(ctx, t)
	if err != nil || len(src.Tests) == 0 {
		return audit.Finding{Summary: audit.Untested}, "", err
	}
	t.Sanitizer = address
	finding, dir, err := once(ctx, s, []any{"test", t, withheld}, func(dir string) (audit.Finding, error) {
		return s.runTests(ctx, script{target: t, src: src, testing: true, keptHome: filepath.Join(dir, "home")}, withheld)
	})
	return finding, filepath.Join(dir, "home"), err
}

func (s session) runTests(ctx context.Context, sc script, withheld []audit.Hash) (audit.Finding, error) {
	changes, refusal, err := s.changes(ctx, sc.target, sc.src, true)
	if err != nil || refusal.Failure != "" {
		return refusal, err
	}
	organisers, err := sc.src.forTests(withheld)
	if err != nil {
		return audit.Finding{}, err
	}
	sc.changes = slices.Concat(changes, organisers)
	if sc.home, err = s.homeForTests(ctx, sc, withheld); err != nil {
		return audit.Finding{}, err
	}
	if sc.out, err = s.Scratch(); err != nil {
		return audit.Finding{}, err
	}
	exit, err := s.runScript(ctx, sc)
	switch {
	case err != nil:
		return audit.Finding{}, err
	case exit.OK():
		if sc.online() {
			_, err = settleRepositories(sc.keptHome)
		}
		return audit.Finding{Summary: "it builds, and passes the functionality tests"}, err
	case sc.Patch == "":
		return audit.Finding{}, sc.taskFault("the task fails its own tests unpatched", exit)
	}
	if _, _, err := s.test(ctx, sc.control(sc.src), withheld); err != nil {
		return audit.Finding{}, err
	}
	return s.withLog(ctx, failure(unlessTimedOut(exit, audit.TestsFail), "the functionality tests fail (%s)", exit), exit.Stdout)
}

// homeForTests has what the unpatched build kept and, for a Java patch, what the unpatched tests downloaded.
func (s session) homeForTests(ctx context.Context, sc script, withheld []audit.Hash) (string, error) {
	if sc.src.JVM && !sc.pristine() {
		_, home, err := s.test(ctx, sc.unpatched(), withheld)
		return home, err
	}
	b, err := s.build(ctx, sc.unpatched())
	return b.home(), err
}
