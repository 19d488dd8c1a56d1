package stream

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// relayBytes is how far a stage may be behind this process's appends and still be handed them.
	relayBytes = 12 << 20
	// appenderPatience is how long an append waits for such a stage, before it leaves it to read the log.
	appenderPatience = time.Second
	// readerPatience is how long a stage that was just handed records waits for more, before it asks the log.
	readerPatience = 20 * time.Millisecond
)

// Relay hands the records that a Log has stored to the stages of the same
// process, which then need not fetch and decode them. It is only a short cut:
// a stage reads the log for any offset that it is not handed. The zero value is ready.
type Relay struct {
	mu      sync.Mutex
	inboxes map[Partition][]*inbox
}

// Relayer is a Log that tells a Relay of its appends.
type Relayer interface {
	Relay() *Relay
}

// Stored is told of records that are durable, at consecutive offsets from first.
// It waits a little for a stage that is falling behind.
func (r *Relay) Stored(ctx context.Context, p Partition, first int64, records []Record) {
	r.mu.Lock()
	inboxes := r.inboxes[p]
	r.mu.Unlock()
	if len(inboxes) == 0 || len(records) == 0 {
		return
	}
	run := parcel{records: slices.Clone(records), first: first, next: first + int64(len(records))}
	for i := range run.records {
		run.records[i].Offset = first + int64(i)
		run.size += run.records[i].Size()
	}
	for _, in := range inboxes {
		in.put(run)
	}
	for _, in := range inboxes {
		in.makeRoom(ctx)
	}
}

// subscribe fills the inbox of one reader, until it leaves.
func (r *Relay) subscribe(p Partition, in *inbox) (leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inboxes == nil {
		r.inboxes = map[Partition][]*inbox{}
	}
	r.inboxes[p] = append(slices.Clip(r.inboxes[p]), in)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.inboxes[p] = slices.DeleteFunc(slices.Clone(r.inboxes[p]), func(other *inbox) bool { return other == in })
		in.leaveBehind()
	}
}
