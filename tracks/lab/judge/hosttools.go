package judge

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/sandbox"
)

const (
	toolchainDir = "/toolchain"
	goCacheDir   = "/go-cache"
	// goWarmingTime bounds the build of commonGoPackages.
	goWarmingTime = 10 * time.Minute
)

// installation is a tool that may lie where the sandbox does not look, as rustup's and nvm's do.
type installation struct {
	command string
	mounts  []sandbox.Mount
}

var installations = map[string]func() installation{
	"go":    sync.OnceValue(func() installation { return installedUnder(ask("go", "env", "GOROOT"), "go", ".") }),
	"rustc": sync.OnceValue(func() installation { return installedUnder(ask("rustc", "--print", "sysroot"), "rustc", "bin", "lib") }),
	"node": sync.OnceValue(func() installation {
		return installedUnder(filepath.Dir(filepath.Dir(ask("node", "--print", "process.execPath"))), "node", "bin/node", "lib")
	}),
}

// ask gives the answer of a tool on our own PATH, or "".
func ask(tool string, args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, tool, args...)
	// No project's files choose the version, and none is downloaded.
	command.Dir, command.Env = "/", append(os.Environ(), "GOTOOLCHAIN=local", "RUSTUP_AUTO_INSTALL=0")
	answer, _ := command.Output()
	return strings.TrimSpace(string(answer))
}

// installedUnder shows only the given parts of root, which may hold much else.
func installedUnder(root, tool string, parts ...string) (found installation) {
	command := filepath.Join(root, "bin", tool)
	if _, err := os.Stat(command); err != nil || !filepath.IsAbs(root) {
		return found
	}
	if root == "/" || strings.HasPrefix(command, "/usr/") {
		return installation{command: command}
	}
	found.command = path.Join(toolchainDir, "bin", tool)
	for _, part := range parts {
		if _, err := os.Stat(filepath.Join(root, part)); err == nil {
			found.mounts = append(found.mounts, sandbox.Mount{Source: filepath.Join(root, part), Target: path.Join(toolchainDir, part)})
		}
	}
	return found
}

// findTool says how to start a tool. An image has its own on its PATH.
func findTool(tool string, inImage bool) installation {
	if find := installations[tool]; find != nil && !inImage && find().command != "" {
		return find()
	}
	return installation{command: tool}
}

// withTools lets each process of a spec start its tool.
func (p *project) withTools(spec sandbox.Spec) sandbox.Spec {
	spec.Processes, spec.Mounts = slices.Clone(spec.Processes), slices.Clone(spec.Mounts)
	for i, process := range spec.Processes {
		found := findTool(process.Args[0], p.recipe.Image != "")
		spec.Processes[i].Args = slices.Concat([]string{found.command}, process.Args[1:])
		for _, mount := range found.mounts {
			if !slices.Contains(spec.Mounts, mount) {
				spec.Mounts = append(spec.Mounts, mount)
			}
		}
	}
	return spec
}

var (
	goEnv            = []string{"GOTOOLCHAIN=local", "GOPROXY=off", "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "GOMAXPROCS=2"}
	commonGoPackages = []string{"bufio", "bytes", "container/heap", "container/list", "fmt", "log", "math/rand", "sort", "strings"}
)

// runCompiler runs a spec of one process, which writes in box.
func (p *project) runCompiler(ctx context.Context, box string, spec sandbox.Spec) (sandbox.Result, error) {
	isGo := spec.Processes[0].Args[0] == "go"
	if spec = p.withTools(spec); !isGo {
		return p.work.Run(ctx, spec)
	}
	warm, err := p.work.Shared(ctx, []any{"lab go cache", p.language.Toolchain, goEnv, commonGoPackages}, func(dir string) error { return p.warmGo(ctx, dir) })
	if err != nil {
		return sandbox.Result{}, err
	}
	// Go must write to its cache, so each build has its own, of links to the shared one.
	const own, script = boxDir + "/cache", `rm -rf "$1"; cp -Rs "$0" "$1" && export GOCACHE="$1" && shift && exec "$@"`
	process := &spec.Processes[0]
	process.Args, process.Env = slices.Concat([]string{"sh", "-c", script, goCacheDir, own}, process.Args), slices.Concat(process.Env, goEnv)
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: warm, Target: goCacheDir})
	result, err := p.work.Run(ctx, spec)
	if err != nil {
		return result, err
	}
	return result, tree.Remove(hostPath(box, own))
}

// warmGo fills a build cache, since Go comes with no compiled library.
func (p *project) warmGo(ctx context.Context, dir string) error {
	result, err := p.work.Run(ctx, p.withTools(sandbox.Spec{
		Mounts: []sandbox.Mount{{Source: dir, Target: goCacheDir, Writable: true}}, Limits: sandbox.Limits{CPU: goWarmingTime},
		Processes: []sandbox.Process{{
			Args: slices.Concat([]string{"go", "build"}, commonGoPackages), Env: slices.Concat(goEnv, []string{"GOCACHE=" + goCacheDir}), MergeOutput: true,
		}},
	}))
	if err != nil {
		return err
	}
	if exit := result.Exits[0]; !exit.OK() {
		return fmt.Errorf("build Go's standard library: %s: %s", exit, exit.Stdout)
	}
	return publish(dir)
}
