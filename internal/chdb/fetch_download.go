package chdb

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/scoreline/scoreline/internal/format/meter"
)

const (
	downloadRetries  = 4
	maxMetadataBytes = 16 << 20
	stallLimit       = 2 * time.Minute
)

var (
	errNotFound = errors.New("404 Not Found")
	errStalled  = fmt.Errorf("the registry sent nothing for %s", stallLimit)
	// firstRetryDelay is a variable so that tests need not wait.
	firstRetryDelay = time.Second
)

// transfer is one download, over as many attempts as it takes.
type transfer struct {
	build
	*registry
	file     *os.File
	size     int64 // of what file holds
	progress *meter.Bytes
	stall    *time.Timer
}

// download writes b's package to path. After a break it carries on from where it was.
func download(ctx context.Context, b build, path string, w io.Writer) error {
	r, err := findRegistry()
	if err != nil {
		return err
	}
	defer r.transport.CloseIdleConnections()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	t := &transfer{build: b, registry: r, file: file, progress: meter.NewBytes(w, "Downloading", b.packedSize)}
	defer t.progress.Close()
	delays := backoff.NewExponentialBackOff(backoff.WithInitialInterval(firstRetryDelay), backoff.WithMultiplier(2), backoff.WithMaxElapsedTime(0))
	err = backoff.RetryNotify(func() error {
		err := t.attempt(ctx)
		if errors.As(err, new(*fs.PathError)) || errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, errNotFound) {
			return backoff.Permanent(err)
		}
		return err
	}, backoff.WithContext(backoff.WithMaxRetries(delays, downloadRetries), ctx), func(err error, _ time.Duration) {
		fmt.Fprintf(w, "Trying again after: %v\n", err)
	})
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("download from %s: %w", r.url.Host, err)
	}
	return nil
}

func (t *transfer) attempt(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.stall = time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer t.stall.Stop()

	response, err := t.get(ctx, t.url.JoinPath(scope, t.name, "-", t.name+"-"+libraryVersion+".tgz").String(), t.size)
	if errors.Is(err, errNotFound) {
		var address string
		if address, err = t.locate(ctx); err == nil {
			response, err = t.get(ctx, address, t.size)
		}
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent {
		if err := t.file.Truncate(0); err != nil {
			return err
		}
		t.size = 0
	}
	// One byte too many is enough for the digest to refuse it.
	if _, err = io.Copy(t, io.LimitReader(response.Body, t.packedSize+1-t.size)); t.size >= t.packedSize {
		return nil
	}
	return err
}

func (t *transfer) Write(p []byte) (int, error) {
	t.stall.Reset(stallLimit)
	n, err := t.file.Write(p)
	t.size += int64(n)
	t.progress.AdvanceTo(t.size)
	return n, err
}

// locate asks where the package is, of a registry that does not keep it in the usual place.
func (t *transfer) locate(ctx context.Context) (string, error) {
	response, err := t.get(ctx, t.url.JoinPath(scope+"%2f"+t.name).String(), 0)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var metadata struct {
		Versions map[string]struct {
			Dist struct {
				Tarball string `json:"tarball"`
			} `json:"dist"`
		} `json:"versions"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxMetadataBytes)).Decode(&metadata); err != nil {
		return "", fmt.Errorf("the registry's description of %s: %w", t.spec(), err)
	}
	if address := metadata.Versions[libraryVersion].Dist.Tarball; address != "" {
		return address, nil
	}
	return "", fmt.Errorf("%s: %w", t.spec(), errNotFound)
}

// get asks for all from an offset on. A server may send the whole instead.
func (t *transfer) get(ctx context.Context, address string, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	response, err := (&http.Client{Transport: t.registry}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the address, which may be a signed one
	} else if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response, err
	}
	defer response.Body.Close()
	status := response.StatusCode
	err = fmt.Errorf("%s: %d %s", t.spec(), status, http.StatusText(status))
	switch {
	case status == http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", t.spec(), errNotFound)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, backoff.Permanent(fmt.Errorf("%w; check %s_authToken in your .npmrc", err, scopesOf(t.url)[0]))
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return nil, err
	}
	return nil, backoff.Permanent(err)
}
