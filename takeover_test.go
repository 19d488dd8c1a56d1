package scoreline_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// asProgram makes this binary a plain program that imports the package.
const asProgram = "TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		fmt.Fprint(os.Stdout, "main has run")
		return
	}
	m.Run()
}

func TestArgumentsAloneTakeNoProgramOver(t *testing.T) {
	for _, args := range [][]string{{"embedded-clickhouse", "library.so", "0"}, {"--sandbox-supervisor"}, {"--sandbox-overlays"}} {
		cmd := exec.CommandContext(t.Context(), must(os.Executable()), args...)
		cmd.Env = append(os.Environ(), asProgram+"=1")
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != "main has run" {
			t.Errorf("with %q: %q, %v", args, out, err)
		}
	}
}
