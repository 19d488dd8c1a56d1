package chdb

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

func TestUsersAndSettings(t *testing.T) {
	dir := engineDir(t)
	ep := start(t, dir).Endpoint()
	fill(t, ep)
	reader, writer := connect(t, ep.Reader), connect(t, ep.Writer)
	private := filepath.Join(t.TempDir(), "private.txt")
	check(t, os.WriteFile(private, []byte("private"), 0o600))

	t.Run("reader only selects", func(t *testing.T) {
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			t.Error("the reader reached another server")
		}))
		defer server.Close()
		const denied = "Not enough privileges"
		for statement, reason := range map[string]string{
			"DROP TABLE contest.scores":                                               denied,
			"CREATE DATABASE other":                                                   denied,
			"INSERT INTO contest.scores SELECT 'red', 100":                            denied,
			"DROP FUNCTION file":                                                      denied,
			"SELECT file('" + private + "')":                                          denied,
			"SELECT * FROM file('" + private + "', LineAsString)":                     denied,
			"SELECT * FROM url('" + server.URL + "', LineAsString)":                   denied,
			"SELECT * FROM s3('" + server.URL + "/bucket/key', NOSIGN, LineAsString)": denied,
			"SELECT * FROM remote('" + server.Listener.Addr().String() + "')":         denied,
			"SELECT * FROM executable('true', TSV, 'line String')":                    denied,
			"SELECT 1 SETTINGS readonly = 0":                                          "READONLY",
			"SELECT 1 SETTINGS max_memory_usage = 0":                                  "SETTING_CONSTRAINT_VIOLATION",
			"SELECT 1 SETTINGS format_template_row = '" + private + "'":               "SETTING_CONSTRAINT_VIOLATION",
		} {
			if _, err := reader.ExecContext(t.Context(), statement); !mentions(err, reason) {
				t.Errorf("%s: error = %v, want %s", statement, err, reason)
			}
		}
		wantFilled(t, ep)
	})

	t.Run("default user reads nothing", func(t *testing.T) {
		anonymous, err := url.Parse(ep.Reader)
		check(t, err)
		anonymous.User = url.User("default")
		for _, query := range []string{"SELECT * FROM contest.scores", "SELECT file('" + private + "')"} {
			_, err := connect(t, anonymous.String()).ExecContext(t.Context(), query)
			wantMention(t, err, "Not enough privileges")
		}
	})

	t.Run("abandoned query stops", func(t *testing.T) {
		running := func() bool {
			return value(t, writer, "SELECT count() FROM system.processes WHERE user = 'reader'") != "0"
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() {
			_, _ = reader.ExecContext(ctx, "SELECT count() FROM numbers() WHERE sleep(0.01) SETTINGS max_block_size = 1")
		}()
		eventually(t, "the query runs", running)
		cancel()
		eventually(t, "the query stops", func() bool { return !running() })
	})

	t.Run("settings apply", func(t *testing.T) {
		for query, want := range map[string]string{
			"SELECT timezone()":                 "UTC",
			"SELECT getSetting('async_insert')": "false",
			"SELECT value FROM system.merge_tree_settings WHERE name = 'fsync_after_insert'": "1",
		} {
			if got := value(t, writer, query); got != want {
				t.Errorf("%s = %s, want %s", query, got, want)
			}
		}
	})

	t.Run("passwords are private", func(t *testing.T) {
		for _, name := range []string{usersFile, endpointFile} {
			info, err := os.Stat(filepath.Join(dir, name))
			check(t, err)
			if mode := info.Mode().Perm(); mode != 0o600 {
				t.Errorf("mode of %s = %v, want 0600", name, mode)
			}
		}
	})
}
