// Package memcheck finds leaks, memory errors and open descriptors in C and C++
// programs, with valgrind or with sanitizers. The caller knows how to build and
// run the programs; this package knows what to add, and how to read the reports.
package memcheck

import (
	"context"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Subject is a Case whose plain run has ended within its limits.
type Subject struct {
	// Family is "c" or "c++", and Compiler the command that built the plain programs.
	Family, Compiler string
	// Files are the student's sources and headers, as relative paths. A frame is
	// the student's if its path ends in one of them.
	Files []string
	// Objects means that code is linked which was compiled beforehand (.o, .a or .so).
	Objects bool
	// Strict is the Case's.
	Strict bool
	// Processes counts the Case's.
	Processes int
	// Plain is the host's path of the plain program, if the Case is one process
	// whose input is a file. It may be empty; it only makes some checks cheaper.
	Plain string
	// Build builds all the programs as for the plain run, but for the Variant. It
	// should share the result between jobs, with the Variant in the key. An error
	// is our fault; a compiler's refusal goes in Programs.Refusal.
	Build func(context.Context, Variant) (Programs, error)
	// Run runs the whole Case afresh, in one sandbox and a new working folder, and
	// returns an Exit for each process. Output is not judged.
	Run func(context.Context, Programs, Launch) ([]sandbox.Exit, error)
}

// Variant is how a build differs from the plain one.
type Variant struct {
	// Compiler replaces the first word of the command.
	Compiler string `json:"compiler"`
	// Flags go at the very end of the command that compiles and links. They may
	// name files in Mounts.
	Flags []string `json:"flags"`
	// Mounts are added to the compiler's sandbox. Flags say all that a key needs of them.
	Mounts []sandbox.Mount `json:"-"`
}

// Programs is what came of a build.
type Programs struct {
	// Dir is the host's folder that holds the programs, at any depth. It lasts until the job ends.
	Dir string
	// Refusal is not empty if the build failed, and is then what the compiler said.
	Refusal string
}

// Launch is how a run differs from the plain one.
type Launch struct {
	// Processes has one entry for each of the Case's, in order.
	Processes []Start
	// Mounts are added to the sandbox.
	Mounts []sandbox.Mount
	// Reset empties the writable Mounts. The sandbox.Spec's Reset must call it.
	Reset func() error
	// Limits gives the checked run's limits from the plain run's.
	Limits func(sandbox.Limits) sandbox.Limits
	// Slowdown multiplies each process's delay, so that a slowed server is still up before its client.
	Slowdown int
	// Bare says that the program opens no file, so it needs no working folder and only a bare sandbox.
	Bare bool
}

// Start is how one process is started.
type Start struct {
	// Wrapper goes before the program and its arguments. Env is added to its environment.
	Wrapper, Env []string
}

// Finding is what the checker found in one process and its children.
type Finding struct {
	Faults []event.Fault
	// Report is for the student to read. It is empty if there is nothing to say.
	Report string
}
