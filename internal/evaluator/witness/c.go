package witness

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
)

//go:embed c/preload.c
var preloadSource string

// NoAssertions is told of a C test driver that never calls assert, or whose calls were compiled away.
const NoAssertions = "the test driver has no assertions"

// C is the kit for test drivers in C and C++: programs that are linked from one of the named source files,
// dynamically and with their symbols. Each is a runner of the framework "c" with one test, named after the file.
// It is Finished if main returns or exit is given a failing status; exit(0) only sets QuitIn.
//
// The kit is built with the job's own cc. If that fails, it sees nothing.
func C(ctx context.Context, work *evaluator.Work, drivers []string) (Kit, error) {
	const library = "preload.so"
	built, err := work.Shared(ctx, []string{"witness", preloadSource}, func(dir string) error {
		_, err := work.Run(ctx, sandbox.Spec{
			Mounts: []sandbox.Mount{{Source: dir, Target: "/out", Writable: true}},
			Limits: sandbox.Limits{CPU: time.Minute},
			Processes: []sandbox.Process{{Dir: "/out", Args: []string{
				"sh", "-c", `printenv SOURCE | cc -shared -fPIC -o "$0" -x c - -ldl`, library,
			}, Env: []string{"SOURCE=" + preloadSource}}},
		})
		return err
	})
	if err != nil {
		return Kit{}, err
	}
	content, unbuilt := os.ReadFile(filepath.Join(built, library))
	return Kit{
		Install: func(dir string) error { return os.WriteFile(filepath.Join(dir, library), content, 0o600) },
		Env: func(getenv func(string) string) []string {
			if unbuilt != nil {
				return nil
			}
			return []string{prepend("LD_PRELOAD", Dir+"/"+library, getenv), "WITNESS_PIPE=" + Dir + "/pipe", "WITNESS_DRIVERS=:" + strings.Join(drivers, ":") + ":"}
		},
	}, nil
}
