package judge

import (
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
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
	"github.com/scoreline/scoreline/tracks/lab/read/sources"
)

// project is a student's folder, read by a Recipe.
type project struct {
	work     *evaluator.Work
	source   string
	recipe   event.Recipe
	language event.Language

	handedIn, overlay, libraries folder
	// forced are the instructor's build files, and root the student's folder that the build command runs in.
	forced folder
	root   string
	// texts are the sources and headers that count, the overlay's included, and own the student's alone.
	texts, own labcheck.Files
	// aside are the sources that do not.
	aside    labcheck.Files
	programs []program
	notes    []string
	// absent says why there is nothing to build.
	absent string
}

// program is one of a project's.
type program struct {
	// name is as in Recipe.Programs, and file is where it starts.
	name, file string
	// main stands for {main}: the file or, in Java, the class.
	main    string
	sources []string
}

// openHandIn is openProject on a worker that has the sandbox and the tools that the recipe names.
func openHandIn(ctx context.Context, work *evaluator.Work, source string, recipe event.Recipe) (*project, error) {
	if err := work.RequireSandbox(recipe.Unconfined); err != nil {
		return nil, err
	}
	p, err := openProject(ctx, work, source, recipe)
	if err != nil || p.absent != "" || recipe.Image != "" {
		return p, err
	}
	return p, work.RequireTool(toolOf(p.language), p.language.Toolchain, func() (string, error) { return version(ctx, work.Run, p.language, false) })
}

func openProject(ctx context.Context, work *evaluator.Work, source string, recipe event.Recipe) (_ *project, err error) {
	if len(recipe.Languages) == 0 {
		return nil, evaluator.Lasting(errors.New("the assignment allows no language"))
	}
	if err := work.Enter(ctx, recipe.Image); err != nil {
		return nil, err
	}
	p := &project{work: work, source: source, recipe: recipe}
	if p.handedIn, err = openFolder(ctx, work, source); err != nil {
		return nil, err
	}
	if p.language, p.absent = sources.LanguageOf(recipe, p.handedIn.files); p.absent != "" {
		return p, nil
	}
	if p.overlay, err = openFolder(ctx, work, recipe.Include[p.language.Name]); err != nil {
		return nil, err
	}
	if p.libraries, err = openFolder(ctx, work, recipe.Libraries); err != nil {
		return nil, err
	}
	if err := p.choose(); err != nil || p.absent != "" || recipe.Build == nil {
		return p, err
	}
	return p, p.openBuildFiles(ctx)
}

func (p *project) noSources() event.Build {
	return event.Build{Verdict: event.NoSources, Reason: oneLine(p.absent), Language: p.language.Name}
}

func (p *project) native() bool { return p.language.Family == plainC || p.language.Family == cpp }

func hasExtension(name string, extensions []string) bool {
	return sources.HasExtension(name, extensions)
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// choose fills in the texts and the programs.
func (p *project) choose() error {
	files, err := p.readTexts(p.handedIn)
	if err != nil {
		return err
	}
	overlay, err := p.readTexts(p.overlay)
	if err != nil {
		return err
	}
	libraries, err := p.readTexts(p.libraries)
	if err != nil {
		return err
	}
	choice := sources.Choose(p.recipe, files, overlay, slices.Collect(maps.Values(libraries))...)
	p.texts, p.aside, p.absent = choice.Texts, choice.Aside, choice.Absent
	p.own = maps.Clone(p.texts)
	maps.DeleteFunc(p.own, func(name string, _ []byte) bool { return p.overlay.has(name) })
	for _, note := range choice.Notes {
		p.note("%s", note)
	}
	for _, chosen := range choice.Programs {
		p.addProgram(chosen.Name, chosen.File, p.withoutLibraryCopies(chosen))
	}
	return nil
}

// readTexts names every file, and reads the sources and headers.
func (p *project) readTexts(f folder) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for _, name := range f.files {
		if files[name] = nil; sources.IsText(p.language, name) {
			if files[name], err = f.read(name); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func (p *project) note(format string, args ...any) {
	p.notes = append(p.notes, oneLine(fmt.Sprintf(format, args...)))
}

func (p *project) addProgram(name, file string, from []string) {
	main := file
	if p.language.Family == java {
		if main = p.recipe.MainClass; main == "" {
			main = sources.MainClass(p.texts[file])
		}
	}
	p.programs = append(p.programs, program{name: name, file: file, main: main, sources: from})
}

// withoutLibraryCopies leaves out the instructor's sources if they were handed back, as they would be defined twice.
func (p *project) withoutLibraryCopies(chosen sources.Program) []string {
	linked := p.linked(chosen.Sources)
	return slices.DeleteFunc(slices.Clone(chosen.Sources), func(name string) bool {
		at := slices.IndexFunc(linked, func(library string) bool { return stem(library) == stem(name) })
		if at < 0 || chosen.Name != "" && name == chosen.File {
			return false
		}
		p.note("the instructor's %s was built in place of %s", path.Base(linked[at]), name)
		delete(p.own, name)
		return true
	})
}

// layOutWork writes the student's files into dir, with the instructor's over them and all sources as UTF-8.
// Java and Python would find by themselves a source that was set aside, and so not checked, so they get none.
func (p *project) layOutWork(dir string) error {
	err := errors.Join(os.MkdirAll(dir, 0o755), p.handedIn.copyOver(dir), p.overlay.copyOver(dir))
	for name, text := range p.aside {
		if p.recipe.Build == nil && (p.language.Family == java || p.language.Family == python) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
		} else {
			err = errors.Join(err, put(dir, name, text, 0o644))
		}
	}
	for name, text := range p.texts {
		err = errors.Join(err, put(dir, name, text, 0o644))
	}
	return err
}
