package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/remote/client"
)

// files is the server's blob store.
type files struct{ server client.Client }

// filePatience is how long a job waits for a server that is away or busy. The
// loss of its lease ends the wait sooner.
const filePatience = 5 * time.Minute

// passing has the statuses of a busy server, of a proxy that has lost it, and of no answer.
var passing = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, 0}

func (f files) request(ctx context.Context, method, hash string, file *os.File) (io.ReadCloser, error) {
	delays := backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(filePatience), backoff.WithMaxInterval(5*time.Second))
	body, err := backoff.RetryWithData(func() (io.ReadCloser, error) {
		var content io.Reader
		if file != nil {
			content = io.NewSectionReader(file, 0, math.MaxInt64)
		}
		body, err := f.server.Do(ctx, method, "/v1/work/blobs/"+hash, "application/octet-stream", content)
		if err != nil && !slices.Contains(passing, statusOf(err)) {
			err = backoff.Permanent(err)
		}
		return body, err
	}, backoff.WithContext(delays, ctx))
	if statusOf(err) == http.StatusNotFound {
		return nil, fmt.Errorf("%w: %s: %w", blob.ErrMissing, hash, err)
	}
	return body, err
}

func (f files) Open(ctx context.Context, hash string) (io.ReadCloser, error) {
	return f.request(ctx, http.MethodGet, hash, nil)
}

func (f files) Has(ctx context.Context, hash string) (bool, error) {
	body, err := f.request(ctx, http.MethodHead, hash, nil)
	if errors.Is(err, blob.ErrMissing) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, body.Close()
}

func (f files) Put(ctx context.Context, hash string, file *os.File) error {
	body, err := f.request(ctx, http.MethodPut, hash, file)
	if err != nil {
		return err
	}
	return body.Close()
}
