package blob_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/blobtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func eachKind(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("folder", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "new", "blobs")) })
	t.Run("s3", func(t *testing.T) {
		url, env := blobtest.S3(t)
		for _, setting := range env {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
		test(t, url)
	})
}

func TestAnotherStoreReadsWhatWasPut(t *testing.T) {
	eachKind(t, func(t *testing.T, url string) {
		ctx := t.Context()
		writer, reader := must(blob.Open(ctx, url, t.TempDir())), must(blob.Open(ctx, url, t.TempDir()))
		source, copies := must(blob.Open(ctx, url, "")), must(blob.Open(ctx, t.TempDir(), ""))
		for _, size := range []int{0, 5, 17 << 20} {
			content := bytes.Repeat([]byte{'x'}, size)
			hash := must(writer.Put(ctx, bytes.NewReader(content)))
			path := must(reader.Path(ctx, hash))
			if hash != hashOf(content) || hash != must(writer.PutFile(ctx, path)) || must(os.Stat(path)).Mode() != 0o644 {
				t.Errorf("size %d: wrong hash or mode at %s", size, path)
			}
			if err := copies.CopyFrom(ctx, source, hash); err != nil || !bytes.Equal(must(copies.Bytes(ctx, hash)), content) {
				t.Errorf("size %d: the copy differs: %v", size, err)
			}
		}
		dir := t.TempDir()
		hash := must(writer.PutTree(ctx, fstest.MapFS{"d/f": {Data: []byte("text")}}, nil))
		if err := source.Unpack(ctx, hash, dir); err != nil || string(must(os.ReadFile(dir+"/d/f"))) != "text" {
			t.Errorf("the unpacked tree differs: %v", err)
		}
	})
}

func TestMissingAndCorruptBlobsAreToldApart(t *testing.T) {
	eachKind(t, func(t *testing.T, url string) {
		ctx, dir, hash := t.Context(), t.TempDir(), hashOf([]byte("right"))
		store, source := must(blob.Open(ctx, url, t.TempDir())), must(blob.Open(ctx, dir, ""))
		for _, name := range []string{hash, "", "../" + hash[3:], strings.ToUpper(hash)} {
			_, err := store.Path(ctx, name)
			if !errors.Is(err, blob.ErrMissing) || !errors.Is(source.CopyFrom(ctx, store, name), blob.ErrMissing) {
				t.Errorf("%q is not reported missing: %v", name, err)
			}
		}
		if err := os.WriteFile(filepath.Join(dir, hash), []byte("wrong"), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := store.CopyFrom(ctx, source, hash); !errors.Is(err, blob.ErrCorrupt) || must(store.Has(ctx, hash)) {
			t.Errorf("CopyFrom = %v, want ErrCorrupt and no blob", err)
		}
		must(store.PutBytes(ctx, []byte("right")))
		if err := store.CopyFrom(ctx, source, hash); err != nil {
			t.Errorf("CopyFrom of a stored blob = %v", err)
		}
	})
}

func TestSupplyingAFileAgainReplacesADamagedBlob(t *testing.T) {
	eachKind(t, func(t *testing.T, url string) {
		ctx, content := t.Context(), []byte("right")
		store, source := must(blob.Open(ctx, url, t.TempDir())), must(blob.Open(ctx, t.TempDir(), ""))
		hash := must(source.PutBytes(ctx, content))
		for name, supply := range map[string]func() error{
			"PutAs":    func() error { return store.PutAs(ctx, hash, bytes.NewReader(content)) },
			"PutBytes": func() error { _, err := store.PutBytes(ctx, content); return err },
			"CopyFrom": func() error { return store.CopyFrom(ctx, source, hash) },
		} {
			must(store.PutBytes(ctx, content))
			if err := errors.Join(os.WriteFile(must(store.Path(ctx, hash)), []byte("wrong"), 0o644), store.Damage(ctx, hash)); err != nil {
				t.Fatal(err)
			}
			if _, err := store.Path(ctx, hash); !errors.Is(err, blob.ErrCorrupt) {
				t.Errorf("Path of a damaged blob = %v", err)
			}
			if err := supply(); err != nil {
				t.Fatal(name, err)
			}
			for _, reader := range []*blob.Store{must(blob.Open(ctx, url, "")), store} {
				if got, err := reader.Bytes(ctx, hash); !bytes.Equal(got, content) {
					t.Errorf("after %s: %q, %v", name, got, err)
				}
			}
		}
	})
}

func TestFailedPutLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	broken := io.MultiReader(bytes.NewReader(make([]byte, 1<<20)), iotest.ErrReader(syscall.EIO))
	_, err := must(blob.Open(t.Context(), dir, "")).Put(t.Context(), broken)
	if left := must(os.ReadDir(dir)); !errors.Is(err, syscall.EIO) || len(left) > 0 {
		t.Errorf("Put = %v, leaving %v", err, left)
	}
}
