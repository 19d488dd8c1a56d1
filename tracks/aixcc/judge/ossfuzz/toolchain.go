package ossfuzz

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// kit holds our stand-ins for parts of OSS-Fuzz's images. A sandbox shows it at kitDir.
//
//go:embed kit
var kit embed.FS

const kitDir = "/fuzzing-kit"

const compilerCure = "install one with `sudo apt-get install clang libclang-rt-dev`, or `gcc libc6-dev`"

// FindToolchain describes the host's tools: the compiler that $SCORELINE_CC names, or
// else the newest clang or the gcc that has AddressSanitizer, and any JDK.
func FindToolchain(ctx context.Context, box *sandbox.Sandbox) (event.Toolchain, error) {
	named := os.Getenv("SCORELINE_CC")
	found, err := findTools(ctx, box.Run, strings.Fields(named))
	switch {
	case err != nil:
		return found, err
	case found.CC == "" && named != "":
		return found, fmt.Errorf("SCORELINE_CC names %s, which cannot build a program with AddressSanitizer; %s", named, compilerCure)
	case found.CC == "" && found.Java == "":
		return found, fmt.Errorf("found no C compiler with AddressSanitizer; %s", compilerCure)
	}
	return found, nil
}

type runner func(context.Context, sandbox.Spec) (sandbox.Result, error)

// ask runs a script of the kit's, and returns the NAME=VALUE lines that it prints.
func (run runner) ask(ctx context.Context, script string, process sandbox.Process, mounts ...sandbox.Mount) (map[string]string, error) {
	process.Args = append([]string{"bash", "-c", kitFile(script), script}, process.Args...)
	result, err := run(ctx, sandbox.Spec{Mounts: mounts, Limits: sandbox.Limits{CPU: 2 * time.Minute}, Processes: []sandbox.Process{process}})
	if err != nil {
		return nil, fmt.Errorf("look for the compilers: %w", err)
	}
	if exit := result.Exits[0]; !exit.OK() {
		return nil, fmt.Errorf("set up the compilers: %s: %s", exit, endOf(exit.Stderr))
	}
	answers := map[string]string{}
	for line := range strings.Lines(string(result.Exits[0].Stdout)) {
		name, value, _ := strings.Cut(line, "=")
		answers[name] = strings.TrimSpace(value)
	}
	return answers, nil
}

func kitFile(name string) string {
	content, _ := kit.ReadFile("kit/" + name) // embedded files cannot fail to be read
	return string(content)
}

func findTools(ctx context.Context, run runner, compilers []string) (event.Toolchain, error) {
	found, err := run.ask(ctx, "find.sh", sandbox.Process{Args: compilers})
	dir, name := filepath.Split(found["cc"])
	cxx := dir + strings.NewReplacer("clang", "clang++", "gcc", "g++", "cc", "c++").Replace(name)
	return event.Toolchain{CC: found["cc"], CXX: cxx, Version: found["version"], LibFuzzer: found["libfuzzer"] != "", Java: found["java"]}, err
}

// tools are what an environment has, once the kit has filled its gaps.
type tools struct {
	event.Toolchain
	// Lenient has those of OSS-Fuzz's -Wno-error flags that the compiler knows.
	Lenient, JavaHome          string
	Libcxx, MSanLibcxx, Jazzer bool

	mount sandbox.Mount
}

func (t tools) isClang() bool { return strings.Contains(t.Version, "clang") }

func (s session) tools(ctx context.Context, chosen event.Toolchain) (tools, error) {
	t, dir, err := once(ctx, s, []any{"tools", chosen}, func(dir string) (t tools, err error) {
		if t.Toolchain = chosen; chosen.Image != "" {
			if t.Toolchain, err = findTools(ctx, s.Run, nil); err != nil {
				return t, err
			}
			t.CXX = cmp.Or(variablesOf(s.Image().Env)["CXX"], t.CXX)
		}
		files, _ := fs.Sub(kit, "kit") // the name is valid
		if err := os.CopyFS(filepath.Join(dir, "kit"), files); err != nil {
			return t, err
		}
		engine := map[bool]string{true: "libfuzzer", false: "driver"}[t.LibFuzzer]
		found, err := runner(s.Run).ask(ctx, "equip.sh", sandbox.Process{Args: []string{kitDir, engine}, Env: []string{"CC=" + t.CC, "CXX=" + t.CXX}},
			sandbox.Mount{Source: filepath.Join(dir, "kit"), Target: kitDir, Writable: true})
		t.Lenient, t.JavaHome = found["lenient"], found["java_home"]
		t.Libcxx, t.MSanLibcxx, t.Jazzer = found["libcxx"] != "", found["msan_libcxx"] != "", found["jazzer"] != ""
		return t, err
	})
	t.mount = sandbox.Mount{Source: filepath.Join(dir, "kit"), Target: kitDir}
	return t, err
}

// lack says what these tools are missing for a build, if anything.
func (t tools) lack(p project, sanitizer string) error {
	switch {
	case p.JVM && t.Java == "":
		return lasting("the task is in Java, and there is no JDK; install one with `sudo apt-get install default-jdk-headless`, or use --environment own")
	case p.JVM:
		return nil
	case t.CC == "":
		return lasting("there is no C compiler with AddressSanitizer; %s", compilerCure)
	case sanitizer == memory && !t.isClang():
		return lasting("%s has no MemorySanitizer; install clang with `sudo apt-get install clang libclang-rt-dev`", t.CC)
	}
	return nil
}
