package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/client"
)

// files is the server's blob store.
type files struct{ server client.Client }

func (f files) request(ctx context.Context, method, hash string, content io.Reader) (io.ReadCloser, error) {
	body, err := f.server.Do(ctx, method, "/v1/work/blobs/"+hash, "application/octet-stream", content)
	if statusOf(err) == http.StatusNotFound {
		return nil, fmt.Errorf("%w: %s", blob.ErrMissing, hash)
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
	body, err := f.request(ctx, http.MethodPut, hash, io.NopCloser(file))
	if err != nil {
		return err
	}
	return body.Close()
}
