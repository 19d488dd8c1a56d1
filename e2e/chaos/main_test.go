//go:build linux

// Package chaos injects faults into a cluster while a round streams in.
// docs/performance.md describes the method.
package chaos

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/cli"
	"github.com/scoreline/scoreline/tracks"
)

var (
	seed       = flag.Uint64("seed", 1, "picks the inputs and the faults")
	faultCount = flag.Int("faults", 0, "how many faults to inject; 0 means one of each kind")
	only       = flag.String("only", "", "inject only the kinds whose names match this regular expression")
)

// TestMain is scoreline itself whenever it is given a command.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		cli.Main(tracks.All())
	}
	chdb.Main()
	flag.Parse()
	if os.Getenv(disksVariable) == "" {
		status, err := runOnSmallDisks()
		if err == nil {
			os.Exit(status)
		}
		fmt.Fprintln(os.Stderr, "cannot mount small disks:", err)
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patience bounds every wait. It allows for a machine that is busy with other tests.
const patience = 5 * time.Minute

// lasts lets time pass, for a fault that has a length or a feed that has a pace.
// It reports whether ctx is still alive.
func lasts(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// eventually ends the test if the condition does not come true, or if a
// background check has failed meanwhile.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for !condition() {
		if t.Failed() || !lasts(ctx, 20*time.Millisecond) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
