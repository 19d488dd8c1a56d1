package blob

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	// signedFor is the longest that S3 allows.
	signedFor = 7 * 24 * time.Hour
	// signedEvery leaves each URL four days or more.
	signedEvery = 3 * 24 * time.Hour
)

// ErrNoURL means that the store is not one that others can fetch from.
var ErrNoURL = errors.New("the blob store is not in S3")

// SignedURL returns a secret address from which anyone can fetch a blob. Under
// the same credentials it changes only every third day, so it can be a cache's key.
func (s *Store) SignedURL(ctx context.Context, hash string) (string, error) {
	b, ok := s.remote.(*bucket)
	if !ok {
		return "", ErrNoURL
	}
	if found, err := s.Has(ctx, hash); err != nil {
		return "", err
	} else if !found {
		return "", fmt.Errorf("%w: %s", ErrMissing, b.url(hash))
	}
	signed, err := s3.NewPresignClient(b.client).PresignGetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(hash)},
		func(o *s3.PresignOptions) { o.Expires, o.Presigner = signedFor, backdated{o.Presigner} })
	if err != nil {
		return "", fmt.Errorf("sign a URL for %s: %w", b.url(hash), err)
	}
	return signed.URL, nil
}

// backdated signs as of the start of the present period.
type backdated struct{ signer s3.HTTPPresignerV4 }

func (b backdated) PresignHTTP(ctx context.Context, credentials aws.Credentials, r *http.Request, payloadHash, service, region string,
	now time.Time, options ...func(*v4.SignerOptions),
) (string, http.Header, error) {
	return b.signer.PresignHTTP(ctx, credentials, r, payloadHash, service, region, now.Truncate(signedEvery), options...)
}
