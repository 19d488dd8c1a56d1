package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
	"github.com/scoreline/scoreline/tracks/lab/judge/memcheck"
)

const (
	defaultCompileSeconds = 30
	logBytes              = 64 << 10
	// variantPatience multiplies the compile time of a checker's build, which is not the student's to answer for.
	variantPatience = 4
)

// plan is what sets one build of a project apart from the others.
type plan struct {
	Flags    []string         `json:"flags,omitempty"`
	Autotest *event.Autotest  `json:"autotest,omitzero"`
	Variant  memcheck.Variant `json:"variant"`
	// patched follows from Autotest.
	patched *labcheck.Patched
}

// built is what came of a plan.
type built struct {
	Report event.Build `json:"report"`
	// Log is kept here, and stored by each job, as builds may outlive a blob store.
	Log []byte `json:"log"`
	// Traced is set by build files.
	Traced traced `json:"traced,omitzero"`
	// box is the folder to show at boxDir.
	box string
}

// build compiles the project, once for all jobs with the same plan.
func (p *project) build(ctx context.Context, how plan) (b built, err error) {
	recipe := p.recipe
	recipe.Flags, recipe.TestFlags = nil, nil
	dir, err := p.work.Shared(ctx, []any{"lab build", event.CacheVersion, p.source, recipe, how}, func(dir string) error {
		made, err := p.compile(ctx, filepath.Join(dir, "box"), how)
		if err == nil && made.Report.Verdict != event.Pass {
			err = p.proveCompiler(ctx, how.Flags, made.Log)
		}
		if err != nil {
			return err
		}
		content, err := schemas.Marshal(made)
		return errors.Join(err, os.WriteFile(filepath.Join(dir, "built.json"), content, 0o600))
	})
	if err != nil {
		return b, err
	}
	content, err := os.ReadFile(filepath.Join(dir, "built.json"))
	if err != nil {
		return b, err
	}
	if err := schemas.Unmarshal(content, &b); err != nil {
		return b, err
	}
	b.box = filepath.Join(dir, "box")
	if how.Variant.Compiler == "" {
		b.Report.Log, err = keep(ctx, p.work, b.Log)
	}
	return b, err
}

// hostPath is where a path under boxDir is on this machine.
func hostPath(box, inside string) string {
	return filepath.Join(box, strings.TrimPrefix(inside, boxDir))
}

// layOut fills a build's folder with all but what the compiler writes.
func (p *project) layOut(box string, patched *labcheck.Patched) error {
	src := hostPath(box, sourceDir)
	err := errors.Join(p.layOutWork(src), p.libraries.copyOver(hostPath(box, libraryDir)))
	if patched != nil {
		for name, text := range patched.Files {
			err = errors.Join(err, put(src, name, text, 0o644))
		}
	}
	for n := range p.programs {
		err = errors.Join(err, os.MkdirAll(hostPath(box, outPath(n)), 0o755))
	}
	return errors.Join(err, publish(box))
}

// target is the nth program as a patch leaves it.
func (p *project) target(n int, patched *labcheck.Patched) program {
	target := p.programs[n]
	if patched == nil {
		return target
	}
	target.main, target.sources = cmp.Or(patched.Main, target.main), slices.Clone(target.sources)
	for _, name := range slices.Sorted(maps.Keys(patched.Files)) {
		if _, old := p.texts[name]; !old {
			target.sources = append(target.sources, name)
		}
	}
	target.sources = slices.DeleteFunc(target.sources, func(name string) bool { return slices.Contains(patched.Omit, name) })
	return target
}

func (p *project) compileLimits() sandbox.Limits {
	return sandbox.Limits{CPU: seconds(cmp.Or(p.recipe.CompileSeconds, defaultCompileSeconds)), OutputBytes: logBytes, TrimOutput: true}
}

