package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/sinks/clickhouse"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/ossfuzz"
	"github.com/scoreline/scoreline/tracks/lab/judge/memcheck"
)

// A checkup is one thing that a machine may lack.
type checkup struct {
	name string
	// neededFor is empty for what every command needs.
	neededFor string
	// examine says what it found, or what is wrong and how to mend it.
	examine func(context.Context) (string, error)
}

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Say what this machine lacks, and how to install it", Args: operands,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := report.Table{Columns: []string{"check", "status", "detail"}}
			var failure error
			for _, c := range a.checkups() {
				switch found, err := c.examine(cmd.Context()); {
				case err == nil:
					table.Add(c.name, "ok", found)
				case c.neededFor != "":
					table.Add(c.name, "missing", fmt.Sprintf("needed for %s: %v", c.neededFor, err))
				default:
					table.Add(c.name, "failed", err.Error())
					failure = errors.New("nothing can be scored until the failed checks pass")
				}
			}
			return errors.Join(a.print(table), failure)
		},
	}
}

func (a *app) checkups() []checkup {
	return []checkup{
		{name: "topics", examine: func(ctx context.Context) (string, error) { return deployment.CheckLog(ctx, a.config) }},
		{name: "blobs", examine: func(ctx context.Context) (string, error) { return deployment.CheckBlobs(ctx, a.config) }},
		{name: "clickhouse", examine: a.examineClickHouse},
		{name: "sandbox", neededFor: "running submitted code", examine: a.examineSandbox},
		{name: "c", neededFor: "the local evaluator", examine: a.examineCompiler},
		{name: "memcheck", neededFor: "memory checks in labs", examine: a.examineMemcheck},
		{name: "gdb", neededFor: "backtraces in labs", examine: program("gdb", "gdb")},
	}
}

func (a *app) examineClickHouse(ctx context.Context) (string, error) {
	if dsn := a.config.ClickHouse; dsn != "" {
		return "the server answers", clickhouse.Ping(ctx, clickhouse.Config{Writer: dsn, CA: a.config.ClickHouseCA})
	}
	library, err := chdb.Installed()
	if errors.Is(err, chdb.ErrNotFetched) {
		return "the first command that needs the engine downloads it", nil
	}
	return "embedded engine at " + library, err
}

func (a *app) examineSandbox(context.Context) (string, error) {
	box, err := a.config.Sandbox()
	if err != nil {
		return "", err
	}
	return strings.Join(box.Enforced(), ", "), nil
}

func (a *app) examineCompiler(ctx context.Context) (string, error) {
	box, err := a.config.Sandbox()
	if err != nil { // the sandbox's own line says why
		return program("cc", "gcc libc6-dev")(ctx)
	}
	found, err := ossfuzz.FindToolchain(ctx, box)
	if found.LibFuzzer {
		return found.Version + ", with libFuzzer", err
	}
	return found.Version + ", with no libFuzzer", err
}

func (a *app) examineMemcheck(ctx context.Context) (string, error) {
	box, err := a.config.Sandbox()
	if err != nil {
		return program("valgrind", "valgrind")(ctx)
	}
	checker, err := memcheck.Resolve(ctx, box, sandbox.Image{}, "auto", "c")
	return checker.Mode + ", proved on faulty programs", err
}

// program looks for a program, and names the Debian packages that supply it.
func program(name, packages string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("%s is not on PATH; install it with `sudo apt-get install %s`", name, packages)
		}
		return path, nil
	}
}
