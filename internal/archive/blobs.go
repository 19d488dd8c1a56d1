package archive

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/blob"
)

// blobCalls is how many requests go to the blob store at once.
const blobCalls = 16

// hashes are texts that may name a blob. Going by their look spares each track
// from listing its own. No blob names another: a tree is one tar file.
type hashes map[string]bool

// find adds each run of exactly 64 hex digits.
func (h hashes) find(data []byte) {
	start := 0
	for i := range len(data) + 1 {
		if i < len(data) && isHex(data[i]) {
			continue
		}
		if i-start == 2*sha256.Size {
			h[strings.ToLower(string(data[start:i]))] = true
		}
		start = i + 1
	}
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }

// in returns, in order, those that name a blob of the store.
func (h hashes) in(ctx context.Context, store *blob.Store) ([]string, error) {
	names := slices.Sorted(maps.Keys(h))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(blobCalls)
	for i, name := range names {
		group.Go(func() error {
			found, err := store.Has(ctx, name)
			if !found {
				names[i] = ""
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

func (e *exporter) blobs(ctx context.Context) error {
	maps.DeleteFunc(e.named, func(name string, _ bool) bool { return e.jobs[name] })
	names, err := e.named.in(ctx, e.Blobs)
	if err != nil {
		return err
	}
	e.manifest.Blobs, e.manifest.SHA256[blobsFolder] = len(names), hashOfNames(names)
	for _, name := range names {
		if err := e.addBlob(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) addBlob(ctx context.Context, name string) error {
	path, err := e.Blobs.UncheckedPath(ctx, name)
	if err != nil {
		return err
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	entry, err := e.create(blobsFolder+name, zip.Deflate)
	if err != nil {
		return err
	}
	hash, err := copyAndHash(ctx, entry, content)
	if err == nil && hash != name {
		err = fmt.Errorf("%s: %w", path, blob.ErrCorrupt)
	}
	return err
}

func (a *Archive) putBlobs(ctx context.Context, store *blob.Store) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(blobCalls)
	for name, entry := range a.blobs {
		group.Go(func() error {
			if found, err := store.Has(ctx, name); found || err != nil {
				return err
			}
			content, err := entry.Open()
			if err != nil {
				return err
			}
			defer content.Close()
			_, err = store.Put(ctx, content)
			return err
		})
	}
	return group.Wait()
}
