// Package ossfuzz is the local evaluator of the aixcc track. It builds a task's
// harnesses as OSS-Fuzz does, once for each patch and sanitizer, and runs PoVs on them.
package ossfuzz

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/schemas"
)

// Evaluator runs jobs of kind auditevent.Local.
func Evaluator() evaluator.Evaluator {
	return evaluator.Handle(audit.Local, func(ctx context.Context, work *evaluator.Work, job audit.Job) (evaluator.Outcome, error) {
		if job.Version != audit.LocalVersion {
			return evaluator.Outcome{}, lasting("the job is for version %d of the local evaluator, and this worker has version %d", job.Version, audit.LocalVersion)
		}
		finding, err := session{work}.evaluate(ctx, job)
		return evaluator.Outcome{Passed: finding.Failure == "", Data: finding}, err
	})
}

// session is one attempt at a job.
type session struct{ *evaluator.Work }

// target is all that decides a build.
type target struct {
	Repo, Tooling, Patch audit.Hash
	Sanitizer            string
	Toolchain            audit.Toolchain
}

func (t target) unpatched() target {
	t.Patch = ""
	return t
}

func (s session) evaluate(ctx context.Context, job audit.Job) (audit.Finding, error) {
	t := target{Repo: job.Repo, Tooling: job.Tooling, Patch: job.Patch, Sanitizer: address, Toolchain: job.Toolchain}
	if job.PoV.Testcase == "" {
		b, err := s.build(ctx, t)
		if err != nil || b.Failure != "" {
			return b.Finding, err
		}
		if !job.Tests {
			return audit.Finding{Summary: "it builds"}, nil
		}
		return s.test(ctx, t)
	}
	t.Sanitizer = job.PoV.Sanitizer
	// Even a PoV that the log calls passed is tried unpatched: if it did not crash
	// with this compiler, every patch would seem to stop it.
	proof, err := s.prove(ctx, t.unpatched(), job.PoV)
	switch {
	case err != nil || proof.Failure != "":
		return proof, err
	case job.Patch != "":
		return s.tryPatch(ctx, t, job)
	case job.Base != "":
		t.Repo = job.Base
		return s.tryBase(ctx, t, job.PoV, proof)
	}
	return proof, nil
}

// prove finds whether a PoV crashes an unpatched build.
func (s session) prove(ctx context.Context, t target, pov audit.Input) (audit.Finding, error) {
	if pov.Architecture != "" && pov.Architecture != architecture {
		return failure(audit.BadPoV, "the architecture %q is not %s", pov.Architecture, architecture), nil
	}
	if !slices.Contains(sanitizers, pov.Sanitizer) {
		return failure(audit.BadPoV, "the sanitizer %q is none of %s", pov.Sanitizer, strings.Join(sanitizers, ", ")), nil
	}
	b, err := s.build(ctx, t)
	if err != nil {
		return audit.Finding{}, err
	}
	if !slices.Contains(b.Harnesses, pov.Fuzzer) {
		return failure(audit.BadPoV, "the task has no harness %q", pov.Fuzzer), nil
	}
	run, err := s.runUnpatched(ctx, b, pov, crashRuns)
	switch run.Failure {
	case audit.StillCrashes:
		run.Failure = ""
	case "":
		run = failure(audit.BadPoV, "it does not crash the unpatched %s", pov.Fuzzer)
	}
	return run, err
}

// tryBase keeps a proof only if the bug came with the task's change.
func (s session) tryBase(ctx context.Context, base target, pov audit.Input, proof audit.Finding) (audit.Finding, error) {
	b, err := s.build(ctx, base)
	if err != nil {
		return audit.Finding{}, fmt.Errorf("the base tree: %w", err)
	}
	if !slices.Contains(b.Harnesses, pov.Fuzzer) { // the change added it
		return proof, nil
	}
	run, err := s.runUnpatched(ctx, b, pov, calmRuns)
	switch run.Failure {
	case "":
		run = proof
	case audit.StillCrashes:
		run.Failure, run.Summary = audit.BadPoV, "it crashes the base tree too: "+run.Summary
	}
	return run, err
}

func (s session) tryPatch(ctx context.Context, t target, job audit.Job) (audit.Finding, error) {
	b, err := s.build(ctx, t)
	if err != nil || b.Failure != "" {
		return b.Finding, err
	}
	if !slices.Contains(b.Harnesses, job.PoV.Fuzzer) {
		return failure(audit.BadPatch, "with it, the build makes no harness %s", job.PoV.Fuzzer), nil
	}
	run, err := s.run(ctx, b, job.PoV, calmRuns)
	if err != nil || run.Failure != "" || !job.Tests {
		return run.Finding, err
	}
	return s.test(ctx, t)
}

// once does a step for all the jobs that give the same key. It returns the
// step's result and its folder.
func once[T any](ctx context.Context, s session, key []any, step func(dir string) (T, error)) (result T, dir string, err error) {
	const file = "result.json"
	dir, err = s.Shared(ctx, append(key, audit.Local, audit.LocalVersion), func(dir string) error {
		result, err := step(dir)
		if err != nil {
			return err
		}
		content, err := schemas.Marshal(result)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, file), content, 0o600)
	})
	if err != nil {
		return result, "", err
	}
	content, err := os.ReadFile(filepath.Join(dir, file))
	if err == nil {
		err = schemas.Unmarshal(content, &result)
	}
	return result, dir, err
}

const (
	maxSummaryBytes = 400
	logEndBytes     = 2000
)

// failure makes a finding whose summary is one short line, whatever it quotes.
func failure(kind audit.Failure, format string, args ...any) audit.Finding {
	text := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")
	return audit.Finding{Failure: kind, Summary: strings.ToValidUTF8(text[:min(len(text), maxSummaryBytes)], "\uFFFD")}
}

func (s session) withLog(ctx context.Context, finding audit.Finding, log []byte) (audit.Finding, error) {
	hash, err := s.Blobs.PutBytes(ctx, log)
	finding.Log = audit.Hash(hash)
	return finding, err
}

func lasting(format string, args ...any) error { return evaluator.Lasting(fmt.Errorf(format, args...)) }

func endOf(log []byte) string {
	return strings.ToValidUTF8(strings.TrimSpace(string(log[max(0, len(log)-logEndBytes):])), "\uFFFD")
}
