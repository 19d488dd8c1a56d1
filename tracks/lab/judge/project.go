package judge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

// project is a student's folder, read by a Recipe.
type project struct {
	work     *evaluator.Work
	source   string
	recipe   event.Recipe
	language event.Language

	handedIn, overlay, libraries folder
	// texts are all sources and headers, the overlay's included, and own the student's alone.
	texts, own labcheck.Files
	// sources are the texts that are not headers, the shallowest first.
	sources  []string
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
	return p, work.RequireTool(toolOf(p.language), p.language.Toolchain, func() (string, error) { return version(ctx, work.Run, p.language) })
}

func openProject(ctx context.Context, work *evaluator.Work, source string, recipe event.Recipe) (_ *project, err error) {
	if len(recipe.Languages) == 0 {
		return nil, evaluator.Lasting(errors.New("the assignment allows no language"))
	}
	if err := work.Enter(ctx, recipe.Image); err != nil {
		return nil, err
	}
	p := &project{work: work, source: source, recipe: recipe, texts: labcheck.Files{}, own: labcheck.Files{}}
	if p.handedIn, err = openFolder(ctx, work, source); err != nil {
		return nil, err
	}
	if !p.chooseLanguage() {
		return p, nil
	}
	if p.overlay, err = openFolder(ctx, work, recipe.Include[p.language.Name]); err != nil {
		return nil, err
	}
	if p.libraries, err = openFolder(ctx, work, recipe.Libraries); err != nil {
		return nil, err
	}
	if err := errors.Join(p.readTexts(p.handedIn), p.readTexts(p.overlay)); err != nil {
		return nil, err
	}
	maps.Copy(p.own, p.texts)
	maps.DeleteFunc(p.own, func(name string, _ []byte) bool { return p.overlay.has(name) })
	p.findPrograms()
	return p, nil
}

func (p *project) noSources() event.Build {
	return event.Build{Verdict: event.NoSources, Reason: oneLine(p.absent), Language: p.language.Name}
}

func (p *project) native() bool { return p.language.Family == plainC || p.language.Family == cpp }

// hasExtension ignores letter case, and hidden files and folders.
func hasExtension(name string, extensions []string) bool {
	return !strings.Contains("/"+name, "/.") &&
		slices.ContainsFunc(extensions, func(e string) bool { return strings.EqualFold(e, path.Ext(name)) })
}

// chooseLanguage tries exact extensions first, as .C and .c may be different languages.
func (p *project) chooseLanguage() bool {
	var wanted []string
	for _, exact := range []bool{true, false} {
		wanted = nil
		for _, language := range p.recipe.Languages {
			wanted = append(wanted, language.Extensions...)
			if slices.ContainsFunc(p.handedIn.files, func(name string) bool {
				return hasExtension(name, language.Extensions) && (!exact || slices.Contains(language.Extensions, path.Ext(name)))
			}) {
				p.language = language
				return true
			}
		}
	}
	p.absent = fmt.Sprintf("no source file (%s) was handed in", strings.Join(wanted, ", "))
	if len(p.handedIn.files) > 0 {
		p.absent += ", only " + strings.Join(p.handedIn.files, ", ")
	}
	return false
}

// readTexts drops byte-order marks, which javac refuses and PHP prints.
func (p *project) readTexts(f folder) error {
	for _, name := range f.files {
		isSource := hasExtension(name, p.language.Extensions)
		if !isSource && !hasExtension(name, p.language.Headers) {
			continue
		}
		text, err := f.read(name)
		if err != nil {
			return err
		}
		if _, seen := p.texts[name]; isSource && !seen {
			p.sources = append(p.sources, name)
		}
		p.texts[name] = bytes.TrimPrefix(text, []byte("\uFEFF"))
	}
	return nil
}

func (p *project) note(format string, args ...any) {
	p.notes = append(p.notes, oneLine(fmt.Sprintf(format, args...)))
}

func (p *project) findPrograms() {
	if len(p.recipe.Programs) == 0 {
		p.addProgram("", p.guessMain(), p.withoutLibraryCopies())
	}
	for _, name := range p.recipe.Programs {
		file := p.findFile(name)
		if file == "" {
			p.absent = fmt.Sprintf("%s was not handed in, only %s", name, strings.Join(p.sources, ", "))
			return
		}
		if file != name {
			p.note("%s was built in place of %s", file, name)
		}
		p.addProgram(name, file, []string{file})
	}
}

func (p *project) addProgram(name, file string, sources []string) {
	main := file
	if p.language.Family == java {
		if main = p.recipe.MainClass; main == "" {
			main = mainClass(p.texts[file])
		}
	}
	p.programs = append(p.programs, program{name: name, file: file, main: main, sources: sources})
}

// withoutLibraryCopies leaves out the instructor's sources if they were handed back, as they would be defined twice.
func (p *project) withoutLibraryCopies() []string {
	linked := p.linked(p.sources)
	return slices.DeleteFunc(slices.Clone(p.sources), func(name string) bool {
		copied := slices.ContainsFunc(linked, func(library string) bool { return path.Base(library) == path.Base(name) })
		if copied {
			p.note("the instructor's %s was built in place of %s", path.Base(name), name)
		}
		return copied
	})
}
