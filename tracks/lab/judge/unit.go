package judge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/unitkit"
	"github.com/scoreline/scoreline/tracks/lab/read/sources"
)

func unitEvaluators() []evaluator.Evaluator {
	return []evaluator.Evaluator{
		evaluator.Handle(event.JobListUnits, func(ctx context.Context, work *evaluator.Work, job event.ListJob) (evaluator.Outcome, error) {
			listing, err := listUnits(ctx, work, job)
			return evaluator.Outcome{Passed: len(listing.Problems) == 0, Data: listing}, err
		}),
		evaluator.Handle(event.JobUnits, func(ctx context.Context, work *evaluator.Work, job event.UnitJob) (evaluator.Outcome, error) {
			outcome, err := runUnits(ctx, work, job)
			failed := slices.ContainsFunc(job.Tests, func(test event.UnitTest) bool { return outcome.Tests[test.Name].Verdict != event.Pass })
			return evaluator.Outcome{Passed: !failed, Data: outcome}, err
		}),
	}
}

func listUnits(ctx context.Context, work *evaluator.Work, job event.ListJob) (event.Listing, error) {
	p, err := openHandIn(ctx, work, job.Reference, job.Recipe)
	if err != nil {
		return event.Listing{}, err
	}
	lab, err := p.unitLab(ctx, job.Suite)
	if err != nil {
		return event.Listing{}, err
	}
	return lab.List(ctx, job.Named)
}

func runUnits(ctx context.Context, work *evaluator.Work, job event.UnitJob) (event.UnitOutcome, error) {
	outcome := event.UnitOutcome{Tests: map[string]event.UnitResult{}}
	p, err := openHandIn(ctx, work, job.Source, job.Recipe)
	if err != nil {
		return outcome, err
	}
	if p.absent != "" {
		return outcome, evaluator.Lasting(errors.New(p.absent)) // the build has passed
	}
	lab, err := p.unitLab(ctx, job.Suite)
	if err != nil {
		return outcome, err
	}
	results, err := lab.Run(ctx, job.Tests)
	if err != nil {
		return outcome, err
	}
	for name, r := range results {
		result := event.UnitResult{Verdict: r.Verdict, Reason: oneLine(strings.Join(strings.Fields(r.Message), " "))}
		if message := strings.TrimSpace(r.Message); strings.Contains(message, "\n") || len(message) > maxLineBytes {
			if result.Message, err = keep(ctx, work, []byte(message)); err != nil {
				return outcome, err
			}
		}
		if result.Output, err = keep(ctx, work, []byte(r.Output)); err != nil {
			return outcome, err
		}
		outcome.Tests[name] = result
	}
	return outcome, nil
}

// unitLab reads what unit tests are run with.
func (p *project) unitLab(ctx context.Context, suite event.Suite) (*unitkit.Lab, error) {
	lab := &unitkit.Lab{Work: p.work, Recipe: p.recipe, Suite: suite, Language: p.recipe.Languages[0], Own: unitkit.Files{}}
	var failures [3]error
	lab.Visible, failures[0] = readFolder(ctx, p.work, suite.Files)
	lab.Hidden, failures[1] = readFolder(ctx, p.work, suite.HiddenFiles)
	lab.Libraries, failures[2] = readFolder(ctx, p.work, p.recipe.Libraries)
	if err := errors.Join(failures[:]...); err != nil {
		return nil, fmt.Errorf("read the unit tests: %w", err)
	}
	for _, name := range p.handedIn.files {
		if isCode(name) || sources.Installed(name) {
			continue
		}
		file, err := readUnitFile(p.handedIn, name)
		if err != nil {
			return nil, err
		}
		lab.Own[name] = file
	}
	for name, text := range p.own {
		lab.Own[strings.TrimSuffix(name, path.Ext(name))+strings.ToLower(path.Ext(name))] = unitkit.File{Content: text, Mode: 0o644}
	}
	for _, program := range p.programs {
		if _, taken := lab.Own[program.name]; !taken && program.name != "" && p.recipe.Framework == event.Pytest && path.Base(program.file) != program.name {
			lab.Own[program.name] = unitkit.File{Content: p.texts[program.file], Mode: 0o644}
		}
	}
	return lab, nil
}

// isCode holds for the files that Python or Java could load. Of a student's, unit tests get only the sources that were chosen and checked.
func isCode(name string) bool {
	return slices.Contains([]string{".py", ".pyc", ".pth", ".so", ".java", ".class", ".jar"}, strings.ToLower(path.Ext(name))) ||
		strings.Contains(name, ".dist-info/") || strings.Contains(name, ".egg-info/")
}

func readFolder(ctx context.Context, work *evaluator.Work, hash string) (unitkit.Files, error) {
	f, err := openFolder(ctx, work, hash)
	if err != nil {
		return nil, err
	}
	files := unitkit.Files{}
	for _, name := range f.files {
		if files[name], err = readUnitFile(f, name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func readUnitFile(f folder, name string) (unitkit.File, error) {
	info, err := os.Stat(filepath.Join(f.dir, name))
	if err != nil {
		return unitkit.File{}, err
	}
	content, err := f.read(name)
	return unitkit.File{Content: content, Mode: info.Mode().Perm()}, err
}
