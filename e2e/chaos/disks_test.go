//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// disksVariable names the folder in which the small disks are mounted.
const disksVariable = "CHAOS_DISKS"

// The API and the workers have disks too, named after their stages.
const engineDisk = "clickhouse"

func brokerDisk(index int) string { return fmt.Sprint("broker-", index+1) }

// disks is the folder that holds them.
type disks string

func (d disks) disk(name string) string { return filepath.Join(string(d), name) }

// diskSizes are in MiB, by name. Only the room that is used takes memory.
func diskSizes() map[string]int {
	sizes := map[string]int{engineDisk: 192 + 2**faultCount, api: 64 + *faultCount/8, evaluate: 256 + *faultCount/4}
	for index := range brokerCount {
		sizes[brokerDisk(index)] = 64 + *faultCount/2
	}
	return sizes
}

// runOnSmallDisks runs the tests again in a mount namespace of their own, which
// needs no root. The disks go when those tests end.
func runOnSmallDisks() (status int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	root, err := os.MkdirTemp("", "scoreline-disks-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(root)
	args := []string{"--dev-bind", "/", "/", "--die-with-parent", "--setenv", disksVariable, root}
	for name, size := range diskSizes() {
		args = append(args, "--size", strconv.Itoa(size<<20), "--tmpfs", filepath.Join(root, name))
	}
	if output, err := exec.Command("bwrap", append(args, "true")...).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("bwrap: %w %s", err, output)
	}
	cmd := exec.Command("bwrap", append(append(args, self), os.Args[1:]...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// fill keeps one of the small disks full until the condition holds.
func (d disks) fill(t *testing.T, name, what string, condition func() bool) {
	var disk unix.Statfs_t
	check(t, unix.Statfs(d.disk(name), &disk))
	if disk.Type != unix.TMPFS_MAGIC || int64(disk.Blocks)*disk.Bsize != int64(diskSizes()[name])<<20 {
		t.Fatalf("%s is not a disk that this test has mounted", d.disk(name))
	}
	ballast, err := os.Create(filepath.Join(d.disk(name), "ballast"))
	check(t, err)
	defer func() { check(t, errors.Join(ballast.Close(), os.Remove(ballast.Name()))) }()
	var size int64
	eventually(t, what, func() bool {
		for step := int64(16 << 20); step >= disk.Bsize; {
			switch err := unix.Fallocate(int(ballast.Fd()), 0, size, step); {
			case err == nil:
				size += step
			case errors.Is(err, syscall.ENOSPC):
				step /= 8
			case !errors.Is(err, syscall.EINTR):
				t.Fatal(err)
			}
		}
		return condition()
	})
}
