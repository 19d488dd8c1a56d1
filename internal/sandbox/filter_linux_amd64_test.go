package sandbox

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestA32BitProgramRunsUnderTheSameFilter(t *testing.T) {
	// It ends with the error number of unshare(0), which succeeds where nothing is filtered.
	const source = ".globl _start; _start: mov $310,%eax; xor %ebx,%ebx; int $0x80; mov %eax,%ebx; neg %ebx; mov $1,%eax; int $0x80\n"
	s, program := confined(t), filepath.Join(t.TempDir(), "program")
	build := exec.Command("gcc", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-o", program)
	build.Stdin = strings.NewReader(source)
	must(build.Output())
	if err := exec.Command(program).Run(); err != nil {
		t.Skip("this machine does not run it: ", err)
	}
	if e := run(t, s, script("exec /program", Limits{}, Mount{Source: program, Target: "/program"})); e.Code != int(syscall.EPERM) {
		t.Errorf("%s, want the number of EPERM", e)
	}
}
