package auditlog

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/rules"
)

func TestObjectsAreCheckedAndReferencesFoundInTheTarball(t *testing.T) {
	hash := func(text string) event.Hash {
		return event.Hash(fmt.Sprintf("%x", sha256.Sum256([]byte(text))))
	}
	archive := t.TempDir()
	from, _ := blob.Open(t.Context(), archive, "")
	to, _ := blob.Open(t.Context(), t.TempDir(), "")
	tarball, err := from.PutTree(t.Context(), fstest.MapFS{
		"top/.aixcc/vulns/v/good.diff": {Data: []byte("reference")},
		"top/a.c":                      {Data: []byte("source")},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"sound": "sound", "corrupt": "something else"} {
		if err := os.WriteFile(filepath.Join(archive, string(hash(name))), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	w := newWanted()
	w.files = map[event.Hash]bool{hash("sound"): true, hash("corrupt"): true, hash("missing"): true}
	w.tarballs["task"] = []event.Hash{event.Hash(tarball)}
	w.references["task"] = []event.Hash{hash("reference"), hash("source"), ""}
	o, log := &Objects{From: from, To: to}, &recorder{}
	contest, err := publish.Open(t.Context(), log, grading.Registry{rules.Spec()}, "c", event.Track)
	if err == nil {
		err = o.Publish(t.Context(), &Log{wanted: w}, log, contest)
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"sound": true, "reference": true, "corrupt": false, "missing": false, "source": false} {
		if stored, _ := to.Has(t.Context(), string(hash(name))); stored != want || o.held[hash(name)] != want {
			t.Errorf("%s: stored %v, held %v, want %v", name, stored, o.held[hash(name)], want)
		}
	}
	if o.Problems.Count != 1 {
		t.Errorf("want the corrupt file alone as a problem, got %s", o.Problems)
	}
}
