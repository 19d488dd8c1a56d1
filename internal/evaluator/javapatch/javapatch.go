// Package javapatch builds a patch to Java sources with one javac for each changed file, and puts
// the classes wherever the clean build put theirs. Whatever it is unsure of, it leaves to a clean build.
package javapatch

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
)

var (
	//go:embed kit/watch.sh
	watchScript []byte
	//go:embed kit/javac.sh
	javacScript []byte
)

const (
	kitDir = "/javac-kit"
	// decoy is what all but javac find in a source while the build is watched. No checker of style or syntax accepts it.
	decoy = "#\tonly javac may read this source } \n"
)

// Build is an unpatched build that has been made in the clean way. Its folders must not change.
type Build struct {
	// Key tells it from all others.
	Key any
	// Source is the folder to which patches apply, and SourceAt its place in the sandbox.
	Source, SourceAt string
	// Products is the folder with the classes and jars that the build made.
	Products string
	// Repeat makes it again from nothing, under watch, and reports whether that succeeds.
	Repeat func(Watch) (bool, error)
}

// Watch is what a repeated build has to be given.
type Watch struct {
	// Changes are made to the source first.
	Changes []unidiff.Change

	mount  sandbox.Mount
	prefix []string
}

// Over returns a build's spec, of one process, with the watch set.
func (w Watch) Over(spec sandbox.Spec) sandbox.Spec {
	process := spec.Processes[0]
	process.Args = slices.Concat(w.prefix, process.Args)
	spec.Processes, spec.Mounts = []sandbox.Process{process}, append(slices.Clip(spec.Mounts), w.mount)
	return spec
}

// Recipe is how a build compiles its sources, and where the classes end up.
type Recipe struct {
	// Refusal says why every patch needs a clean build, if so.
	Refusal string
	Sources []string
	Calls   []call
	// Holders lists the files of the products that are or contain classes, by the outermost class's simple name.
	Holders map[string][]string

	work  *evaluator.Work
	build Build
	dir   string
}

// call is one run of javac that can be repeated for a single source.
type call struct {
	Folder, ClassPath string
	Command           []string
	Classes           []string
}

// Suits reports whether changes only edit Java sources, without which a recipe is of no use.
func Suits(changes []unidiff.Change) bool {
	for _, c := range changes {
		if c.Delete || !isSource(c.Path) {
			return false
		}
	}
	return len(changes) > 0
}

func isSource(name string) bool {
	return path.Ext(name) == ".java" && !strings.HasSuffix(name, "-info.java")
}

// Learn watches a build, once for all jobs on this machine, and compares its classes with the clean one's.
func Learn(ctx context.Context, work *evaluator.Work, build Build) (*Recipe, error) {
	const record = "recipe.json"
	dir, err := work.Shared(ctx, []any{"java recipe", watchScript, javacScript, build.Key}, func(dir string) (err error) {
		r := &Recipe{work: work, build: build, dir: dir}
		if r.Refusal, err = r.learn(); err != nil {
			return err
		}
		content, err := schemas.Marshal(r)
		return errors.Join(err, os.WriteFile(filepath.Join(dir, record), content, 0o600))
	})
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(filepath.Join(dir, record))
	if err != nil {
		return nil, err
	}
	r := &Recipe{work: work, build: build, dir: dir}
	return r, schemas.Unmarshal(content, r)
}

func (r *Recipe) kit(name string) string { return filepath.Join(r.dir, "kit", name) }

func (r *Recipe) mount(writable bool) sandbox.Mount {
	return sandbox.Mount{Source: r.kit("."), Target: kitDir, Writable: writable}
}

func (r *Recipe) learn() (refusal string, err error) {
	if !r.work.Confined() {
		return "there is no sandbox", nil
	}
	decoys, err := r.furnish()
	if err != nil {
		return "", err
	}
	ok, err := r.build.Repeat(Watch{Changes: decoys, mount: r.mount(true), prefix: []string{"bash", kitDir + "/watch.sh", r.build.SourceAt}})
	if err != nil || !ok {
		return "the build does more with the sources and classes than compile and pack them", err
	}
	inspectors, err := os.ReadFile(r.kit("inspectors"))
	if first, _, _ := strings.Cut(string(inspectors), "\n"); err != nil || first != "" {
		return "the build may inspect the classes (" + path.Base(first) + ")", err
	}
	if err := r.readCalls(); err != nil || len(r.Calls) == 0 {
		return "the build has no call of javac without modules or annotation processors", err
	}
	return r.findHolders()
}

// furnish fills the kit, and returns the changes that turn the sources into decoys.
func (r *Recipe) furnish() (decoys []unidiff.Change, err error) {
	if r.Sources, err = filesIn(r.build.Source, isSource); err != nil {
		return nil, err
	}
	files := []unidiff.Change{
		{Path: "watch.sh", Content: watchScript}, {Path: "decoy", Content: []byte(decoy)},
		{Path: "bin/javac", Content: javacScript, Executable: true}, {Path: "bin/maven-javac", Content: javacScript, Executable: true},
		{Path: "names", Content: []byte(strings.Join(r.Sources, "\x00"))},
	}
	for _, name := range r.Sources {
		content, err := os.ReadFile(filepath.Join(r.build.Source, name))
		if err != nil {
			return nil, err
		}
		files = append(files, unidiff.Change{Path: "sources/" + name, Content: content}, unidiff.Change{Path: "decoys/" + name, Content: []byte(decoy)})
		decoys = append(decoys, unidiff.Change{Path: name, Content: []byte(decoy)})
	}
	return decoys, errors.Join(os.MkdirAll(r.kit("calls"), 0o755), os.Mkdir(r.kit("paths"), 0o755), unidiff.Write(r.kit("."), files))
}

// filesIn lists the regular files below dir that keep accepts. It follows no link.
func filesIn(dir string, keep func(name string) bool) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && !fs.ValidPath(name):
			return fs.SkipDir
		case d.Type().IsRegular() && fs.ValidPath(name) && keep(name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func (r *Recipe) readCalls() error {
	folders, err := os.ReadDir(r.kit("calls"))
	if err != nil {
		return err
	}
	for _, folder := range folders {
		c := call{Folder: path.Join("calls", folder.Name())}
		read := func(name string) []byte {
			content, failure := os.ReadFile(r.kit(path.Join(c.Folder, name)))
			err = errors.Join(err, failure)
			return content
		}
		c.Classes, err = filesIn(r.kit(c.Folder+"/classes"), isClass)
		c.Command = strings.Split(strings.TrimSuffix(string(read("command")), "\x00"), "\x00")
		c.ClassPath = path.Join(kitDir, c.Folder, "classes") + string(read("path"))
		processed := bytes.Contains(read("log"), []byte("Round 1:"))
		if err != nil {
			return fmt.Errorf("read a call of javac: %w", err)
		}
		if !processed && !c.modular() {
			r.Calls = append(r.Calls, c)
		}
	}
	return nil
}
