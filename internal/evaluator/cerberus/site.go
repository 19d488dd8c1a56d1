package cerberus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/repairevent"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/tree"
)

const (
	buildTime = time.Hour
	// A suite has the time of all the listed tests, and of at least this many.
	minSuiteTests = 12
	logBytes      = 256 << 10
	memoryBytes   = 4 << 30
	maxProcesses  = 1024
	maxQuoteBytes = 200
)

// folders are those of a site, each shown at the root of the sandbox.
var folders = []string{"setup", "experiment", "output", "logs"}

// site is one job's own copy of what Cerberus keeps in a container.
type site struct {
	work    *evaluator.Work
	program repairevent.Program
	dir     string
}

func (s site) setupPath() string  { return path.Join("setup", s.program.Place) }
func (s site) workPath() string   { return path.Join("experiment", s.program.Place) }
func (s site) sourcePath() string { return path.Join(s.workPath(), "src") }

// copyTo returns a copy in dir, or in a scratch folder if dir is empty.
func (s site) copyTo(dir string) (site, error) {
	var err error
	if dir == "" {
		if dir, err = s.work.Scratch(); err != nil {
			return s, err
		}
	}
	return site{s.work, s.program, dir}, tree.Copy(s.dir, dir)
}

// openSource opens the source tree. Scripts may have left links anywhere in a
// site, so its files are reached only through a root.
func (s site) openSource() (*os.Root, error) {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenRoot(s.sourcePath())
}

func (s site) run(ctx context.Context, command, argument string, limit time.Duration, network bool) (sandbox.Exit, error) {
	if command == "" {
		return sandbox.Exit{}, nil
	}
	// Older revisions of some benchmarks use the plural.
	mounts := []sandbox.Mount{{Source: filepath.Join(s.dir, "experiment"), Target: "/experiments", Writable: true}}
	for _, name := range folders {
		mounts = append(mounts, sandbox.Mount{Source: filepath.Join(s.dir, name), Target: "/" + name, Writable: true})
	}
	result, err := s.work.Run(ctx, sandbox.Spec{
		RootFS: s.program.Machine.RootFS, Mounts: mounts, Network: network,
		// A parallel build uses CPU time faster than the clock runs.
		Limits: sandbox.Limits{Wall: limit, CPU: 64 * limit, MemoryBytes: memoryBytes, Processes: maxProcesses, OutputBytes: logBytes, TrimOutput: true},
		Processes: []sandbox.Process{{
			// The shell changes folder itself, so that a tree without it fails the step and not the sandbox.
			Args:        []string{"bash", "-c", "cd \"$BUG_DIR\" || exit\n" + command, "bash", argument},
			Env:         []string{"EXPERIMENT_DIR=/experiment", "BUG_DIR=/" + s.setupPath(), "WORK_DIR=/" + s.workPath(), "SRC_DIR=/" + s.sourcePath()},
			MergeOutput: true,
		}},
	})
	if err != nil {
		return sandbox.Exit{}, err
	}
	return result.Exits[0], nil
}

func (s site) test(ctx context.Context, tests repairevent.Tests, step repairevent.Step) (sandbox.Exit, error) {
	limit := time.Duration(tests.Seconds * float64(time.Second))
	if step.Suite {
		return s.run(ctx, step.Command, "", limit*time.Duration(max(minSuiteTests, len(tests.Failing)+len(tests.Passing))), false)
	}
	return s.run(ctx, step.Command, step.Name, limit, false)
}

// phase is a step of setting up.
type phase struct{ name, command string }

// perform runs phases up to the first that fails, which it describes.
func (s site) perform(ctx context.Context, verdict string, network bool, phases ...phase) (*repairevent.Fault, error) {
	for _, p := range phases {
		exit, err := s.run(ctx, p.command, "", buildTime, network)
		if err != nil {
			return nil, err
		}
		if !exit.OK() {
			return s.fault(ctx, verdict, fmt.Sprintf("the %s step fails: %s", p.name, describe(exit)), exit)
		}
	}
	return nil, nil
}

func (s site) fault(ctx context.Context, verdict, reason string, exit sandbox.Exit) (*repairevent.Fault, error) {
	fault := &repairevent.Fault{Verdict: verdict, Reason: reason}
	if len(exit.Stdout) == 0 {
		return fault, nil
	}
	if strings.Contains(string(exit.Stdout), "No space left on device") && s.diskIsFull() {
		return nil, errors.New("the worker's disk is full")
	}
	var err error
	fault.Log, err = s.work.Blobs.PutBytes(ctx, exit.Stdout)
	return fault, err
}

// diskIsFull tries for itself, since submitted code can print what it likes.
func (s site) diskIsFull() bool {
	probe := filepath.Join(s.dir, "probe")
	defer os.Remove(probe)
	return os.WriteFile(probe, make([]byte, 1<<20), 0o600) != nil
}

var (
	tellingLine = regexp.MustCompile(`(?m)^.*(\berror: |\w(Error|Exception): |SUMMARY: |undefined reference|not found|No such file).*$`)
	pythonPlace = regexp.MustCompile(`File "([^"]+)", line (\d+)`)
)

// describe says how a command ended, with the line of its output that best says why.
func describe(exit sandbox.Exit) string {
	output := strings.TrimSpace(string(exit.Stdout))
	line := output[strings.LastIndexByte(output, '\n')+1:]
	if at := tellingLine.FindStringIndex(output); at != nil {
		line = output[at[0]:at[1]]
		if places := pythonPlace.FindAllStringSubmatch(output[:at[0]], -1); places != nil {
			last := places[len(places)-1]
			line = fmt.Sprintf("%s:%s: %s", path.Base(last[1]), last[2], line)
		}
	}
	if line = strings.TrimSpace(line); line == "" {
		return exit.String()
	}
	return fmt.Sprintf("%s (%s)", exit, strings.ToValidUTF8(line[:min(len(line), maxQuoteBytes)], ""))
}
