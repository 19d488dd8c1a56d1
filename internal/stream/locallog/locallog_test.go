package locallog

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

func TestBehaviour(t *testing.T) {
	t.Parallel()
	logtest.Run(t, func(t *testing.T) logtest.Opener {
		t.Helper()
		path := tempPath(t)
		return func(prefix string) (stream.Log, error) { return Open(t.Context(), path, prefix) }
	})
}

func tempPath(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(tb.TempDir(), "log.db")
}

func open(tb testing.TB, path string) *Log {
	tb.Helper()
	log, err := Open(tb.Context(), path, "test")
	logtest.Must(tb, err)
	tb.Cleanup(func() { logtest.Must(tb, log.Close()) })
	return log
}

func execute(t *testing.T, log *Log, statement string) {
	t.Helper()
	_, err := log.writer.ExecContext(t.Context(), statement)
	logtest.Must(t, err)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want one that says %q", err, text)
	}
}

func TestFilesArePrivateAndNamedAsAsked(t *testing.T) {
	t.Parallel()
	const name = "what? 100% #1.db"
	dir := t.TempDir()
	logtest.Must(t, open(t, filepath.Join(dir, name)).Append(t.Context(), logtest.Keyed("k", "v")))
	entries, err := os.ReadDir(dir)
	logtest.Must(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		logtest.Must(t, err)
		if !strings.HasPrefix(entry.Name(), name) || info.Mode().Perm() != 0o600 {
			t.Errorf("found %q with mode %v", entry.Name(), info.Mode())
		}
	}
}

func TestWritesAreSyncedThroughTheWAL(t *testing.T) {
	t.Parallel()
	var mode string
	var synchronous int
	row := open(t, tempPath(t)).writer.QueryRowContext(t.Context(), `SELECT * FROM pragma_journal_mode, pragma_synchronous`)
	logtest.Must(t, row.Scan(&mode, &synchronous))
	if mode != "wal" || synchronous != 2 {
		t.Errorf("journal_mode = %s and synchronous = %d, want wal and 2 (FULL)", mode, synchronous)
	}
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]string{"2": "newer Scoreline", "0": "not a Scoreline log"} {
		path := tempPath(t)
		execute(t, open(t, path), "PRAGMA user_version = "+version)
		_, err := Open(t.Context(), path, "test")
		wantError(t, err, want)
	}
	path := tempPath(t)
	logtest.Must(t, os.WriteFile(path, logtest.Noise(5000), 0o600))
	_, err := Open(t.Context(), path, "test")
	wantError(t, err, "damaged")
}

func TestFlippedBitIsReportedAndSparesOtherKeys(t *testing.T) {
	t.Parallel()
	path, value := tempPath(t), logtest.Noise(64)
	log := open(t, path)
	logtest.Must(t, log.Append(t.Context(), append(logtest.Keyed("hit", string(value)), logtest.Keyed("spared", "v")...)))
	logtest.Must(t, log.Close())
	file, err := os.ReadFile(path)
	logtest.Must(t, err)
	file[bytes.Index(file, value)] ^= 1
	logtest.Must(t, os.WriteFile(path, file, 0o600))

	log = open(t, path)
	_, err = log.Read(t.Context(), stream.Partition{Topic: logtest.Topic}, 0)
	wantError(t, err, "records 0 to 0 fail their checksum")
	ignore := func(stream.Record) error { return nil }
	wantError(t, log.Scan(t.Context(), logtest.Topic, "hit", ignore), "damaged")
	logtest.Must(t, log.Scan(t.Context(), logtest.Topic, "spared", ignore))
}

func TestMissingRunIsReported(t *testing.T) {
	t.Parallel()
	log := open(t, tempPath(t))
	for _, key := range []string{"a", "b", "c"} {
		logtest.Must(t, log.Append(t.Context(), logtest.Keyed(key, "v")))
	}
	execute(t, log, `DELETE FROM runs WHERE key = 'b'`)
	for offset := range int64(2) {
		_, err := log.Read(t.Context(), stream.Partition{Topic: logtest.Topic}, offset)
		wantError(t, err, "records are missing")
	}
}

func TestFullDiskAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	log, kept := open(t, tempPath(t)), logtest.Keyed("k", "kept")
	logtest.Must(t, log.Append(t.Context(), kept))

	// SQLite fails at this limit as it does on ENOSPC, and it needs no privilege.
	execute(t, log, `PRAGMA max_page_count = 32`)
	late := append(logtest.Keyed("small", "fits"), logtest.Keyed("large", string(logtest.Noise(1<<20)))...)
	wantError(t, log.Append(t.Context(), late), "the disk is full")
	logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), kept)

	execute(t, log, `PRAGMA max_page_count = 100000`)
	logtest.Must(t, log.Append(t.Context(), late))
	logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), append(kept, late...))
}

func TestAnotherWritersLockDelaysOnlyWrites(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	tx, err := open(t, path).writer.BeginTx(t.Context(), nil)
	logtest.Must(t, err)

	log := open(t, path)
	ctx, cancel := context.WithCancel(t.Context())
	blocked := make(chan error, 1)
	go func() { blocked <- log.Append(ctx, logtest.Keyed("k", "v")) }()
	logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), nil)
	cancel()
	if err := <-blocked; !errors.Is(err, context.Canceled) {
		t.Errorf("Append = %v, want context.Canceled", err)
	}
	logtest.Must(t, tx.Rollback())
}

func TestProcessesCreateAndAppendAtOnce(t *testing.T) {
	t.Parallel()
	const pathVariable, processes, each = "LOCALLOG_TEST_PATH", 4, 25
	if path := os.Getenv(pathVariable); path != "" {
		log := open(t, path)
		for i := range each {
			logtest.Must(t, log.Append(t.Context(), logtest.Keyed(strconv.Itoa(os.Getpid()), strconv.Itoa(i))))
		}
		return
	}
	path := tempPath(t)
	var children errgroup.Group
	for range processes {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), pathVariable+"="+path)
		children.Go(func() error {
			output, err := child.CombinedOutput()
			if err != nil {
				t.Logf("%s", output)
			}
			return err
		})
	}
	logtest.Must(t, children.Wait())

	records, seen := logtest.ReadAll(t, open(t, path), logtest.Topic), map[string]int{}
	for _, r := range records {
		if string(r.Value) != strconv.Itoa(seen[r.Key]) {
			t.Fatalf("record %d of process %s is %q", seen[r.Key], r.Key, r.Value)
		}
		seen[r.Key]++
	}
	if len(records) != processes*each {
		t.Errorf("the log holds %d records, want %d", len(records), processes*each)
	}
}

func TestQueriesSeekThroughTheirIndexes(t *testing.T) {
	t.Parallel()
	log := open(t, tempPath(t))
	for query, want := range map[string]string{
		selectEnd:      "SEARCH runs USING COVERING INDEX runs_by_offset (topic=?)",
		selectByOffset: "SEARCH runs USING INDEX runs_by_offset (topic=? AND next>? AND next<?)",
		selectByKey:    "SEARCH runs USING INDEX runs_by_key (topic=? AND key=? AND next>? AND next<?)",
	} {
		var plan string
		var id, parent, cost int
		args := make([]any, strings.Count(query, "?"))
		logtest.Must(t, log.readers.QueryRowContext(t.Context(), "EXPLAIN QUERY PLAN "+query, args...).Scan(&id, &parent, &cost, &plan))
		if plan != want {
			t.Errorf("%s\nruns as %q, want %q", query, plan, want)
		}
	}
}
