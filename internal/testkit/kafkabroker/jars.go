package kafkabroker

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

//go:embed pom.xml
var pom []byte

// CacheDir returns the folder, in the user's cache, for everything of Kafka's.
func CacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(cache, "scoreline", "kafka"), nil
}

// jars returns a folder with the jars that pom.xml names. The first caller
// fetches them while others wait, and the folder appears whole or not at all.
func jars(ctx context.Context) (_ string, err error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(pom)
	dir := filepath.Join(cache, fmt.Sprintf("jars-%x", digest[:6]))
	if exists(dir) {
		return dir, nil
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(cache, "jars.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if exists(dir) {
		return dir, nil
	}
	return dir, fetch(ctx, dir)
}

func fetch(ctx context.Context, dir string) (err error) {
	staging, err := os.MkdirTemp(filepath.Dir(dir), "fetching-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()
	if err := os.WriteFile(filepath.Join(staging, "pom.xml"), pom, 0o600); err != nil {
		return err
	}
	mvn := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--strict-checksums", "dependency:copy-dependencies")
	mvn.Dir = staging
	if output, err := mvn.CombinedOutput(); err != nil {
		return fmt.Errorf("run Maven: %w\n%s", err, output)
	}
	return os.Rename(filepath.Join(staging, "target", "dependency"), dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
