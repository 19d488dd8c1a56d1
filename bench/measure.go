package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const sampleInterval = 10 * time.Millisecond

// cost is what a command took, together with every process that it started.
type cost struct {
	wall, cpu time.Duration
	peakBytes int64 // the largest sum of resident memory in any sample
}

// median takes each figure's median on its own; of an even number, the upper.
func median(costs []cost) cost {
	return cost{
		wall:      medianOf(costs, func(c cost) time.Duration { return c.wall }),
		cpu:       medianOf(costs, func(c cost) time.Duration { return c.cpu }),
		peakBytes: medianOf(costs, func(c cost) int64 { return c.peakBytes }),
	}
}

func medianOf[T cmp.Ordered](costs []cost, figure func(cost) T) T {
	values := make([]T, len(costs))
	for i, c := range costs {
		values[i] = figure(c)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// measure runs a command and returns its cost and standard output. A command
// that fails is an error, never a fast run. It needs Linux's /proc.
func measure(ctx context.Context, program string, args ...string) (cost, []byte, error) {
	if _, err := readProcess(os.Getpid()); err != nil {
		return cost{}, nil, fmt.Errorf("measuring needs Linux's /proc: %w", err)
	}
	var stdout, stderr bytes.Buffer
	cmd := scorelineCommand(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr

	start := time.Now()
	if err := cmd.Start(); err != nil {
		return cost{}, nil, err
	}
	exited, sampled := make(chan struct{}), make(chan cost)
	go func() { sampled <- watch(cmd.Process.Pid, exited) }()
	err := cmd.Wait()
	wall := time.Since(start)
	close(exited)
	c := <-sampled
	if err != nil {
		return cost{}, nil, fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}

	c.wall = wall
	// The kernel's count is exact, but leaves out children that nobody waited for.
	c.cpu = max(c.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return c, stdout.Bytes(), nil
}

// scorelineCommand runs on the default settings, and is interrupted when ctx ends.
func scorelineCommand(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...) //nolint:gosec // The user names the binary to measure.
	cmd.Env = slices.DeleteFunc(os.Environ(), isSetting)
	// An interrupt, unlike a kill, lets the command stop its own children.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// isSetting reports whether an environment entry would move Scoreline off its
// defaults, and perhaps onto someone's real servers.
func isSetting(entry string) bool {
	return slices.ContainsFunc([]string{"SCORELINE_", "SCANTRON_", "POV_DEDUP_", "PATCH_DEDUP_", "AWS_STORAGE_"},
		func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}

// watch samples the tree under root until exited is closed.
func watch(root int, exited <-chan struct{}) cost {
	tree := newProcessTree(root)
	ticker := time.NewTicker(sampleInterval)
	defer ticker.Stop()
	var c cost
	for {
		c.peakBytes = max(c.peakBytes, tree.sample())
		select {
		case <-ticker.C:
		case <-exited:
			for _, cpu := range tree.members {
				c.cpu += cpu
			}
			return c
		}
	}
}

// processTree follows a process and its descendants, even once orphaned.
type processTree struct {
	members map[int]time.Duration // CPU time when last seen
	// Strangers are read only once, so that sampling takes little from the command.
	strangers map[int]bool
}

func newProcessTree(root int) *processTree {
	return &processTree{members: map[int]time.Duration{root: 0}, strangers: map[int]bool{0: true}}
}

// sample returns the resident memory of the tree. Processes end at any moment,
// so one that cannot be read counts as gone.
func (t *processTree) sample() (residentBytes int64) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !t.holds(pid) {
			continue
		}
		if p, err := readProcess(pid); err == nil {
			t.members[pid] = p.cpu
			residentBytes += p.residentBytes
		}
	}
	return residentBytes
}

func (t *processTree) holds(pid int) bool {
	if _, ok := t.members[pid]; ok || t.strangers[pid] {
		return ok
	}
	p, err := readProcess(pid)
	if err != nil || !t.holds(p.parent) {
		t.strangers[pid] = true
		return false
	}
	t.members[pid] = p.cpu
	return true
}

type process struct {
	parent        int
	cpu           time.Duration
	residentBytes int64
}

func readProcess(pid int) (process, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return process{}, err
	}
	return parseStat(string(stat))
}

// parseStat reads the fields of proc_pid_stat(5) that follow the program's
// name, which may itself hold spaces and brackets.
func parseStat(stat string) (process, error) {
	const (
		ppid, utime, stime, rss = 1, 11, 12, 21
		tick                    = 10 * time.Millisecond
	)
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= rss {
		return process{}, fmt.Errorf("process status %q is too short", stat)
	}
	var (
		parent              int
		user, system, pages int64
	)
	numbers := strings.Join([]string{fields[ppid], fields[utime], fields[stime], fields[rss]}, " ")
	if _, err := fmt.Sscan(numbers, &parent, &user, &system, &pages); err != nil {
		return process{}, fmt.Errorf("parse process status %q: %w", stat, err)
	}
	return process{parent, time.Duration(user+system) * tick, pages * int64(os.Getpagesize())}, nil
}
