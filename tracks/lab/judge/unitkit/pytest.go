package unitkit

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

//go:embed python/*.py java/*.java
var runners embed.FS

// embedded gives the files of one folder in each of the sources, and a hash of them.
func embedded(folder string, sources ...fs.FS) (Files, string) {
	files, sum := Files{}, sha256.New()
	for _, source := range sources {
		names, _ := fs.Glob(source, folder+"/*") // the pattern is well formed
		for _, name := range names {
			content, _ := fs.ReadFile(source, name) // it is embedded
			files[path.Base(name)] = File{Content: content}
			sum.Write(content)
		}
	}
	return files, hex.EncodeToString(sum.Sum(nil))
}

var pythonKit = sync.OnceValues(func() (Files, string) { return embedded("python", runners, witness.PythonSources()) })

type pytest struct{ *Lab }

// pytestStage is what python/unit_pytest.py is told of a stage. With no tests, it lists them.
type pytestStage struct {
	Tests   []pytestTest `json:"tests"`
	Loading pytestLimits `json:"loading"`
	Files   []pytestFile `json:"files"`
	// Conceal names the files that are emptied once they have been compiled.
	Conceal []string `json:"conceal"`
	Modules []string `json:"modules"`
	Named   []string `json:"named"`
}

type pytestLimits struct {
	CPU  float64 `json:"cpu"`
	Wall float64 `json:"wall"`
}

type pytestTest struct {
	Name   string       `json:"name"`
	File   string       `json:"file"`
	Case   int          `json:"case"`
	Cases  int          `json:"cases"`
	Limits pytestLimits `json:"limits"`
}

type pytestFile struct {
	Name    string `json:"name"`
	Mode    uint32 `json:"mode"`
	Content []byte `json:"content"`
}

func (p pytest) describe(s *stage) pytestStage {
	loading := loadingLimits(s.tests)
	described := pytestStage{Loading: pytestLimits{loading.CPUSeconds, loading.WallSeconds}, Modules: p.Suite.Modules}
	for _, test := range s.tests {
		limits := pytestLimits{test.Limits.CPUSeconds, test.Limits.WallSeconds}
		described.Tests = append(described.Tests, pytestTest{test.Name, test.Unit.File, test.Unit.Case, test.Unit.Cases, limits})
	}
	files := merge(p.Libraries, s.files)
	for _, name := range files.names() {
		described.Files = append(described.Files, pytestFile{name, uint32(files[name].Mode), files[name].Content})
		if s.testFiles[name] || path.Base(name) == "conftest.py" {
			described.Conceal = append(described.Conceal, name)
		}
	}
	return described
}

func (p pytest) list(ctx context.Context, files Files, named []string) (transcript, error) {
	described := p.describe(&stage{files: files})
	described.Modules, described.Named = p.Recipe.Programs, named
	transcripts, err := p.start(ctx, []pytestStage{described}, nil)
	if err != nil {
		return transcript{}, err
	}
	return transcripts[0], nil
}

func (p pytest) run(ctx context.Context, stages []*stage) ([]transcript, error) {
	var described []pytestStage
	var tests []event.UnitTest
	for _, s := range stages {
		described, tests = append(described, p.describe(s)), append(tests, s.tests...)
	}
	transcripts, err := p.start(ctx, described, tests)
	if err == nil && p.Suite.Toolchain != "" && transcripts[0].version != p.Suite.Toolchain {
		return nil, evaluator.OtherTools(p.Suite.Toolchain, transcripts[0].version)
	}
	return transcripts, err
}

// start gives at least one transcript. The instructor's files go in by standard input, which only the runner's first process has.
func (p pytest) start(ctx context.Context, stages []pytestStage, tests []event.UnitTest) ([]transcript, error) {
	kit, err := p.kit(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := p.Work.Scratch()
	if err != nil {
		return nil, err
	}
	var input []byte
	for _, s := range stages {
		content, err := json.Marshal(s)
		if err != nil {
			return nil, err
		}
		input = append(fmt.Appendf(input, "%16d", len(content)), content...)
	}
	own, room, stdin := filepath.Join(dir, "own"), filepath.Join(dir, "room"), filepath.Join(dir, "stages")
	if err := errors.Join(p.Own.write(own), Files{}.write(room), os.WriteFile(stdin, input, 0o600)); err != nil {
		return nil, err
	}
	result, err := p.Work.Run(ctx, sandbox.Spec{
		Mounts: []sandbox.Mount{{Source: kit, Target: kitDir}, {Source: own, Target: boxDir}},
		Room:   sandbox.Room{Source: room, Target: workDir},
		Limits: sandboxLimits(tests), TimedOut: waitedTooLong,
		Reset: func() error { return nil }, // each stage makes a folder of its own
		Processes: []sandbox.Process{{
			Args: []string{p.interpreter(), kitDir + "/unit_main.py", boxDir}, Dir: workDir, Stdin: stdin,
			Env: []string{"PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1"},
		}},
	})
	if err != nil {
		return nil, err
	}
	transcripts := transcribe(result.Exits[0])
	if len(transcripts) == 0 {
		return nil, broken("pytest", result.Exits[0])
	}
	return transcripts[:min(len(transcripts), len(stages))], nil
}

func (p pytest) interpreter() string { return p.Language.Run[0] }

// kit gives the runner's folder, with its bytecode.
func (p pytest) kit(ctx context.Context) (string, error) {
	files, sum := pythonKit()
	return p.Work.Shared(ctx, []any{"pytest kit", sum, p.Language}, func(dir string) error {
		if err := files.write(dir); err != nil {
			return err
		}
		// If this fails, each run compiles for itself, or says what is wrong.
		_, err := p.Work.Run(ctx, sandbox.Spec{
			Mounts:    []sandbox.Mount{{Source: dir, Target: kitDir, Writable: true}},
			Processes: []sandbox.Process{{Args: []string{p.interpreter(), "-m", "compileall", "--invalidation-mode", "unchecked-hash", kitDir}}},
		})
		return errors.Join(err, openToAll(dir))
	})
}
