package evaluator

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
)

// scriptPool runs each job's spec as a shell script, in a shared build. It counts the runs.
func scriptPool(dir string, runs *int) *Pool {
	pool := newPool(dir, 1, func(ctx context.Context, work *Work, script string) (Outcome, error) {
		built, err := work.Shared(ctx, script, func(dir string) error {
			*runs++
			result, err := work.Run(ctx, sandbox.Spec{Processes: []sandbox.Process{{Args: []string{"sh", "-c", script}}}})
			if err != nil || !result.Exits[0].OK() {
				return err
			}
			return os.WriteFile(filepath.Join(dir, "passed"), nil, 0o600)
		})
		_, failed := os.Stat(filepath.Join(built, "passed"))
		return Outcome{Passed: failed == nil}, err
	})
	pool.config.Sandbox = func() (*sandbox.Sandbox, error) { return sandbox.Unconfined(), nil }
	return pool
}

func TestADisturbedFailureIsNotKept(t *testing.T) {
	for name, disturbance := range map[string]string{
		"a kill":         "kill -KILL $$",
		"a child's kill": "sh -c 'kill -TERM $$'; exit",
		"a pause":        fmt.Sprintf("kill -STOP %d; sleep 0.6; kill -CONT %[1]d", os.Getpid()),
	} {
		var runs int
		script := fmt.Sprintf("mkdir %s/once 2>/dev/null || exit 0; %s; exit 1", t.TempDir(), disturbance)
		if verdict := evaluate(t, scriptPool(t.TempDir(), &runs), script, 0); verdict.Status != schemas.Passed || runs != 2 {
			t.Errorf("after %s: %s in %d runs %s", name, verdict.Status, runs, verdict.Error)
		}
	}
}

func TestNoProgramStaysErroredByItsOwnDoing(t *testing.T) {
	for _, script := range []string{"kill -KILL $$", "exit 143", "echo Killed; exit 1", "echo No space left on device; exit 1"} {
		if verdict := evaluate(t, scriptPool(t.TempDir(), new(int)), script, 0); verdict.Status != schemas.Failed {
			t.Errorf("%s: %s %s", script, verdict.Status, verdict.Error)
		}
	}
}

func TestAFailureOnAFullDiskIsOurs(t *testing.T) {
	const inside = "SCORELINE_TEST_OWN_MOUNTS"
	if os.Getenv(inside) == "" {
		testenv.Require(t, "unshare")
		again := exec.CommandContext(t.Context(), "unshare", "-rm", os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), inside+"=1")
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	disk := t.TempDir()
	if err := syscall.Mount("none", disk, "tmpfs", 0, "size=1m"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	filler := filepath.Join(disk, "filler")
	if err := os.WriteFile(filler, make([]byte, 1000<<10), 0o600); err != nil {
		t.Fatal(err)
	}
	pool, script := scriptPool(filepath.Join(disk, "builds"), new(int)), "head -c 100000 /dev/zero >"+disk+"/out"
	if verdict := evaluate(t, pool, script, 0); !strings.Contains(verdict.Error, "disk was full") {
		t.Errorf("on a full disk: %s %s", verdict.Status, verdict.Error)
	}
	_ = os.Remove(filler)
	if verdict := evaluate(t, pool, script, 0); verdict.Status != schemas.Passed {
		t.Errorf("with room: %s %s", verdict.Status, verdict.Error)
	}
}
