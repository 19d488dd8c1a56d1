package memcheck

import (
	"context"
	"errors"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/labevent"
	"github.com/scoreline/scoreline/internal/sandbox"
)

var errUnwritten = errors.New("memory checks are not written yet")

// Check returns a Finding for each process, or nil if the checker is Off. An
// error is our fault. Faults hold only what counts, given Subject.Strict.
func Check(ctx context.Context, work *evaluator.Work, checker labevent.Checker, subject Subject) ([]Finding, error) {
	if checker.Mode == labevent.Off || checker.Mode == "" {
		return nil, nil
	}
	return nil, evaluator.Lasting(errUnwritten)
}

// Resolve turns "auto", "sanitizers", "valgrind" or "off" into a proved checker
// for a family. A family other than "c" and "c++" gets Off.
func Resolve(ctx context.Context, box *sandbox.Sandbox, mode, family string) (labevent.Checker, error) {
	if mode == labevent.Off || family != "c" && family != "c++" {
		return labevent.Checker{Mode: labevent.Off}, nil
	}
	return labevent.Checker{}, errUnwritten
}
