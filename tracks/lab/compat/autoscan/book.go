// Package autoscan translates between autOScan's service and the lab track. It
// publishes facts and reads results, and judges nothing. docs/migration.md describes it.
package autoscan

import (
	"context"
	"errors"
	"fmt"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// The keys of the requests topic.
const (
	activeKey = "autoscan/active"
	runsKey   = "autoscan/runs"
)

var (
	// ErrNotFound is for a run, submission, assignment or key that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrInactive means that no assignment has been set up yet.
	ErrInactive = errors.New("no assignment is active; choose one with POST /setup/NAME")
)

// Lab says where an assignment is graded.
type Lab struct {
	Contest string `json:"contest"`
	Task    string `json:"task"`
}

// Run is what one zip held, and the assignment as it then stood.
type Run struct {
	V          int              `json:"v"`
	ID         string           `json:"id"`
	Lab        Lab              `json:"lab"`
	Assignment event.Assignment `json:"assignment"`
	// Works are by submission id, which is the name in the zip.
	Works map[string]Work `json:"works"`
}

// Work is one submission of a Run, with its place in the contest's results.
type Work struct {
	Entrant string       `json:"entrant"`
	Version string       `json:"version"`
	HandIn  event.HandIn `json:"hand_in"`
}

// note is a record of the requests topic. It makes a Lab the active one, or
// names the blob that holds a Run, since a large class would not fit a record.
type note struct {
	V    int    `json:"v"`
	Lab  Lab    `json:"lab,omitzero"`
	Run  string `json:"run,omitzero"`
	Blob string `json:"blob,omitzero"`
}

func (n note) write(ctx context.Context, p *deployment.Pipeline, key, id string) error {
	n.V = schemas.FormatVersion
	record, err := stream.Event(schemas.TopicRequests, key, id, n)
	if err != nil {
		return err
	}
	return p.Log.Append(ctx, []stream.Record{record})
}

// lastNote is the zero note if none under the key is about that run.
func lastNote(ctx context.Context, p *deployment.Pipeline, key, run string) (last note, err error) {
	err = p.Log.Scan(ctx, schemas.TopicRequests, key, func(record stream.Record) error {
		var n note
		if schemas.DecodeNote(record.Value, &n) == nil && n.Run == run {
			last = n
		}
		return nil
	})
	return last, err
}

func (r *Run) save(ctx context.Context, p *deployment.Pipeline) error {
	content, err := schemas.Marshal(r)
	if err != nil {
		return err
	}
	hash, err := p.Blobs.PutBytes(ctx, content)
	if err != nil {
		return err
	}
	return note{Run: r.ID, Blob: hash}.write(ctx, p, runsKey, r.ID)
}

// FindRun loads a run that has been answered, by any process and at any time.
func FindRun(ctx context.Context, p *deployment.Pipeline, id string) (*Run, error) {
	n, err := lastNote(ctx, p, runsKey, id)
	if err != nil {
		return nil, err
	} else if n.Blob == "" {
		return nil, fmt.Errorf("the run %q was %w", id, ErrNotFound)
	}
	content, err := p.Blobs.Bytes(ctx, n.Blob)
	if err != nil {
		return nil, err
	}
	var run Run
	return &run, schemas.Unmarshal(content, &run)
}
