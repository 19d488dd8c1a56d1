package memcheck

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox"
)

//go:embed kit
var kitSources embed.FS

// kitDir is where a sandbox shows the kit: our C code that is built into the
// programs. It names the sources' hash, so that no build outlives them.
var kitDir = func() string {
	hash := sha256.New()
	names, _ := fs.Glob(kitSources, "kit/*") // embedded files cannot fail to be read
	for _, name := range names {
		content, _ := kitSources.ReadFile(name)
		hash.Write(content)
	}
	return fmt.Sprintf("/memcheck-%x", hash.Sum(nil)[:4])
}()

type runner func(context.Context, sandbox.Spec) (sandbox.Result, error)

// command runs a tool of the machine's, and returns its output.
func (run runner) command(ctx context.Context, mounts []sandbox.Mount, args ...string) (string, error) {
	result, err := run(ctx, sandbox.Spec{
		Mounts: mounts, Limits: sandbox.Limits{CPU: time.Minute}, Processes: []sandbox.Process{{Args: args}},
	})
	if err != nil {
		return "", err
	}
	exit := result.Exits[0]
	if !exit.OK() {
		return "", fmt.Errorf("%s: %s: %s", args[0], exit, strings.TrimSpace(string(exit.Stderr)))
	}
	return string(exit.Stdout), nil
}

// A tool is one way to build and run a program under watch.
type tool string

const (
	asan     tool = "AddressSanitizer"
	msan     tool = "MemorySanitizer"
	valgrind tool = "valgrind"
)

// kit is a tool that is ready for use with one compiler.
type kit struct {
	tool     tool
	compiler string
	version  string
	// driver is run in the compiler's place.
	driver string
	// paired means that each program is built with a twin for MSan.
	paired bool
	flags  []string
	// files are shown at kitDir.
	files map[string][]byte
}

// These scripts run in the kit's folder, with the compiler as $0. They print the
// tool's version, and then any flags that this machine needs.
const (
	// gold links a sanitizer's runtime in two thirds of the time.
	prelude = `cd "$1"; version() { "$1" --version | head -n 1; }; gold() { ! command -v ld.gold >/dev/null || echo -fuse-ld=gold; }
command -v addr2line >/dev/null || { echo 'addr2line is missing' >&2; exit 1; }
`
	buildWatch  = `"$0" -x c -w -fPIC -c watch.c` + "\n"
	buildLaunch = `quick=$(command -v gcc || echo "$0"); "$quick" -x c -w launch.c -o launch` + "\n"
)

// msanDriver is the kit's script that stands for clang.
const msanDriver = "msan.sh"

var kitScripts = map[tool]string{
	// clang must link the runtime dynamically, as gcc does, or watch.c could not stand before it.
	asan: prelude + buildWatch + buildLaunch + `version "$0"; gold
if dir=$("$0" -print-runtime-dir 2>/dev/null); then printf '%s\n' -shared-libasan "-Wl,-rpath,$dir"; fi`,
	msan: prelude + buildLaunch + `"$quick" -w -fPIC -c begin.c
"$0" -w -fPIC -fno-builtin -fsanitize=memory -fsanitize-memory-param-retval -c uses.c
chmod +x ` + msanDriver + `; ./` + msanDriver + ` --prelink || rm -f runtime.o; version "$0"; gold`,
	valgrind: prelude + buildWatch + `valgrind --version`,
}

func wrap(functions ...string) string { return "-Wl,--wrap=" + strings.Join(functions, ",--wrap=") }

// Every tool sees unoptimised code, or they would not see the same faults.
// Valgrind 3.19 cannot read clang's DWARF 5.
var commonFlags = []string{"-O0", "-gdwarf-4", "-g1", "-w", "-pipe", "-fno-builtin", "-fno-omit-frame-pointer", "-U_FORTIFY_SOURCE"}

func (t tool) flags() []string {
	watch := []string{
		"-Wl," + kitDir + "/watch.o", "-pthread", "-ldl",
		wrap("main", "malloc", "exit", "_exit", "_Exit", "_ZNSt8ios_base15sync_with_stdioEb"),
	}
	switch t {
	case asan:
		return slices.Concat(commonFlags, watch, []string{"-fsanitize=address"})
	case msan:
		return slices.Concat(commonFlags, []string{
			"-Wl," + kitDir + "/begin.o", "-fsanitize=memory",
			wrap("printf", "fprintf", "sprintf", "snprintf", "fputc", "putc", "putchar", "strcpy", "strcat"),
		})
	default:
		return slices.Concat(commonFlags, watch)
	}
}

