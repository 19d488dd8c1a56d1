package judge

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/judge/sift"
)

// kits returns the witness's parts for the languages that a patch is written in.
func (p *prepared) kits(ctx context.Context, guard event.Guard, d drivers) (kits []witness.Kit, err error) {
	if p.writtenIn(guard, ".py") {
		kits = append(kits, witness.Python(), witness.Scripts())
	}
	if p.writtenIn(guard, ".java") {
		junit, err := p.junitKits(ctx)
		if err != nil {
			return nil, err
		}
		kits = append(kits, junit...)
	}
	if len(d.C) > 0 {
		kit, err := witness.C(ctx, p.built.work, d.C)
		if err != nil {
			return nil, err
		}
		kits = append(kits, kit)
	}
	return kits, nil
}

// writtenIn reports whether the program has a source file with one of the extensions. Those that the bug names come first.
func (p *prepared) writtenIn(guard event.Guard, extensions ...string) bool {
	among := func(extensions []string) func(string) bool {
		return func(name string) bool { return slices.Contains(extensions, path.Ext(name)) }
	}
	if slices.ContainsFunc(guard.Sources, among(slices.Concat(cUnits, []string{".py", ".java"}))) {
		return slices.ContainsFunc(guard.Sources, among(extensions))
	}
	return slices.ContainsFunc(p.Deployed, func(name string) bool {
		name, ok := strings.CutPrefix(name, p.built.sourcePath()+"/")
		return ok && among(extensions)(name) && !sift.Guarded(guard, name)
	})
}

// drivers are the benchmark's files that test the program from inside its process, with no framework.
// The program's own main file is none: a fix may end that wherever it likes.
type drivers struct {
	C      []string `json:"c,omitempty"`
	Python []string `json:"python,omitempty"`
	// Functions are those that the C drivers define.
	Functions []string `json:"functions,omitempty"`
}

var (
	driverName = regexp.MustCompile(`(?i)test|check|driver|harness|runner`)
	definition = regexp.MustCompile(`(\w+)\s*\([^;{}()]*(?:\([^;{}()]*\)[^;{}()]*)*\)\s*\{`)
	// The end of such a driver's main function proves nothing, or is never reached.
	leavesMain = regexp.MustCompile(`\b(fork|_exit|_Exit|quick_exit|pthread_exit)\s*\(`)
)

func (p *prepared) findDrivers(guard event.Guard) (d drivers) {
	own, theirs := map[string]bool{}, map[string][]string{}
	for _, name := range slices.Concat(p.Deployed, p.Private) {
		base := path.Base(name)
		if path.Ext(name) != ".py" && !slices.Contains(cUnits, path.Ext(name)) {
			continue
		}
		source, inSource := strings.CutPrefix(name, p.built.sourcePath()+"/")
		named := slices.ContainsFunc(guard.Sources, func(s string) bool { return path.Base(s) == base })
		if named || inSource && !sift.Guarded(guard, source) && !slices.Contains(p.Private, name) && !p.looksLikeDriver(name) {
			own[base] = true
		}
		theirs[base] = append(theirs[base], name)
	}
	for base, names := range theirs {
		switch {
		case own[base]:
		case path.Ext(base) == ".py":
			d.Python = append(d.Python, base)
		case p.writtenIn(guard, cUnits...):
			for _, name := range names {
				d.addC(base, p.readDeployed(name))
			}
		}
	}
	for _, list := range []*[]string{&d.C, &d.Python, &d.Functions} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return d
}

// looksLikeDriver tells a check.c that asserts from a program's own checker.c.
func (p *prepared) looksLikeDriver(name string) bool {
	return driverName.MatchString(path.Base(name)) && bytes.Contains(p.readDeployed(name), []byte("assert"))
}

// readDeployed gives nothing for a file that the build has removed.
func (p *prepared) readDeployed(name string) []byte {
	dir := p.start().dir
	if slices.Contains(p.Private, name) {
		dir = p.vault
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	content, _ := root.ReadFile(name)
	return content
}

func (d *drivers) addC(base string, content []byte) {
	// The names have to fit in one variable of the environment.
	const maxDrivers = 2000
	var functions []string
	for _, match := range definition.FindAllSubmatch(content, -1) {
		functions = append(functions, string(match[1]))
	}
	if slices.Contains(functions, "main") && !leavesMain.Match(content) && len(d.C) < maxDrivers {
		d.C, d.Functions = append(d.C, base), append(d.Functions, functions...)
	}
}

// bare reports whether a runner is a test driver and not a framework.
func bare(runner witness.Runner) bool { return runner.Framework == "c" || runner.Framework == "script" }

// interpret drops the scripts that are no drivers, and lets a driver's own function end it.
func (d drivers) interpret(record witness.Record) witness.Record {
	record.Runners = slices.DeleteFunc(record.Runners, func(r witness.Runner) bool {
		return r.Framework == "script" && (len(r.Tests) == 0 || !strings.HasPrefix(r.Tests[0].ID, "-") && !slices.Contains(d.Python, r.Tests[0].ID))
	})
	for i := range record.Runners {
		r := &record.Runners[i]
		name, _, _ := strings.Cut(r.QuitIn, ".") // compilers add endings such as .cold
		defines := func(f string) bool {
			return f == name || strings.HasPrefix(name, "_Z") && strings.Contains(name, fmt.Sprint(len(f), f))
		}
		if !r.Finished && len(r.Tests) == 1 && name != "" && slices.ContainsFunc(d.Functions, defines) {
			r.Finished, r.Tests[0] = true, witness.Test{ID: r.Tests[0].ID, Status: witness.Pass}
		}
	}
	return record
}
