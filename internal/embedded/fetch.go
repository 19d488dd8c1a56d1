package embedded

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/scoreline/scoreline/internal/meter"
)

const progressInterval = 200 * time.Millisecond

// fetch puts b's library at path, whole or not at all.
func fetch(ctx context.Context, b build, path string, w io.Writer) error {
	home := filepath.Dir(path)
	if err := os.MkdirAll(home, 0o750); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(home, "fetch.lock"))
	defer lock.Close()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintln(w, "Waiting for another process to fetch the ClickHouse engine.")
		_, err = lock.TryLockContext(ctx, progressInterval)
	}
	if err != nil {
		return err
	}
	if _, err := Installed(); err == nil {
		return nil
	}

	// The name is fixed, so that what a killed run left is found and removed.
	staging := filepath.Join(home, "staging")
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := os.Mkdir(staging, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	fmt.Fprintf(w, "Fetching the ClickHouse engine (%s) into %s. This happens once.\n", b.spec(), home)
	packed, err := download(ctx, b, staging, w)
	if err != nil {
		return err
	}
	if err := verify(b, packed); err != nil {
		return err
	}
	staged := filepath.Join(staging, libraryFile)
	if err := unpack(ctx, b, packed, staged, w); err != nil {
		return fmt.Errorf("unpack %s: %w", b.spec(), err)
	}
	if err := os.Rename(staged, path); err != nil {
		return err
	}
	return syncDir(home)
}

// download leaves mirrors, proxies and credentials to npm's own configuration.
// npm reports no progress, so it gets a private cache whose growth is watched.
func download(ctx context.Context, b build, staging string, w io.Writer) (packed string, err error) {
	cache := filepath.Join(staging, "cache")
	var log tail
	npm := exec.CommandContext(ctx, "npm", "pack", b.spec(),
		"--cache", cache, "--pack-destination", staging,
		"--ignore-scripts", "--no-update-notifier", "--loglevel=error", "--logs-max=0")
	npm.Dir = staging
	npm.Stderr = &log
	npm.SysProcAttr = diesWithUs()
	npm.WaitDelay = time.Second

	finished := make(chan error, 1)
	go func() {
		// The parent-death signal follows the thread, which must outlast npm.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		finished <- npm.Run()
	}()
	progress := meter.New(w, "Downloading", b.packedSize)
	defer progress.Close()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			progress.AdvanceTo(treeSize(cache))
		case err := <-finished:
			if err != nil {
				return "", fmt.Errorf("npm pack: %w\n%s", err, log.String())
			}
			progress.AdvanceTo(b.packedSize)
			// Dropping npm's second copy lowers the space that unpacking needs.
			return filepath.Join(staging, "chdb-"+b.name+"-"+libraryVersion+".tgz"), os.RemoveAll(cache)
		}
	}
}

// treeSize is an estimate: it skips files that move while it looks.
func treeSize(root string) (size int64) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}

func verify(b build, packed string) error {
	file, err := os.Open(packed)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha512.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); got != b.integrity {
		return fmt.Errorf("refused what npm delivered for %s: its digest is %s, but should be %s", b.spec(), got, b.integrity)
	}
	return nil
}

// unpack writes the library, and nothing else of the package, durably to target.
func unpack(ctx context.Context, b build, packed, target string, w io.Writer) error {
	file, err := os.Open(packed)
	if err != nil {
		return err
	}
	defer file.Close()
	// Closing the file is what interrupts the copy.
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if err != nil {
			return fmt.Errorf("find %s: %w", libraryFile, err)
		}
		if header.Name == "package/"+libraryFile {
			break
		}
	}

	library, err := os.Create(target)
	if err != nil {
		return err
	}
	progress := meter.New(w, "Unpacking", b.librarySize)
	defer progress.Close()
	if _, err = io.CopyN(io.MultiWriter(library, progress), archive, b.librarySize); err == nil {
		err = library.Sync()
	}
	return errors.Join(err, library.Close())
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
