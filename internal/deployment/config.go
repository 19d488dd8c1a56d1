// Package deployment assembles a deployment: it opens the topics and ClickHouse,
// wherever they are, and runs the stages between them.
package deployment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/stream/kafkalog"
	"github.com/scoreline/scoreline/processors/grading"
)

// What a deployment has unless it is told otherwise.
const (
	DefaultData   = ".scoreline"
	DefaultPrefix = "scoreline"
)

// Config says where a deployment's parts are.
type Config struct {
	// Data is the folder for whatever has no server of its own.
	Data string
	// Prefix goes before topics and groups, and names the database.
	Prefix string
	// Kafka lists brokers. Without any, the topics are in Data.
	Kafka         []string
	KafkaSecurity kafkalog.Security
	Layout        kafkalog.Layout
	// KafkaSession is how long a silent process keeps its partitions.
	KafkaSession time.Duration
	// ClickHouse is a DSN. Without one, the engine runs on Data.
	ClickHouse string
	// ClickHouseCA names a PEM file of the authorities that vouch for that server.
	ClickHouseCA string
	// Blobs is a folder or an s3:// URL. Without one, they are in Data.
	Blobs string
	// Parquet is the folder of that stage, and ParquetEvery the longest that a result waits for its file.
	Parquet      string
	ParquetEvery time.Duration
	// Secrets are further folders that submitted code must never see.
	Secrets []string
	// OnlyWait leaves every stage to servers, even while none is running.
	OnlyWait bool
	// Stages are those that a Server runs.
	Stages []string
	// Grace is how long a server that is stopping waits for its running jobs.
	Grace time.Duration

	// Lease, unless 0, replaces DefaultLease.
	Lease time.Duration

	Tracks     grading.Registry
	Evaluators []evaluator.Evaluator
	Workers    int
	// Sandbox must give the same answer at every call.
	Sandbox func() (*sandbox.Sandbox, error)
	// Unconfined says that the Sandbox confines nothing.
	Unconfined bool
	Logger     *zap.Logger
	// Progress hears of anything that keeps the user waiting.
	Progress io.Writer
}

var validPrefix = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)

// Check says what is wrong with the settings, before anything is opened.
func (c Config) Check() error {
	switch {
	case !validPrefix.MatchString(c.Prefix):
		return fmt.Errorf("--prefix %q must be up to 100 letters, digits, '_' and '-'", c.Prefix)
	case c.Prefix == "system" || c.Prefix == "default" || c.Prefix == "information_schema" || c.Prefix == "INFORMATION_SCHEMA":
		return fmt.Errorf("--prefix %s would name one of ClickHouse's own databases", c.Prefix)
	case c.KafkaSession != 0 && (c.KafkaSession < kafkalog.MinSession || c.KafkaSession > 24*time.Hour):
		return fmt.Errorf("--kafka-session must be from %v to 24h, not %v", kafkalog.MinSession, c.KafkaSession)
	case c.Data == "":
		return errors.New("--data needs a folder")
	case c.localLog() && c.OnlyWait:
		return errors.New("--only-wait needs the --kafka of the servers to wait for")
	case c.localLog():
		return nil
	}
	return errors.Join(c.KafkaSecurity.Check(), c.Layout.Check())
}

func (c Config) usesFolder() bool  { return c.localLog() || c.localEngine() }
func (c Config) localLog() bool    { return len(c.Kafka) == 0 }
func (c Config) localEngine() bool { return c.ClickHouse == "" }

// What a data folder holds.
func (c Config) formatFile() string  { return filepath.Join(c.Data, "format") }
func (c Config) lockFile() string    { return filepath.Join(c.Data, "lock") }
func (c Config) servingFile() string { return filepath.Join(c.Data, "serving") }
func (c Config) mendingFile() string { return filepath.Join(c.Data, "mending") }
func (c Config) topicsFile() string  { return filepath.Join(c.Data, "topics.db") }
func (c Config) engineDir() string   { return filepath.Join(c.Data, "clickhouse") }
func (c Config) blobsDir() string    { return filepath.Join(c.Data, "blobs") }
func (c Config) imagesDir() string   { return filepath.Join(c.Data, "images") }
func (c Config) buildsDir() string   { return filepath.Join(c.Data, "builds") }

// ImagePlaces are where a deployment keeps its images.
type ImagePlaces struct {
	Blobs *blob.Store
	// Notes is for what is remembered of them, and Builds is the cache that they are unpacked into.
	Notes, Builds string
}

// OpenImages is for a command that stores an image before it opens the rest. A
// data folder with only images in it is still one in which nothing has been scored.
func (c Config) OpenImages(ctx context.Context) (ImagePlaces, error) {
	blobs, err := c.openBlobs(ctx)
	if err != nil {
		return ImagePlaces{}, err
	}
	return ImagePlaces{Blobs: blobs, Notes: c.imagesDir(), Builds: c.buildsDir()}, os.MkdirAll(c.Data, 0o700)
}

// Image unpacks a stored image into the build cache, and keeps it there until release is called.
func (p *Pipeline) Image(ctx context.Context, id string) (unpacked sandbox.Image, release func(), err error) {
	return p.newPool().Image(ctx, id, io.Discard)
}

// WorkerDir is where an HTTP worker keeps its copies of blobs, and its builds.
func (c Config) WorkerDir() string { return filepath.Join(c.Data, "worker") }

// PrivateFolders are the folders and files that submitted code must never see.
func (c Config) PrivateFolders() []string {
	folders := []string{c.Data}
	for _, folder := range append([]string{c.Blobs, c.Parquet, c.KafkaSecurity.Key}, c.Secrets...) {
		if folder != "" && !strings.Contains(folder, "://") {
			folders = append(folders, folder)
		}
	}
	return folders
}
