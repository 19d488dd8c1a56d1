package kafkabroker

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKilledParentLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "java", "mvn")
	const parentVariable = "KAFKABROKER_TEST_PARENT"
	if os.Getenv(parentVariable) != "" {
		broker, err := Start(t.Context(), Config{})
		must(t, err)
		fmt.Fprintln(os.Stdout, broker.Addr)
		must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}

	temp := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentVariable+"=1", "TMPDIR="+temp)
	output, _ := parent.Output()
	addr := strings.TrimSpace(string(output))
	if !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Fatalf("the parent started no broker:\n%s", output)
	}

	// The folder is removed only after the broker has been reaped.
	must(t, backoff.Retry(func() error {
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			return errors.Join(err, fmt.Errorf("left behind: %v", left))
		}
		return nil
	}, backoff.NewExponentialBackOff(backoff.WithInitialInterval(10*time.Millisecond), backoff.WithMaxElapsedTime(time.Minute))))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", addr)
	must(t, err)
	must(t, listener.Close())
}

func TestTakenPortIsRefused(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "java", "mvn")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	addr, _ := listener.Addr().(*net.TCPAddr)
	if _, err := Start(t.Context(), Config{Port: addr.Port}); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("Start = %v, want EADDRINUSE", err)
	}
}
