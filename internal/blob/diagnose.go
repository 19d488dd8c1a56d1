package blob

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

// What S3's refusal of a request may mean.
const (
	cannotRead  = "S3 answers so for a missing object too, unless the user has s3:ListBucket on the bucket; grant that and s3:GetObject"
	cannotWrite = "grant s3:PutObject"
	cannotList  = "grant s3:ListBucket on the bucket"
)

// diagnose puts the cause and its cure before an error of S3, whose own words name neither.
func (b *bucket) diagnose(err error, denied string) error {
	response, answered := errors.AsType[*awshttp.ResponseError](err)
	if !answered || response.Response == nil || response.Response.Response == nil {
		return err
	}
	var code string
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	status, ours := response.HTTPStatusCode(), b.client.Options().Region
	switch theirs := response.Response.Header.Get("X-Amz-Bucket-Region"); {
	case theirs != "" && theirs != ours && (status == http.StatusMovedPermanently || status == http.StatusBadRequest):
		return fmt.Errorf("the bucket is in the region %q, not %q; set AWS_REGION to that: %w", theirs, ours, err)
	case status == http.StatusMovedPermanently:
		return fmt.Errorf("the bucket is not in the region %q; set AWS_REGION to its own: %w", ours, err)
	case code == "NoSuchBucket":
		return fmt.Errorf("there is no bucket %s; create it, or correct its name: %w", b.name, err)
	case status != http.StatusForbidden:
		return err
	case code == "AccessDenied":
		return fmt.Errorf("access is denied; %s: %w", denied, err)
	case code == "Forbidden": // an answer to HEAD has no body to say more
		return fmt.Errorf("access is denied; %s, and check the credentials: %w", denied, err)
	}
	return fmt.Errorf("access is denied; check the credentials: %w", err)
}

// CheckBucket reports whether the store is in S3, and if so tries all that it
// needs there. It leaves the empty blob behind.
func (s *Store) CheckBucket(ctx context.Context) (inS3 bool, err error) {
	b, inS3 := s.remote.(*bucket)
	if !inS3 {
		return false, nil
	}
	const empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	// Unlike Has, Open tells a missing bucket from a missing blob.
	if err := b.touch(ctx, strings.Repeat("0", len(empty))); err != nil && !errors.Is(err, ErrMissing) {
		return true, err
	}
	if _, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: b.key(empty), Body: strings.NewReader("")}); err != nil {
		return true, fmt.Errorf("upload %s: %w", b.url(empty), b.diagnose(err, cannotWrite))
	}
	return true, b.touch(ctx, empty)
}

func (b *bucket) touch(ctx context.Context, hash string) error {
	content, err := b.Open(ctx, hash)
	if err != nil {
		return err
	}
	return content.Close()
}
