package ossfuzz

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// waitingLibrary is harmless. On the input "w" it takes the name "waiting", and stands by for SIGUSR1.
const waitingLibrary = `#include <signal.h>
#include <sys/prctl.h>
int handle(int c) {
  static int waited;
  sigset_t go;
  if (c != 'w' || waited++) return c;
  sigemptyset(&go), sigaddset(&go, SIGUSR1), sigprocmask(SIG_BLOCK, &go, 0);
  prctl(PR_SET_NAME, "waiting");
  return sigwait(&go, &c);
}
`

// descendants lists the processes below one.
func descendants(pid int) (all []int) {
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))) {
		text, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(text)) {
			child := must(strconv.Atoi(word))
			all = append(append(all, child), descendants(child)...)
		}
	}
	return all
}

func TestAHarnessKilledFromOutsideProvesNothing(t *testing.T) {
	r := newRig(t, "gcc", true)
	r.task.Repo = r.tarball(repository(waitingLibrary))
	r.whileKilling(t, syscall.SIGKILL, "errored", "ended from outside")
	r.whileKilling(t, syscall.SIGUSR1, "it does not crash")
}

// whileKilling judges the PoV "w", kills its first harness, and sends each later one a signal.
func (r *rig) whileKilling(t *testing.T, later syscall.Signal, want ...string) {
	done := make(chan struct{})
	var killer sync.WaitGroup
	var seen []int
	killer.Go(func() {
		for signal, tick := syscall.SIGKILL, time.Tick(10*time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
			}
			for _, pid := range descendants(os.Getpid()) {
				if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) == "waiting\n" && !slices.Contains(seen, pid) {
					_ = syscall.Kill(pid, signal)
					signal, seen = later, append(seen, pid)
				}
			}
		}
	})
	r.want(t, r.job("w fuzzer address", ""), want...)
	close(done)
	if killer.Wait(); len(seen) < 2 {
		t.Errorf("the harness ran %d times", len(seen))
	}
}

func TestAWorkerWithAnotherCompilerDoesNotJudge(t *testing.T) {
	r := newRig(t, "gcc", true)
	r.task.Toolchain.Version = "gcc 2.95"
	r.want(t, r.job("o fuzzer address", ""), "errored", "set up with gcc 2.95")
}
