package judge

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

const (
	buildTime = time.Hour
	// A suite has the time of all the listed tests, and of at least this many.
	minSuiteTests = 12
	logBytes      = 256 << 10
	memoryBytes   = 4 << 30
	diskBytes     = 16 << 30
	maxFiles      = 1_000_000
	maxProcesses  = 1024
	maxQuoteBytes = 200
)

// home is the folder of a site that is $HOME.
const home = "root"

// pluralExperiment shows the folder experiment again, as older revisions of some benchmarks name it so.
const pluralExperiment = "/experiments"

// folders are those of a site, each shown at the root of the sandbox.
var folders = []string{"setup", "experiment", "output", "logs", home}

// site is what Cerberus keeps in a container.
type site struct {
	work    *evaluator.Work
	program event.Program
	// A site that is set up for all jobs has a dir, and a job's own has a branch of its origin.
	dir, origin string
	branch      *sandbox.Branch
}

func (s site) setupPath() string  { return path.Join("setup", s.program.Place) }
func (s site) workPath() string   { return path.Join("experiment", s.program.Place) }
func (s site) sourcePath() string { return path.Join(s.workPath(), "src") }

// fork returns the job's own version of a site that has been set up.
func (s site) fork() (site, error) {
	branch, err := s.work.Branch(s.dir)
	return site{work: s.work, program: s.program, origin: s.dir, branch: branch}, err
}

// visit lets use read and write the site. Scripts may have left links anywhere
// in it, so its files are reached only through a root.
func (s site) visit(use func(*os.Root) error) error {
	open := func(dir string) error {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		return use(root)
	}
	if s.branch == nil {
		return open(s.dir)
	}
	return s.branch.Visit(open)
}

func (s site) mount(folder, target string) sandbox.Mount {
	if s.branch == nil {
		return sandbox.Mount{Source: filepath.Join(s.dir, folder), Target: target, Writable: true}
	}
	return s.branch.Mount(folder, target)
}

// openSource opens the source tree of a site that has a dir.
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
	result, err := s.work.Run(ctx, s.spec(command, []string{argument}, limit, network))
	if err != nil {
		return sandbox.Exit{}, err
	}
	return result.Exits[0], nil
}

func (s site) spec(command string, arguments []string, limit time.Duration, network bool) sandbox.Spec {
	mounts := []sandbox.Mount{s.mount("experiment", pluralExperiment)}
	for _, name := range folders {
		mounts = append(mounts, s.mount(name, "/"+name))
	}
	return sandbox.Spec{
		Mounts: mounts, Home: "/" + home, Network: network,
		// A parallel build uses CPU time faster than the clock runs.
		Limits: sandbox.Limits{
			Wall: limit, CPU: 64 * limit, MemoryBytes: memoryBytes, DiskBytes: diskBytes, Files: maxFiles,
			Processes: maxProcesses, OutputBytes: logBytes, TrimOutput: true,
		},
		Processes: []sandbox.Process{{
			// The shell changes folder itself, so that a tree without it fails the step and not the sandbox.
			Args:        append([]string{"bash", "-c", "cd \"$BUG_DIR\" || exit\n" + command, "bash"}, arguments...),
			Env:         []string{"EXPERIMENT_DIR=/experiment", "BUG_DIR=/" + s.setupPath(), "WORK_DIR=/" + s.workPath(), "SRC_DIR=/" + s.sourcePath()},
			MergeOutput: true,
		}},
	}
}

// timeFor is the time for one test, or for a suite.
func timeFor(tests event.Tests, suite bool) time.Duration {
	limit := time.Duration(tests.Seconds * float64(time.Second))
	if suite {
		return limit * time.Duration(max(minSuiteTests, tests.Unlisted, len(tests.Failing)+len(tests.Passing)))
	}
	return limit
}

func argumentOf(step event.Step) string {
	if step.Suite {
		return ""
	}
	return step.Name
}

func (s site) test(ctx context.Context, tests event.Tests, step event.Step) (sandbox.Exit, error) {
	return s.run(ctx, step.Command, argumentOf(step), timeFor(tests, step.Suite), false)
}

// phase is a step of setting up.
type phase struct{ name, command string }

// perform runs phases up to the first that fails, which it describes.
func (s site) perform(ctx context.Context, verdict string, network bool, phases ...phase) (*event.Fault, error) {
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

func (s site) fault(ctx context.Context, verdict, reason string, exit sandbox.Exit) (*event.Fault, error) {
	if !exit.OK() {
		if err := s.proveTools(ctx); err != nil {
			return nil, err
		}
	}
	fault := &event.Fault{Verdict: verdict, Reason: reason}
	if len(exit.Stdout) == 0 {
		return fault, nil
	}
	var err error
	fault.Log, err = s.work.Blobs.PutBytes(ctx, exit.Stdout)
	return fault, err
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
	return fmt.Sprintf("%s (%s)", exit, quote(line))
}

func quote(line string) string { return strings.ToValidUTF8(line[:min(len(line), maxQuoteBytes)], "") }
