package sandbox

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// MachineMemory is the machine's RAM, or the least limit of this process's cgroups if that is lower.
// It is math.MaxInt64 where neither is known, which is where no run's memory is limited either.
func MachineMemory() int64 { return machineMemory("/") }

func machineMemory(root string) int64 {
	least := int64(math.MaxInt64)
	lower := func(words []string, at int, unit int64) {
		if at < len(words) {
			if n, err := strconv.ParseInt(words[at], 10, 64); err == nil {
				least = min(least, n*unit)
			}
		}
	}
	totals := readWords(root, "proc/meminfo")
	lower(totals, slices.Index(totals, "MemTotal:")+1, 1<<10)
	membership, _ := os.ReadFile(filepath.Join(root, "proc/self/cgroup"))
	for line := range strings.Lines(string(membership)) {
		controllers, path := parseMembership(line)
		file := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controllers]
		// A container may be told its cgroup's path on the host, and have that cgroup at the top.
		for ; file != ""; path = filepath.Dir(path) {
			lower(readWords(filepath.Join(root, cgroupRoot, controllers, path), file), 0, 1)
			if path == filepath.Dir(path) {
				break
			}
		}
	}
	return least
}
