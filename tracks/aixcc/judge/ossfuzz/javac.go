package ossfuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator/javapatch"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// recompile makes a Java patch's $OUT from the unpatched one, and reports whether that could be done.
func (s session) recompile(ctx context.Context, b *built, first built, sc script) (done bool, err error) {
	if !javapatch.Suits(sc.changes) {
		return false, nil
	}
	recipe, err := javapatch.Learn(ctx, s.Work, javapatch.Build{
		Key:    []any{first.target, event.Local, event.LocalVersion},
		Source: sc.src.site(sc.src.Repo), SourceAt: sc.src.repoInSandbox(), Products: first.out(),
		Repeat: func(watch javapatch.Watch) (bool, error) {
			spec, err := s.trialSpec(ctx, sc, watch.Changes)
			if err != nil {
				return false, err
			}
			result, err := s.Run(ctx, watch.Over(spec))
			return err == nil && result.Exits[0].OK(), err
		},
	})
	if err != nil {
		return false, err
	}
	products, ok, err := recipe.Patch(ctx, sc.changes)
	if !ok {
		s.Note("built clean, as " + cmp.Or(recipe.Refusal, "it does more than change the code of compiled classes"))
		return false, err
	}
	s.Note(fmt.Sprintf("built incrementally, by javac on %d of the sources", len(sc.changes)))
	if err := errors.Join(linkTree(first.out(), b.out()), unidiff.Write(b.out(), products)); err != nil {
		return false, err
	}
	b.Harnesses = first.Harnesses
	return true, nil
}

// linkTree copies a folder by hard links, so its files may be replaced but never written to.
func linkTree(from, to string) error {
	return filepath.WalkDir(from, func(name string, d fs.DirEntry, err error) error {
		switch target := to + name[len(from):]; {
		case err != nil:
			return err
		case d.IsDir():
			return os.MkdirAll(target, 0o755)
		case d.Type().IsRegular() && os.Link(name, target) == nil:
			return nil
		default:
			return tree.CopyEntry(name, target)
		}
	})
}
