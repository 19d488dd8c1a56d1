package logtest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
)

const group = "grade"

// Held is a claim, with a channel that is closed when it is taken away.
type Held struct {
	stream.Claim

	Lost <-chan struct{}
}

// Member is a group member that hands its claims to the test.
type Member struct {
	claims chan Held
	ended  chan struct{}
	err    error
	// Leave ends the membership and returns what Join did. It may be repeated.
	Leave func() error
}

// Join starts a member of the suite's group, which leaves when the test ends.
func Join(t *testing.T, log stream.Log, topics ...string) *Member {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	m := &Member{claims: make(chan Held), ended: make(chan struct{})}
	m.Leave = func() error {
		cancel()
		<-m.ended
		return m.err
	}
	go func() {
		defer close(m.ended)
		m.err = log.Join(ctx, group, topics, func(ctx context.Context, c stream.Claim) error {
			select {
			case m.claims <- Held{Claim: c, Lost: ctx.Done()}:
			case <-ctx.Done():
			}
			<-ctx.Done()
			return ctx.Err()
		})
	}()
	t.Cleanup(func() { Must(t, m.Leave()) })
	return m
}

// Claims waits for the member's next n claims.
func (m *Member) Claims(t T, n int) []Held {
	t.Helper()
	var claims []Held
	for len(claims) < n {
		select {
		case c := <-m.claims:
			claims = append(claims, c)
		case <-m.ended:
			t.Fatalf("Join returned %v after %d of %d claims", m.err, len(claims), n)
		}
	}
	return claims
}

func committed(t T, log stream.Log, group string) []int64 {
	t.Helper()
	offsets, err := log.Committed(t.Context(), group, Topic)
	Must(t, err)
	return offsets
}

func loneMemberClaimsEverything(t *testing.T, s store) {
	log := s.open(t)
	partitions := len(endsOf(t, log, Topic))
	unclaimed := map[stream.Partition]bool{}
	for index := range partitions {
		unclaimed[stream.Partition{Topic: Topic, Index: index}] = true
		unclaimed[stream.Partition{Topic: OtherTopic, Index: index}] = true
	}
	for _, c := range Join(t, log, Topic, OtherTopic).Claims(t, 2*partitions) {
		if !unclaimed[c.Partition] || c.Offset != 0 {
			t.Errorf("claimed %v at offset %d, want each partition once, at 0", c.Partition, c.Offset)
		}
		delete(unclaimed, c.Partition)
	}
}

func commitsSurviveReopening(t *testing.T, s store) {
	first, err := s("main")
	Must(t, err)
	Must(t, first.Append(t.Context(), numbered("k", 5)))
	want := make([]int64, len(endsOf(t, first, Topic)))
	want[Holding(t, first).Index] = 3
	member := Join(t, first, Topic)
	for _, c := range member.Claims(t, len(want)) {
		if next := want[c.Partition.Index]; next > 0 {
			Must(t, c.Commit(t.Context(), next))
		}
	}
	Must(t, member.Leave())
	Must(t, first.Close())

	second := s.open(t)
	Same(t, ReadAll(t, second, Topic), numbered("k", 5))
	if got := committed(t, second, group); !slices.Equal(got, want) {
		t.Errorf("Committed = %v, want %v", got, want)
	}
	if got := committed(t, second, "stranger"); !slices.Equal(got, make([]int64, len(want))) {
		t.Errorf("Committed for a new group = %v, want zeros", got)
	}
	for _, c := range Join(t, second, Topic).Claims(t, len(want)) {
		if c.Offset != want[c.Partition.Index] {
			t.Errorf("%v resumes at %d, want %d", c.Partition, c.Offset, want[c.Partition.Index])
		}
	}
}

func commitFailsAfterLeaving(t *testing.T, s store) {
	log := s.open(t)
	member := Join(t, log, Topic)
	claim := member.Claims(t, 1)[0]
	Must(t, member.Leave())
	if err := claim.Commit(t.Context(), 1); err == nil || slices.Max(committed(t, log, group)) != 0 {
		t.Errorf("Commit after leaving = %v, want an error and no effect", err)
	}
}

func stoppingWorkMayStillCommit(t *testing.T, s store) {
	log := s.open(t)
	Must(t, log.Append(t.Context(), numbered("k", 2)))
	p := Holding(t, log)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	Must(t, log.Join(ctx, group, []string{Topic}, func(held context.Context, c stream.Claim) error {
		if c.Partition == p {
			cancel()
			<-held.Done()
			return c.Commit(context.WithoutCancel(held), 2)
		}
		return nil
	}))
	if got := committed(t, log, group)[p.Index]; got != 2 {
		t.Errorf("Committed = %d, want 2", got)
	}
}

func finishedWorkDisturbsNoOther(t *testing.T, s store) {
	log := s.open(t)
	var finished sync.WaitGroup
	finished.Add(2*len(endsOf(t, log, Topic)) - 1)
	done := errors.New("done")
	err := log.Join(t.Context(), group, []string{Topic, OtherTopic}, func(ctx context.Context, c stream.Claim) error {
		if c.Partition != (stream.Partition{Topic: Topic}) {
			finished.Done()
			return nil
		}
		finished.Wait()
		if err := errors.Join(log.Append(ctx, Keyed("k", "from work")), c.Commit(ctx, 0)); err != nil {
			t.Errorf("the remaining work failed: %v", err)
		}
		return done
	})
	if !errors.Is(err, done) {
		t.Errorf("Join = %v, want the error of the remaining work", err)
	}
}

func failingWorkEndsJoin(t *testing.T, s store) {
	broken := errors.New("broken")
	var running atomic.Int32
	err := s.open(t).Join(t.Context(), group, []string{Topic, OtherTopic}, func(ctx context.Context, c stream.Claim) error {
		running.Add(1)
		defer running.Add(-1)
		if c.Partition == (stream.Partition{Topic: Topic}) {
			return broken
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, broken) || running.Load() != 0 {
		t.Errorf("Join = %v with %d calls running, want the work's error and none", err, running.Load())
	}
}
