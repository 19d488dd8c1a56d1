package embedded

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

const (
	fakeLibrary = "a small library"
	fakePacked  = "chdb-lib-test-" + libraryVersion + ".tgz"
)

// emptyCache gives the test a cache folder of its own, and a PATH that holds
// only an npm with the given script. An empty script means no npm.
func emptyCache(t *testing.T, script string) {
	t.Helper()
	home, bin := t.TempDir(), t.TempDir()
	if script != "" {
		script = "#!/bin/sh\nPATH=/usr/bin:/bin\n" + script + "\n"
		check(t, os.WriteFile(filepath.Join(bin, "npm"), []byte(script), 0o700))
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("PATH", bin)
	t.Setenv(libraryVariable, "")
}

// pinFakePackage makes a small package this platform's build, and returns its file.
func pinFakePackage(t *testing.T) string {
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
	path := filepath.Join(t.TempDir(), fakePacked)
	check(t, os.WriteFile(path, packed.Bytes(), 0o600))

	digest := sha512.Sum512(packed.Bytes())
	pin(t, map[string]build{thisPlatform: {
		name:        "lib-test",
		integrity:   "sha512-" + base64.StdEncoding.EncodeToString(digest[:]),
		packedSize:  int64(packed.Len()),
		librarySize: int64(len(fakeLibrary)),
	}})
	return path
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
	// Moving the package makes a second download fail.
	emptyCache(t, "mv '"+pinFakePackage(t)+"' .")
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

	path, err := Installed()
	check(t, err)
	if got, err := os.ReadFile(path); string(got) != fakeLibrary {
		t.Errorf("library = %q, %v; want %q", got, err, fakeLibrary)
	}
	wantInCache(t, "fetch.lock", libraryFile)
}

func TestTruncatedLibraryIsFetchedAgain(t *testing.T) {
	emptyCache(t, "cp '"+pinFakePackage(t)+"' .")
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
	emptyCache(t, "echo altered > "+fakePacked)
	_, err := Install(t.Context(), nil)
	wantMention(t, err, "digest", builds[thisPlatform].integrity)
	wantInCache(t, "fetch.lock")
}

func TestFailuresNameTheWaysOut(t *testing.T) {
	for name, tc := range map[string]struct {
		npm, library, want string
		unsupported        bool
	}{
		"no npm":            {want: "install npm"},
		"npm fails":         {npm: "echo 'code E404' >&2; exit 1", want: "code E404"},
		"full disk":         {npm: "echo 'ENOSPC: no space left on device' >&2; exit 228", want: "the disk is full"},
		"missing library":   {library: "nowhere.so", want: "nowhere.so"},
		"folder as library": {library: ".", want: "is not a file"},
		"other platform":    {unsupported: true, want: thisPlatform},
	} {
		t.Run(name, func(t *testing.T) {
			pinFakePackage(t)
			if tc.unsupported {
				pin(t, nil)
			}
			emptyCache(t, tc.npm)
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
	fifo := filepath.Join(t.TempDir(), "npm-is-alive")
	check(t, syscall.Mkfifo(fifo, 0o600))
	emptyCache(t, "touch partial; exec tail -f /dev/null 3> '"+fifo+"'")
	o := spawnOwner(t, t.TempDir())
	alive, err := os.Open(fifo) // returns when npm has started
	check(t, err)
	defer alive.Close()
	o.kill()
	_, err = io.Copy(io.Discard, alive) // returns when npm has ended
	check(t, err)
	wantInCache(t, "fetch.lock", "staging")

	check(t, os.WriteFile(filepath.Join(os.Getenv("PATH"), "npm"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	_, err = Install(t.Context(), nil)
	wantMention(t, err, "npm pack")
	wantInCache(t, "fetch.lock")
}
