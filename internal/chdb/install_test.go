package chdb

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	fakeLibrary = "a small library"
	fakePath    = "/@chdb/lib-test/-/lib-test-" + libraryVersion + ".tgz"
)

// emptyCache gives the test a home of its own, with no Node and no npm settings but a registry on loopback.
func emptyCache(t *testing.T, registry http.HandlerFunc) (home, address string) {
	t.Helper()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if lower := strings.ToLower(name); strings.HasPrefix(lower, "npm_config_") || strings.HasSuffix(lower, "_proxy") {
			t.Setenv(name, "")
		}
	}
	server := httptest.NewServer(registry)
	t.Cleanup(server.Close)
	home = t.TempDir()
	for name, value := range map[string]string{"HOME": home, "XDG_CACHE_HOME": home, "PATH": home, "PREFIX": home, libraryVariable: "", "npm_config_registry": server.URL} {
		t.Setenv(name, value)
	}
	delay := firstRetryDelay
	firstRetryDelay = time.Microsecond
	t.Cleanup(func() { firstRetryDelay = delay })
	return home, server.URL
}

// serving is a registry that has one file.
func serving(path string, content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path {
			http.NotFound(w, r)
			return
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

func answering(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// pinFakePackage makes a small package this platform's build, and returns its content.
func pinFakePackage(t *testing.T) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range []string{"index.js", libraryFile} {
		check(t, archive.WriteHeader(&tar.Header{Name: "package/" + name, Size: int64(len(fakeLibrary))}))
		_, err := io.WriteString(archive, fakeLibrary)
		check(t, err)
	}
	check(t, errors.Join(archive.Close(), zipped.Close()))

	digest := sha512.Sum512(packed.Bytes())
	pin(t, map[string]build{thisPlatform: {
		name:        "lib-test",
		integrity:   "sha512-" + base64.StdEncoding.EncodeToString(digest[:]),
		packedSize:  int64(packed.Len()),
		librarySize: int64(len(fakeLibrary)),
	}})
	return packed.Bytes()
}

func pin(t *testing.T, replacement map[string]build) {
	t.Helper()
	original := builds
	builds = replacement
	t.Cleanup(func() { builds = original })
}

func wantInCache(t *testing.T, want ...string) {
	t.Helper()
	_, path, err := cachedLibrary()
	check(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	got := make([]string, len(entries))
	for i, entry := range entries {
		got[i] = entry.Name()
	}
	if !slices.Equal(got, want) {
		t.Errorf("cache holds %q, want %q", got, want)
	}
}

func TestConcurrentInstallsShareOneDownload(t *testing.T) {
	var downloads atomic.Int32
	serve := serving(fakePath, pinFakePackage(t))
	emptyCache(t, func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		serve(w, r)
	})
	if _, err := Installed(); !errors.Is(err, ErrNotFetched) {
		t.Fatalf("Installed = %v, want ErrNotFetched", err)
	}
	var group errgroup.Group
	for range 3 {
		group.Go(func() error {
			_, err := Install(t.Context(), nil)
			return err
		})
	}
	check(t, group.Wait())
	if n := downloads.Load(); n != 1 {
		t.Errorf("%d downloads, want 1", n)
	}

	path, err := Installed()
	check(t, err)
	if got, err := os.ReadFile(path); string(got) != fakeLibrary {
		t.Errorf("library = %q, %v; want %q", got, err, fakeLibrary)
	}
	wantInCache(t, "fetch.lock", libraryFile)
}

func TestTruncatedLibraryIsFetchedAgain(t *testing.T) {
	emptyCache(t, serving(fakePath, pinFakePackage(t)))
	path, err := Install(t.Context(), nil)
	check(t, err)
	check(t, os.Truncate(path, 1))

	var progress strings.Builder
	_, err = Install(t.Context(), &progress)
	check(t, err)
	if got := progress.String(); !strings.Contains(got, "Unpacking") || strings.Contains(got, "\r") {
		t.Errorf("progress = %q, want plain lines up to the unpacking", got)
	}
}

func TestWrongDigestIsRefused(t *testing.T) {
	pinFakePackage(t)
	emptyCache(t, serving(fakePath, []byte("altered")))
	_, err := Install(t.Context(), nil)
	wantMention(t, err, "digest", builds[thisPlatform].integrity)
	wantInCache(t, "fetch.lock")
}

func TestFailuresNameTheWaysOut(t *testing.T) {
	for name, tc := range map[string]struct {
		library, want string
		status        int
		unsupported   bool
	}{
		"no such package":   {status: http.StatusNotFound, want: "404 Not Found"},
		"no credentials":    {status: http.StatusUnauthorized, want: "/:_authToken"},
		"registry is down":  {status: http.StatusBadGateway, want: "npm_config_registry"},
		"missing library":   {library: "nowhere.so", want: "nowhere.so"},
		"folder as library": {library: ".", want: "is not a file"},
		"other platform":    {unsupported: true, want: thisPlatform},
	} {
		t.Run(name, func(t *testing.T) {
			pinFakePackage(t)
			if tc.unsupported {
				pin(t, nil)
			}
			emptyCache(t, answering(tc.status))
			t.Setenv(libraryVariable, tc.library)
			_, err := Install(t.Context(), nil)
			wantMention(t, err, tc.want, "set CHDB_LIB_PATH", "--clickhouse")
		})
	}
}

func TestKilledFetchLeavesNothingBehind(t *testing.T) {
	if _, ok := builds[thisPlatform]; !ok || runtime.GOOS != "linux" {
		t.Skip("this test needs Linux, and a library to fetch for it")
	}
	var calls atomic.Int32
	asked, gone := make(chan struct{}), make(chan struct{})
	emptyCache(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) > 1 {
			http.NotFound(w, r)
			return
		}
		close(asked)
		<-r.Context().Done()
		close(gone)
	})
	o := spawnOwner(t, t.TempDir())
	<-asked
	o.kill()
	<-gone
	wantInCache(t, "fetch.lock", "staging")

	_, err := Install(t.Context(), nil)
	wantMention(t, err, "404")
	wantInCache(t, "fetch.lock")
}
