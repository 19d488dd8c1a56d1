package ossfuzz

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator/replay"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// recording is where an unpatched C or C++ build keeps how it went.
func (b built) recording() string { return filepath.Join(b.dir, "recording") }

// rebuild makes a patch's $OUT from the recording of the unpatched build, and reports whether that could be done.
func (s session) rebuild(ctx context.Context, b *built, sc script) (done bool, err error) {
	first, err := s.build(ctx, b.target.unpatched())
	if err != nil {
		return false, err
	}
	spec, err := s.scriptSpec(ctx, sc)
	if err != nil {
		return false, err
	}
	tree, err := replay.Build{
		Dir: first.recording(), Spec: spec, Sources: sc.src.repoInSandbox(), Products: []string{"/out"}, OnlyProducts: true,
		Clean: func(changes []unidiff.Change) (sandbox.Spec, error) { return s.trialSpec(ctx, sc, changes) },
	}.Update(ctx, s.Work, sc.changes)
	if errors.Is(err, replay.ErrCannot) {
		s.Note(err.Error())
		return false, nil
	} else if err != nil {
		return false, err
	}
	s.Note(fmt.Sprintf("built incrementally, by %d of the recorded commands", tree.Commands))
	if err := errors.Join(os.Mkdir(b.out(), 0o755), tree.Export("/out", b.out())); err != nil {
		return false, err
	}
	if b.Harnesses, err = harnessesIn(b.out()); err == nil {
		b.Unchanged, err = b.unchangedHarnesses(tree.Remade)
	}
	return true, err
}

func (src source) repoInSandbox() string {
	if src.Repo == outsideRepo {
		return src.WorkDir
	}
	return "/" + src.Repo
}

// unchangedHarnesses returns those that were not remade, and cannot load or start anything that was.
func (b built) unchangedHarnesses(remade []string) (names []string, err error) {
	for _, name := range remade {
		if inner, inOut := strings.CutPrefix(name, "/out/"); inOut && !slices.Contains(b.Harnesses, inner) {
			return nil, nil
		}
	}
	for _, harness := range b.Harnesses {
		if slices.Contains(remade, path.Join("/out", harness)) {
			continue
		}
		binary, err := holds(filepath.Join(b.out(), harness), "\x7fELF")
		if err != nil {
			return nil, err
		} else if binary {
			names = append(names, harness)
		}
	}
	return names, nil
}
