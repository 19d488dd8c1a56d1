// Package live keeps the current results in memory for any number of viewers,
// and decides what each of them may see. It follows the results topic, so
// viewers hear of a change before ClickHouse has it, and cost it nothing.
package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// generationBytes is half of what is kept of the newest sheets, parts and heads.
const generationBytes = 32 << 20

// Hub is safe for concurrent use.
type Hub struct {
	log     stream.Log
	store   *clickhouse.Store
	logger  *zap.Logger
	offsets []int64
	// presenters are by track.
	presenters map[string]Presenter

	mu       sync.Mutex
	contests map[string]*contest
	// recent holds results by id, in two generations, until ClickHouse surely has them.
	recent      [2]map[string][]byte
	recentBytes int
}

type contest struct {
	boards  map[string]*snapshot
	changed chan struct{} // closed and replaced at each change
}

// Open loads the current standings. Follow keeps them current.
func Open(ctx context.Context, log stream.Log, store *clickhouse.Store, presenters map[string]Presenter, logger *zap.Logger) (*Hub, error) {
	h := &Hub{log: log, store: store, presenters: presenters, logger: logger, contests: map[string]*contest{}, recent: [2]map[string][]byte{{}, {}}}
	// Offsets first: all below them is then among what ClickHouse gives.
	var err error
	if h.offsets, err = log.Committed(ctx, store.Stage().Group, schemas.TopicResults); err != nil {
		return nil, err
	}
	all, err := store.Published(ctx, "")
	h.offer(all)
	if err != nil {
		return nil, err
	}
	if err := h.catchUp(ctx); err != nil {
		return nil, err
	}
	for _, c := range h.contests {
		for _, b := range c.boards {
			_, _ = b.whole(ctx) // so that boards outlast a fault of ClickHouse; a viewer tries again
		}
	}
	return h, nil
}

// catchUp takes in what ClickHouse still lacks. Viewers may have seen it before
// a restart, and must not be shown older standings.
func (h *Hub) catchUp(ctx context.Context) error {
	ends, err := h.log.Ends(ctx, schemas.TopicResults)
	for i, end := range ends {
		for err == nil && h.offsets[i] < end {
			err = h.advance(ctx, i)
		}
	}
	return err
}

// advance takes in the next batch of one partition.
func (h *Hub) advance(ctx context.Context, partition int) error {
	batch, err := h.log.Read(ctx, stream.Partition{Topic: schemas.TopicResults, Index: partition}, h.offsets[partition])
	if err != nil {
		return err
	}
	h.take(batch.Records...)
	h.offsets[partition] = batch.Next
	return nil
}

// Follow takes in results until ctx ends.
func (h *Hub) Follow(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range h.offsets {
		group.Go(func() error {
			delays := backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0), backoff.WithMaxInterval(5*time.Second))
			return backoff.RetryNotify(func() error {
				for {
					if err := h.advance(ctx, i); err != nil {
						return err
					}
				}
			}, backoff.WithContext(delays, ctx), func(err error, _ time.Duration) { h.logger.Warn("following the results", zap.Error(err)) })
		})
	}
	return group.Wait()
}

func (h *Hub) take(records ...stream.Record) {
	var standings []schemas.Result
	for _, record := range records {
		if !schemas.IsStandings(record.Value) {
			h.keep(record)
		} else if result, err := schemas.DecodeResult(record.Value); err == nil { // the sink reports any other
			standings = append(standings, result)
		}
	}
	h.offer(standings)
}

func (h *Hub) keep(record stream.Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.recentBytes += len(record.Value); h.recentBytes > generationBytes {
		h.recent, h.recentBytes = [2]map[string][]byte{{}, h.recent[0]}, 0
	}
	h.recent[0][record.Header(schemas.HeaderID)] = slices.Clone(record.Value)
}

// offer shows standings all at once, so that no board is seen under another revision's settings.
func (h *Hub) offer(standings []schemas.Result) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, result := range standings {
		h.place(result)
	}
}

func (h *Hub) place(result schemas.Result) {
	c, s := h.contests[result.Contest], result.Standings
	s.Personal = s.Personal || h.presenters[s.Track].Personal
	if c == nil {
		c = &contest{changed: make(chan struct{})}
		h.contests[result.Contest] = c
	}
	next := &snapshot{hub: h, contest: result.Contest, standings: s, shared: &shared{}}
	if held := c.boards[s.Run]; held != nil {
		if cmp.Or(cmp.Compare(s.Grader, held.standings.Grader), cmp.Compare(s.Offset, held.standings.Offset)) <= 0 {
			return
		}
		next.shared = held.shared
	}
	boards := map[string]*snapshot{}
	maps.Copy(boards, c.boards)
	boards[s.Run] = next
	close(c.changed)
	c.boards, c.changed = boards, make(chan struct{})
}

// boards returns a contest's boards, which never change, and a signal of newer ones.
func (h *Hub) boards(name string) (map[string]*snapshot, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c := h.contests[name]; c != nil {
		return c.boards, c.changed
	}
	return nil, nil
}

func (h *Hub) names() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(maps.Keys(h.contests))
}

// Jobs counts the jobs behind all standings.
func (h *Hub) Jobs() (jobs schemas.JobCounts) {
	for _, name := range h.names() {
		boards, _ := h.boards(name)
		for _, b := range boards {
			jobs.Add(b.standings.AllJobs)
		}
	}
	return jobs
}

// fetch returns all the results with these ids, from memory or from ClickHouse.
func (h *Hub) fetch(ctx context.Context, contest string, ids []string) ([]schemas.Result, error) {
	var found []schemas.Result
	missing := map[string]bool{}
	for _, id := range ids {
		h.mu.Lock()
		content := h.recent[0][id]
		if content == nil {
			content = h.recent[1][id]
		}
		h.mu.Unlock()
		if result, err := schemas.DecodeResult(content); err == nil {
			found = append(found, result)
		} else {
			missing[id] = true
		}
	}
	stored, err := h.store.ResultsByID(ctx, contest, slices.Collect(maps.Keys(missing)))
	for _, result := range stored {
		delete(missing, result.ID)
	}
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("ClickHouse does not have the newest results of %s yet", contest)
	}
	return append(found, stored...), err
}
