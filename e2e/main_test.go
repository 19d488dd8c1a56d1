// Package e2e tests the program as its users run it.
package e2e

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/cli"
	"github.com/scoreline/scoreline/internal/testkit/darts"
	"github.com/scoreline/scoreline/internal/testkit/kafkatest"
	"github.com/scoreline/scoreline/tracks"
)

// TestMain is scoreline itself whenever it is not started by `go test`.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		all := tracks.All()
		if os.Getenv(withDarts) != "" {
			all = append(all, darts.New())
		}
		cli.Main(all)
	}
	chdb.Main()
	m.Run()
}

var installEngine = sync.OnceValue(func() error {
	_, err := chdb.Install(context.Background(), os.Stderr)
	return err
})

// site is one deployment.
type site struct {
	t    *testing.T
	data string
	env  []string
}

func newSite(t *testing.T) *site {
	t.Helper()
	if _, err := chdb.Installed(); err != nil {
		check(t, installEngine())
	}
	s := &site{t: t, data: filepath.Join(t.TempDir(), "data")}
	s.env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"SCORELINE_", "SCANTRON_", "POV_", "PATCH_", "AWS_", "CACHE_", "STORAGE_", "LOG_LEVEL", "MAX_", "RESOURCES_"},
			func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	return s.with("SCORELINE_DATA=" + s.data)
}

// with returns the same deployment under more environment variables.
func (s *site) with(env ...string) *site {
	return &site{t: s.t, data: s.data, env: slices.Concat(s.env, env)}
}

func (s *site) onKafka() *site {
	return s.with("SCORELINE_KAFKA="+kafkatest.Broker(s.t), "SCORELINE_PREFIX="+kafkatest.Prefix(s.t))
}

// onEachLog runs a test on the local log and on Apache Kafka.
func onEachLog(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { t.Parallel(); test(t, newSite(t)) })
	t.Run("kafka", func(t *testing.T) { t.Parallel(); test(t, newSite(t).onKafka()) })
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	check(t, err)
	return path
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), self(s.t), args...)
	cmd.Env = s.env
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exits runs a command that must end with this status.
func (s *site) exits(status int, args ...string) outcome {
	s.t.Helper()
	got := finish(s.t, s.command(args...))
	if got.status != status {
		s.t.Fatalf("scoreline %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), got.status, status, got.stdout, got.stderr)
	}
	return got
}

func (s *site) run(args ...string) outcome {
	s.t.Helper()
	return s.exits(0, args...)
}

type row map[string]string

func (s *site) rows(args ...string) []row {
	s.t.Helper()
	return parseRows(s.t, s.run(append(args, "--format", "csv")...).stdout)
}

// value runs a query that gives one cell.
func (s *site) value(query string) string {
	s.t.Helper()
	return s.rows("sql", "SELECT ("+query+") AS cell")[0]["cell"]
}

func parseRows(t *testing.T, text string) []row {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	check(t, err)
	rows := make([]row, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = row{}
		for j, name := range records[0] {
			rows[i][name] = record[j]
		}
	}
	return rows
}

func column(rows []row, name string) []string {
	var cells []string
	for _, r := range rows {
		cells = append(cells, r[name])
	}
	return cells
}

// wantRows compares the columns that want has, numbers to within 1e-9.
func wantRows(t *testing.T, got, want []row) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d:\n%v", len(got), len(want), got)
	}
	for i := range want {
		for name, cell := range want[i] {
			a, errA := strconv.ParseFloat(got[i][name], 64)
			b, errB := strconv.ParseFloat(cell, 64)
			if got[i][name] != cell && (errA != nil || errB != nil || math.Abs(a-b) > 1e-9) {
				t.Errorf("row %d: %s = %q, want %q, in %v", i+1, name, got[i][name], cell, got[i])
			}
		}
	}
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

// write makes a file, with any folders above it.
func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// sharedData finds other people's sample files, which lie beside the checkout.
func sharedData(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join("../../shared/data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("this test needs the sample %s", path)
	}
	return path
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	ticker := backoff.NewTicker(backoff.WithContext(backoff.NewConstantBackOff(2*time.Millisecond), ctx))
	defer ticker.Stop()
	for range ticker.C {
		if condition() {
			return
		}
	}
	t.Fatalf("gave up waiting until %s", what)
}
