// Package tools tests the scripts beside it.
package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// manager stands in for apt-get and dnf. It knows the demo's packages, and refuses a list with any other.
const manager = `echo "${0##*/} $*" >>"$PATH/calls"
for word; do case $word in install|update|-*|bubblewrap|binutils|gcc|*libc*-dev*|lib*san) ;; *) exit 100;; esac; done
for word; do case $word in
	bubblewrap) ln -sf works "$PATH/bwrap";;
	binutils) ln -sf works "$PATH/addr2line";;
	libc6-dev|glibc-devel) ln -sf works "$PATH/gcc";;
esac; done`

const (
	works    = "exit 0"
	fails    = "exit 1"
	sudo     = `echo sudo >>"$PATH/calls"; [ "$1" = -n ] || exec "$@"`
	refusing = `echo sudo >>"$PATH/calls"; exit 1`
	apt      = "apt-get install -y -qq --no-install-recommends "
)

type programs map[string]string

// machine makes a folder that is the whole PATH of an ordinary user.
func machine(t *testing.T, scripts programs) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"mktemp", "rm", "ln", "env"} {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(dir, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, set := range []programs{{"id": "echo 1000", "works": works}, scripts} {
		for name, script := range set {
			if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func TestNeedsInstallsWhatIsLackingOrSaysWhat(t *testing.T) {
	for name, tc := range map[string]struct {
		has             programs
		goal, env, says string
		calls           []string
		status          int
	}{
		"nothing lacking": {has: programs{"apt-get": manager, "sudo": sudo, "bwrap": works, "clang": works, "addr2line": works}, goal: "demo"},
		"apt and sudo": {has: programs{"apt-get": manager, "sudo": sudo}, goal: "demo", says: "Installing with sudo apt-get: bubblewrap gcc libc6-dev binutils\n",
			calls: []string{"sudo", "apt-get update -qq", "sudo", apt + "bubblewrap gcc libc6-dev binutils"}},
		"dnf as root, and gcc without headers": {has: programs{"dnf": manager, "id": "echo 0", "bwrap": works, "gcc": fails, "addr2line": works}, goal: "demo",
			says: "Installing with dnf", calls: []string{"dnf install -y -q gcc glibc-devel libasan libubsan"}},
		"refused sudo": {has: programs{"apt-get": manager, "sudo": refusing}, goal: "demo", status: 1,
			says: "As root, run: apt-get install bubblewrap gcc", calls: []string{"sudo", "sudo"}},
		"no sudo":         {has: programs{"dnf": manager}, goal: "demo", status: 1, says: "As root, run: dnf install bubblewrap"},
		"told not to":     {has: programs{"dnf": manager, "sudo": sudo}, goal: "demo", env: "NO_INSTALL=1", status: 1, says: "dnf install bubblewrap"},
		"tests go on":     {has: programs{"clang": fails}, goal: "test", says: "will be skipped"},
		"but not in CI":   {has: programs{"clang": fails}, goal: "test", env: "CI=true", status: 1, says: "clang libclang-rt-dev"},
		"lint's packages": {goal: "lint", status: 1, says: "Debian calls: npm git python3-venv default-jdk-headless gcc libc6-dev clang libclang-rt-dev\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := machine(t, tc.has)
			said, status := needs(t, dir, tc.goal, strings.Fields(tc.env)...)
			calls, _ := os.ReadFile(filepath.Join(dir, "calls"))
			if status != tc.status || !strings.Contains(said, tc.says) || strings.TrimSpace(string(calls)) != strings.Join(tc.calls, "\n") {
				t.Errorf("exit status %d after:\n%s\nwith the calls:\n%s", status, said, calls)
			}
		})
	}
}

func TestAnUnknownPackageHoldsBackNoOther(t *testing.T) {
	said, status := needs(t, machine(t, programs{"apt-get": manager, "sudo": sudo}), "test")
	_, lacking, _ := strings.Cut(said, "As root")
	if status != 0 || !strings.Contains(lacking, "chromium") || strings.Contains(lacking, "bubblewrap") || strings.Contains(said, "npm") {
		t.Errorf("exit status %d after:\n%s", status, said)
	}
}

func needs(t *testing.T, path, goal string, env ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "./needs.sh", goal)
	cmd.Env = append([]string{"PATH=" + path}, env...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(output), cmd.ProcessState.ExitCode()
}
