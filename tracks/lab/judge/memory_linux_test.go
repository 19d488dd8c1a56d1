package judge

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

func underEachChecker(t *testing.T, test func(*testing.T, event.Checker)) {
	for _, mode := range []string{event.Sanitizers, event.Valgrind} {
		t.Run(mode, func(t *testing.T) {
			needs(t, "gcc", "clang", "valgrind")
			test(t, checker(t, mode))
		})
	}
}

func TestEachProcessOfAScenarioAnswersForItsOwnMemory(t *testing.T) {
	const meet = "#include <fcntl.h>\n#include <sys/stat.h>\nint main(int argc, char **argv) { mkfifo(\"pipe\", 0600); char *p = malloc(2);\n"
	source := files{
		"hub.c": meet + `int f = open("pipe", O_RDONLY); read(f, p, 1); close(f); putchar(*p); free(p); }`,
		"node.c": meet + `int f = open("pipe", O_WRONLY), c = getchar(); write(f, "x", 1); close(f);
			if (c == 'u' && p[1] == 3) c = 0;
			if (c != 'l') free(p); }`,
	}
	underEachChecker(t, func(t *testing.T, proved event.Checker) {
		for stdin, want := range map[string][2]string{"": {event.Pass}, "l": {event.Leak, "node: node.c:3"}, "u": {event.MemoryError, "node: node.c:5"}} {
			job := prints(source, withHeaders("hub.c", "node.c"), "", "x")
			job.Checker, job.Case.Strict, job.Case.Processes[0].Program = proved, true, "hub.c"
			job.Case.Processes = append(job.Case.Processes, event.Process{Program: "node.c", Stdin: text(stdin)})
			if runs := wantTest(t, job, want[0], want[1]).Runs; !runs[0].Checked || !runs[1].Checked || runs[0].Verdict != event.Pass {
				t.Errorf("%q: %+v", stdin, runs)
			}
		}
	})
}

func TestAnInstructorsObjectIsCheckedWithTheProgram(t *testing.T) {
	source := inMain(`int *pair(void), *p = pair(), c = getchar(); printf("%d", p[0]);
		if (c == 'u' && p[1] == 3) c = 0;
		if (c != 'l') free(p);`)
	underEachChecker(t, func(t *testing.T, proved event.Checker) {
		object := filepath.Join(t.TempDir(), "pair.o")
		gcc := exec.CommandContext(t.Context(), "gcc", "-x", "c", "-c", "-", "-o", object)
		gcc.Stdin = strings.NewReader("#include <stdlib.h>\nint *pair(void) { int *p = malloc(8); p[0] = 7; return p; }")
		must(gcc.Output())
		r := withHeaders()
		r.Libraries = files{"pair.o": string(must(os.ReadFile(object)))}.pack()
		// MSan would not see the object set p[0], and would fail the sound run.
		for stdin, want := range map[string][2]string{"": {event.Pass}, "l": {event.Leak, "a.c:2"}, "u": {event.MemoryError, "a.c:3"}} {
			job := prints(source, r, stdin, "7")
			job.Checker = proved
			if !wantTest(t, job, want[0], want[1]).Runs[0].Checked {
				t.Errorf("%q: not checked", stdin)
			}
		}
	})
}

func TestEachSanitizerGetsTheWholeInputAndANewSandbox(t *testing.T) {
	needs(t, "gcc", "clang")
	const misread = "char *p = malloc(2); if (first && p[1] == 3) p[0] = 0; free(p);"
	for _, first := range []string{`getchar() == 'u'`, `access("/tmp/seen", F_OK) && !fclose(fopen("/tmp/seen", "w"))`} {
		job := prints(inMain("int first = "+first+"; puts(\"ok\");\n"+misread), withHeaders(), "u", "ok")
		job.Checker = checker(t, event.Sanitizers)
		wantTest(t, job, event.MemoryError, "a.c:3")
	}
}
