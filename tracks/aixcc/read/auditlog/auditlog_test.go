package auditlog

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/schemas"
)

func line(round string, n int) string {
	return fmt.Sprintf(`{"log_context":"audit","round_id":%q,"event_type":"ping","team_name":"Zoë","timestamp":%d}`,
		round, 1750000000000+n)
}

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	logtest.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	logtest.Must(t, err)
	logtest.Must(t, w.Close())
	return packed.String()
}

func zstdPacked(t *testing.T, text string) string {
	t.Helper()
	w, err := zstd.NewWriter(nil)
	logtest.Must(t, err)
	defer w.Close()
	return string(w.EncodeAll([]byte(text), nil))
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	logtest.Must(t, err)
	return encoded
}

// publish reads content as the named input and publishes it to the contest "c".
func publishLog(t *testing.T, log stream.Log, path, stdin, round string) *Log {
	t.Helper()
	l, err := Read([]string{path}, strings.NewReader(stdin), round)
	logtest.Must(t, err)
	logtest.Must(t, l.Publish(t.Context(), log, "c"))
	logtest.Must(t, l.Close())
	return l
}

func published(t *testing.T, log stream.Log) []string {
	t.Helper()
	return stagetest.Events(t, log, schemas.TopicAudit, func(b []byte) (string, error) { return string(b), nil })
}

func TestEveryWayOfSavingALogGivesTheSameLines(t *testing.T) {
	want := []string{line("r", 1), line("r", 2)}
	a, b := want[0]+"\n", want[1]+"\n"
	crlf := strings.ReplaceAll(a+b, "\n", "\r\n")
	for name, content := range map[string]string{
		"plain":             a + b,
		"no last newline":   a + want[1],
		"blank lines":       "\n" + a + " \t\n" + b + "\n",
		"CRLF":              crlf,
		"joined with BOMs":  "\uFEFF" + a + "\uFEFF" + b,
		"UTF-16LE":          utf16(t, unicode.LittleEndian, crlf),
		"UTF-16BE":          utf16(t, unicode.BigEndian, crlf),
		"gzip":              gzipped(t, a+b),
		"joined gzip":       gzipped(t, a) + gzipped(t, b),
		"gzip of UTF-16":    gzipped(t, utf16(t, unicode.LittleEndian, crlf)),
		"zstd":              zstdPacked(t, a+b),
		"zstd of many CPUs": "\x50\x2a\x4d\x18\x04\x00\x00\x00size" + zstdPacked(t, a+b),
	} {
		t.Run(name, func(t *testing.T) {
			for _, path := range []string{save(t, content), "-"} {
				log := stagetest.NewLog(t)
				l := publishLog(t, log, path, content, "")
				if got := published(t, log); !slices.Equal(got, want) || l.Round != "r" || l.Events != 2 || l.Foreign+l.Problems.Count > 0 {
					t.Errorf("%s: published %q of %+v, want %q", path, got, l, want)
				}
			}
		})
	}
}

func TestBadLinesKeepTheirSourceAndASecondPublishAddsNothing(t *testing.T) {
	log, good, cut := stagetest.NewLog(t), line("r", 1), line("r", 2)[:40]
	for range 2 {
		l := publishLog(t, log, "-", "INFO started\n\n"+cut+"\n"+good, "")
		if l.Events != 1 || l.Foreign != 1 || l.Problems.String() != "\n  stdin:3: the line is cut off" {
			t.Errorf("read %+v, want an event, a foreign line and a problem on line 3", l)
		}
	}
	record := func(text, source string) stream.Record {
		return stream.Record{Topic: schemas.TopicAudit, Key: "c", Value: []byte(text), Headers: []stream.Header{
			{Name: schemas.HeaderContest, Value: "c"}, {Name: schemas.HeaderSource, Value: source},
		}}
	}
	got := logtest.ReadAll(t, log, schemas.TopicAudit)
	for i := range got {
		got[i].Headers = slices.DeleteFunc(got[i].Headers, func(h stream.Header) bool { return h.Name == schemas.HeaderReceived })
	}
	logtest.Same(t, got, []stream.Record{record(cut, "stdin:3"), record(good, "stdin:4")})
}

func TestCutOffFileKeepsItsWholeLines(t *testing.T) {
	lines := make([]string, 4000)
	for i := range lines {
		lines[i] = line("r", i*i)
	}
	gz, zst := gzipped(t, strings.Join(lines, "\n")), zstdPacked(t, strings.Join(lines, "\n"))
	for name, test := range map[string]struct {
		content string
		least   int
	}{"gzip": {gz[:len(gz)*3/4], 2000}, "zstd": {zst[:len(zst)*3/4], 1000}, "gzip header": {gz[:5], 0}} {
		t.Run(name, func(t *testing.T) {
			log := stagetest.NewLog(t)
			l := publishLog(t, log, "-", test.content, "")
			if l.Events < test.least || !slices.Equal(published(t, log), lines[:l.Events]) {
				t.Errorf("published %d lines, want at least the first %d", l.Events, test.least)
			}
			got := stagetest.DeadLetters(t, log)
			if len(got) != 1 || got[0].Reason != errFileCutOff.Error() || got[0].Source != fmt.Sprint("stdin:", l.Events+1) {
				t.Errorf("dead letters = %+v, want one where the file ends", got)
			}
		})
	}
}

func TestOnlyALinePastTheLimitIsRefused(t *testing.T) {
	ofSize := func(size int) string {
		short := line("r", 1)
		return "{" + strings.Repeat(" ", size-len(short)) + short[1:]
	}
	log, want := stagetest.NewLog(t), []string{ofSize(maxLineBytes), line("r", 2)}
	publishLog(t, log, "-", want[0]+"\r\n"+ofSize(maxLineBytes+1)+"\n"+ofSize(maxLineBytes+1<<20)+"\n"+want[1], "")
	if got := published(t, log); !slices.Equal(got, want) {
		t.Errorf("published %.40q, want the first and last lines", got)
	}
	if got := stagetest.DeadLetters(t, log); !slices.EqualFunc(got, []string{"stdin:2", "stdin:3"}, func(d schemas.DeadLetter, source string) bool {
		return d.Source == source && strings.Contains(d.Reason, "16 MiB")
	}) {
		t.Errorf("dead letters = %+v, want lines 2 and 3", got)
	}
}

func TestMixedRoundsNeedAChoice(t *testing.T) {
	path := save(t, line("one", 1)+"\n"+line("two", 2)+"\n"+line("two", 3))
	for round, want := range map[string]string{
		"":      "the log mixes rounds; pick one with --round: one (1 event), two (2 events)",
		"three": `the log has no round "three"; it has: one (1 event), two (2 events)`,
	} {
		if _, err := Read([]string{path}, nil, round); err == nil || err.Error() != want {
			t.Errorf("Read of round %q = %v, want %s", round, err, want)
		}
	}
	log := stagetest.NewLog(t)
	l := publishLog(t, log, path, "", "one")
	if got := published(t, log); !slices.Equal(got, []string{line("one", 1)}) || l.OtherRounds != 2 {
		t.Errorf("published %q of %+v, want only round one", got, l)
	}
}

func TestUnreadableFileIsNamed(t *testing.T) {
	damaged := []byte(gzipped(t, line("r", 1)))
	damaged[len(damaged)-6]++ // in the checksum
	for _, path := range []string{filepath.Join(t.TempDir(), "missing"), t.TempDir(), save(t, string(damaged))} {
		if _, err := Read([]string{path}, nil, ""); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("Read = %v, want an error that names %s", err, path)
		}
	}
}
