package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestReplayFollowsARoundWithItsFiles(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t, "long-key"), gccSite(t)
	args, dir := r.score(), t.TempDir()
	lines := strings.SplitAfterN(read(t, args[2]), "\n", 3)
	path := filepath.Join(dir, "audit.log")
	var stderr bytes.Buffer
	cmd := s.command("replay", path, "--follow", "--objects", args[4])
	cmd.Stderr = &stderr
	check(t, cmd.Start())
	shows := func(text string, args ...string) func() bool {
		return func() bool {
			return strings.Contains(finish(t, s.command(append(args, "--format", "csv")...)).stdout, text)
		}
	}
	write(t, dir, "audit.log", lines[0]+lines[1])
	eventually(t, "the round exists", shows("demo,", "contests"))
	check(t, os.Rename(path, path+".1"))
	write(t, dir, "audit.log", lines[2])
	eventually(t, "the PoV has been evaluated", shows("long-key,pov,accurate", "results", "demo"))

	check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); err != nil {
		t.Errorf("an interrupt ended it with %v:\n%s", err, &stderr)
	}
}

func TestReplayAtSpeedGivesTheSameStandings(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t, "long-key"), gccSite(t)
	args := r.score()
	s.run("replay", args[2], "--objects", args[4], "--speed", "100000x", "--contest", "played")
	wantRows(t, s.rows("leaderboard", "played"), s.rows(args...))
	for _, wrong := range []string{"--speed=0", "--speed=fast", "--speed=-2x", "--speed=2x --follow"} {
		wantText(t, s.exits(2, append([]string{"replay", args[2]}, strings.Fields(wrong)...)...).stderr, "--speed")
	}
}

func TestSubmitToARound(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t, "no submission"), gccSite(t)
	closed := strings.ReplaceAll(read(t, r.dir, localLog), `"task_id":"minicfg"`, `"task_id":"closed"`)
	open := strings.ReplaceAll(read(t, r.dir, localLog), "2025-06-26T20:00:00Z", time.Now().Add(time.Hour).Format(time.RFC3339))
	write(t, r.dir, localLog, open+closed)
	s.run(r.score()...)
	submit := func(file string, more ...string) []string {
		return append([]string{"submit", "demo", filepath.Join(r.dir, file), "--entrant", "elm"}, more...)
	}
	pov := submit("teams/birch/povs/parse_fuzzer/long-key.txt", "--harness", "parse_fuzzer", "--task")
	first := s.rows(append(pov, "minicfg")...)
	wantRows(t, first, []row{{"entrant": "elm", "kind": "pov", "verdict": "accurate"}})
	events := s.value("SELECT count() FROM events")
	wantRows(t, s.rows(append(pov, "MiniCfg")...), first)
	wantEqual(t, "events after a repeat", s.value("SELECT count() FROM events"), events)
	wantRows(t, s.rows(submit("teams/alder/patches/cut-names.diff", "--task", "minicfg")...), []row{{"kind": "patch", "verdict": "accurate"}})
	wantRows(t, s.rows(append(pov, "closed")...), []row{{"verdict": "neutral", "reason": "it arrived after the deadline"}})

	write(t, r.dir, "big.diff", strings.Repeat("+", 100<<10+1))
	wantText(t, s.exits(1, append(pov, "other")...).stderr, `no task "other"; it has: closed, minicfg`)
	wantText(t, s.exits(1, submit("big.diff")...).stderr, "limit of 100 KiB")
	wantText(t, s.exits(1, submit("teams/birch/povs/parse_fuzzer/long-key.txt")...).stderr, "name the harness")
}
