package judge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// This file builds a project by its build files.

const (
	// notFound is a shell's status for a command that is not installed.
	notFound        = 127
	maxProgramBytes = 256 << 20
)

var (
	makefiles  = []string{"GNUmakefile", "makefile", "Makefile"}
	buildFiles = append([]string{"CMakeLists.txt"}, makefiles...)

	staleExtensions = []string{".o", ".obj", ".a", ".so", ".d", ".gch", ".class", ".ppu"}
	// staleMagic starts the objects and programs of Linux and macOS, and archives of them.
	staleMagic = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "!<arch>\n"}
)

// openBuildFiles finds the folder that the command runs in, and takes the instructor's files out of the student's own.
func (p *project) openBuildFiles(ctx context.Context) (err error) {
	if p.forced, err = openFolder(ctx, p.work, p.recipe.Build.Files); err != nil {
		return err
	}
	p.root = p.findRoot()
	for _, name := range p.forced.files {
		delete(p.own, path.Join(p.root, name))
	}
	return nil
}

// findRoot gives the folder of the shallowest build file or, without one, that of all the sources.
func (p *project) findRoot() string {
	script := path.Base(p.recipe.Build.Command[0])
	if at := slices.IndexFunc(p.handedIn.files, func(name string) bool {
		return slices.Contains(buildFiles, path.Base(name)) || path.Base(name) == script
	}); at >= 0 {
		return path.Dir(p.handedIn.files[at])
	}
	root := path.Dir(p.programs[0].file)
	for name := range p.texts {
		for root != "." && !strings.HasPrefix(name, root+"/") {
			root = path.Dir(root)
		}
	}
	if path.Base(root) == "src" {
		return path.Dir(root)
	}
	return root
}

// prepareMake removes whatever was built before it was handed in, and lays the instructor's files over the rest.
func (p *project) prepareMake(src string) error {
	build, root := p.recipe.Build, filepath.Join(src, p.root)
	forcesMakefile := slices.ContainsFunc(makefiles, p.forced.has)
	for _, name := range p.handedIn.files {
		content, err := p.handedIn.read(name)
		if err != nil {
			return err
		}
		if hasExtension(name, staleExtensions) || path.Base(name) == "CMakeCache.txt" || name == path.Join(p.root, build.Program) ||
			slices.ContainsFunc(staleMagic, func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) }) ||
			forcesMakefile && path.Dir(name) == p.root && slices.Contains(makefiles, path.Base(name)) {
			if err := os.RemoveAll(filepath.Join(src, name)); err != nil {
				return err
			}
		}
	}
	if err := p.forced.copyOver(root); err != nil {
		return err
	}
	if script := build.Command[0]; strings.Contains(script, "/") && filepath.IsLocal(script) {
		_ = os.Chmod(filepath.Join(root, script), 0o755) // if it is missing, the build says so
	}
	return nil
}

// runMake runs the build command in a box that is laid out, and puts the program where tests look for it.
func (p *project) runMake(ctx context.Context, box string, limits sandbox.Limits) (built, error) {
	build, src := p.recipe.Build, hostPath(box, sourceDir)
	b := built{Report: event.Build{Verdict: event.CompileError, Language: p.language.Name, Command: oneLine(strings.Join(build.Command, " "))}}
	if err := errors.Join(p.prepareMake(src), put(hostPath(box, spyDir), "spy", []byte(spyScript), 0o755), publish(box)); err != nil {
		return b, err
	}
	tool, env := findTool(toolOf(p.language), p.recipe.Image != ""), []string{p.compileLocale()}
	if toolOf(p.language) == "go" {
		env = append(env, goEnv...)
	}
	result, err := p.work.Run(ctx, sandbox.Spec{
		Mounts: append([]sandbox.Mount{{Source: box, Target: boxDir, Writable: true}}, tool.mounts...), Limits: limits,
		Processes: []sandbox.Process{{
			Args: slices.Concat([]string{"sh", "-c", spiedScript, spyDir, tool.command}, build.Command),
			Dir:  path.Join(sourceDir, p.root), Env: env, MergeOutput: true,
		}},
		// A second run goes on from where the first was stopped.
		Reset: func() error { return nil },
	})
	if err != nil {
		return b, fmt.Errorf("run %s: %w", build.Command[0], err)
	}
	exit := result.Exits[0]
	if exit.Code == notFound && bytes.HasPrefix(exit.Stdout, []byte(notInstalled)) {
		return b, evaluator.Lasting(fmt.Errorf("the lab is built with %s, which this worker lacks", build.Command[0]))
	}
	b.Log, b.Report.Diagnostics = exit.Stdout, p.diagnostics(exit.Stdout, nil)
	if !exit.OK() {
		b.Report.TimedOut, b.Report.Reason = timedOut(exit), oneLine(refusal(exit, limits, b.Report.Diagnostics))
		return b, nil
	}
	if err := publish(box); err != nil {
		return b, err
	}
	program, found, err := readLeft(box, path.Join(path.Base(sourceDir), p.root, build.Program), maxProgramBytes)
	if err != nil || !found || len(program) > maxProgramBytes {
		b.Report.Reason = oneLine(fmt.Sprintf("%s did not make the file %s", b.Report.Command, build.Program))
		return b, err
	}
	calls, _, err := readLeft(box, path.Join(path.Base(spyDir), "calls"), maxCallsBytes)
	if err != nil {
		return b, err
	}
	b.Report.Verdict, b.Traced = event.Pass, traceCalls(calls, src, path.Base(build.Program))
	// The build may have left links there, which put would follow.
	if err := os.RemoveAll(hostPath(box, outDir)); err != nil {
		return b, err
	}
	return b, errors.Join(put(box, strings.TrimPrefix(p.programPath(0), boxDir+"/"), program, 0o755), publish(box))
}

// asTraced gives the project as its build files compiled it. If their sources were not seen, it has our own choice.
func (p *project) asTraced(seen traced) *project {
	again := *p
	again.programs, again.recipe.Flags = slices.Clone(p.programs), seen.Flags
	if len(seen.Sources) == 0 {
		return &again
	}
	again.programs[0].sources = seen.Sources
	again.own = maps.Clone(p.own)
	maps.DeleteFunc(again.own, func(name string, _ []byte) bool {
		return hasExtension(name, p.language.Extensions) && !slices.Contains(seen.Sources, name)
	})
	for _, name := range seen.Sources {
		if text, aside := p.aside[name]; aside && !p.isForced(name) {
			again.own[name] = text
		}
	}
	return &again
}

func (p *project) isForced(name string) bool {
	return p.forced.has(strings.TrimPrefix(name, p.root+"/"))
}
