// Package auditlog publishes AIxCC audit logs, and the patch x PoV verdicts
// that an organiser already has.
package auditlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// Log is one round's lines, checked and ready to be published.
type Log struct {
	// Round is "" only if no line was usable and none was asked for.
	Round string
	// Events counts the round's valid lines, Foreign the lines of other programs
	// and OtherRounds the audit lines that were not asked for.
	Events, Foreign, OtherRounds int
	// Problems are the lines that become dead letters.
	Problems publish.Problems

	rounds map[string]int
	spool  *spool
	wanted *wanted
}

// Read checks the named files, where "-" is stdin, and publishes nothing. With
// a round it keeps only that one; without, it refuses a log of several.
func Read(paths []string, stdin io.Reader, round string) (*Log, error) {
	spool, err := newSpool()
	if err != nil {
		return nil, err
	}
	l := &Log{Round: round, rounds: map[string]int{}, spool: spool, wanted: newWanted()}
	for _, path := range paths {
		if err = l.readFile(path, stdin); err != nil {
			break
		}
	}
	if err = cmp.Or(err, l.chooseRound()); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Log) readFile(path string, stdin io.Reader) error {
	name, r := "stdin", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // only read
		name, r = path, file
	}
	return readLines(name, r, l.add)
}

// readLines visits the lines of one input. A line's text lasts only for its visit.
func readLines(name string, r io.Reader, visit emitter) error {
	err := eachLine(r, func(number int, text []byte, fault error) error {
		line := spooled{Source: name + ":" + strconv.Itoa(number), Text: text}
		if fault != nil {
			line.Fault = fault.Error()
		}
		return visit(line)
	})
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	return nil
}

// parse returns the line's event, or why it has none.
func (line spooled) parse() (event.Event, error) {
	if line.Fault != "" {
		return event.Event{}, errors.New(line.Fault)
	}
	return event.Parse(line.Text)
}

func (l *Log) add(line spooled) error {
	ev, err := line.parse()
	if err == nil {
		l.rounds[ev.Round]++
	}
	switch {
	case errors.Is(err, grading.ErrForeign):
		l.Foreign++
		return nil
	case l.Round != "" && ev.Round != "" && ev.Round != l.Round:
		l.OtherRounds++
		return nil
	case err != nil:
		l.Problems.Add(line.Source, err)
	default:
		l.Events++
		l.wanted.note(ev)
	}
	return l.spool.add(line)
}

func (l *Log) chooseRound() error {
	names := slices.Sorted(maps.Keys(l.rounds))
	switch {
	case len(names) == 0 || l.rounds[l.Round] > 0:
		return nil
	case len(names) == 1 && l.Round == "":
		l.Round = names[0]
		return nil
	}
	const most = 20
	list := names[:min(len(names), most)]
	for i, name := range list {
		list[i] = fmt.Sprintf("%s (%s)", name, english.Plural(l.rounds[name], "event", ""))
	}
	if len(names) > most {
		list = append(list, fmt.Sprintf("and %d more", len(names)-most))
	}
	if l.Round != "" {
		return fmt.Errorf("the log has no round %q; it has: %s", l.Round, strings.Join(list, ", "))
	}
	return fmt.Errorf("the log mixes rounds; pick one with --round: %s", strings.Join(list, ", "))
}

// Publish appends the lines to the audit topic under a contest, bad ones too:
// the dedup stage makes dead letters of those, as it does for any producer.
func (l *Log) Publish(ctx context.Context, log publish.Log, contest string) error {
	return publish.Once(ctx, log, contest, l.spool.digest(), func() error {
		out := batch{log: log, contest: contest}
		if err := l.spool.replay(func(line spooled) error { return out.add(ctx, line) }); err != nil {
			return err
		}
		return out.flush(ctx)
	})
}

func (line spooled) record(contest string) (stream.Record, error) {
	if line.Fault != "" {
		return publish.DeadLetter(contest, line.Source, line.Fault, string(line.Text))
	}
	return stream.Record{Topic: schemas.TopicAudit, Key: contest, Value: line.Text, Headers: []stream.Header{
		{Name: schemas.HeaderContest, Value: contest}, {Name: schemas.HeaderSource, Value: line.Source},
		{Name: schemas.HeaderReceived, Value: strconv.FormatInt(time.Now().UnixMilli(), 10)},
	}}, nil
}

// Close frees the temporary copy of the lines.
func (l *Log) Close() error { return l.spool.close() }
