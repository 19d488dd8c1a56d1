package judge

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// proofTime bounds a known-good program's build or run, whatever the assignment allows students.
const proofTime = time.Minute

var builtIn = sync.OnceValue(labpolicy.Languages)

// knownGood returns a project in the same language that nothing but broken tools can fail.
// It is nil if the commands are the assignment's own, as those may need files that it lacks.
func (p *project) knownGood() *project {
	operands := func(command []string) []string {
		return slices.DeleteFunc(slices.Clone(command[min(1, len(command)):]), func(word string) bool { return strings.HasPrefix(word, "-") })
	}
	program, known := evaluator.KnownGood[p.language.Name]
	if !known || !slices.ContainsFunc(builtIn(), func(l event.Language) bool {
		return l.Name == p.language.Name &&
			slices.Equal(operands(l.Compile), operands(p.language.Compile)) && slices.Equal(operands(l.Run), operands(p.language.Run))
	}) {
		return nil
	}
	good := &project{
		work: p.work, source: "known good", language: p.language, texts: labcheck.Files{program.File: []byte(program.Source)},
		recipe: event.Recipe{Languages: []event.Language{p.language}, CompileSeconds: proofTime.Seconds(), Image: p.recipe.Image},
	}
	good.own = good.texts
	good.addProgram("", program.File, []string{program.File})
	return good
}

// proveCompiler returns an error if a build that failed with this log would have failed for anybody.
func (p *project) proveCompiler(ctx context.Context, flags []string, log []byte) error {
	good := p.knownGood()
	if good == nil {
		return nil
	}
	box, err := p.work.Scratch()
	if err != nil {
		return err
	}
	flags = p.generalFlags(flags)
	b, err := good.compile(ctx, box, plan{Flags: flags})
	if err != nil || b.Report.Verdict == event.Pass {
		return err
	}
	// Flags may ask for more than our program gives. They are at fault only if both builds got the same complaint.
	if complaint, _, _ := bytes.Cut(b.Log, []byte("\n")); len(flags) > 0 && !bytes.Contains(log, complaint) {
		return p.proveCompiler(ctx, nil, log)
	}
	return evaluator.BrokenTools(p.language.Name, b.Log, b.Report.Command)
}

// generalFlags leaves out those that may name a student's file or symbol.
func (p *project) generalFlags(flags []string) (general []string) {
	if !p.native() {
		return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return hasExtension(flag, p.language.Extensions) })
	}
	ownLibraries := slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-L") })
	for i, flag := range flags {
		switch {
		case !strings.HasPrefix(flag, "-"), i+1 < len(flags) && !strings.HasPrefix(flags[i+1], "-"):
		case strings.ContainsAny(flag, "./,"), strings.HasPrefix(flag, "-D"), ownLibraries && strings.HasPrefix(flag, "-l"):
		default:
			general = append(general, flag)
		}
	}
	return general
}

// proveRuntime returns an error if no program in the language can run.
func (p *project) proveRuntime(ctx context.Context) error {
	good := p.knownGood()
	if good == nil {
		return nil
	}
	b, err := good.build(ctx, plan{})
	if err != nil {
		return err
	}
	result, err := p.work.Run(ctx, p.withTools(sandbox.Spec{
		Mounts: []sandbox.Mount{{Source: b.box, Target: boxDir}}, Limits: sandbox.Limits{CPU: proofTime},
		Processes: []sandbox.Process{{Args: good.runCommand(0, good.programs[0]), Env: good.runEnv(), MergeOutput: true}},
	}))
	if err != nil {
		return err
	}
	if exit := result.Exits[0]; !exit.OK() {
		return evaluator.BrokenTools(p.language.Name, exit.Stdout, exit.String())
	}
	return nil
}