func (p *project) compile(ctx context.Context, box string, how plan) (built, error) {
	b := built{Report: event.Build{Verdict: event.Pass, Language: p.language.Name}}
	if err := p.layOut(box, how.patched); err != nil || len(p.language.Compile) == 0 && p.recipe.Build == nil {
		return b, err
	}
	limits := p.compileLimits()
	if how.Variant.Compiler != "" {
		limits.CPU *= variantPatience
	}
	if p.recipe.Build != nil {
		made, err := p.runMake(ctx, box, limits)
		if err != nil || made.Report.Verdict != event.Pass || how.Variant.Compiler == "" {
			return made, err
		}
		// A checker's build is ours, beside any files that the command generated.
		p, how.Flags = p.asTraced(made.Traced), made.Traced.Flags
	}
	var commands []string
	var failure *sandbox.Exit
	for n := range p.programs {
		command := p.compileCommand(n, p.target(n, how.patched), how)
		result, err := p.runCompiler(ctx, box, sandbox.Spec{
			Mounts: append([]sandbox.Mount{{Source: box, Target: boxDir, Writable: true}}, how.Variant.Mounts...), Limits: limits,
			Processes: []sandbox.Process{{Args: command, Dir: path.Join(sourceDir, p.compileDir(n)), Env: []string{p.compileLocale()}, MergeOutput: true}},
			// A compiler can start again, as it writes its output anew.
			Reset: func() error { return nil },
		})
		if err != nil {
			return b, fmt.Errorf("run the %s compiler: %w", p.language.Name, err)
		}
		exit := result.Exits[0]
		commands, b.Log = append(commands, oneLine(strings.Join(command, " "))), append(b.Log, exit.Stdout...)
		if !exit.OK() && failure == nil {
			failure = &exit
		}
	}
	b.Report.Command, b.Report.Diagnostics = strings.Join(commands, "\n"), p.diagnostics(b.Log, how.patched)
	if failure == nil {
		return b, publish(box)
	}
	b.Report.Verdict, b.Report.TimedOut = event.CompileError, timedOut(*failure)
	b.Report.Reason = oneLine(refusal(*failure, limits, b.Report.Diagnostics))
	return b, nil
}

// compileLocale gives plain quotes in messages. Java needs UTF-8 to open a file with an accent in its name.
func (p *project) compileLocale() string {
	if p.native() {
		return "LC_ALL=C"
	}
	return "LC_ALL=C.UTF-8"
}

func timedOut(exit sandbox.Exit) bool {
	return exit.Exceeded == sandbox.CPULimit || exit.Exceeded == sandbox.WallLimit
}

// diagnostics keeps errors before warnings if there are too many for both.
func (p *project) diagnostics(log []byte, patched *labcheck.Patched) []event.Diagnostic {
	found := labcheck.Diagnostics(log, p.visible(patched))
	if len(found) > maxListed {
		slices.SortStableFunc(found, func(a, b event.Diagnostic) int { return cmp.Compare(a.Severity, b.Severity) })
		found = found[:maxListed]
	}
	for i := range found {
		found[i].Place, found[i].Message = locate(patched, found[i].Place), oneLine(found[i].Message)
	}
	return found
}

// visible gives the files in which a message or a frame counts as the student's.
func (p *project) visible(patched *labcheck.Patched) labcheck.Files {
	files := maps.Clone(p.own)
	if patched != nil {
		maps.Copy(files, patched.Files)
	}
	return files
}

func locate(patched *labcheck.Patched, at event.Place) event.Place {
	if patched != nil && at.File != "" {
		at = patched.Locate(at)
	}
	at.File = oneLine(at.File)
	return at
}

var nodeSyntaxError = regexp.MustCompile(`(?s)([^/\n]+\.[cm]?js:\d+)\n.*\n(SyntaxError: [^\n]*)`)

// refusal says why a compiler failed.
func refusal(exit sandbox.Exit, limits sandbox.Limits, diagnostics []event.Diagnostic) string {
	switch {
	case timedOut(exit):
		return fmt.Sprintf("compiling took more than %g s", limits.CPU.Seconds())
	case exit.Exceeded != "":
		return "the compiler went " + exit.String()
	}
	if found := nodeSyntaxError.FindSubmatch(exit.Stdout); found != nil {
		return fmt.Sprintf("%s: %s", found[1], found[2])
	}
	for _, d := range diagnostics {
		if d.Severity == "error" {
			return strings.TrimPrefix(d.Place.String()+": "+d.Message, ": ")
		}
	}
	return "the compiler failed: " + cmp.Or(lastLine(exit.Stdout), exit.String())
}

func lastLine(text []byte) string {
	trimmed := strings.TrimSpace(string(text))
	return trimmed[strings.LastIndexByte(trimmed, '\n')+1:]
}

// unrunnable says why a build that passed left nothing to start, if so.
func (p *project) unrunnable(b built, patched *labcheck.Patched) string {
	for n := range p.programs {
		file, reason := p.programPath(n), "the sources make no program: "+p.programs[n].file+" may be only a module"
		if main := p.target(n, patched).main; p.language.Family == java && p.recipe.Build == nil && slices.Contains(p.language.Run, "{main}") {
			file = outPath(n) + "/" + strings.ReplaceAll(main, ".", "/") + ".class"
			reason = "there is no class " + strings.TrimSpace(main+" with a main method")
		} else if !slices.Contains(p.language.Run, "{program}") {
			continue
		}
		if _, err := os.Lstat(hostPath(b.box, file)); err != nil {
			return reason
		}
	}
	return ""
}
