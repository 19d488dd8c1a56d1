package roundpack_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/tracks/aixcc/read/roundpack"
)

func TestReferencesBecomeTheHashesOfObjects(t *testing.T) {
	dir, out := t.TempDir(), t.TempDir()
	want.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"audit.template.jsonl": {Data: []byte(`{"pov":"@pov","source":"@src","known":"@src/.aixcc/pov"}`)},
		"pov":                  {Data: []byte("crash")},
		"src/.aixcc/pov":       {Data: []byte("known")},
	}))
	want.NoError(t, roundpack.Pack(t.Context(), dir, out))
	log, err := os.ReadFile(filepath.Join(out, "audit.jsonl"))
	want.NoError(t, err)
	var hashes map[string]string
	want.NoError(t, json.Unmarshal(log, &hashes))
	want.Equal(t, hashes["known"], fmt.Sprintf("%x", sha256.Sum256([]byte("known"))))
	objects, err := blob.Open(t.Context(), filepath.Join(out, "objects"), "")
	want.NoError(t, err)
	for field, stored := range map[string]bool{"pov": true, "source": true, "known": false} {
		has, err := objects.Has(t.Context(), hashes[field])
		want.NoError(t, err)
		want.Equal(t, has, stored)
	}

	want.NoError(t, os.Remove(filepath.Join(dir, "pov")))
	want.Error(t, roundpack.Pack(t.Context(), dir, out), "pov: no such file")
}
