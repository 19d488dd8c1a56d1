package chdb

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/scoreline/scoreline/internal/format/meter"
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
	packed := filepath.Join(staging, "package.tgz")
	if err := download(ctx, b, packed, w); err != nil {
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
		return fmt.Errorf("refused what the registry delivered for %s: its digest is %s, but should be %s", b.spec(), got, b.integrity)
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
	progress := meter.NewBytes(w, "Unpacking", b.librarySize)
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
