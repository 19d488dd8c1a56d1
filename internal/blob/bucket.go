package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// bucket holds blobs as S3 objects.
type bucket struct {
	client       *s3.Client
	name, prefix string
}

// openBucket takes "bucket/prefix". The SDK itself reads AWS_ACCESS_KEY,
// AWS_SECRET_KEY and AWS_ENDPOINT_URL.
func openBucket(ctx context.Context, location string) (*bucket, error) {
	name, prefix, _ := strings.Cut(location, "/")
	if name == "" {
		return nil, errors.New("it names no bucket")
	}
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.UsePathStyle = o.BaseEndpoint != nil
		// Reads are verified by SHA-256, and not every S3 server knows the optional checksums.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return &bucket{client, name, strings.Trim(prefix, "/")}, nil
}

func (b *bucket) key(hash string) *string { return aws.String(path.Join(b.prefix, hash)) }

func (b *bucket) url(hash string) string { return "s3://" + b.name + "/" + *b.key(hash) }

func (b *bucket) Has(ctx context.Context, hash string) (bool, error) {
	_, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: b.key(hash)})
	if errors.As(err, new(*types.NotFound)) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("look for %s: %w", b.url(hash), b.diagnose(err, cannotRead))
	}
	return true, nil
}

func (b *bucket) Open(ctx context.Context, hash string) (io.ReadCloser, error) {
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(hash)})
	if errors.As(err, new(*types.NoSuchKey)) {
		return nil, fmt.Errorf("%w: %s", ErrMissing, b.url(hash))
	}
	if err != nil {
		return nil, fmt.Errorf("download %s: %w", b.url(hash), b.diagnose(err, cannotRead))
	}
	return object.Body, nil
}

func (b *bucket) Put(ctx context.Context, hash string, file *os.File) error {
	uploader := transfermanager.New(b.client, func(u *transfermanager.Options) {
		u.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	})
	if _, err := uploader.UploadObject(ctx, &transfermanager.UploadObjectInput{Bucket: &b.name, Key: b.key(hash), Body: file}); err != nil {
		return fmt.Errorf("upload %s: %w", b.url(hash), b.diagnose(err, cannotWrite))
	}
	return nil
}
