package auditlog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// longestSilence bounds the gaps that are played. A longer one lies before a
// stray date or a correction made afterwards, and is skipped.
const longestSilence = 24 * time.Hour

// cue is a line and its timestamp, which is 0 if it is known from the start.
type cue struct {
	spooled
	time int64
}

// Play feeds the log's lines in the order and at the pace of their timestamps,
// speed times as fast as they happened. A file that holds only ground truth and
// overrides comes first, as do unusable lines.
func (l *Log) Play(ctx context.Context, speed float64, warn func(string, ...any)) (*Feed, error) {
	cues, err := l.cues()
	if err != nil {
		return nil, err
	}
	return play(ctx, cues, l.Round, speed, warn), nil
}

func play(ctx context.Context, cues []cue, round string, speed float64, warn func(string, ...any)) *Feed {
	return newFeed(ctx, round, warn, func(emit emitter) error {
		start := time.Now()
		var played, previous int64
		for _, c := range cues {
			if gap := c.time - previous; previous != 0 && gap <= longestSilence.Milliseconds() {
				played += gap
			}
			previous = c.time
			// Counted from the start, so that delays do not add up.
			due := start.Add(time.Duration(float64(played) * float64(time.Millisecond) / speed))
			if wait := time.Until(due); wait > 0 {
				if err := pause(ctx, wait); err != nil {
					return err
				}
			}
			if err := emit(c.spooled); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *Log) cues() ([]cue, error) {
	var cues []cue
	timed := map[string]bool{} // by file
	fileOf := func(line spooled) string { return line.Source[:strings.LastIndexByte(line.Source, ':')] }
	err := l.spool.replay(func(line spooled) error {
		c := cue{spooled: line}
		if ev, err := line.parse(); err == nil {
			c.time = ev.Time
			switch ev.Payload.(type) {
			case *event.GroundTruth, *event.Override:
			default:
				timed[fileOf(line)] = true
			}
		}
		cues = append(cues, c)
		return nil
	})
	for i, c := range cues {
		if !timed[fileOf(c.spooled)] {
			cues[i].time = 0
		}
	}
	slices.SortStableFunc(cues, func(a, b cue) int { return cmp.Compare(a.time, b.time) })
	return cues, err
}
