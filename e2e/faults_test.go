package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/scoreline/scoreline/bench/auditgen"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// generatedRound returns the command that scores a round of this scale.
func generatedRound(t *testing.T, scale float64) []string {
	t.Helper()
	var log, verdicts strings.Builder
	_, err := auditgen.Write(&log, &verdicts, 1, scale)
	check(t, err)
	dir := t.TempDir()
	return []string{
		"score", "audit", write(t, dir, "audit.jsonl", log.String()),
		"--verdicts", write(t, dir, "verdicts.csv", verdicts.String()), "--format", "csv",
	}
}

// processes lists the live processes that work in, or were told of, this data folder.
func (s *site) processes() []string {
	pids, _ := filepath.Glob("/proc/[0-9]*")
	return slices.DeleteFunc(pids, func(pid string) bool {
		environment, _ := os.ReadFile(pid + "/environ")
		dir, _ := os.Readlink(pid + "/cwd")
		return !bytes.Contains(environment, []byte(s.data)) && !strings.HasPrefix(dir, s.data)
	})
}

// killAfter ends a command with SIGKILL once it has logged so many lines, and
// reports whether it was still at work.
func (s *site) killAfter(lines int, args ...string) bool {
	cmd := s.with("LOG_LEVEL=debug").command(args...)
	stderr, err := cmd.StderrPipe()
	check(s.t, err)
	check(s.t, cmd.Start())
	for log := bufio.NewScanner(stderr); lines > 0 && log.Scan(); {
		lines--
	}
	_ = cmd.Process.Kill()
	killed := cmd.Wait() != nil
	eventually(s.t, "no child is left", func() bool { return len(s.processes()) == 0 })
	return killed
}

func TestKillThenTheSameCommandAgain(t *testing.T) {
	round := generatedRound(t, 0.1)
	want := newSite(t).run(round...).stdout
	t.Run("at each commit", func(t *testing.T) {
		t.Parallel()
		kills := 0
		for lines := 1; ; lines++ {
			s := newSite(t)
			if !s.killAfter(lines, round...) {
				break
			}
			kills++
			wantEqual(t, fmt.Sprint("standings after a kill at line ", lines), s.run(round...).stdout, want)
		}
		if kills < 3 {
			t.Errorf("only %d kills came before the end", kills)
		}
	})
	t.Run("again and again on Kafka", func(t *testing.T) {
		t.Parallel()
		s := newSite(t).onKafka()
		for _, lines := range []int{2, 3} {
			s.killAfter(lines, round...)
		}
		wantEqual(t, "standings", s.run(round...).stdout, want)
	})
	t.Run("while the engine first starts", func(t *testing.T) {
		t.Parallel()
		for _, file := range []string{"topics.db", "clickhouse/store/metadata", "clickhouse/store/metadata/scoreline.sql"} {
			s := newSite(t)
			cmd := s.command(round...)
			check(t, cmd.Start())
			eventually(t, file+" exists", func() bool { _, err := os.Stat(filepath.Join(s.data, file)); return err == nil })
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			wantEqual(t, "standings after a kill at "+file, s.run(round...).stdout, want)
		}
	})
}

func TestClickHouseRefillsWhenItsFolderIsDeleted(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		s.run(scoreCase("round-2")...)
		for _, args := range [][]string{scoreCase("round-2"), {"leaderboard", "round-2"}} {
			check(t, os.RemoveAll(filepath.Join(s.data, "clickhouse")))
			wantRows(t, s.rows(args...), expected(t, "round-2"))
		}
		s.run("rebuild")
		wantRows(t, s.rows("leaderboard", "round-2"), expected(t, "round-2"))
	})
}

func TestCommandsShareADataFolder(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run(scoreCase("example-1")...)
	var commands sync.WaitGroup
	for _, name := range []string{"round-1", "round-2", "round-3"} {
		commands.Go(func() { wantRows(t, s.rows(scoreCase(name)...), expected(t, name)) })
		commands.Go(func() { wantRows(t, s.rows("leaderboard", "example-1"), expected(t, "example-1")) })
	}
	commands.Wait()
}

func TestAFullDiskIsAnErrorAndLosesNothing(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap")
	round := generatedRound(t, 0.1)
	want := newSite(t).run(round...).stdout
	for _, size := range []int{64 << 10, 2 << 20, 5 << 20} {
		s := newSite(t)
		small := t.TempDir()
		// What the command left on the small disk is copied to one with room.
		const script = `to=$1; shift; "$@"; status=$?; cp -a "$SCORELINE_DATA" "$to"; exit $status`
		cmd := exec.CommandContext(t.Context(), "bwrap", slices.Concat([]string{
			"--dev-bind", "/", "/", "--size", fmt.Sprint(size), "--tmpfs", small, "sh", "-c", script, "sh", s.data, self(t),
		}, round)...)
		cmd.Env = s.with("SCORELINE_DATA=" + small + "/data").env
		got := finish(t, cmd)
		if got.status != 1 || got.stdout != "" || !strings.Contains(got.stderr, "full") && !strings.Contains(got.stderr, "space") {
			t.Errorf("on a disk of %d bytes: exit status %d\n%s%s", size, got.status, got.stdout, got.stderr)
		}
		wantEqual(t, "standings once there is room", s.run(round...).stdout, want)
	}
}

// A log of this size is read while ClickHouse starts, and its records pass between the stages in memory.
func TestALargeLogIsRefusedWholeOrStoredAsItsTopicsSay(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it scores 23,000 events")
	}
	s, round := newSite(t), generatedRound(t, 0.2)
	wantText(t, s.exits(1, append(round, "--round", "other")...).stderr, `has no round "other"`)
	wantEqual(t, "processes left", len(s.processes()), 0)
	wantEqual(t, "facts after a refusal", s.value("SELECT count() FROM events"), "0")
	s.run(round...)
	s.run("verify", auditgen.RoundID)
}
