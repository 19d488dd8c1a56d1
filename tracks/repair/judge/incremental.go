package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator/javapatch"
	"github.com/scoreline/scoreline/internal/evaluator/replay"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// costlyBuild is the CPU time from which an incremental build repays its proof.
var costlyBuild = 3 * time.Second

// learnIncremental finds which incremental builds match a clean one.
func (p *prepared) learnIncremental(ctx context.Context) error {
	has := func(extensions ...string) bool {
		return slices.ContainsFunc(p.Deployed, func(name string) bool {
			return strings.HasPrefix(name, p.built.sourcePath()+"/") && slices.Contains(extensions, path.Ext(name))
		})
	}
	if has(".java") {
		recipe, err := p.recipe(ctx)
		if err != nil {
			return err
		}
		if p.Javac, p.Refusal = recipe.Refusal == "", recipe.Refusal; p.Javac {
			return nil
		}
	}
	if !has(cUnits...) {
		return nil
	}
	spec, err := p.wholeBuild(ctx, nil)
	if err != nil {
		return err
	}
	// A recording knows each file by one path.
	spec.Mounts = slices.DeleteFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.Target == pluralExperiment })
	if _, err := replay.Record(ctx, p.built.work, p.recording, "cc", spec); err != nil {
		return err
	}
	err = p.recorded(ctx).Trust(ctx, p.built.work)
	if p.Replays = err == nil; errors.Is(err, replay.ErrCannot) {
		p.Refusal, err = cmp.Or(p.Refusal, replay.Reason(err)), nil
	}
	return err
}

// wholeBuild is a clean build as one process.
func (p *prepared) wholeBuild(ctx context.Context, changes []unidiff.Change) (sandbox.Spec, error) {
	j, err := p.clean(ctx, changes)
	if err != nil {
		return sandbox.Spec{}, err
	}
	var steps []string
	for _, step := range j.phases {
		steps = append(steps, step.command)
	}
	spec := j.site.spec(`for step; do bash -c "$step" bash "" || exit; done`, steps, buildTime, false)
	spec.Reset = func() error { return errors.Join(j.site.branch.Reset(), p.change(j.site, changes, p.Prebuilt)) }
	return spec, nil
}

func (p *prepared) recorded(ctx context.Context) replay.Build {
	return replay.Build{
		Dir: p.recording, Spec: p.built.spec("", nil, buildTime, false), Sources: "/" + p.built.sourcePath(),
		Products: []string{"/experiment", "/setup", "/output", "/" + home},
		Clean:    func(changes []unidiff.Change) (sandbox.Spec, error) { return p.wholeBuild(ctx, changes) },
	}
}

func (p *prepared) recipe(ctx context.Context) (*javapatch.Recipe, error) {
	s := p.built
	return javapatch.Learn(ctx, s.work, javapatch.Build{
		Key:    []any{event.JobCheck, event.Version, s.program},
		Source: filepath.Join(p.deployed.dir, s.sourcePath()), SourceAt: "/" + s.sourcePath(), Products: s.dir,
		Repeat: func(watch javapatch.Watch) (bool, error) {
			spec, err := p.wholeBuild(ctx, watch.Changes)
			if err != nil {
				return false, err
			}
			result, err := s.work.Run(ctx, watch.Over(spec))
			return err == nil && result.Exits[0].OK(), err
		},
	})
}

// incrementally returns a version of the built site with the changes built in, if that can be had.
func (p *prepared) incrementally(ctx context.Context, changes []unidiff.Change) (s site, ok bool, err error) {
	var products []unidiff.Change
	switch {
	case p.Javac && javapatch.Suits(changes):
		recipe, err := p.recipe(ctx)
		if err != nil {
			return s, false, err
		}
		if products, ok, err = recipe.Patch(ctx, changes); !ok || err != nil {
			return s, false, err
		}
		p.built.work.Note(fmt.Sprintf("built incrementally, by javac on %d of the sources", len(changes)))
	case p.Replays:
		tree, err := p.recorded(ctx).Update(ctx, p.built.work, changes)
		if errors.Is(err, replay.ErrCannot) {
			p.built.work.Note(err.Error())
			return s, false, nil
		} else if err != nil {
			return s, false, err
		}
		if products, err = remadeIn(tree); err != nil {
			return s, false, err
		}
		p.built.work.Note(fmt.Sprintf("built incrementally, by %d of the recorded commands", tree.Commands))
	default:
		return s, false, nil
	}
	if s, err = p.built.fork(); err == nil {
		err = errors.Join(p.change(s, changes, p.Replays && p.Prebuilt), s.take(products))
	}
	return s, true, err
}

// remadeIn returns what a replay has written, by the paths of a site.
func remadeIn(tree *replay.Tree) (products []unidiff.Change, err error) {
	for _, m := range tree.Mounts {
		names := slices.DeleteFunc(slices.Clone(tree.Remade), func(name string) bool { return !strings.HasPrefix(name, m.Target+"/") })
		if len(names) == 0 {
			continue
		}
		err := m.Visit(func(dir string) error {
			return site{dir: dir}.visit(func(root *os.Root) error {
				for _, name := range names {
					info, err := root.Stat(name[len(m.Target)+1:])
					if err != nil {
						return err
					}
					content, err := root.ReadFile(name[len(m.Target)+1:])
					if err != nil {
						return err
					}
					products = append(products, unidiff.Change{Path: name[1:], Content: content, Executable: info.Mode()&0o100 != 0})
				}
				return nil
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return products, nil
}

// take writes built files into a site, all with one time, so that a test script's make finds them up to date.
func (s site) take(products []unidiff.Change) error {
	return s.visit(func(root *os.Root) error {
		err, stamp := unidiff.Write(root.Name(), products), time.Now()
		for _, product := range products {
			if err == nil && !product.Delete {
				err = root.Chtimes(product.Path, stamp, stamp)
			}
		}
		return err
	})
}
