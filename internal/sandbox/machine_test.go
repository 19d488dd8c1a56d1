package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func rootWith(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text+"\n"), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestMachineMemoryIsTheLeastLimit(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		8192: {"proc/self/cgroup": "0::/", "sys/fs/cgroup/memory.max": "max"},
		4000: {"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/memory.max": "4000", "sys/fs/cgroup/a/b/memory.max": "5000"},
		3000: {"proc/self/cgroup": "5:cpu:/\n4:memory:/docker/1", "sys/fs/cgroup/memory/memory.limit_in_bytes": "3000"},
	} {
		files["proc/meminfo"] = "MemTotal:  8 kB\nMemFree:  1 kB"
		if got := machineMemory(rootWith(t, files)); got != want {
			t.Errorf("%v: %d, want %d", files, got, want)
		}
	}
}

func TestUbuntusRestrictionHasItsCure(t *testing.T) {
	for value, named := range map[string]bool{"0": false, "1": true} {
		cure := namespaceCure(rootWith(t, map[string]string{"proc/sys/kernel/apparmor_restrict_unprivileged_userns": value}))
		if strings.Contains(cure, "sysctl kernel.apparmor_restrict_unprivileged_userns=0") != named {
			t.Errorf("at %s: %s", value, cure)
		}
	}
}
