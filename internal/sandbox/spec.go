// Package sandbox builds and runs submitted code under bubblewrap, where it
// sees nothing of ours and cannot outlive its run.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ErrCannotStart is wrapped by Run's error when a program is not found or not executable.
var ErrCannotStart = errors.New("cannot start")

// Spec describes one sandbox and what runs in it.
type Spec struct {
	// rootFS is a folder to show read-only as /. Empty means the host's system folders.
	rootFS string
	// Home is the payload's HOME, and its home in /etc/passwd. It is /tmp if empty.
	Home string
	// InWorkDir starts a process that names no folder in the image's WorkDir, if there is one.
	InWorkDir bool
	// WritableRoot lets this run write all over its image, where overlays work. The changes are thrown away.
	WritableRoot bool
	// Mounts are applied in order, and may nest.
	Mounts []Mount
	// Room, if it has a Source, is mounted after them.
	Room Room
	// Network gives the host's network instead of a private loopback.
	Network bool
	// Bare makes the sandbox cheaper, for a program that opens no file: of the host's /etc
	// it has only the loader's cache, and /dev is left out.
	Bare   bool
	Limits Limits
	// Processes start together, after their delays, and share loopback, /tmp, /dev/shm, IPC and message queues.
	Processes []Process
	// Reset, if set, restores writable mounts before a re-run.
	Reset func() error
	// Starting, if set, is called as each run begins, re-runs included.
	Starting func()
	// TimedOut, if set, recognises a program that ended itself by a wall clock
	// of its own. If it had little CPU meanwhile, it is run again, alone.
	TimedOut func(Exit) bool
	// shells is the supervisor's end of the socket of a Shells.
	shells *os.File
	// roomApart watches memory, and leaves the cgroup space for the Room's files, which it cannot tell from memory.
	roomApart bool
}

// Piped reports whether a process is joined to another sandbox, which waits for it.
func (spec Spec) Piped() bool {
	return slices.ContainsFunc(spec.Processes, func(p Process) bool { return p.Input != nil || p.Output != nil })
}

// Mount shows the host's file or folder Source at Target.
type Mount struct {
	Source, Target string
	Writable       bool
	branch         *Branch
	// memoryBytes, unless 0, is the size of the Room that this stands for.
	memoryBytes int64
}

// Process is one program to run.
type Process struct {
	// Env adds to PATH, HOME, LANG=C.UTF-8 and the image's variables, and may replace them.
	Args, Env []string
	// Dir is the working folder, /tmp if empty.
	Dir string
	// Stdin is the host path of a file. Without one the input is empty.
	Stdin string
	Delay time.Duration
	// MergeOutput sends stderr to where stdout goes.
	MergeOutput bool
	// Input and Output replace Stdin and the capture of stdout, to join two
	// sandboxes by pipes. Run closes them, and never re-runs such a spec.
	Input, Output *os.File
}

// Limits bound a run. A zero field takes the default given here.
type Limits struct {
	// CPU bounds each process with its children, and Wall each process from its start.
	// Wall defaults to 3 x CPU + 5 s, CPU to Wall, and with neither set CPU is 10 s.
	CPU, Wall time.Duration
	// MemoryBytes (2 GiB) bounds the whole sandbox, OutputBytes (8 MiB) each
	// captured stream, and FileBytes (1 GiB) each file.
	MemoryBytes, OutputBytes, FileBytes int64
	// DiskBytes (1 GiB) and Files (100,000) bound what a run adds to its folders in memory, and again to those on disk.
	DiskBytes, Files int64
	// Processes (256) bounds the sandbox's processes and threads.
	Processes int
	// TrimOutput keeps the start and the end of output past OutputBytes and lets the process run on.
	TrimOutput bool
}

// DefaultMemoryBytes is the memory limit of a spec that sets none.
const DefaultMemoryBytes = 2 << 30

func (l Limits) withDefaults() Limits {
	l.CPU = cmp.Or(l.CPU, l.Wall, 10*time.Second)
	l.Wall = cmp.Or(l.Wall, 3*l.CPU+5*time.Second)
	l.MemoryBytes = cmp.Or(l.MemoryBytes, DefaultMemoryBytes)
	l.OutputBytes = cmp.Or(l.OutputBytes, 8<<20)
	l.FileBytes = cmp.Or(l.FileBytes, 1<<30)
	l.DiskBytes = cmp.Or(l.DiskBytes, 1<<30)
	l.Files = cmp.Or(l.Files, 100_000)
	l.Processes = cmp.Or(l.Processes, 256)
	return l
}

// Limit names a limit that a process went over.
type Limit string

// The limits that end a process.
const (
	CPULimit    Limit = "CPU time"
	WallLimit   Limit = "wall time"
	MemoryLimit Limit = "memory"
	OutputLimit Limit = "output"
	DiskLimit   Limit = "disk space"
	FilesLimit  Limit = "file count"
	DepthLimit  Limit = "folder depth"
)

// OfFiles reports whether l bounds what a run writes to its folders.
func (l Limit) OfFiles() bool { return l == DiskLimit || l == FilesLimit || l == DepthLimit }

// Result holds one Exit for each process of the Spec, and the limits that were in force.
type Result struct {
	Exits    []Exit
	Enforced []string
	// Stopped says that a process stood still for a time, whether by its own doing or not.
	Stopped bool
	// crowded says that the files in the Room may be why the cgroup ran out of memory.
	crowded bool
}

// Exit is how one process ended.
type Exit struct {
	// Code is the exit status, or -1 after a signal.
	Code int
	// Signal is 0 if the process exited.
	Signal         syscall.Signal
	Exceeded       Limit
	CPU, Wall      time.Duration
	PeakBytes      int64
	Stdout, Stderr []byte
}

// OK reports whether the process exited with status 0, within its limits.
func (e Exit) OK() bool { return e.Code == 0 && e.Signal == 0 && e.Exceeded == "" }

func (e Exit) String() string {
	switch {
	case e.Exceeded != "":
		return fmt.Sprintf("over the %s limit", e.Exceeded)
	case e.Signal == 0:
		return fmt.Sprintf("exit status %d", e.Code)
	case unix.SignalName(e.Signal) == "":
		return fmt.Sprintf("killed by signal %d", e.Signal)
	}
	return fmt.Sprintf("killed by %s (%s)", unix.SignalName(e.Signal), e.Signal)
}
