package chdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/cenkalti/backoff/v4"
)

// ownerVariable turns the test binary into the owner of an engine on the folder it names.
const ownerVariable = "EMBEDDED_TEST_OWNER"

func TestMain(m *testing.M) {
	Main()
	if dir := os.Getenv(ownerVariable); dir != "" {
		if err := own(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// own prints the engine's endpoint, and keeps it running until stdin ends.
func own(dir string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	engine, err := Start(context.Background(), dir, nil)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(os.Stdout).Encode(engine.Endpoint()); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	return engine.Close()
}

// owner is another process that starts an engine, and leads its own process group.
type owner struct {
	cmd    *exec.Cmd
	stdout io.Reader
}

func spawnOwner(t *testing.T, dir string) owner {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), ownerVariable+"="+dir)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err = cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	o := owner{cmd: cmd, stdout: stdout}
	t.Cleanup(o.kill)
	return o
}

func (o owner) endpoint(t *testing.T) Endpoint {
	t.Helper()
	var ep Endpoint
	check(t, json.NewDecoder(o.stdout).Decode(&ep))
	return ep
}

func (o owner) kill() {
	_ = o.cmd.Process.Kill()
	_ = o.cmd.Wait()
}

// engineDir makes sure of the library, and returns a folder for an engine.
func engineDir(t *testing.T) string {
	t.Helper()
	if _, err := Installed(); err != nil {
		_, err = Install(t.Context(), t.Output())
		check(t, err)
	}
	return t.TempDir()
}

func start(t *testing.T, dir string) *Engine {
	t.Helper()
	engine, err := Start(t.Context(), dir, nil)
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	return engine
}

func connect(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	options, err := clickhouse.ParseDSN(dsn)
	check(t, err)
	db := clickhouse.OpenDB(options)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func execute(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func value(t *testing.T, db *sql.DB, query string) string {
	t.Helper()
	var got string
	if err := db.QueryRowContext(t.Context(), query).Scan(&got); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return got
}

// fill stores 42 points, for wantFilled to find through a view.
func fill(t *testing.T, ep Endpoint) {
	t.Helper()
	execute(t, connect(t, ep.Writer),
		"CREATE DATABASE contest",
		"CREATE TABLE contest.scores (team String, points Int64) ENGINE ReplacingMergeTree ORDER BY team",
		"CREATE VIEW contest.total AS SELECT sum(points) AS total FROM contest.scores FINAL",
		"INSERT INTO contest.scores SELECT 'red', 40",
		"INSERT INTO contest.scores SELECT 'blue', 2")
}

func wantFilled(t *testing.T, ep Endpoint) {
	t.Helper()
	if got := value(t, connect(t, ep.Reader), "SELECT total FROM contest.total"); got != "42" {
		t.Errorf("total = %s, want 42", got)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ticker := backoff.NewTicker(backoff.WithContext(backoff.NewConstantBackOff(time.Millisecond), ctx))
	defer ticker.Stop()
	for range ticker.C {
		if condition() {
			return
		}
	}
	t.Fatalf("gave up waiting until %s", what)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantMention(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !mentions(err, phrase) {
			t.Errorf("error = %v, want one that mentions %q", err, phrase)
		}
	}
}
