package auditlog

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"testing"
)

func FuzzCutLogsAreNoticed(f *testing.F) {
	f.Add([]byte("\uFEFF{\"log_context\":\"audit\"}\r\n\n  {\"event_type\":\"pov_submission\"}"), uint16(30))
	f.Add([]byte("\xff\xfe{\x00}\x00\n\x00"), uint16(9))
	f.Add([]byte("\x28\xb5\x2f\xfd\x00\x58\x19\x00\x00{}\n"), uint16(2))
	f.Fuzz(func(t *testing.T, log []byte, cut uint16) {
		lines := func(content []byte) (whole []string, noticed bool) {
			err := eachLine(bytes.NewReader(content), func(number int, line []byte, fault error) error {
				if noticed = noticed || fault != nil; fault == nil {
					if len(line) == 0 || bytes.ContainsRune(line, '\n') {
						t.Errorf("line %d is %q", number, line)
					}
					whole = append(whole, fmt.Sprintf("%d %s", number, line))
				}
				return nil
			})
			return whole, noticed || err != nil
		}
		plain, _ := lines(log)
		if len(log) > 0 && slices.Contains([]byte{0x1f, 0x28, 0x50}, log[0]) {
			return // it may be compressed already
		}
		var packed bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
		_, _ = writer.Write(log)
		_ = writer.Close()
		if got, _ := lines(packed.Bytes()); !slices.Equal(got, plain) {
			t.Errorf("plain: %q\ncompressed: %q", plain, got)
		}
		length := 2 + int(cut)%(packed.Len()-2) // the first two bytes say that it is gzip
		if got, noticed := lines(packed.Bytes()[:length]); !noticed || len(got) > len(plain) || !slices.Equal(got, plain[:len(got)]) {
			t.Errorf("cut at %d of %d bytes, %q reads as %q; noticed: %t", length, packed.Len(), plain, got, noticed)
		}
	})
}
