package blob

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/scoreline/scoreline/internal/blob/blobtest"
)

func TestKeyedStaysInsideItsFolderOrPrefix(t *testing.T) {
	url, env := blobtest.S3(t)
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	remote, err := OpenKeyed(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "inside")
	for _, key := range []string{"lab/a", "lab/sub/b", "lab2/c", "../outside"} {
		_, err := remote.bucket.client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &remote.bucket.name, Key: remote.bucket.key(key), Body: strings.NewReader(key)})
		file := filepath.Join(dir, key)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(key), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	local, err := OpenKeyed(t.Context(), dir)
	if err := errors.Join(err, os.Symlink("..", filepath.Join(dir, "up"))); err != nil {
		t.Fatal(err)
	}
	for name, keyed := range map[string]*Keyed{"folder": local, "bucket": remote} {
		var read []string
		for _, folder := range []string{"lab", "absent", "up", ".."} {
			err = errors.Join(err, keyed.Walk(t.Context(), folder, func(key string) error {
				content, err := keyed.Open(t.Context(), key)
				if err != nil {
					return err
				}
				text, err := io.ReadAll(content)
				read = append(read, string(text))
				return errors.Join(err, content.Close())
			}))
		}
		if err != nil || !slices.Equal(read, []string{"lab/a", "lab/sub/b"}) {
			t.Errorf("%s: read %q, %v", name, read, err)
		}
		for _, key := range []string{"", "lab", "lab/a/b", "../outside", "lab/../../outside", "up/outside", "/lab/a"} {
			if _, err := keyed.Open(t.Context(), key); !errors.Is(err, ErrMissing) {
				t.Errorf("%s: opening %q gave %v", name, key, err)
			}
		}
	}
}
