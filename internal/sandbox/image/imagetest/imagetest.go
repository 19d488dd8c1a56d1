// Package imagetest makes small images for tests, and offers them from each kind of source.
package imagetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Entry is a file, folder or link in a layer.
type Entry struct {
	tar.Header
	Content string
}

// File is a regular file that all may read and run.
func File(name, content string) Entry {
	return Entry{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o755, Size: int64(len(content))}, content}
}

// Dir is a folder.
func Dir(name string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o755}}
}

// Symlink is a symbolic link.
func Symlink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}}
}

// Layer is a tar archive of entries. It breaks off at one whose content is less than its size.
func Layer(tb testing.TB, entries ...Entry) []byte {
	tb.Helper()
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, entry := range entries {
		check(tb, archive.WriteHeader(&entry.Header))
		_, err := io.WriteString(archive, entry.Content)
		if check(tb, err); int64(len(entry.Content)) < entry.Size {
			return buffer.Bytes()
		}
	}
	check(tb, archive.Close())
	return buffer.Bytes()
}

// Image is what to make an image of.
type Image struct {
	Layers  [][]byte
	Env     []string
	WorkDir string
	// Architecture is this machine's if empty.
	Architecture string
}

// V1 returns the image as go-containerregistry knows it.
func (i Image) V1(tb testing.TB) v1.Image {
	tb.Helper()
	config := &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Env: i.Env, WorkingDir: i.WorkDir}}
	if i.Architecture != "" {
		config.Architecture = i.Architecture
	}
	img, err := mutate.ConfigFile(empty.Image, config)
	check(tb, err)
	for _, content := range i.Layers {
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil },
			tarball.WithCompressionLevel(gzip.NoCompression))
		check(tb, err)
		img, err = mutate.AppendLayers(img, layer)
		check(tb, err)
	}
	return img
}

// Layout writes an OCI layout with the tag "test", and returns oci:DIR.
func (i Image) Layout(tb testing.TB) string {
	tb.Helper()
	dir, err := layout.Write(tb.TempDir(), empty.Index)
	check(tb, err)
	check(tb, dir.AppendImage(i.V1(tb), layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": "test"})))
	return "oci:" + string(dir)
}

// Archive writes a docker-archive, and returns docker-archive:FILE.
func (i Image) Archive(tb testing.TB) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "image.tar")
	check(tb, tarball.WriteToFile(path, name.MustParseReference("localhost/test:1"), i.V1(tb)))
	return "docker-archive:" + path
}

// Registry is one on loopback, which lasts as long as the test.
type Registry struct {
	// Host has the port too.
	Host string
	// Requests counts all of them, and Downloads those for a blob.
	Requests, Downloads atomic.Int64

	login authn.Basic
}

// NewRegistry starts a registry. Unless the password is empty, it serves only those who give it.
func NewRegistry(tb testing.TB, password string) *Registry {
	tb.Helper()
	r := &Registry{login: authn.Basic{Username: "tester", Password: password}}
	inner := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.Requests.Add(1)
		if _, given, _ := request.BasicAuth(); password != "" && given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if request.Method == http.MethodGet && strings.Contains(request.URL.Path, "/blobs/") {
			r.Downloads.Add(1)
		}
		inner.ServeHTTP(w, request)
	}))
	tb.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	return r
}

// Push stores an image or an index under a name such as "base:1", and returns its name in full.
func (r *Registry) Push(tb testing.TB, repository string, image remote.Taggable) string {
	tb.Helper()
	ref, err := name.ParseReference(r.Host + "/" + repository)
	check(tb, err)
	check(tb, remote.Push(ref, image, remote.WithAuth(&r.login)))
	return ref.String()
}

// DockerConfig returns a value for DOCKER_CONFIG that signs in to the registry with a password.
func (r *Registry) DockerConfig(tb testing.TB, password string) string {
	tb.Helper()
	dir := tb.TempDir()
	config := fmt.Appendf(nil, `{"auths": {%q: {"username": %q, "password": %q}}}`, r.Host, r.login.Username, password)
	check(tb, os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600))
	return dir
}
