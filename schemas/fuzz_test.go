package schemas

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func FuzzEventsSurviveRewriting(f *testing.F) {
	files, _ := filepath.Glob("testdata/*.json")
	for _, file := range files {
		event, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(event)
	}
	f.Add([]byte(`{"v":1,"key":"k","kind":"pov","status":"passed","spec":{"a":1},"outcome":{"b":[1.5]}}`))
	f.Fuzz(func(t *testing.T, event []byte) {
		checkRewriting(t, event, DecodeJob)
		checkRewriting(t, event, DecodeVerdict)
		checkRewriting(t, event, DecodeResult)
		checkRewriting(t, event, DecodeDeadLetter)
		fact, err := DecodeFact(event)
		if err != nil || fact.Seal() != nil {
			return
		}
		written, err := Marshal(fact)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := DecodeFact(written); err != nil || back.Seal() != nil || back.ID != fact.ID {
			t.Errorf("%s comes back with the id %s, %v", written, back.ID, err)
		}
	})
}

// checkRewriting insists that what we write, we read back unchanged.
func checkRewriting[T any](t *testing.T, event []byte, decode func([]byte) (T, error)) {
	t.Helper()
	first, err := decode(event)
	if err != nil {
		return
	}
	written, err := Marshal(first)
	if err != nil {
		return // a raw part may repeat a key, which is read but never written
	}
	second, err := decode(written)
	if again, _ := Marshal(second); err != nil || !bytes.Equal(again, written) {
		t.Errorf("the %T %s comes back as %s, %v", first, written, again, err)
	}
}
