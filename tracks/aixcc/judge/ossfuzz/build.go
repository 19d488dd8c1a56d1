package ossfuzz

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// built is what build.sh made, or why the patch does not build.
type built struct {
	event.Finding
	Harnesses []string
	// Unchanged are those of them that run just as the unpatched build's do.
	Unchanged []string
	// Repositories are the folders of $OUT into which Maven downloaded.
	Repositories []string

	target target
	src    source
	dir    string
}

func (b built) out() string  { return filepath.Join(b.dir, "out") }
func (b built) home() string { return filepath.Join(b.dir, "home") }

// build fails with an error, and never a finding, if the task is at fault.
func (s session) build(ctx context.Context, t target) (built, error) {
	src, err := s.source(ctx, t)
	if err != nil {
		return built{}, err
	}
	b, dir, err := once(ctx, s, []any{"build", t}, func(dir string) (built, error) {
		return s.compile(ctx, built{target: t, src: src, dir: dir})
	})
	b.target, b.src, b.dir = t, src, dir
	return b, err
}

func (s session) compile(ctx context.Context, b built) (_ built, err error) {
	t := b.target
	sc := script{target: t, src: b.src, home: b.src.site("root"), keptHome: b.home(), out: b.out()}
	if sc.changes, b.Finding, err = s.changes(ctx, t, b.src, false); err != nil || b.Failure != "" {
		return b, err
	}
	switch {
	case !b.src.JVM && t.pristine():
		sc.recording = b.recording()
	case !b.src.JVM:
		if done, err := s.rebuild(ctx, &b, sc); done || err != nil {
			return b, err
		}
	case !t.pristine():
		first, err := s.build(ctx, t.unpatched())
		if err != nil {
			return b, err
		}
		sc.home = first.home()
		for _, folder := range first.Repositories {
			sc.seeds = append(sc.seeds, filepath.Join(first.out(), folder))
		}
		if done, err := s.recompile(ctx, &b, first, sc); done || err != nil {
			return b, err
		}
	}
	exit, err := s.runScript(ctx, sc)
	switch {
	case err != nil:
		return b, err
	case !exit.OK():
		b.Finding, err = s.blameBuild(ctx, sc, exit)
		return b, err
	case sc.online():
		if _, err := settleRepositories(b.home()); err != nil {
			return b, err
		}
		if b.Repositories, err = settleRepositories(b.out()); err != nil {
			return b, err
		}
	}
	if b.Harnesses, err = harnessesIn(b.out()); err == nil && len(b.Harnesses) == 0 && t.Patch == "" {
		err = sc.taskFault("the task's build.sh leaves no harness in $OUT", exit)
	}
	return b, err
}

var compilerError = regexp.MustCompile(`(?m)^.*(\berror:|undefined reference|\[ERROR\] .*\.java).*$`)

func (s session) blameBuild(ctx context.Context, sc script, exit sandbox.Exit) (event.Finding, error) {
	if sc.Patch == "" {
		found, err := s.tools(ctx, sc.Toolchain)
		if err != nil {
			return event.Finding{}, err
		}
		with := fmt.Sprintf("%s and the %s sanitizer", found.Version, sc.Sanitizer)
		if sc.src.JVM {
			with = found.Java
		}
		return event.Finding{}, sc.taskFault("the task does not build unpatched, with "+with, exit)
	}
	if _, err := s.build(ctx, sc.control(sc.src)); err != nil {
		return event.Finding{}, err
	}
	cause := exit.String()
	if line := compilerError.Find(exit.Stdout); line != nil && !exit.Exceeded.OfFiles() {
		cause = string(line)
	}
	return s.withLog(ctx, failure(unlessTimedOut(exit, event.BadPatch), "it does not build: %s", cause), exit.Stdout)
}

func outOfTime(exit sandbox.Exit) bool {
	return exit.Exceeded == sandbox.WallLimit || exit.Exceeded == sandbox.CPULimit
}

func unlessTimedOut(exit sandbox.Exit, kind event.Failure) event.Failure {
	if outOfTime(exit) {
		return event.TimedOut
	}
	return kind
}
