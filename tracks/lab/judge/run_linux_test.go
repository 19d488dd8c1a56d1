package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

func TestEachWayToEndHasItsOwnVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		body            string
		change          func(*event.Case)
		verdict, reason string
	}{
		"exit 139 is no crash": {`puts("ok"); return 139;`, nil, event.Pass, ""},
		"judged exit":          {`puts("ok"); return 139;`, func(c *event.Case) { c.JudgeExit = true }, event.NonzeroExit, "139"},
		"a file called core":   {`fclose(fopen("core", "w")); puts("ok");`, nil, event.Pass, ""},
		"wrong":                {`puts("no");`, nil, event.WrongOutput, "no"},
		"null":                 {`puts("ok"); return strlen(argv[1]);`, nil, event.Crash, "a.c:2: SIGSEGV"},
		"recursion":            {`return main(argc, argv) + 1;`, nil, event.Crash, "a.c:"},
		"double free":          {`char *p = malloc(1); free(p); free(p);`, nil, event.Crash, "a.c:2: SIGABRT (aborted): free(): double free"},
		"expected crash":       {`abort();`, func(c *event.Case) { c.ExpectCrash = true }, event.Pass, ""},
		"crash not coming":     {`puts("no");`, func(c *event.Case) { c.ExpectCrash = true }, event.WrongOutput, ""},
		"loop":                 {`for (;;);`, func(c *event.Case) { c.Limits.CPUSeconds = 0.2 }, event.Timeout, "0.2 s of CPU"},
		"sleep":                {`pause();`, func(c *event.Case) { c.Limits.WallSeconds = 0.3 }, event.Timeout, "0.3 s"},
		"flood":                {`for (;;) puts("ok");`, nil, event.OutputLimit, "1 MiB"},
		"hog":                  {`for (;;) memset(malloc(1 << 20), 1, 1 << 20);`, nil, event.MemoryLimit, "128 MiB"},
		"fills its folder": {`static char b[1 << 20], n[9]; for (int i = 0;; i++) sprintf(n, "%d", i % 9), fwrite(b, 1, sizeof b, fopen(n, "a"));`,
			func(c *event.Case) { c.Limits.CPUSeconds = 20 }, event.OutputLimit, "256 MiB of files"},
		"no inherited files": {`for (int fd = 3; fd < 99; fd++) if (!close(fd)) return 1; puts("ok");`, nil, event.Pass, ""},
		"no limits given":    {`puts("ok");`, func(c *event.Case) { c.Limits = event.Limits{} }, event.Pass, ""},
		"a contest's stack": {`volatile char big[32 << 20]; big[0] = 1; puts("ok");`,
			func(c *event.Case) { c.Processes[0].Match.Style = event.ICPC }, event.Pass, ""},
	} {
		t.Run(name, func(t *testing.T) {
			needs(t, "gcc", "gdb")
			job := prints(inMain(c.body), withHeaders(), "", "ok")
			if c.change != nil {
				c.change(&job.Case)
			}
			run := wantTest(t, job, c.verdict, c.reason).Runs[0]
			if crashed := c.verdict == event.Crash; crashed != (run.Backtrace != "") || crashed && (run.Signal == "" || run.ExitCode != 0) {
				t.Errorf("%+v", run)
			}
		})
	}
}

func TestUncaughtExceptionsAreCrashesWithALine(t *testing.T) {
	for _, c := range []struct{ language, tool, file, source, verdict, reason string }{
		{"python", "python3", "a.py", "import json\njson.loads('{')", event.Crash, "a.py:2: uncaught exception: json.decoder.JSONDecodeError"},
		{"python", "python3", "a.py", "import sys\nprint('ok'); sys.exit(1)", event.Pass, ""},
		{"c++", "g++", "a.cpp", "int main() {\n throw 1; }", event.Crash, "a.cpp:2: uncaught exception: int"},
		{"java", "javac", "A.java", "class A { public static void main(String[] a) {\n Integer.parseInt(\"x\"); } }", event.Crash, "A.java:2: uncaught exception: java.lang.NumberFormat"},
		{"java", "javac", "A.java", "class A { public static void main(String[] a) { long[] x = new long[1 << 26]; } }", event.MemoryLimit, "128 MiB"},
	} {
		t.Run(c.language, func(t *testing.T) {
			needs(t, c.tool, "gdb")
			wantTest(t, prints(files{c.file: c.source}, recipe(c.language), "", "ok"), c.verdict, c.reason)
		})
	}
}

