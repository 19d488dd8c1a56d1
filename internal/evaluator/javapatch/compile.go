package javapatch

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// A source that goes past these is left to the clean build, and its limits.
var compileLimits = sandbox.Limits{CPU: 2 * time.Minute, DiskBytes: 64 << 20, Files: 10_000, Processes: 1024, TrimOutput: true}

// Patch returns what changes to the source do to the products. If not ok, only a clean build can tell.
func (r *Recipe) Patch(ctx context.Context, changes []unidiff.Change) (products []unidiff.Change, ok bool, err error) {
	if r.Refusal != "" || !Suits(changes) {
		return nil, false, nil
	}
	pending, declared := map[string]unidiff.Change{}, map[string]bool{}
	for _, change := range changes {
		s, err := r.recompile(ctx, change, changes)
		if err == nil {
			err = r.apply(s, pending)
		}
		if errors.Is(err, errUnsure) {
			return nil, false, nil
		} else if err != nil {
			return nil, false, err
		}
		for class := range s.after {
			if declared[class] {
				return nil, false, nil
			}
			declared[class] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pending)) {
		products = append(products, pending[name])
	}
	return products, true, nil
}

func (c call) modular() bool {
	return slices.Contains(c.Classes, "module-info.class") ||
		slices.ContainsFunc(c.Command, func(word string) bool {
			return strings.HasPrefix(word, "--module-") && word != "--module-version" || word == "--patch-module"
		})
}

// callOf finds the call that compiled a source. No other source may be taken for it.
func (r *Recipe) callOf(source string) (call, error) {
	for _, c := range r.Calls {
		for _, class := range c.Classes {
			isIts := func(name string) bool {
				_, ok := folderOf(name, strings.TrimSuffix(class, ".class")+".java")
				return ok
			}
			if !isIts(source) {
				continue
			}
			if !slices.Contains(r.Sources, source) || slices.ContainsFunc(r.Sources, func(other string) bool { return other != source && isIts(other) }) {
				return call{}, errUnsure
			}
			return c, nil
		}
	}
	return call{}, errUnsure
}

// recompile compiles a source as it was, which the products must bear out, and as it is now.
func (r *Recipe) recompile(ctx context.Context, change unidiff.Change, all []unidiff.Change) (*swap, error) {
	c, err := r.callOf(change.Path)
	if err != nil {
		return nil, err
	}
	scratch, err := r.work.Scratch()
	if err != nil {
		return nil, err
	}
	s := &swap{}
	if err := r.compile(ctx, c, change, scratch); err != nil {
		return nil, err
	}
	if s.after, err = classesIn(scratch); err != nil {
		return nil, err
	}
	unpatched, err := r.work.Shared(ctx, []any{"java classes", r.build.Key, change.Path}, func(dir string) error {
		content, err := os.ReadFile(r.kit("sources/" + change.Path))
		if err != nil {
			return err
		}
		return r.compile(ctx, c, unidiff.Change{Path: change.Path, Content: content}, dir)
	})
	if err != nil {
		return nil, err
	}
	if s.before, err = classesIn(unpatched); err != nil {
		return nil, err
	}
	fields, same := sameOutside(s.before, s.after)
	if !same {
		return nil, errUnsure
	}
	return s, r.requireUnmentioned(fields, change.Path, all)
}

// requireUnmentioned is for new private fields, which can hide inherited ones from other sources.
func (r *Recipe) requireUnmentioned(fields []string, owner string, changes []unidiff.Change) error {
	if len(fields) == 0 {
		return nil
	}
	for _, name := range r.Sources {
		content, err := os.ReadFile(r.kit("sources/" + name))
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(changes, func(c unidiff.Change) bool { return c.Path == name }); i >= 0 {
			content = changes[i].Content
		}
		if name != owner && slices.ContainsFunc(fields, func(field string) bool { return bytes.Contains(content, []byte(field)) }) {
			return errUnsure
		}
	}
	return nil
}

// compile leaves a source's classes in dir/classes, or no such folder if it does not compile.
func (r *Recipe) compile(ctx context.Context, c call, source unidiff.Change, dir string) error {
	name := "source/" + path.Base(source.Path)
	err := errors.Join(unidiff.Write(dir, []unidiff.Change{{Path: name, Content: source.Content}}),
		os.Mkdir(filepath.Join(dir, "classes"), 0o755), os.Mkdir(filepath.Join(dir, "empty"), 0o755))
	if err != nil {
		return err
	}
	result, err := r.work.Run(ctx, sandbox.Spec{
		Mounts: []sandbox.Mount{r.mount(false), {Source: dir, Target: "/unit", Writable: true}}, Limits: compileLimits,
		Processes: []sandbox.Process{{Dir: "/unit", MergeOutput: true, Args: slices.Concat([]string{"sh", "-c", `exec "$@"`, "sh"}, c.Command, []string{
			"-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", c.ClassPath, "-sourcepath", "empty", "-d", "classes", name,
		})}},
	})
	if err == nil && !result.Exits[0].OK() {
		return os.RemoveAll(filepath.Join(dir, "classes"))
	}
	return err
}

func classesIn(dir string) (classes, error) {
	dir = filepath.Join(dir, "classes")
	names, err := filesIn(dir, isClass)
	if err != nil || len(names) == 0 {
		return nil, errUnsure
	}
	found := classes{}
	for _, name := range names {
		if found[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return found, nil
}
