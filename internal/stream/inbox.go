package stream

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// parcel is the records of one write, from offset first up to next.
type parcel struct {
	records     []Record
	first, next int64
	size        int
}

// inbox holds the parcels that one reader of a partition has yet to take.
type inbox struct {
	mu      sync.Mutex
	parcels []parcel // by offset, and there may be gaps
	size    int
	end     int64 // past the furthest parcel that it has had
	// following says that the reader's last batch came from here, and behind that no append is to wait for it.
	following, behind bool
	changed           chan struct{} // closed and replaced at each change
}

func newInbox() *inbox { return &inbox{changed: make(chan struct{})} }

// news returns the end of the appends that it knows of, and a channel that is closed when that may have moved.
func (in *inbox) news() (end int64, changed <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.end, in.changed
}

func (in *inbox) announce() {
	close(in.changed)
	in.changed = make(chan struct{})
}

func (in *inbox) dropFirst() {
	in.size -= in.parcels[0].size
	in.parcels[0] = parcel{}
	in.parcels = in.parcels[1:]
}

func (in *inbox) put(run parcel) {
	in.mu.Lock()
	defer in.mu.Unlock()
	i, _ := slices.BinarySearchFunc(in.parcels, run.first, func(p parcel, first int64) int { return cmp.Compare(p.first, first) })
	in.parcels, in.size = slices.Insert(in.parcels, i, run), in.size+run.size
	in.end = max(in.end, run.next)
	in.announce()
}

// makeRoom returns once the inbox is within its limit. It drops what the reader does not take in time.
func (in *inbox) makeRoom(ctx context.Context) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for deadline := time.After(appenderPatience); in.size > relayBytes; {
		if in.behind {
			in.dropFirst()
		} else if !in.awaitChange(ctx, deadline) {
			in.behind = true
		}
	}
}

func (in *inbox) leaveBehind() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.behind = true
	in.announce()
}

// take returns the records from an offset, if they are here or come soon. The
// batch's End is that of the appends that it knows of.
func (in *inbox) take(ctx context.Context, offset int64) (Batch, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	defer in.announce()
	for deadline := time.After(readerPatience); ; {
		for len(in.parcels) > 0 && in.parcels[0].next <= offset {
			in.dropFirst()
		}
		if len(in.parcels) > 0 && in.parcels[0].first <= offset {
			run := in.parcels[0]
			in.dropFirst()
			in.following, in.behind = true, false
			return Batch{Records: run.records[offset-run.first:], Next: run.next, End: in.end}, true
		}
		if !in.following {
			return Batch{}, false
		}
		in.following = in.awaitChange(ctx, deadline)
	}
}

// awaitChange lets go of the lock meanwhile.
func (in *inbox) awaitChange(ctx context.Context, deadline <-chan time.Time) bool {
	changed := in.changed
	in.mu.Unlock()
	defer in.mu.Lock()
	select {
	case <-changed:
		return true
	case <-deadline:
	case <-ctx.Done():
	}
	return false
}
