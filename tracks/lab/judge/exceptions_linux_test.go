package judge

import (
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

func TestAnUncaughtExceptionIsACrashAfterTheRightOutput(t *testing.T) {
	for name, c := range map[string]struct{ language, tool, source, reason string }{
		"a.php":    {"php", "php", `<?php echo 2; throw new Exception("boom");`, "Exception: boom"},
		"a.js":     {"javascript", "node", `console.log(2); throw new Error("boom")`, "Error: boom"},
		"later.js": {"javascript", "node", `console.log(2); Promise.reject(new Error("boom"))`, "Error: boom"},
		"a.go":     {"go", "go", "package main\nimport \"fmt\"\nfunc main() { fmt.Print(2); panic(\"boom\") }", "panic: boom"},
		"a.rs":     {"rust", "rustc", `fn main() { println!("2"); panic!("boom") }`, "boom"},
		"a.pas":    {"pascal", "fpc", "var n: integer; begin writeln(2); n := paramcount; writeln(1 div n) end.", "Runtime error 200"},
		"b.pas":    {"pascal", "fpc", "{$mode objfpc} uses sysutils; begin writeln(2); raise Exception.Create('boom') end.", "Exception: boom"},
	} {
		t.Run(name, func(t *testing.T) {
			needs(t, c.tool)
			wantTest(t, prints(files{name: c.source}, recipe(c.language), "", "2"), event.Crash, c.reason)
		})
	}
}

func TestTheWordsOfAnExceptionAreNoCrash(t *testing.T) {
	needs(t, "php", "node")
	const words = "PHP Fatal error:  Uncaught Exception"
	wantTest(t, prints(files{"a.php": `<?php echo "` + words + `";`}, recipe("php"), "", words), event.Pass, "")
	wantTest(t, prints(files{"a.js": `console.log(2); console.error(new Error("caught")); process.exitCode = 1`}, recipe("javascript"), "", "2"), event.Pass, "")
}

func TestALanguageOfThePolicysOwnSaysWhatACrashIs(t *testing.T) {
	needs(t)
	r := event.Recipe{Languages: []event.Language{{Name: "shell", Extensions: []string{".sh"}, Run: []string{"sh", "{main}"}, Crash: `\w+: (parameter .*)`}}}
	wantTest(t, prints(files{"a.sh": "echo 2; echo ${x?}"}, r, "", "2"), event.Crash, "parameter")
}
