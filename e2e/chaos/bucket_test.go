//go:build linux

package chaos

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scoreline/scoreline/internal/blob/blobtest"
)

// bucket is an S3 server behind a proxy that can damage a blob, and tell when that is read.
type bucket struct {
	settings []string
	// blobs is the URL of their folder, past the proxy.
	blobs  string
	victim atomic.Pointer[victim]
}

// victim is a blob that is to be damaged.
type victim struct {
	hash string
	// spoilt has the length of the right content, and one bit changed.
	spoilt        []byte
	damaged, read atomic.Bool
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func newBucket(t *testing.T) *bucket {
	location, settings := blobtest.S3(t)
	const variable = "AWS_ENDPOINT_URL="
	endpoint := settings[slices.IndexFunc(settings, func(s string) bool { return strings.HasPrefix(s, variable) })][len(variable):]
	target, err := url.Parse(endpoint)
	check(t, err)
	b := &bucket{blobs: endpoint + "/" + strings.TrimPrefix(location, "s3://") + "/"}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ModifyResponse = b.observe
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(forward)
	t.Cleanup(server.Close)
	b.settings = slices.Concat(settings, []string{variable + server.URL, "AWS_ENDPOINT_URL_S3=" + server.URL, "SCORELINE_BLOBS=" + location})
	return b
}

// mark has the blob of this content damaged as soon as it is stored, unless damage comes first.
func (b *bucket) mark(content []byte) *victim {
	v := &victim{hash: hashOf(content), spoilt: slices.Clone(content)}
	v.spoilt[len(content)-2] ^= 1
	b.victim.Store(v)
	return v
}

func (b *bucket) observe(response *http.Response) error {
	v := b.victim.Load()
	switch request := response.Request; {
	case v == nil || path.Base(request.URL.Path) != v.hash || response.StatusCode != http.StatusOK:
	case request.Method == http.MethodPut && !v.damaged.Load():
		return b.damage(v)
	case request.Method == http.MethodGet && v.damaged.Load():
		v.read.Store(true)
	}
	return nil
}

func (b *bucket) damage(v *victim) error {
	request, err := http.NewRequest(http.MethodPut, b.blobs+v.hash, bytes.NewReader(v.spoilt))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("S3 answers " + response.Status)
	}
	v.damaged.Store(true)
	return nil
}
