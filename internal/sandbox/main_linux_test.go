package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

//go:embed testdata/probe.c
var probeSource string

var programs string

func TestMain(m *testing.M) {
	Main()
	if mode := os.Getenv("SANDBOX_TEST_PARENT"); mode != "" {
		beParent(mode)
	}
	var err error
	if programs, err = os.MkdirTemp("", "sandbox-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

// beParent runs a payload that holds our stdout open, and waits to be killed.
func beParent(mode string) {
	s := Unconfined()
	if mode == "confined" {
		s, _ = New(context.Background())
	}
	_, err := s.Run(context.Background(), Spec{Processes: []Process{{Args: shell("setsid sleep 60 & echo up; sleep 60"), Output: os.Stdout}}})
	panic(fmt.Sprint("not killed: ", err))
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func confined(t testing.TB, hidden ...string) *Sandbox {
	t.Helper()
	testenv.Require(t, "bwrap", "gcc")
	s, err := New(t.Context(), hidden...)
	check(t, err)
	return s
}

func bothWays(t *testing.T, test func(*testing.T, *Sandbox)) {
	t.Run("confined", func(t *testing.T) { test(t, confined(t)) })
	t.Run("unconfined", func(t *testing.T) { testenv.Require(t, "gcc"); test(t, Unconfined()) })
}

var probe = sync.OnceValue(func() string {
	path := filepath.Join(programs, "probe")
	cmd := exec.Command("gcc", "-static", "-w", "-xc", "-", "-o", path, "-lrt")
	cmd.Stdin = strings.NewReader(probeSource)
	must(cmd.Output())
	return path
})

// script is a spec that runs a shell script, with the probe at /probe.
func script(text string, limits Limits, mounts ...Mount) Spec {
	return Spec{Mounts: append(mounts, Mount{Source: probe(), Target: "/probe"}), Limits: limits, Processes: []Process{{Args: shell(text)}}}
}

func run(t testing.TB, s *Sandbox, spec Spec) Exit {
	t.Helper()
	result, err := s.Run(t.Context(), spec)
	check(t, err)
	return result.Exits[0]
}

func wantOutput(t *testing.T, e Exit, want string) {
	t.Helper()
	if !e.OK() || string(e.Stdout) != want {
		t.Errorf("%s, stdout %q, stderr %q; want success and %q", e, e.Stdout, e.Stderr, want)
	}
}

func TestEverythingAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	dir := must(os.MkdirTemp("", "sandbox-user-"))
	defer os.RemoveAll(dir)
	check(t, os.Chmod(dir, 0o755))
	binary := filepath.Join(dir, "test")
	check(t, os.WriteFile(binary, must(os.ReadFile("/proc/self/exe")), 0o755))
	cmd := exec.Command(binary)
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func BenchmarkStartUp(b *testing.B) {
	s := confined(b)
	for b.Loop() {
		run(b, s, Spec{Processes: []Process{{Args: []string{"true"}}}})
	}
}
