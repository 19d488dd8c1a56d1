package evaluator

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox"
)

// Program is one file that any working toolchain of its language builds, with no warning, and runs to status 0.
type Program struct{ File, Source string }

// KnownGood has a Program for each built-in language, by name.
var KnownGood = map[string]Program{
	"c":          {"known_good.c", "#include <errno.h>\n#include <stdio.h>\n#include <stdlib.h>\nint main(void) { return puts(\"ok\") < 0; }\n"},
	"c++":        {"known_good.cpp", "#include <cstdio>\n#include <new>\nint main() { delete new int; return std::puts(\"ok\") < 0; }\n"},
	"java":       {"KnownGood.java", "public class KnownGood { public static void main(String[] args) { System.out.println(\"ok\"); } }\n"},
	"python":     {"known_good.py", "import collections\nprint(\"ok\")\n"},
	"php":        {"known_good.php", "<?php echo \"ok\\n\";\n"},
	"pascal":     {"known_good.pas", "begin writeln('ok') end.\n"},
	"javascript": {"known_good.js", "console.log(\"ok\");\n"},
	"go":         {"known_good.go", "package main\n\nfunc main() { println(\"ok\") }\n"},
	"rust":       {"known_good.rs", "fn main() { println!(\"ok\"); }\n"},
}

// BrokenTools is the error of a toolchain that fails on a KnownGood program.
func BrokenTools(language string, output []byte, ending string) error {
	return Lasting(fmt.Errorf("this worker's %s tools, or the flags for them, fail on a program that is known to be good (%s); mend them: %s",
		language, ending, strings.TrimSpace(string(output))))
}

// recipes build and run the file $1 with the tool $0.
var recipes = map[string]struct {
	tool, script string
	extensions   []string
}{
	"c":      {"cc", `$0 "$1" -o program && ./program`, []string{".c"}},
	"c++":    {"c++", `$0 "$1" -o program && ./program`, []string{".cc", ".cpp", ".cxx"}},
	"java":   {"javac", `$0 "$1" && java -cp . KnownGood`, []string{".java"}},
	"python": {"python3", `$0 "$1"`, []string{".py"}},
}

// MainLanguage returns the one of the languages that most files under dir are in, or "" if none is.
func MainLanguage(dir string, languages ...string) (main string) {
	counts := map[string]int{}
	_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error { // what cannot be read is not counted
		for _, language := range languages {
			if slices.Contains(recipes[language].extensions, filepath.Ext(name)) {
				counts[language]++
			}
		}
		return nil
	})
	for _, language := range languages {
		if counts[language] > counts[main] {
			main = language
		}
	}
	return main
}

// ProveTools is to be called after a failure, before anyone is blamed for it. It builds and runs the
// KnownGood program of C, C++, Java or Python, with a command or else the usual tool. A tool that is
// not installed passes, since the job's key tells that apart.
func (w *Work) ProveTools(ctx context.Context, language, command string) error {
	recipe, known := recipes[language]
	if !known {
		return nil
	}
	const prelude = `command -v "${0%% *}" >/dev/null || exit 0; printf %s "$2" >"$1" && `
	program := KnownGood[language]
	result, err := w.Run(ctx, sandbox.Spec{Limits: sandbox.Limits{CPU: time.Minute}, Processes: []sandbox.Process{{
		Args: []string{"sh", "-c", prelude + recipe.script, cmp.Or(command, recipe.tool), program.File, program.Source},
		Env:  []string{"ASAN_OPTIONS=detect_leaks=0"}, MergeOutput: true,
	}}})
	if err != nil {
		return err
	}
	if exit := result.Exits[0]; !exit.OK() {
		return BrokenTools(language, exit.Stdout, exit.String())
	}
	return nil
}
