package evaluator

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/schemas"
)

// imageEntry names an image in the build cache. An id comes from a job, so it is not trusted as a file's name.
func imageEntry(id string) string {
	entry := schemas.Job{Kind: "image", Spec: fmt.Appendf(nil, "%q", id)}
	entry.Seal()
	return durable + entry.Key
}

// Enter makes every later Run of this job happen in a stored image, which is
// unpacked once for all jobs on this machine. With no id it does nothing.
func (w *Work) Enter(ctx context.Context, imageID string) error {
	if imageID == "" || imageID == w.place {
		return nil
	}
	dir, err := w.cachedBuild(ctx, imageEntry(imageID), func(dir string) error {
		w.pool.config.Logger.Info("unpacking an image", zap.String("image", imageID))
		return image.Unpack(ctx, w.Blobs, imageID, dir, io.Discard)
	})
	if err == nil {
		w.image, err = image.Open(dir)
	}
	if err != nil {
		return fmt.Errorf("image %.12s: %w", imageID, err)
	}
	w.place = imageID
	return nil
}

// Use is Enter for a file system that is unpacked already.
func (w *Work) Use(unpacked sandbox.Image) { w.image, w.place = unpacked, unpacked.Dir }

// Image is the one that the job runs in, and zero on the host.
func (w *Work) Image() sandbox.Image { return w.image }

// Image unpacks a stored image where jobs will find it, and keeps it there until release is called.
func (p *Pool) Image(ctx context.Context, id string, progress io.Writer) (unpacked sandbox.Image, release func(), err error) {
	attempt := rand.Text() // no earlier failure counts
	for {
		dir, release, busy, err := p.buildCache.get(imageEntry(id), attempt, func(dir string) error {
			return image.Unpack(ctx, p.config.Blobs, id, dir, progress)
		})
		if err != nil {
			return unpacked, nil, err
		}
		if busy == nil {
			if unpacked, err = image.Open(dir); err != nil {
				release()
			}
			return unpacked, release, err
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return unpacked, nil, ctx.Err()
		}
	}
}
