package auditlog

import (
	"context"
	"time"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const (
	// sweepInterval is how often Watch looks for the files that are due.
	sweepInterval = 250 * time.Millisecond
	// slowestRetry bounds the wait for a file that keeps being absent.
	slowestRetry = 30 * time.Second
)

// Want adds the files that events name to those that Watch copies. It never waits for a copy.
func (o *Objects) Want(events []event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.incoming = append(o.incoming, events...)
}

// Watch is Publish for a round that is under way, when a file may be archived
// after the line that names it, or be seen half written. It tries such files
// again at growing intervals, and one last time once done is closed. It calls
// stated whenever the contest has gained files.
func (o *Objects) Watch(ctx context.Context, log publish.Log, contest *publish.Contest, done <-chan struct{}, stated func()) error {
	w := newWanted()
	if err := o.begin(ctx, log, contest.Name(), w); err != nil {
		return err
	}
	type tries struct{ first, next time.Time }
	tried := map[event.Hash]tries{}
	for last := false; !last; {
		select {
		case <-time.After(sweepInterval):
		case <-done:
			last = true
		case <-ctx.Done():
			return ctx.Err()
		}
		o.mu.Lock()
		for _, ev := range o.incoming {
			w.note(ev)
		}
		o.incoming = nil
		o.mu.Unlock()
		now, before := time.Now(), len(o.stated)
		err := o.sweep(ctx, contest, w, func(hash event.Hash) bool {
			t, ok := tried[hash]
			if !ok {
				t.first = now
			}
			if !last && now.Before(t.next) {
				return false
			}
			tried[hash] = tries{t.first, now.Add(min(now.Sub(t.first)/2, slowestRetry))}
			return true
		})
		if err != nil {
			return err
		}
		if len(o.stated) > before {
			stated()
		}
	}
	o.report()
	return nil
}
