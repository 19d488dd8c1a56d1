package judge

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge/labcheck"
)

const (
	preprocessedBytes = 32 << 20
	// preprocessTogether is how many sources share one sandbox.
	preprocessTogether = 4
)

// banned finds the uses of names in what the student's programs are built from.
func (p *project) banned(ctx context.Context, names []string) ([]event.Hit, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var preprocessed [][]byte
	var box string
	if p.native() && p.recipe.Build != nil {
		b, err := p.build(ctx, plan{Flags: p.recipe.Flags})
		if err != nil {
			return nil, err
		}
		p, box = p.asTraced(b.Traced), b.box
	}
	files := maps.Clone(p.own)
	if p.native() {
		possible, err := p.couldName(names)
		if err != nil || !possible {
			return nil, err
		}
		if preprocessed, err = p.preprocess(ctx, box); err != nil {
			return nil, err
		}
		if err := p.addIncluded(files, preprocessed); err != nil {
			return nil, err
		}
	}
	hits := labcheck.Banned(p.language.Family, names, files, preprocessed)
	hits = hits[:min(len(hits), maxListed)]
	for i := range hits {
		hits[i].Place, hits[i].Snippet = locate(nil, hits[i].Place), oneLine(hits[i].Snippet)
	}
	return hits, nil
}

// joiner matches what can make a name out of pieces: pasting, a spliced line, a trigraph, and the
// macros that system headers have for pasting.
var joiner = regexp.MustCompile(`##|%:|\\\s|\?\?/|\?\?=|__|BOOST_`)

// couldName spares most students the preprocessor. It is false if neither their
// files, the instructor's nor the flags hold one of the names or a way to make one.
func (p *project) couldName(names []string) (bool, error) {
	could := func(text []byte) bool {
		return joiner.Match(text) || slices.ContainsFunc(names, func(name string) bool {
			// Of std::sort, only sort need be written.
			return bytes.Contains(text, []byte(name[strings.LastIndexAny(name, ":.")+1:]))
		})
	}
	for _, f := range []folder{p.handedIn, p.overlay, p.libraries, p.forced} {
		for _, name := range f.files {
			if text, err := f.read(name); err != nil || could(text) {
				return true, err
			}
		}
	}
	return could([]byte(strings.Join(slices.Concat(p.language.Compile, p.recipe.Flags), " "))), nil
}

// addIncluded adds the student's files that were included under any other extension, such as table.inc.
func (p *project) addIncluded(files labcheck.Files, preprocessed [][]byte) (err error) {
	for _, name := range p.handedIn.files {
		if _, known := files[name]; known || p.overlay.has(name) || p.isForced(name) {
			continue
		}
		marker := []byte(path.Base(name) + `" 1`)
		if slices.ContainsFunc(preprocessed, func(output []byte) bool { return bytes.Contains(output, marker) }) {
			if files[name], err = p.handedIn.read(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// preprocess returns what it can of sources that do not compile, too. It lays them out, unless made is a box that has them.
func (p *project) preprocess(ctx context.Context, made string) (outputs [][]byte, err error) {
	box := made
	if made == "" {
		if box, err = p.work.Scratch(); err != nil {
			return nil, err
		}
		if err := p.layOut(box, nil); err != nil {
			return nil, err
		}
	}
	flags, _ := p.splitFlags(p.recipe.Flags)
	command := slices.DeleteFunc(slices.Clone(p.language.Compile), func(word string) bool { return word == "-o" || strings.Contains(word, "{program}") })
	var processes []sandbox.Process
	for n, target := range p.programs {
		for _, source := range target.sources {
			words := p.expand(command, n, operand(source), flags, p.operands([]string{source}))
			processes = append(processes, sandbox.Process{Args: append(words, labcheck.PreprocessFlags()...), Dir: sourceDir, Env: []string{p.compileLocale()}})
		}
	}
	limits := p.compileLimits()
	limits.OutputBytes = preprocessedBytes
	for together := range slices.Chunk(processes, preprocessTogether) {
		result, err := p.work.Run(ctx, sandbox.Spec{Mounts: []sandbox.Mount{{Source: box, Target: boxDir, Writable: made == ""}}, Limits: limits, Processes: together})
		if err != nil {
			return nil, fmt.Errorf("run the preprocessor: %w", err)
		}
		for _, exit := range result.Exits {
			outputs = append(outputs, exit.Stdout)
		}
	}
	return outputs, nil
}
