package text

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestOnlyAMarkChoosesTheEncoding(t *testing.T) {
	for raw, want := range map[string]string{
		"": "", "é": "é", Mark + "é": "é", "a" + Mark: "a" + Mark,
		"\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "a\x00": "a\x00", "caf\xe9": "caf\xe9",
	} {
		if got, err := Decode([]byte(raw)); err != nil || string(got) != want {
			t.Errorf("Decode(%q) = %q, %v; want %q", raw, got, err, want)
		}
		if got, err := io.ReadAll(Reader(iotest.OneByteReader(strings.NewReader(raw)))); err != nil || string(got) != want {
			t.Errorf("Reader(%q) gives %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestBytesThatAreNotUTF8(t *testing.T) {
	const raw = "a\ncaf\xe9\nb"
	if got, err := DecodeValid([]byte(raw)); err == nil || string(got) != "a\ncaf" {
		t.Errorf("DecodeValid = %q, %v; want the text before the fault, and an error", got, err)
	}
	if got, err := io.ReadAll(ReplacingReader(strings.NewReader(raw))); err != nil || string(got) != "a\ncaf\uFFFD\nb" {
		t.Errorf("ReplacingReader gives %q, %v", got, err)
	}
}

func TestTrimMarkDropsOnlyTheFirst(t *testing.T) {
	for raw, want := range map[string]string{"": "", "\xef\xbb": "\xef\xbb", Mark: "", Mark + Mark + "a": Mark + "a"} {
		if got := TrimMark(raw); got != want {
			t.Errorf("TrimMark(%q) = %q, want %q", raw, got, want)
		}
	}
}