// MSan's first build objects to passing an uninitialised value. The second objects only
// to its use, as valgrind does, and traces it to its origin.
var (
	suspectingFlags = []string{"-fsanitize-memory-param-retval", "-Wl," + kitDir + "/uses.o"}
	confirmingFlags = []string{"-fno-sanitize-memory-param-retval", "-fsanitize-memory-track-origins", "-x", "c", kitDir + "/uses.c"}
)

// buildKit builds a kit in dir, which must be empty.
func buildKit(ctx context.Context, run runner, dir string, t tool, compiler string) (*kit, error) {
	sources, err := fs.Sub(kitSources, "kit")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	output, err := run.command(ctx, []sandbox.Mount{{Source: dir, Target: kitDir, Writable: true}}, "sh", "-ec", kitScripts[t], compiler, kitDir)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	k := &kit{tool: t, compiler: compiler, driver: compiler, version: lines[0], flags: append(t.flags(), lines[1:]...), files: map[string][]byte{}}
	if t == msan {
		k.driver = kitDir + "/" + msanDriver
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if k.files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name())); err != nil {
			break
		}
	}
	return k, err
}

func (k *kit) write(dir string) error {
	for name, content := range k.files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o755); err != nil { //nolint:gosec // Some are programs.
			return err
		}
	}
	return nil
}

func (k *kit) buildFlags(detail bool) []string {
	switch {
	case k.tool != msan:
		return slices.Clone(k.flags)
	case detail:
		return slices.Concat(k.flags, confirmingFlags)
	}
	return slices.Concat(k.flags, suspectingFlags)
}

func sanitizerOptions(logs string) string {
	return "log_path=" + logs + "/" + toolLog + ":symbolize=0:allocator_may_return_null=1:handle_sigfpe=0:print_summary=0:"
}

func msanOptions(logs string) string {
	return "MSAN_OPTIONS=" + sanitizerOptions(logs) + "poison_in_free=0"
}

// start says how to run a process whose logs go in the folder logs. With detail,
// the run is slower and finds where memory came from.
func (k *kit) start(logs string, detail bool) Start {
	journal := "SCORELINE_JOURNAL=" + logs + "/" + journalLog
	launch := []string{kitDir + "/launch"}
	switch k.tool {
	case asan:
		return Start{Wrapper: launch, Env: []string{journal, "ASAN_OPTIONS=" + sanitizerOptions(logs) + "exitcode=199:" + // launch.c knows this status
			"detect_leaks=1:leak_check_at_exit=0:detect_stack_use_after_return=0:detect_odr_violation=0:new_delete_type_mismatch=0:" +
			fmt.Sprintf("alloc_dealloc_mismatch=1:quarantine_size_mb=32:malloc_context_size=16:print_legend=0:fast_unwind_on_malloc=%t", !detail)}}
	case msan:
		return Start{Wrapper: launch, Env: []string{journal, msanOptions(logs)}}
	default:
		// With a --log-file for each process too, a child would write into its parent's XML.
		return Start{Env: []string{journal}, Wrapper: []string{
			"valgrind", "--xml=yes", "--xml-file=" + logs + "/" + toolLog + ".%p",
			"--leak-check=full", "--show-leak-kinds=all", "--num-callers=16", "--vgdb=no", "--read-inline-info=no",
			"--main-stacksize=67108864", "--max-stackframe=67108864", "--track-origins=" + map[bool]string{true: "yes", false: "no"}[detail],
		}}
	}
}

// limits leaves room for the tool: a checked run never decides a time-out.
func (t tool) limits(plain sandbox.Limits) sandbox.Limits {
	cpu := 10 * plain.CPU
	if t == valgrind {
		cpu *= 5
	}
	plain.CPU = cpu + 10*time.Second
	plain.Wall += plain.CPU
	plain.MemoryBytes = 4*plain.MemoryBytes + 1<<30
	plain.TrimOutput = true
	return plain
}
