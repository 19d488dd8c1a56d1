package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Keyed reads a folder or bucket whose files have names of their own. No key
// leads out of it, whether by ".." or by a link.
type Keyed struct {
	dir    string
	bucket *bucket
}

// OpenKeyed opens an existing folder, or s3://bucket/prefix. It does no network I/O.
func OpenKeyed(ctx context.Context, url string) (*Keyed, error) {
	if scheme, location, isURL := strings.Cut(url, "://"); isURL && strings.EqualFold(scheme, "s3") {
		b, err := openBucket(ctx, location)
		return &Keyed{bucket: b}, err
	}
	if info, err := os.Stat(url); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%q is neither a folder nor s3://bucket/prefix", url)
	}
	return &Keyed{dir: url}, nil
}

// ValidKey reports whether key is a relative path with no empty, "." or ".." part.
func ValidKey(key string) bool {
	return fs.ValidPath(key) && key != "." && len(key) <= 1024 && !strings.ContainsRune(key, 0)
}

// Open gives ErrMissing for a key that names no plain file inside.
func (k *Keyed) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	if !ValidKey(key) {
		return nil, ErrMissing
	} else if k.bucket != nil {
		return k.bucket.Open(ctx, key)
	}
	root, err := os.OpenRoot(k.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(key); absent(err) || err == nil && !info.Mode().IsRegular() {
		return nil, ErrMissing
	}
	return root.Open(key)
}

// absent includes a link that leads outside, which is the one error with no errno.
func absent(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return err != nil && (!ok || errno == syscall.ENOENT || errno == syscall.ENOTDIR || errno == syscall.ENAMETOOLONG)
}

// Walk visits the key of each file under a folder, if there is such a folder.
func (k *Keyed) Walk(ctx context.Context, folder string, visit func(key string) error) error {
	if !ValidKey(folder) {
		return nil
	} else if k.bucket != nil {
		return k.bucket.walk(ctx, folder, visit)
	}
	root, err := os.OpenRoot(k.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Stat(folder); absent(err) || err == nil && !info.IsDir() {
		return nil
	}
	return fs.WalkDir(root.FS(), folder, func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return visit(key)
	})
}

func (b *bucket) walk(ctx context.Context, folder string, visit func(key string) error) error {
	prefix := *b.key(folder) + "/"
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return fmt.Errorf("list %s: %w", b.url(folder), b.diagnose(err, cannotList))
		}
		for _, object := range page.Contents {
			if key := folder + "/" + strings.TrimPrefix(aws.ToString(object.Key), prefix); ValidKey(key) {
				if err := visit(key); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
