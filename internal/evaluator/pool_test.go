package evaluator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/internal/sandbox/image/imagetest"
	"github.com/scoreline/scoreline/schemas"
)

func newPool(dir string, workers int, run func(context.Context, *Work, string) (Outcome, error)) *Pool {
	return NewPool(Config{Evaluators: []Evaluator{Handle("test", run)}, Workers: workers, Dir: dir, Logger: zap.NewNop()})
}

func evaluate(t *testing.T, pool *Pool, spec string, attempt int) schemas.Verdict {
	t.Helper()
	verdict, err := pool.Evaluate(t.Context(), schemas.Job{Kind: "test", Spec: fmt.Appendf(nil, "%q", spec), Attempt: attempt})
	if err != nil {
		t.Error(err)
	}
	return verdict
}

func TestFaultsOfOursAreRetriedAndThenErrored(t *testing.T) {
	runs := map[string]int{}
	pool := newPool(t.TempDir(), 1, func(_ context.Context, _ *Work, spec string) (Outcome, error) {
		switch runs[spec]++; {
		case spec == "panics":
			panic("a bug")
		case spec == "lasting":
			return Outcome{}, Lasting(errors.New("no compiler"))
		case spec == "huge":
			return Outcome{Data: strings.Repeat("x", MaxOutcomeBytes)}, nil
		case spec == "persists" || spec == "passes" && runs[spec] == 1:
			return Outcome{}, errors.New("no disk")
		}
		return Outcome{Passed: spec == "passes"}, nil
	})
	for spec, want := range map[string]string{
		"passes": "passed 2", "fails": "failed 1", "persists": "errored 3", "lasting": "errored 1", "panics": "errored 1", "huge": "errored 1",
	} {
		if status := evaluate(t, pool, spec, 0).Status; fmt.Sprint(status, " ", runs[spec]) != want {
			t.Errorf("%s: %s after %d runs, want %s", spec, status, runs[spec], want)
		}
	}
}

func TestOneBuildServesAllJobsAndProcesses(t *testing.T) {
	var builds atomic.Int32
	run := func(ctx context.Context, work *Work, _ string) (Outcome, error) {
		dir, err := work.Shared(ctx, "key", func(dir string) error {
			builds.Add(1)
			return os.WriteFile(filepath.Join(dir, "program"), []byte("built"), 0o600)
		})
		if err != nil {
			return Outcome{}, err
		}
		content, err := os.ReadFile(filepath.Join(dir, "program"))
		return Outcome{Passed: string(content) == "built"}, err
	}
	dir := t.TempDir()
	var jobs sync.WaitGroup
	for range 3 {
		pool := newPool(dir, 2, run)
		for range 10 {
			jobs.Go(func() {
				if verdict := evaluate(t, pool, "", 0); verdict.Status != schemas.Passed {
					t.Errorf("verdict = %+v", verdict)
				}
			})
		}
	}
	if jobs.Wait(); builds.Load() != 1 {
		t.Errorf("%d builds, want 1", builds.Load())
	}
}

func TestAJobThatWaitsForABuildLendsItsWorker(t *testing.T) {
	entered, other := make(chan struct{}), make(chan struct{})
	pool := newPool(t.TempDir(), 2, func(ctx context.Context, work *Work, spec string) (Outcome, error) {
		if spec == "other" {
			close(other)
			return Outcome{}, nil
		}
		entered <- struct{}{}
		_, err := work.Shared(ctx, "key", func(string) error { <-other; return nil })
		return Outcome{Passed: true}, err
	})
	var jobs sync.WaitGroup
	for range 2 {
		jobs.Go(func() { evaluate(t, pool, "builds", 0) })
		<-entered
	}
	if verdict := evaluate(t, pool, "other", 0); verdict.Status != schemas.Failed {
		t.Errorf("verdict = %+v", verdict)
	}
	jobs.Wait()
}

func TestABrokenBuildIsTriedOncePerAttempt(t *testing.T) {
	builds := 0
	pool := newPool(t.TempDir(), 1, func(ctx context.Context, work *Work, _ string) (Outcome, error) {
		_, err := work.Shared(ctx, "key", func(string) error { builds++; return Lasting(errors.New("no zlib")) })
		return Outcome{}, err
	})
	for _, attempt := range []int{0, 0, 1, 1} {
		if verdict := evaluate(t, pool, "", attempt); verdict.Error != "no zlib" {
			t.Errorf("verdict = %+v", verdict)
		}
	}
	if builds != 2 {
		t.Errorf("%d builds, want 2", builds)
	}
}

func TestTheBuildCacheDropsLeftoversAndOldBuildsButNothingInUse(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "left-by-a-crash/files"), 0o700); err != nil {
		t.Fatal(err)
	}
	s := newBuildCache(dir, 10)
	for _, name := range []string{"used", "old", "new"} {
		_, release, _, err := s.get(name, "", func(dir string) error { return os.WriteFile(dir+"/file", make([]byte, 8), 0o600) })
		if err != nil {
			t.Fatal(err)
		}
		defer release()
		if name == "old" {
			release()
		}
	}
	s.limit = 1
	s.sweep()
	if left, _ := filepath.Glob(dir + "/*"); fmt.Sprint(left) != fmt.Sprint([]string{dir + "/new", dir + "/used"}) {
		t.Errorf("the buildCache holds %v", left)
	}
}

func TestAnImageIsUnpackedOnceEvenIfItOutgrowsTheBuildCache(t *testing.T) {
	blobs, err := blob.Open(t.Context(), t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	ref := imagetest.Image{Layers: [][]byte{imagetest.Layer(t, imagetest.File("bin/sh", strings.Repeat("x", 100)))}}.Layout(t)
	id, err := (&image.Store{Blobs: blobs, Dir: t.TempDir(), Progress: io.Discard}).Fetch(t.Context(), ref)
	if err != nil {
		t.Fatal(err)
	}
	builds, dir := 0, t.TempDir()
	pool := newPool(dir, 1, func(ctx context.Context, work *Work, id string) (Outcome, error) {
		if err := work.Enter(ctx, id); err != nil {
			return Outcome{}, err
		}
		_, err := work.Shared(ctx, "key", func(string) error { builds++; return nil })
		return Outcome{Passed: id == "" || image.Has(work.Image().Dir, "bin/sh")}, err
	})
	core, logs := observer.New(zap.InfoLevel)
	pool.config.Blobs, pool.config.Logger = blobs, zap.New(core)
	for _, spec := range []string{"", id, id} {
		evaluate(t, pool, spec, 0)
	}
	if builds != 2 {
		t.Errorf("%d builds, want one on the host and one in the image", builds)
	}
	pool.buildCache.limit = 10
	pool.buildCache.sweep()
	if verdict := evaluate(t, pool, id, 0); verdict.Status != schemas.Passed || logs.FilterMessage("unpacking an image").Len() != 2 {
		t.Errorf("want one unpacking before the sweep and one after; verdict = %+v, log = %v", verdict, logs.All())
	}
	if verdict := evaluate(t, pool, strings.Repeat("0", 64), 0); verdict.Status != schemas.Errored || !strings.Contains(verdict.Error, "again") {
		t.Errorf("verdict = %+v", verdict)
	}
}
