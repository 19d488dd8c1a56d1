package auditlog

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
)

// batchBytes is how much is appended to the topic at a time.
const batchBytes = 4 << 20

// Append streams audit lines, plain or compressed, to a contest, and returns
// once they are durable. It counts the usable lines, and passes over those of
// other programs; the problems become dead letters. After an error some lines
// may be stored, and sending them again does no harm.
func Append(ctx context.Context, log publish.Log, contest, source string, r io.Reader) (lines int, problems publish.Problems, err error) {
	out := batch{log: log, contest: contest}
	err = readLines(source, r, func(line spooled) error {
		switch _, err := line.parse(); {
		case errors.Is(err, grading.ErrForeign):
			return nil
		case err != nil:
			problems.Add(line.Source, err)
		default:
			lines++
		}
		line.Text = bytes.Clone(line.Text)
		return out.add(ctx, line)
	})
	if err == nil {
		err = out.flush(ctx)
	}
	return lines, problems, err
}

// batch gathers lines, so that many share one write to disk.
type batch struct {
	log     publish.Log
	contest string
	records []stream.Record
	size    int
}

// add keeps the line's text, which must not change afterwards.
func (b *batch) add(ctx context.Context, line spooled) error {
	record, err := line.record(b.contest)
	if err != nil {
		return err
	}
	if b.records, b.size = append(b.records, record), b.size+record.Size(); b.size < batchBytes {
		return nil
	}
	return b.flush(ctx)
}

func (b *batch) flush(ctx context.Context) error {
	records := b.records
	if b.records, b.size = nil, 0; len(records) == 0 {
		return nil
	}
	return b.log.Append(ctx, records)
}
