package chdb

import (
	"os/signal"
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on file size gets past the engine's check for room, as does a disk
// that fills just after it.
func TestARefusedWriteStopsTheEngineAndLosesNothing(t *testing.T) {
	signal.Ignore(unix.SIGXFSZ) // so does the engine then, and its write fails instead
	defer signal.Reset(unix.SIGXFSZ)
	for _, statement := range []string{"INSERT INTO contest.scores SELECT 'green', 1", "OPTIMIZE TABLE contest.scores FINAL"} {
		dir := engineDir(t)
		engine := start(t, dir)
		fill(t, engine.Endpoint())
		check(t, unix.Prlimit(engine.process.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil))
		if _, err := connect(t, engine.Endpoint().Writer).ExecContext(t.Context(), statement); err == nil {
			t.Fatalf("%s was acknowledged, though nothing could be written", statement)
		}
		eventually(t, "the engine stops", func() bool { return engine.Err() != nil })
		wantMention(t, engine.Err(), noSpace)
		wantFilled(t, start(t, dir).Endpoint())
	}
}
