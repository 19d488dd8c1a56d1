// Package commandcache makes a script that configures, compiles and tests cheap to run again on changed sources.
// The script runs whole, in a fresh tree. Only its set-up commands and its compilers may be answered from
// a cache, which one run on the unchanged sources has filled, and which no later run can write.
package commandcache

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/replay"
	"github.com/scoreline/scoreline/internal/sandbox"
)

//go:embed kit
var kit embed.FS

const kitDir = "/command-cache"

// Cache is a folder that Fill has been given.
type Cache string

func (c Cache) path(name string) string { return filepath.Join(string(c), name) }

// Over returns a spec of one process, with the cache to draw on.
func (c Cache) Over(spec sandbox.Spec) sandbox.Spec { return c.over(spec, false) }

func (c Cache) over(spec sandbox.Spec, filling bool) sandbox.Spec {
	process := spec.Processes[0]
	process.Args = slices.Concat([]string{"bash", kitDir + "/start.sh", strings.Join(foldersOf(spec), ":")}, process.Args)
	spec.Processes = []sandbox.Process{process}
	spec.Mounts = append(slices.Clip(spec.Mounts), sandbox.Mount{Source: string(c), Target: kitDir, Writable: filling})
	return spec
}

func foldersOf(spec sandbox.Spec) []string {
	folders := []string{"/tmp"}
	for _, m := range spec.Mounts {
		if m.Writable {
			folders = append(folders, m.Target)
		}
	}
	return folders
}

// Fill makes the cache from a run of trusted sources, and proves it by a second run, which must leave the same
// programs and objects. Each call of fresh gives the script's spec in new folders. The C compiler cc builds a tracer.
// If there is a refusal, it says why the cache must not be used.
func (c Cache) Fill(ctx context.Context, work *evaluator.Work, cc string, fresh func() (sandbox.Spec, error)) (refusal string, err error) {
	if !work.Confined() {
		return "there is no sandbox", nil
	}
	if err := c.furnish(ctx, work, cc); err != nil {
		return "", err
	}
	run := func(filling bool) (sandbox.Spec, bool, error) {
		spec, err := fresh()
		if err != nil {
			return spec, false, err
		}
		result, err := work.Run(ctx, c.over(spec, filling))
		return spec, err == nil && result.Exits[0].OK(), err
	}
	clean, ok, err := run(true)
	if !ok {
		return "the script fails while the cache is filled", err
	}
	setups, err := c.settle(foldersOf(clean))
	if objects, _ := os.ReadDir(c.path("objects")); err != nil || setups+len(objects) == 0 {
		return "the script has no command to save", err
	}
	cached, ok, err := run(false)
	if !ok {
		return "the script fails with the cache", err
	}
	all := replay.Build{Products: foldersOf(clean)}
	want, err := all.Binaries(clean.Mounts)
	if err != nil {
		return "", err
	}
	got, err := all.Binaries(cached.Mounts)
	if err != nil || !maps.Equal(got, want) {
		return "the script builds other programs with the cache", err
	}
	return "", nil
}

func (c Cache) furnish(ctx context.Context, work *evaluator.Work, cc string) error {
	files, _ := fs.Sub(kit, "kit") // the name is valid
	err := errors.Join(os.CopyFS(string(c), files), os.Chmod(c.path("compile.sh"), 0o755), os.WriteFile(c.path("filling"), nil, 0o644))
	for _, folder := range []string{"bin", "objects", "setups"} {
		err = errors.Join(err, os.Mkdir(c.path(folder), 0o755))
	}
	if err == nil {
		err = replay.InstallTracer(ctx, work, cc, string(c))
	}
	if errors.Is(err, replay.ErrCannot) { // the objects can still be kept
		return nil
	}
	return err
}

// settle ends the filling, and returns how many set-up commands can be answered.
func (c Cache) settle(folders []string) (count int, err error) {
	entries, err := os.ReadDir(c.path("setups"))
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		dir := c.path("setups/" + entry.Name())
		if inputs, ok := inputsOf(dir, folders); ok {
			count++
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "inputs"), []byte(inputs), 0o644), os.Remove(filepath.Join(dir, "trace")))
		} else {
			err = errors.Join(err, tree.Remove(dir))
		}
	}
	return count, errors.Join(err, os.Remove(c.path("filling")))
}

// noInput gives sha256sum a line to check, without which it fails.
const noInput = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  /dev/null\n"

// inputsOf lists for sha256sum the files that a set-up command found and then read, changed or removed.
func inputsOf(dir string, folders []string) (inputs string, ok bool) {
	lists := map[string][]string{}
	for _, name := range []string{"whole", "hashes", "written", "removed"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return "", false
		}
		lists[name] = strings.FieldsFunc(string(content), func(r rune) bool { return r == 0 })
	}
	used, changed, err := replay.Touched(filepath.Join(dir, "trace"))
	outside := func(name string) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name, folder+"/") })
	}
	if err != nil || slices.ContainsFunc(changed, outside) {
		return "", false
	}
	for _, name := range slices.Concat(lists["written"], lists["removed"]) {
		used[name] = true
	}
	var list strings.Builder
	for _, line := range lists["hashes"] {
		if _, name, _ := strings.Cut(line, "  "); used[name] {
			list.WriteString(line + "\n")
		}
	}
	return noInput + list.String(), true
}
