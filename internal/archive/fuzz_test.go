package archive

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/format/columnar"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

const fixture = "../../e2e/testdata/v1/ml.zip"

// lenient stands for the fixture's track, and takes any fact.
type lenient struct{ grading.Contest }

func (lenient) Add(schemas.Fact) ([]string, error) { return nil, nil }

func FuzzDamageIsRefusedOrHarmless(f *testing.F) {
	sound, err := os.ReadFile(fixture)
	if err != nil {
		f.Fatal(err)
	}
	registry := grading.Registry{{
		Name:       "predictions",
		Rules:      []grading.Rule{{Name: "counts", Values: []string{"latest", "best"}}},
		NewContest: func() grading.Contest { return lenient{} },
	}}
	original, err := Open(f.Context(), fixture, registry, 1<<20)
	if err != nil {
		f.Fatal(err)
	}
	defer original.Close()
	f.Add(uint16(0), []byte{})
	f.Add(uint16(100), []byte("PK\x03\x04"))
	f.Add(uint16(len(sound)-12), []byte{0xff, 0xff})
	file := filepath.Join(f.TempDir(), "a.zip")
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		content := bytes.Clone(sound)
		copy(content[int(at)%len(content):], damage)
		if err := os.WriteFile(file, content, 0o600); err != nil {
			t.Fatal(err)
		}
		opened, err := Open(t.Context(), file, registry, 1<<20)
		if err != nil {
			if !strings.HasPrefix(err.Error(), file) {
				t.Errorf("the message does not name the file: %v", err)
			}
			return
		}
		defer opened.Close()
		if !maps.Equal(opened.facts, original.facts) || !maps.Equal(opened.SHA256, original.SHA256) {
			t.Error("an archive with other content was accepted")
		}
	})
}

// Whoever makes an archive also makes its checksums, so a table must be safe to read whatever it holds.
func FuzzTables(f *testing.F) {
	archive, err := zip.OpenReader(fixture)
	if err != nil {
		f.Fatal(err)
	}
	defer archive.Close()
	sound, err := fs.ReadFile(archive, verdictsFile)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(uint16(0), []byte{})
	f.Add(uint16(len(sound)-8), []byte{0xff, 0xff})
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		table := bytes.Clone(sound)
		copy(table[int(at)%len(table):], damage)
		rows := 0
		err := columnar.EachText(io.NewSectionReader(bytes.NewReader(table), 0, int64(len(table))), "body", func([]byte) error {
			rows++
			return nil
		})
		if bytes.Equal(table, sound) && (err != nil || rows != 2) {
			t.Errorf("the sound table gives %d rows, %v", rows, err)
		}
	})
}