func TestEachRunHasAFreshFolderWithTheStudentsFiles(t *testing.T) {
	needs(t, "gcc")
	source := files{"lab/word.txt": "ok", "lab/a.c": inMain(`if (!access("left", F_OK) || fopen(argv[1], "a")) return 1;
		fclose(fopen("left", "w")); putchar(fgetc(fopen("word.txt", "r+"))); putchar(fgetc(fopen(argv[1], "r"))); remove("word.txt");`)["a.c"]}
	job := prints(source, withHeaders("a.c"), "", "ok")
	job.Case.Data, job.Case.Processes[0].Args = files{"k.txt": "k"}.pack(), []string{event.DataDir + "/k.txt"}
	wantTest(t, job, event.Pass, "")
	wantTest(t, job, event.Pass, "")
}

func TestTheExpectedOutputCannotBeRead(t *testing.T) {
	needs(t, "gcc")
	job := prints(inMain(`return system(argv[1]);`), withHeaders(), "", "the answer")
	answer := must(store.Path(t.Context(), job.Case.Processes[0].Expected[0]))
	job.Case.Processes[0].Args = []string{fmt.Sprintf("cat %s; grep -rh 'the answer' %s /run /tmp", answer, boxDir)}
	if run := wantTest(t, job, event.WrongOutput, "").Runs[0]; run.Stdout != "" {
		t.Errorf("it read %q", read(run.Stdout))
	}
}

func TestAProducedFileMustBeWrittenByTheRun(t *testing.T) {
	needs(t, "gcc")
	source := inMain(`return system(argv[1]);`)
	source["out.txt"], source["other.txt"] = "ok", "ok"
	job := prints(source, withHeaders(), "", "ok")
	for script, verdict := range map[string]string{
		"echo ok > out.txt": event.Pass, "echo no > out.txt": event.WrongOutput, "echo ok": event.WrongOutput,
		"ln -s other.txt out.txt": event.WrongOutput, "mkfifo out.txt": event.WrongOutput, "mkdir out.txt": event.WrongOutput,
		"head -c 2000000 /dev/zero > out.txt": event.OutputLimit,
	} {
		job.Case.Processes[0].Produces, job.Case.Processes[0].Args = "out.txt", []string{script}
		if run := wantTest(t, job, verdict, "").Runs[0]; verdict == event.Pass && read(run.Output) != "ok\n" {
			t.Errorf("output %q", read(run.Output))
		}
	}
}

const wire = `#include <fcntl.h>
#include <mqueue.h>
#include <netinet/in.h>
#include <sys/msg.h>
#include <sys/stat.h>
struct { long type; char c; } m = {1, 'a'};
struct sockaddr_in at = {AF_INET, 0x591b, {0x0100007f}};
char got[8192];
#define JOIN mkfifo("pipe", 0600); int s = socket(AF_INET, SOCK_DGRAM, 0), q = msgget(ftok("hub.c", 1), IPC_CREAT | 0600); \
	mqd_t p = mq_open("/q", O_CREAT | O_RDWR, 0600, NULL);
`

func TestTheProcessesOfAScenarioCanTalk(t *testing.T) {
	needs(t, "gcc", "gdb")
	source := files{
		"wire.h": wire,
		"hub.c": `#include "wire.h"
			int main(void) { JOIN bind(s, (void *)&at, sizeof at); int f = open("pipe", O_RDONLY);
			mq_receive(p, got, sizeof got, 0); read(f, got + 1, 1); read(s, got + 2, 1); msgrcv(q, &m, 1, 0, 0);
			printf("%s%c%d", got, m.c, access("node", X_OK)); }`,
		"node.c": `#include "wire.h"
			int main(int argc, char **argv) { if (argc > 1) abort();
			JOIN write(open("pipe", O_WRONLY), "f", 1); mq_send(p, "p", 1, 0); sendto(s, "s", 1, 0, (void *)&at, sizeof at);
			m.c = getchar(); msgsnd(q, &m, 1, 0); }`,
	}
	job := prints(source, withHeaders("hub.c", "node.c"), "", "pfsq0")
	job.Recipe.Flags = append(job.Recipe.Flags, "-lrt")
	job.Case.Processes[0].Program = "hub.c"
	job.Case.Processes = append(job.Case.Processes, event.Process{Program: "node.c", Stdin: text("q"), DelayMillis: 20})
	if runs := wantTest(t, job, event.Pass, "").Runs; len(runs) != 2 || runs[1].Matched != nil {
		t.Errorf("%+v", runs)
	}
	job.Case.Processes[1].Args, job.Case.Limits.WallSeconds = []string{"crash"}, 0.5
	wantTest(t, job, event.Crash, "node: node.c:2: SIGABRT")
}

