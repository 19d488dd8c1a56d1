// Package ossfuzz is the local evaluator of the aixcc track. It builds a task's
// harnesses as OSS-Fuzz does, once for each patch and sanitizer, and runs PoVs on them.
package ossfuzz

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// Evaluator runs jobs of kind event.Local.
func Evaluator() evaluator.Evaluator {
	return evaluator.Handle(event.Local, func(ctx context.Context, work *evaluator.Work, job event.Job) (evaluator.Outcome, error) {
		if job.Version != event.LocalVersion {
			return evaluator.Outcome{}, lasting("the job is for version %d of the local evaluator, and this worker has version %d", job.Version, event.LocalVersion)
		}
		finding, err := session{work}.evaluate(ctx, job)
		return evaluator.Outcome{Passed: finding.Failure == "", Data: finding}, err
	})
}

// session is one attempt at a job.
type session struct{ *evaluator.Work }

// target is all that decides a build.
type target struct {
	Repo, Tooling, Patch event.Hash
	// Project is set for a base tree, which takes its head's.
	Project, Sanitizer string
	Toolchain          event.Toolchain
	// Control has no patch, but is built and tested in the way that patches are.
	Control bool
}

func (t target) pristine() bool { return t.Patch == "" && !t.Control }

func (t target) unpatched() target {
	t.Patch, t.Control = "", false
	return t
}

// control is what must succeed before a failure is a patch's own.
func (t target) control(src source) target {
	t.Patch, t.Control = "", src.JVM
	return t
}

func (s session) evaluate(ctx context.Context, job event.Job) (event.Finding, error) {
	if err := s.RequireSandbox(job.Toolchain.Unconfined); err != nil {
		return event.Finding{}, err
	}
	if job.Toolchain.RootFS != "" {
		s.Use(sandbox.Image{Dir: job.Toolchain.RootFS})
	} else if err := s.Enter(ctx, string(job.Toolchain.Image)); err != nil {
		return event.Finding{}, err
	}
	t := target{Repo: job.Repo, Tooling: job.Tooling, Patch: job.Patch, Sanitizer: job.PoV.Sanitizer, Toolchain: job.Toolchain}
	src, err := s.source(ctx, t)
	if err == nil {
		err = s.requireTools(ctx, job.Toolchain, src.project)
	}
	if err != nil {
		return event.Finding{}, err
	}
	if job.PoV.Testcase == "" {
		t.Sanitizer = address
		return s.validate(ctx, t, job)
	}
	// Even a PoV that the log calls passed is tried unpatched: if it did not crash
	// with this compiler, every patch would seem to stop it.
	proof, err := s.prove(ctx, t.unpatched(), src.project, job.PoV)
	switch {
	case err != nil || proof.Failure != "":
		return proof, err
	case job.Patch != "":
		return s.tryPatch(ctx, t, job)
	case job.Base != "":
		t.Repo, t.Project = job.Base, src.Name
		return s.tryBase(ctx, t, job.PoV, proof)
	}
	return proof, nil
}

// once does a step for all the jobs that give the same key. It returns the
// step's result and its folder.
func once[T any](ctx context.Context, s session, key []any, step func(dir string) (T, error)) (result T, dir string, err error) {
	const file = "result.json"
	dir, err = s.Shared(ctx, append(key, event.Local, event.LocalVersion), func(dir string) error {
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
func failure(kind event.Failure, format string, args ...any) event.Finding {
	text := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")
	return event.Finding{Failure: kind, Summary: strings.ToValidUTF8(text[:min(len(text), maxSummaryBytes)], "\uFFFD")}
}

func (s session) withLog(ctx context.Context, finding event.Finding, log []byte) (event.Finding, error) {
	hash, err := s.Blobs.PutBytes(ctx, log)
	finding.Log = event.Hash(hash)
	return finding, err
}

func lasting(format string, args ...any) error { return evaluator.Lasting(fmt.Errorf(format, args...)) }

// endOf returns the last lines of a log. Parallel builds go on after their first error, so that comes before them.
func endOf(log []byte) string {
	start := max(0, len(log)-logEndBytes)
	if at := bytes.IndexByte(log[start:], '\n'); start > 0 && at >= 0 && start+at+1 < len(log) {
		start += at + 1
	}
	end := string(log[start:])
	if at := compilerError.FindIndex(log); at != nil && at[0] < start {
		end = fmt.Sprintf("%.*s\n[...]\n%s", maxSummaryBytes, log[at[0]:at[1]], end)
	}
	return strings.ToValidUTF8(strings.TrimSpace(end), "\uFFFD")
}
