package testbed

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/testlog"
)

const (
	setUpTime    = time.Hour
	logBytes     = 32 << 20
	memoryBytes  = 4 << 30
	diskBytes    = 16 << 30
	maxFiles     = 1_000_000
	maxProcesses = 1024
	maxQuote     = 200
	scripts      = "/evaluation"
)

// offline has pip fail at once where it would wait for the network, and build with what is installed.
// pip reads the last variable the wrong way round.
var offline = []string{"PIP_NO_INDEX=1", "PIP_RETRIES=0", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_BUILD_ISOLATION=0"}

// run is how the listed tests fared in one run.
type run struct {
	// Problem says why the run proves no pass, if so. CutOff means that it went past a limit.
	Problem string `json:"problem,omitzero"`
	CutOff  bool   `json:"cut_off,omitzero"`
	// Quick means that it cost so little that more runs hardly matter.
	Quick bool `json:"quick,omitzero"`
	// Hint is the line of the log that best says what went wrong.
	Hint string `json:"hint,omitzero"`
	Log  string `json:"log,omitzero"`
	// Tests are in the order of FAIL_TO_PASS and then PASS_TO_PASS.
	Tests     []outcome        `json:"tests"`
	Tampering []witness.Tamper `json:"tampering,omitempty"`
}

type outcome struct {
	Status testlog.Status `json:"status,omitzero"`
	// OK is by the log.
	OK    bool  `json:"ok,omitzero"`
	Proof proof `json:"proof,omitzero"`
	// Message is the witness's, on a failure.
	Message string `json:"message,omitzero"`
}

func (b *bed) listed() []string { return slices.Concat(b.suite.FailToPass, b.suite.PassToPass) }

// complete has the spec's one process run in the repository, within limits.
func (b *bed) complete(spec sandbox.Spec, limit time.Duration) sandbox.Spec {
	// Parallel tests use CPU time faster than the clock runs.
	spec.Limits = sandbox.Limits{Wall: limit, CPU: 64 * limit, MemoryBytes: memoryBytes, DiskBytes: diskBytes, Files: maxFiles,
		Processes: maxProcesses, OutputBytes: logBytes, TrimOutput: true}
	if b.work.Image().Dir != "" {
		spec.Home, spec.WritableRoot = "/root", true
	}
	p := &spec.Processes[0]
	p.Dir, p.MergeOutput, p.Env = place, true, slices.Concat(offline, p.Env)
	return spec
}

// run tests the repository with some changes. Where pytest can be told so, only the tests in only run, unless that is nil.
func (b *bed) run(ctx context.Context, changes []unidiff.Change, only []string) (_ run, err error) {
	if b.branch == nil {
		b.branch, err = b.work.Branch(b.site())
	} else {
		err = b.branch.Reset()
	}
	if err != nil {
		return run{}, err
	}
	write := func() error { return b.write(changes) }
	dir, err := b.writeScripts(only)
	if err = errors.Join(err, write()); err != nil {
		return run{}, err
	}
	spec := sandbox.Spec{
		Mounts:    []sandbox.Mount{b.branch.Mount(folder, place), {Source: dir, Target: scripts}},
		Processes: []sandbox.Process{{Args: []string{"bash", scripts + "/eval.sh"}}},
		Reset:     func() error { return errors.Join(b.branch.Reset(), write()) },
	}
	w, err := witness.New(b.work, witness.Python())
	if err != nil {
		return run{}, err
	}
	result, record, err := w.Run(ctx, b.complete(spec, time.Duration(b.spec.Seconds*float64(time.Second))), witness.Orders{})
	if err != nil {
		return run{}, err
	}
	r := b.read(result.Exits[0], record)
	r.Log, err = b.work.Blobs.PutBytes(ctx, result.Exits[0].Stdout)
	return r, err
}

// write makes a patch's changes, and then the test patch's. As in the harness, the test files are not the patch's to change.
func (b *bed) write(changes []unidiff.Change) error {
	changes = slices.Concat(b.withoutTestFiles(changes), b.TestChanges)
	if len(changes) == 0 {
		return nil
	}
	return b.branch.Visit(func(dir string) error {
		if err := unidiff.Write(filepath.Join(dir, folder), changes); err != nil {
			return err
		}
		root, err := os.OpenRoot(filepath.Join(dir, folder))
		if err != nil {
			return err
		}
		defer root.Close()
		return dropCompiled(root, changes)
	})
}

// dropCompiled removes what was compiled from the changed modules, which Python trusts if size and second are the same.
func dropCompiled(root *os.Root, changes []unidiff.Change) error {
	for _, c := range changes {
		module, isPython := strings.CutSuffix(path.Base(c.Path), ".py")
		if !isPython {
			continue
		}
		cache := path.Join(path.Dir(c.Path), cacheFolder)
		entries, _ := fs.ReadDir(root.FS(), cache) // most folders have none
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), module+".") {
				if err := root.RemoveAll(path.Join(cache, entry.Name())); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b *bed) withoutTestFiles(changes []unidiff.Change) []unidiff.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c unidiff.Change) bool {
		return slices.ContainsFunc(b.suite.TestFiles, func(name string) bool {
			return strings.HasPrefix(c.Path+"/", name+"/") || !c.Delete && strings.HasPrefix(name, c.Path+"/")
		})
	})
}

func (b *bed) writeScripts(only []string) (string, error) {
	dir, err := b.work.Scratch()
	if err != nil {
		return "", err
	}
	files := map[string][]byte{"eval.sh": []byte(b.script())}
	if runsListed(b.suite) {
		if only == nil {
			only = b.listed()
		}
		files["listed.py"] = listedRunner
		files["listed.json"], err = schemas.Marshal(only)
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return dir, err
}

// read grades a log as the harness does, and holds it against the witness's record.
func (b *bed) read(exit sandbox.Exit, record witness.Record) run {
	log := string(exit.Stdout)
	found, err := testlog.Parser(b.suite.Parser).Read(log)
	r := run{CutOff: exit.Exceeded != "", Quick: max(exit.CPU, exit.Wall/4) < time.Second, Hint: hint(log), Tampering: record.Unexpected(nil)}
	if r.CutOff {
		r.Problem = "the tests went " + exit.String()
	} else if err != nil {
		r.Problem = err.Error()
	}
	for _, test := range b.listed() {
		// The parser ends a name at its first space, which a list that was made by hand does not.
		if cut, _, spaced := strings.Cut(test, " "); spaced && runsListed(b.suite) && found[test] == testlog.Missing && found[cut] != testlog.Missing {
			found[test] = found[cut]
		}
	}
	report := testlog.Grade(found, b.suite.FailToPass, b.suite.PassToPass, testlog.EvalType(b.suite.EvalType))
	seen := index(record)
	for _, o := range slices.Concat(report.FailToPass, report.PassToPass) {
		r.Tests = append(r.Tests, outcome{Status: o.Status, OK: o.OK, Proof: seen.proves(o), Message: seen.complaint(o)})
	}
	return r
}

var tellingLine = regexp.MustCompile(`(?m)^(E +)?[\w.]*(Error|Exception): .*|^(ERROR|error|fatal): .*|^.*: (command not found|No module named .*)$`)

func hint(log string) string {
	const tail = 64 << 10
	if _, tests, started := strings.Cut(log, testlog.StartMarker); started {
		log, _, _ = strings.Cut(tests, testlog.EndMarker)
	}
	return shorten(strings.Join(strings.Fields(strings.TrimPrefix(tellingLine.FindString(log[max(0, len(log)-tail):]), "E ")), " "), maxQuote)
}

func shorten(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
