package ossfuzz

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/sandbox"
)

const (
	architecture = "x86_64"
	address      = "address"
	memory       = "memory"
	undefined    = "undefined"
)

var sanitizers = []string{address, memory, undefined}

// driver stands in for libFuzzer. It lies in a folder of its own, since Go takes a C file here for cgo.
//
//go:embed driver/driver.c
var driver []byte

// probe prints a compiler's version and whether it has libFuzzer, if it can make
// a program with AddressSanitizer.
const probe = `set -e
version=$("$0" --version)
echo 'int LLVMFuzzerTestOneInput(const char *d, unsigned long n) { return 0; }' >fuzzer.c
echo 'int main(void) { return 0; }' >plain.c
if "$0" -fsanitize=address,fuzzer fuzzer.c -o fuzzer 2>/dev/null; then echo libfuzzer
else "$0" -fsanitize=address plain.c -o plain; echo driver; fi
echo "$version"`

// FindToolchain picks the compiler that $SCORELINE_CC names, or else the first
// of clang, gcc and cc that has AddressSanitizer. It looks where builds will.
func FindToolchain(ctx context.Context, box *sandbox.Sandbox, rootFS string) (audit.Toolchain, error) {
	candidates, where := []string{"clang", "gcc", "cc"}, ""
	if named := os.Getenv("SCORELINE_CC"); named != "" {
		candidates = []string{named}
	}
	if rootFS != "" {
		if _, err := os.ReadDir(rootFS); err != nil {
			return audit.Toolchain{}, fmt.Errorf("--rootfs: %w", err)
		}
		where = " in " + rootFS
	}
	for _, cc := range candidates {
		result, err := box.Run(ctx, sandbox.Spec{
			RootFS: rootFS, Limits: sandbox.Limits{CPU: time.Minute},
			Processes: []sandbox.Process{{Args: []string{"bash", "-c", probe, cc}}},
		})
		if err != nil {
			return audit.Toolchain{}, fmt.Errorf("look for a C compiler%s: %w", where, err)
		}
		if lines := strings.Split(string(result.Exits[0].Stdout), "\n"); result.Exits[0].OK() && len(lines) > 1 {
			dir, name := filepath.Split(cc)
			cxx := dir + strings.NewReplacer("clang", "clang++", "gcc", "g++", "cc", "c++").Replace(name)
			return audit.Toolchain{RootFS: rootFS, CC: cc, CXX: cxx, Version: lines[1], LibFuzzer: lines[0] == "libfuzzer"}, nil
		}
	}
	return audit.Toolchain{}, fmt.Errorf("found no C compiler with AddressSanitizer%s (tried %s); install one with `sudo apt-get install gcc libc6-dev`",
		where, strings.Join(candidates, ", "))
}

func isClang(t audit.Toolchain) bool { return strings.Contains(t.Version, "clang") }

// sanitizerFlags select the checks that OSS-Fuzz treats as crashes.
func sanitizerFlags(t target) string {
	switch t.Sanitizer {
	case address:
		return " -fsanitize=address -fsanitize-address-use-after-scope"
	case memory:
		return " -fsanitize=memory -fsanitize-memory-track-origins"
	case undefined:
		checks := "bounds"
		if isClang(t.Toolchain) {
			checks = "array-bounds,function"
		}
		checks += ",bool,builtin,enum,integer-divide-by-zero,null,object-size,return,returns-nonnull-attribute," +
			"shift,signed-integer-overflow,unreachable,vla-bound,vptr"
		return " -fsanitize=" + checks + " -fno-sanitize-recover=all"
	}
	return ""
}

// The driver's name starts with a dot, so that `rm -rf $WORK/*` spares it.
const driverName = ".fuzzing-driver"

// environment is that of build.sh or, with no sanitizer, of test.sh.
func environment(t target) []string {
	// addr2line loses the names of inlined functions in clang's DWARF 5.
	flags, engine := "-O1 -fno-omit-frame-pointer -gdwarf-4 -g1 -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"+sanitizerFlags(t), "/work/"+driverName+".o"
	if t.Toolchain.LibFuzzer {
		engine = "-fsanitize=fuzzer"
		if t.Sanitizer != "" {
			flags += " -fsanitize=fuzzer-no-link"
		}
	}
	cxxFlags := flags
	if t.Toolchain.RootFS != "" && isClang(t.Toolchain) { // OSS-Fuzz's images bring their own C++ library
		if _, err := os.Lstat(filepath.Join(t.Toolchain.RootFS, "usr/local/include/c++/v1")); err == nil {
			cxxFlags += " -stdlib=libc++"
		}
	}
	return []string{
		"SRC=/src", "OUT=/out", "WORK=/work", "CC=" + t.Toolchain.CC, "CXX=" + t.Toolchain.CXX, "CFLAGS=" + flags, "CXXFLAGS=" + cxxFlags,
		"SANITIZER=" + cmp.Or(t.Sanitizer, "none"), "LIB_FUZZING_ENGINE=" + engine, "FUZZING_ENGINE=libfuzzer", "ARCHITECTURE=" + architecture,
		"ASAN_OPTIONS=detect_leaks=0", // for the tools that a build makes and runs
	}
}
