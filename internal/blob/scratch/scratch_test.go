package scratch

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSweepTakesOnlyWhatAnEndedProcessLeft(t *testing.T) {
	const holderVariable = "SCRATCH_TEST_HOLDER"
	if os.Getenv(holderVariable) != "" {
		folder, err := NewFolder("held")
		must(t, err)
		must(t, os.MkdirAll(filepath.Join(folder.Path, "a", "b"), 0o700))
		file, err := NewFile(os.TempDir(), ".held", 0o600)
		must(t, err)
		fmt.Fprintln(os.Stdout, "holding")
		_, _ = io.Copy(io.Discard, os.Stdin)
		must(t, file.Close())
		must(t, folder.Remove())
		return
	}
	dir := t.TempDir()
	wantAfterSweep := func(count int) {
		t.Helper()
		Sweep(dir)
		if left, err := os.ReadDir(dir); err != nil || len(left) != count {
			t.Fatalf("the sweep left %v, %v; want %d entries", left, err, count)
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "scoreline-tmp-notes"), nil, 0o600))
	must(t, os.Symlink(t.TempDir(), filepath.Join(dir, fmt.Sprintf(nameFormat, "link", 1))))
	own, err := NewFile(dir, "own", 0o600)
	must(t, err)
	defer own.Close()

	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), holderVariable+"=1", "TMPDIR="+dir)
	_, err = holder.StdinPipe()
	must(t, err)
	output, err := holder.StdoutPipe()
	must(t, err)
	must(t, holder.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	must(t, err)
	wantAfterSweep(5)
	must(t, holder.Process.Kill())
	_ = holder.Wait()
	wantAfterSweep(3)
}
