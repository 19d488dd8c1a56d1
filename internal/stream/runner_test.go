package stream_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/schemas"
)

var errInjected = errors.New("injected fault")

// hook is called before each step of the work, and fails it by returning an error.
type hook func(step string) error

func noFault(string) error { return nil }

// copier holds values back until its flush, so reusing one after a failure shows.
type copier struct {
	before hook
	held   [][]byte
}

func (c *copier) Take(_ context.Context, record stream.Record, out *stream.Output) error {
	if strings.HasPrefix(string(record.Value), "bad") {
		out.Reject(record, record.Key, errors.New("it is bad"))
		return nil
	}
	c.held = append(c.held, record.Value)
	return c.before("take")
}

func (c *copier) Flush(_ context.Context, out *stream.Output) error {
	for _, value := range c.held {
		out.Emit(stream.Record{Topic: logtest.OtherTopic, Value: value})
	}
	c.held = nil
	return c.before("flush")
}

func copyStage(before hook) stream.Stage {
	return stream.Stage{
		Name: "copy", Group: "copy", Topics: []string{logtest.Topic}, FlushBytes: 1 << 20,
		Open: func() stream.Processor { return &copier{before: before} },
	}
}

type hookedLog struct {
	stream.Log
	before hook
}

func (l hookedLog) Append(ctx context.Context, records []stream.Record) error {
	if err := l.before("publish"); err != nil {
		return err
	}
	return l.Log.Append(ctx, records)
}

func (l hookedLog) Join(ctx context.Context, group string, topics []string, work func(context.Context, stream.Claim) error) error {
	return l.Log.Join(ctx, group, topics, func(ctx context.Context, claim stream.Claim) error {
		commit := claim.Commit
		claim.Commit = func(ctx context.Context, next int64) error {
			if err := l.before("commit"); err != nil {
				return err
			}
			return commit(ctx, next)
		}
		return work(ctx, claim)
	})
}

func give(t *testing.T, log stream.Log, values ...string) {
	t.Helper()
	logtest.Must(t, log.Append(t.Context(), logtest.Keyed("contest", values...)))
}

func copied(t *testing.T, log stream.Log) string {
	t.Helper()
	var all []byte
	for _, record := range logtest.ReadAll(t, log, logtest.OtherTopic) {
		all = append(all, record.Value...)
	}
	return string(all)
}

func wantLag(t *testing.T, log stream.Log, stage stream.Stage, want int64) {
	t.Helper()
	if lag, err := stream.Lag(t.Context(), log, stage); err != nil || lag != want {
		t.Errorf("lag = %d, %v; want %d", lag, err, want)
	}
}

func TestFailureReplaysFromTheLastCommit(t *testing.T) {
	// Only a failed commit repeats output, since it alone comes after publishing.
	for step, want := range map[string]string{"take": "abc", "flush": "abc", "publish": "abc", "commit": "abcbc"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			log, calls := stagetest.NewLog(t), 0
			failSecond := func(at string) error {
				if at != step {
					return nil
				}
				if calls++; calls == 2 {
					return errInjected
				}
				return nil
			}
			running := stagetest.Start(t, hookedLog{log, failSecond}, copyStage(failSecond))
			give(t, log, "a")
			logtest.Must(t, running.Await())
			give(t, log, "b", "c")
			logtest.Must(t, running.Await())
			running.Stop()
			if got := copied(t, log); got != want || calls < 3 {
				t.Errorf("published %q after %d calls, want %q after a retry", got, calls, want)
			}
		})
	}
}

func TestRunnerGivesUpAndCommitsNothing(t *testing.T) {
	for _, step := range []string{"take", "flush", "publish"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			log, attempts := stagetest.NewLog(t), 0
			fail := func(at string) error {
				if at != step {
					return nil
				}
				attempts++
				return errInjected
			}
			give(t, log, "a", "b")
			err := stream.NewRunner(hookedLog{log, fail}, zap.NewNop(), time.Second).Run(t.Context(), copyStage(fail))
			if !errors.Is(err, errInjected) || !strings.Contains(err.Error(), "stage copy") || attempts < 2 {
				t.Errorf("Run = %v after %d attempts, want the fault and its stage after several", err, attempts)
			}
			wantLag(t, log, copyStage(noFault), 2)
			stagetest.Drain(t, log, copyStage(noFault))
			if got := copied(t, log); got != "ab" {
				t.Errorf("the next run published %q, want ab", got)
			}
		})
	}
}

func TestPermanentErrorIsNotRetried(t *testing.T) {
	for _, cause := range []error{stream.ErrHistoryLost, stream.ErrTooLarge} {
		log, attempts := stagetest.NewLog(t), 0
		give(t, log, "a")
		stage := copyStage(func(string) error {
			attempts++
			return fmt.Errorf("wrapped: %w", cause)
		})
		err := stream.NewRunner(log, zap.NewNop(), 5*time.Second).Run(t.Context(), stage)
		if !errors.Is(err, cause) || attempts != 1 {
			t.Errorf("Run = %v after %d attempts, want %v after 1", err, attempts, cause)
		}
	}
}

func TestStoppingDuringARetryIsNoFailure(t *testing.T) {
	log := stagetest.NewLog(t)
	give(t, log, "a")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stage := copyStage(func(string) error {
		cancel()
		return errInjected
	})
	logtest.Must(t, stream.NewRunner(log, zap.NewNop(), 0).Run(ctx, stage))
	wantLag(t, log, stage, 1)
}

func TestRejectedRecordsBecomeDeadLetters(t *testing.T) {
	log := stagetest.NewLog(t)
	records := logtest.Keyed("contest", "a", "bad one", "bad two", "b")
	records[1].Headers = []stream.Header{{Name: schemas.HeaderSource, Value: "in.txt:7"}}
	logtest.Must(t, log.Append(t.Context(), records))
	stagetest.Drain(t, log, copyStage(noFault))

	want := []schemas.DeadLetter{
		{Stage: "copy", Contest: "contest", Source: "in.txt:7", Position: "facts/0@1", Reason: "it is bad", Excerpt: "bad one"},
		{Stage: "copy", Contest: "contest", Source: "facts/0@2", Position: "facts/0@2", Reason: "it is bad", Excerpt: "bad two"},
	}
	for i := range want {
		want[i].Seal()
	}
	if got := stagetest.DeadLetters(t, log); !slices.Equal(got, want) {
		t.Errorf("dead letters = %+v, want %+v", got, want)
	}
	if got := copied(t, log); got != "ab" {
		t.Errorf("published %q, want ab", got)
	}
}

func TestAHeldStageTakesRecordsAsTheyComeAndFlushesOnce(t *testing.T) {
	log, steps, hold := stagetest.NewLog(t), make(chan string, 10), make(chan struct{})
	stage := copyStage(func(step string) error { steps <- step; return nil })
	stage.Hold = hold
	runner := stream.NewRunner(log, zap.NewNop(), 0)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- runner.Run(ctx, stage) }()
	give(t, log, "a")
	first := <-steps
	give(t, log, "b")
	close(hold)
	logtest.Must(t, runner.Await(ctx, stage))
	stop()
	logtest.Must(t, <-ended)
	if order := first + " " + <-steps + " " + <-steps; order != "take take flush" || copied(t, log) != "ab" {
		t.Errorf("the steps were %q, and copied %q", order, copied(t, log))
	}
}
