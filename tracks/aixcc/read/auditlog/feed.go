package auditlog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const (
	// linesAhead is how far a feed's source may run ahead of publishing.
	linesAhead = 256
	// problemsAnnounced keeps a log full of damage from flooding the terminal.
	problemsAnnounced = 20
)

// Feed is one round's lines, published as they come. Its fields may be read
// once Publish has returned.
type Feed struct {
	// Round is the one asked for, or else that of the first usable line.
	Round string
	// Events counts the round's usable lines.
	Events int
	// Problems are the lines that became dead letters.
	Problems publish.Problems

	warn    func(format string, args ...any)
	lines   chan spooled
	ended   chan error
	skipped map[string]bool // other rounds
	// held are the lines taken and not yet published, and events the usable ones.
	held      []spooled
	heldBytes int
	events    []event.Event
}

// emitter hands a line to a feed, and waits while the feed is behind.
type emitter func(spooled) error

// newFeed starts the source, which need not heed ctx: a read of a pipe cannot.
func newFeed(ctx context.Context, round string, warn func(string, ...any), source func(emitter) error) *Feed {
	f := &Feed{Round: round, warn: warn, lines: make(chan spooled, linesAhead), ended: make(chan error, 1), skipped: map[string]bool{}}
	go func() {
		f.ended <- source(func(line spooled) error {
			line.Text = bytes.Clone(line.Text)
			select {
			case f.lines <- line:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		close(f.lines)
	}()
	return f
}

var errEnded = errors.New("found no usable audit event")

// AwaitRound waits until Round is known.
func (f *Feed) AwaitRound(ctx context.Context) error {
	for f.Round == "" {
		if err := f.next(ctx); err != nil {
			return err
		}
	}
	return nil
}

// next waits for a line and takes it.
func (f *Feed) next(ctx context.Context) error {
	select {
	case line, open := <-f.lines:
		if !open {
			return cmp.Or(<-f.ended, errEnded)
		}
		f.take(line)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *Feed) take(line spooled) {
	ev, err := line.parse()
	switch {
	case errors.Is(err, grading.ErrForeign):
		return
	case f.Round != "" && ev.Round != "" && ev.Round != f.Round:
		if !f.skipped[ev.Round] && len(f.skipped) < problemsAnnounced {
			f.skipped[ev.Round] = true
			f.warn("%s: skipping the lines of round %.80q, since this is round %q; --round picks one", line.Source, ev.Round, f.Round)
		}
		return
	case err != nil:
		if f.Problems.Add(line.Source, err); f.Problems.Count <= problemsAnnounced {
			f.warn("%s: %v", line.Source, err)
		}
	default:
		f.Round, f.events = ev.Round, append(f.events, ev)
	}
	f.held, f.heldBytes = append(f.held, line), f.heldBytes+len(line.Text)
}

// Publish appends the lines to a contest until they end or ctx does. No line
// waits for company, but those that came during a write share the next.
// It tells published of each write's events.
func (f *Feed) Publish(ctx context.Context, log publish.Log, contest string, published func([]event.Event)) error {
	for {
		var end error
		for end == nil && (len(f.held) == 0 || len(f.lines) > 0 && f.heldBytes < batchBytes) {
			end = f.next(ctx)
		}
		if err := f.flush(ctx, batch{log: log, contest: contest}); err != nil {
			return fmt.Errorf("publish: %w", err)
		}
		published(f.events)
		f.Events += len(f.events)
		f.held, f.heldBytes, f.events = nil, 0, nil
		if errors.Is(end, errEnded) && f.Events > 0 {
			return nil
		} else if end != nil {
			return end
		}
	}
}

func (f *Feed) flush(ctx context.Context, out batch) error {
	for _, line := range f.held {
		if err := out.add(ctx, line); err != nil {
			return err
		}
	}
	return out.flush(ctx)
}
