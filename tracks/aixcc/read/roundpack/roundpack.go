// Package roundpack turns a round that is kept as readable files into what its
// organisers would hand over: an audit log and a folder of objects.
package roundpack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
)

var reference = regexp.MustCompile(`"@[^"]+"`)

// Pack writes audit.jsonl and objects/ in out. The log is dir's audit.template.jsonl,
// with each string "@PATH" replaced by the hash of that file, or of that folder's tarball.
func Pack(ctx context.Context, dir, out string) error {
	template, err := os.ReadFile(filepath.Join(dir, "audit.template.jsonl"))
	if err != nil {
		return err
	}
	objects, err := blob.Open(ctx, filepath.Join(out, "objects"), "")
	if err != nil {
		return err
	}
	log := reference.ReplaceAllFunc(template, func(match []byte) []byte {
		hash, failure := archive(ctx, objects, dir, string(match[2:len(match)-1]))
		err = errors.Join(err, failure)
		return fmt.Appendf(nil, "%q", hash)
	})
	if err = errors.Join(err, os.MkdirAll(out, 0o755)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "audit.jsonl"), log, 0o644)
}

func archive(ctx context.Context, objects *blob.Store, dir, name string) (string, error) {
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return objects.PutTree(ctx, os.DirFS(path), nil)
	}
	if strings.Contains(name, "/.aixcc/") { // organisers leave these in the source tarball
		content, err := os.ReadFile(path)
		return fmt.Sprintf("%x", sha256.Sum256(content)), err
	}
	return objects.PutFile(ctx, path)
}
