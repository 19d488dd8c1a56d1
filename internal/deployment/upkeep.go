package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/blob"
)

// Rebuild empties ClickHouse and fills it again from the topics.
func Rebuild(ctx context.Context, config Config) error {
	// Topics made on the spot would hold nothing to put back.
	if config.lacksTopics() {
		return fmt.Errorf("%s holds no topics to rebuild from; name them with --data or --kafka", config.Data)
	}
	p, err := newPipeline(ctx, config, Scorer)
	if err != nil {
		return err
	}
	return errors.Join(p.rebuild(ctx), p.Close())
}

func (p *Pipeline) rebuild(ctx context.Context) error {
	if p.config.usesFolder() {
		if err := p.claimAlone(ctx); err != nil {
			return err
		}
	}
	if p.config.localEngine() {
		return p.withoutGuests(func() error {
			if err := p.startEngineWith(ctx, func() error { return p.Store.Reset(ctx) }); err != nil {
				return err
			}
			return p.refill(ctx)
		})
	}
	if err := p.openServer(ctx); err != nil {
		return err
	}
	if err := p.Store.Reset(ctx); err != nil {
		return err
	}
	return p.refill(ctx)
}

// CheckLog says where the topics are, or why they cannot be used. It creates no
// data folder.
func CheckLog(ctx context.Context, config Config) (string, error) {
	where := "on Kafka at " + strings.Join(config.Kafka, ",")
	if config.localLog() {
		if where = "in " + config.topicsFile(); errors.Is(config.checkFolder(), ErrNoFolder) {
			return "will be " + where, canCreate(config.Data)
		}
	}
	if err := WithTopics(ctx, config, func(*Topics) error { return nil }); err != nil {
		return "", err
	}
	return where, nil
}

// CheckBlobs says where the blobs are, or why they cannot be used. It creates no folder.
func CheckBlobs(ctx context.Context, config Config) (string, error) {
	where := cmp.Or(config.Blobs, config.blobsDir())
	store, err := blob.Open(ctx, where, "")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if inS3, err := store.CheckBucket(ctx); inS3 {
		return "in " + where, err
	}
	if info, err := os.Stat(where); err == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", where)
	}
	return "in " + where, canCreate(where)
}

func canCreate(dir string) error {
	err := unix.Access(dir, unix.W_OK|unix.X_OK)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return canCreate(parent)
	} else if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, err)
	}
	return nil
}
