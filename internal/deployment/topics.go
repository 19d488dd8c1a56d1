package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/kafkalog"
	"github.com/scoreline/scoreline/internal/stream/locallog"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// Topics are all that it takes to publish: the log, and the files that its events name.
type Topics struct {
	Log    stream.Log
	Blobs  *blob.Store
	config Config
}

// WithTopics keeps the topics open for as long as use takes. It waits for no other process.
func WithTopics(ctx context.Context, config Config, use func(*Topics) error) error {
	blobs, err := config.openBlobs(ctx)
	if err != nil {
		return err
	}
	log, err := config.openLog(ctx, false)
	if err != nil {
		return err
	}
	return errors.Join(use(&Topics{log, blobs, config}), log.Close())
}

// Contest opens one contest, as publish.Open does.
func (t *Topics) Contest(ctx context.Context, name, track string) (*publish.Contest, error) {
	return publish.Open(ctx, t.Log, t.config.Tracks, name, track)
}

// Tracks are the rules that the deployment knows.
func (t *Topics) Tracks() grading.Registry { return t.config.Tracks }

// openBlobs comes first in any opening, so it also checks the settings.
func (c Config) openBlobs(ctx context.Context) (*blob.Store, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	blobs, err := blob.Open(ctx, cmp.Or(c.Blobs, c.blobsDir()), c.blobsDir())
	if err != nil {
		return nil, fmt.Errorf("--blobs: %w", err)
	}
	return blobs, nil
}

func (c Config) openLog(ctx context.Context, server bool) (stream.Log, error) {
	if !c.localLog() {
		return kafkalog.Open(ctx, kafkalog.Config{
			Brokers: c.Kafka, Security: c.KafkaSecurity, Session: c.KafkaSession, Server: server, Logger: c.Logger,
			Prefix: c.Prefix, Topics: schemas.Topics(), Layout: c.Layout,
			Register: schemas.TopicIdentity, Inlets: []string{schemas.TopicAudit, schemas.TopicSubmissions},
			Indexed: []string{schemas.TopicSubmissions, schemas.TopicFacts, schemas.TopicResults}, IndexTopic: schemas.TopicReceipts,
		})
	}
	if err := c.makeFolder(); err != nil {
		return nil, err
	}
	return locallog.Open(ctx, c.topicsFile(), c.Prefix)
}

// NeedLog returns the error that every use of Log would, for a Reader who named only ClickHouse.
func (p *Pipeline) NeedLog() error {
	absent, _ := p.Log.(absentLog)
	return absent.err
}

func (p *Pipeline) hasLog() bool { return p.NeedLog() == nil }

// absentLog refuses everything.
type absentLog struct{ err error }

func (a absentLog) Append(context.Context, []stream.Record) error              { return a.err }
func (a absentLog) Ends(context.Context, string) ([]int64, error)              { return nil, a.err }
func (a absentLog) Committed(context.Context, string, string) ([]int64, error) { return nil, a.err }
func (a absentLog) Close() error                                               { return nil }

func (a absentLog) Read(context.Context, stream.Partition, int64) (stream.Batch, error) {
	return stream.Batch{}, a.err
}

func (a absentLog) Scan(context.Context, string, string, func(stream.Record) error) error {
	return a.err
}

func (a absentLog) ScanFrom(context.Context, string, string, int64, func(stream.Record) error) error {
	return a.err
}

func (a absentLog) Join(context.Context, string, []string, func(context.Context, stream.Claim) error) error {
	return a.err
}