func TestMemoryFaultsReplaceOnlyAPass(t *testing.T) {
	source := inMain(`char *p = malloc(2); int c = getchar(); puts("ok");
		if (c == 'w') p[2] = 1;
		if (c == 'f') dup(0);
		if (c == 'u' && p[1] == 3) c = 0;
		while (c == 't');
		if (c != 'l') free(p);`)
	for _, mode := range []string{event.Sanitizers, event.Valgrind} {
		t.Run(mode, func(t *testing.T) {
			needs(t, "gcc", "clang", "valgrind")
			proved := checker(t, mode)
			job := func(stdin, expected string) event.TestJob {
				job := prints(source, withHeaders(), stdin, expected)
				job.Checker, job.Case.Strict, job.Case.Limits.CPUSeconds = proved, true, 0.5
				return job
			}
			if run := wantTest(t, job("", "ok"), event.Pass, "").Runs[0]; !run.Checked {
				t.Error("not checked")
			}
			wantTest(t, job("l", "ok"), event.Leak, "a.c:2")
			wantTest(t, job("u", "ok"), event.MemoryError, "a.c:5")
			wantTest(t, job("f", "ok"), event.FDLeak, "")
			if run := wantTest(t, job("w", "other"), event.WrongOutput, "").Runs[0]; len(run.Faults) == 0 || run.Faults[0].At.Line != 3 {
				t.Errorf("faults %+v", run.Faults)
			}
			if run := wantTest(t, job("t", "ok"), event.Timeout, "").Runs[0]; run.Checked {
				t.Error("checked after a time-out")
			}
		})
	}
}

func TestAutotests(t *testing.T) {
	sources := map[string]files{
		"c":      {"a.c": "\uFEFF#include <stdlib.h>\r\nint cube(int x) { return x * x * x; }\r\nint get(int *p) { return *p; }\r\nint main(void) { exit(0); }\r\n"},
		"c++":    {"a.cpp": "int f(int x) {\n if (x) throw x;\n return 27; }\nint main() {}"},
		"python": {"a.py": "def f(x):\n    return 27 // x\n"},
		"java":   {"A.java": "public class A { static int f(int x) {\n return 27 / x; } }"},
	}
	tools := map[string]string{"c": "gcc", "c++": "g++", "python": "python3", "java": "javac"}
	for _, c := range []struct {
		language, code, require string
		exception               bool
		verdict, reason         string
	}{
		{"c", `printf("%d", cube(3));`, "cube", false, event.Pass, ""},
		{"c", `printf("27"); _main();`, "", false, event.Pass, ""},
		{"c", `printf("027");`, "", false, event.WrongOutput, ""},
		{"c", `get(0);`, "", false, event.Crash, "a.c:3"},
		{"c", `square(3);`, "", false, event.CompileError, "square"},
		{"c", `square(3);`, "square", false, event.MissingSymbol, "square"},
		{"c++", `f(1);`, "", true, event.Pass, ""},
		{"c++", `try { throw 0; } catch (int) {} f(1);`, "", false, event.Crash, "a.cpp:2: uncaught exception"},
		{"c++", `cout << f(0);`, "", true, event.WrongOutput, "none was thrown"},
		{"python", `print(f(1))`, "f", false, event.Pass, ""},
		{"python", `f(0)`, "", false, event.Crash, "a.py:2: uncaught exception: ZeroDivisionError"},
		{"java", `System.out.print(f(1));`, "", false, event.Pass, ""},
		{"java", `f(0);`, "", false, event.Crash, "A.java:2: uncaught exception: java.lang.Arith"},
	} {
		t.Run(c.language+" "+c.code, func(t *testing.T) {
			needs(t, tools[c.language], "gdb")
			job := prints(sources[c.language], recipe(c.language), "", "27")
			job.Case.Autotest = &event.Autotest{Code: c.code, Require: strings.Fields(c.require)}
			job.Case.ExpectException, job.Case.Processes[0].Match.Style = c.exception, event.Buildservice
			wantTest(t, job, c.verdict, c.reason)
		})
	}
}
