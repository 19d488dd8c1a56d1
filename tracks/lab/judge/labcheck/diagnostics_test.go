package labcheck_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

func TestDiagnosticsOfRealCompilers(t *testing.T) {
	const wrong, unlinked = "int main(void) {\n  int idle;\n  return x;\n}\n", "void f(void);\nint main(void) { f(); }\n"
	for _, c := range []struct{ command, file, text, want string }{
		{"gcc -Wall", "my lab/a.c", wrong, `^my lab/a.c:3:10 error 'x' undeclared.*\nmy lab/a.c:2:7 warning unused variable 'idle' -Wunused-variable\n$`},
		{"clang", "a.c", wrong, `^a.c:3:10 error use of undeclared identifier 'x' \n$`},
		{"gcc -g", "a.c", unlinked, `^a.c:2 error undefined reference to .f' \n$`},
		{"gcc", "d/a.c", unlinked, `^d/a.c error undefined reference to .f' \n$`},
		{"gcc", "a.c", "int x;", `^ error undefined reference to .main' \n$`},
		{"javac", "A.java", "class A {\n int f() { return x; }\n}", `^A.java:2 error cannot find symbol: variable x \n$`},
		{"python3 -m py_compile", "a.py", "x = 1\ndef f(:\n", `^a.py:2 error SyntaxError: .*\n$`},
		{"python3 -m py_compile", "a.py", "if 1:\nx = 1\n", `^a.py:2 error IndentationError: .*\n$`},
		{"php -l", "a.php", "<?php\necho 1 1;", `^a.php:2 error syntax error.*\n$`},
		{"fpc", "a.pas", "begin\n  x := 1;\nend.", `^a.pas:2:3 error Identifier not found "x" \n$`},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			files := sources(c.file, c.text)
			stdout, stderr, _ := run(t, folder(t, files), append(strings.Fields(c.command), c.file)...)
			got := ""
			for _, d := range labcheck.Diagnostics(slices.Concat(stdout, stderr), files) {
				got += fmt.Sprintln(d.Place, d.Severity, d.Message, d.Code)
			}
			if !regexp.MustCompile(c.want).MatchString(got) {
				t.Errorf("got %q from\n%s%s", got, stdout, stderr)
			}
		})
	}
}

func TestCrashPlaceSkipsLibraryFrames(t *testing.T) {
	files := sources("a.c", "#include <stdlib.h>\nvoid f(void) {\n  abort();\n}\nint main(void) { f(); }\n")
	dir := folder(t, files)
	run(t, dir, "gcc", "-g", "a.c")
	trace, _, _ := run(t, dir, "gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", "./a.out")
	if got := labcheck.CrashPlace(trace, files).String(); got != "a.c:3" {
		t.Errorf("got %q from\n%s", got, trace)
	}
}
