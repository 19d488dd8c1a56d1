// Package parquet is the stage that archives result events in a folder of
// Parquet files.
package parquet

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/scoreline/scoreline/internal/blob/wholefile"
	"github.com/scoreline/scoreline/internal/format/columnar"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// fileBytes is how much of a backlog goes into one file.
const fileBytes = 32 << 20

// Stage writes a file once its first result has waited for the length of every.
// Its group is named after the folder's identity, so a new folder fills from the beginning.
func (f *Folder) Stage(every time.Duration) stream.Stage {
	return stream.Stage{
		Name:   "parquet",
		Group:  "parquet-" + f.identity,
		Topics: []string{schemas.TopicResults},
		Open:   func() stream.Processor { return &sink{folder: f, every: every, due: make(chan struct{}, 1)} },
	}
}

type sink struct {
	folder *Folder
	every  time.Duration
	due    chan struct{}

	// filed is the offset past the partition's last file, once looked is set.
	filed  int64
	looked bool

	held     []heldResult
	size     int
	deadline time.Time
}

type heldResult struct {
	result schemas.Result
	record stream.Record
}

func (s *sink) Take(_ context.Context, record stream.Record, out *stream.Output) (err error) {
	if !s.looked {
		if s.filed, err = s.folder.end(out.Partition().Index); err != nil {
			return err
		}
		s.looked = true
	}
	if record.Offset < s.filed { // the last process ended between its rename and its commit
		return nil
	}
	result, err := schemas.DecodeResult(record.Value)
	if err != nil {
		out.Reject(record, record.Key, err)
		return nil
	}
	if len(s.held) == 0 {
		s.deadline = time.Now().Add(s.every)
		time.AfterFunc(s.every, func() {
			select {
			case s.due <- struct{}{}:
			default:
			}
		})
	}
	s.held, s.size = append(s.held, heldResult{result, record}), s.size+record.Size()
	return nil
}

func (s *sink) Due() <-chan struct{} { return s.due }

// Unfinished counts the file in the making as one.
func (s *sink) Unfinished() (count int, first int64) {
	if len(s.held) == 0 {
		return 0, 0
	}
	return 1, s.held[0].record.Offset
}

func (s *sink) Flush(_ context.Context, out *stream.Output) error {
	if len(s.held) == 0 || s.size < fileBytes && time.Now().Before(s.deadline) {
		return nil
	}
	partition := out.Partition().Index
	path := s.folder.path(partition, s.held[0].record.Offset, s.held[len(s.held)-1].record.Offset)
	columns := columnar.ResultColumns(columnar.Of[int]("partition"), columnar.Of[int64]("offset"))
	err := wholefile.Write(path, 0o666, func(file io.Writer) error {
		return columnar.Write(file, columns, func(w *columnar.Writer) error {
			for _, h := range s.held {
				if err := w.AddResult(h.result, "", h.record.Value, partition, h.record.Offset); err != nil {
					return fmt.Errorf("offset %d: %w", h.record.Offset, err)
				}
			}
			return nil
		})
	})
	if err == nil {
		s.held, s.size = nil, 0
	}
	return err
}
