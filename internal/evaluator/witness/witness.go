// Package witness sees, from inside a test runner's process, which tests ran and how they
// ended, whatever becomes of the runner's output and exit status.
//
//	w, err := witness.New(work, witness.Python())
//	result, record, err := w.Run(ctx, spec, witness.Orders{})
//
// A [Kit] gets one language's processes to load our code before the program's. That code writes
// lines to the named pipe "pipe" in the folder [Dir], which we read as they come. The sandbox
// can write to the pipe, but can neither read it nor take back what is in it.
//
// # Format
//
// A line is a token, a word and the word's fields, with tabs between them. In a field, "%", tab
// and line feed are %25, %09 and %0A. Write each line in one call, with a line feed before and
// after it, and within 4096 bytes if other processes may be writing. A process makes up its token
// at random before any program code runs, and keeps it in memory only. So code that writes to the pipe
// cannot speak for the process that it runs in, and a process that it invents is [Runner.Inside].
//
//	start                     the process has started; always its first line
//	run FRAMEWORK SETTING ARG...  a runner begins, if possible before it loads the tests
//	part TARGET               the tests that follow belong to this one of Orders.Targets
//	begin ID                  a test begins
//	test ID STATUS MESSAGE    it has ended, with pass, fail, error, skip or xfail
//	problem ID MESSAGE        an error outside any test, such as a file that does not load
//	tamper WHAT BY            see Tamper
//	quit FUNCTION             this function ends the process before the runner's end
//	end                       the runner has reached its end
//	exit                      the process ends in the ordinary way, after the program's exit handlers
//
// A run that a test starts, in its own process or another, is not recorded.
//
// # Limits
//
// Code that shares a process with the witness can search the memory for the token, change the
// witness itself, or return an object that equals everything. The witness stops the usual tricks, not all.
package witness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// Dir is where the sandbox sees, read-only, the pipe and the kits' files. With no sandbox it is
// replaced in the environment and in arguments, so a kit finds the pipe through those or beside its own files.
const Dir = "/.witness"

// Kit is the witness's part for one language. Each has a file of its own here, such as python.go.
type Kit struct {
	// Install puts the kit's files into the folder that becomes Dir.
	Install func(dir string) error
	// Env returns the variables that make processes load them. It is told what they would be otherwise.
	Env func(getenv func(name string) string) []string
}

// Witness watches the runs of one job, one at a time.
type Witness struct {
	work *evaluator.Work
	kits []Kit
	dir  string
}

// New returns a witness that lasts as long as the job.
func New(work *evaluator.Work, kits ...Kit) (*Witness, error) {
	scratch, err := work.Scratch()
	if err != nil {
		return nil, err
	}
	w := &Witness{work: work, kits: kits, dir: filepath.Join(scratch, "witness")}
	err = os.Mkdir(w.dir, 0o755)
	for _, kit := range kits {
		err = errors.Join(err, kit.Install(w.dir))
	}
	if err = errors.Join(err, openToAll(w.dir)); err != nil {
		return nil, fmt.Errorf("install the witness: %w", err)
	}
	return w, nil
}

// openToAll undoes the umask, as the sandbox may run as another user.
func openToAll(dir string) error {
	return filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.Type() == fs.ModeSymlink {
			return err
		}
		return os.Chmod(name, 0o755)
	})
}

// Orders change how the runner runs. With none, it is only watched.
type Orders struct {
	// Patience, unless 0, is how long it may take for a test to begin or end. Then the run ends as over its wall time.
	Patience time.Duration
	// Survey has a Python process exit with 0 once it has recorded how it was asked to run pytest or unittest.
	Survey bool
	// Targets are run in place of the first of them, where that is an argument of pytest or unittest.
	// The tests are loaded once, and each target's run in a fork of that process, so that they share no state.
	Targets []string
	// FailFast stops after the first target that fails.
	FailFast bool
}

// encode gives the content of the file "orders" in Dir: a mode, and a target on each further line.
func (o Orders) encode() []byte {
	mode := "all"
	switch {
	case o.Survey:
		mode = "survey"
	case o.FailFast:
		mode = "failfast"
	}
	return []byte(strings.Join(append([]string{mode}, o.Targets...), "\n"))
}

var errImpatient = errors.New("a test takes too long")

// Run is [evaluator.Work.Run] with the witness in every process of the spec.
func (w *Witness) Run(ctx context.Context, spec sandbox.Spec, orders Orders) (sandbox.Result, Record, error) {
	pipe, err := w.lay(orders)
	if err != nil {
		return sandbox.Result{}, Record{}, fmt.Errorf("set up the witness: %w", err)
	}
	defer pipe.Close()
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	progress := func() {}
	if orders.Patience > 0 {
		timer := time.AfterFunc(orders.Patience, func() { cancel(errImpatient) })
		timer.Stop()
		defer timer.Stop()
		progress = func() { timer.Reset(orders.Patience) }
	}
	l := listen(pipe, progress)
	// A spec that is run again leaves the record of its last run.
	spec.Starting = func() {
		progress()
		l.forget()
	}
	result, err := w.work.Run(running, w.attach(spec))
	if err != nil && errors.Is(context.Cause(running), errImpatient) {
		result.Exits, err = slices.Repeat([]sandbox.Exit{{Code: -1, Exceeded: sandbox.WallLimit}}, len(spec.Processes)), nil
	}
	record, unheard := l.finish()
	return result, record, errors.Join(err, unheard)
}

// lay writes the orders, and makes a new pipe that only we can read.
func (w *Witness) lay(orders Orders) (*os.File, error) {
	name, ordersName := filepath.Join(w.dir, "pipe"), filepath.Join(w.dir, "orders")
	err := errors.Join(os.WriteFile(ordersName, orders.encode(), 0o600), os.Chmod(ordersName, 0o644), os.RemoveAll(name), unix.Mkfifo(name, 0o600))
	if err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	if err := pipe.Chmod(0o222); err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	return pipe, nil
}

func (w *Witness) attach(spec sandbox.Spec) sandbox.Spec {
	spec.Mounts = append(slices.Clone(spec.Mounts), sandbox.Mount{Source: w.dir, Target: Dir})
	spec.Processes = slices.Clone(spec.Processes)
	for i := range spec.Processes {
		p := &spec.Processes[i]
		getenv := func(name string) (value string) {
			for _, variable := range slices.Concat(w.work.Image().Env, p.Env) {
				if rest, ok := strings.CutPrefix(variable, name+"="); ok {
					value = rest
				}
			}
			return value
		}
		for _, kit := range w.kits {
			p.Env = slices.Concat(p.Env, kit.Env(getenv))
		}
	}
	return spec
}

// prepend gives the variable that has first before the entries of a list such as PATH.
func prepend(name, first string, getenv func(string) string) string {
	return strings.TrimSuffix(name+"="+first+":"+getenv(name), ":")
}
