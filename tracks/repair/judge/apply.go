package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/judge/sift"
)

func apply(ctx context.Context, work *evaluator.Work, spec event.Apply) (evaluator.Outcome, error) {
	p, err := prepareChecked(ctx, work, spec.Program)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	text, err := work.Blobs.Bytes(ctx, spec.Patch)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	source, err := p.start().openSource()
	if err != nil {
		return evaluator.Outcome{}, err
	}
	defer source.Close()
	spec.Guard.Protected = slices.Concat(spec.Guard.Protected, p.withheldSource())
	fix, err := sift.Patch(source.FS(), text, sift.Rules{Guard: spec.Guard, Macros: p.Macros})
	if err != nil || fix.Fault != nil {
		return evaluator.Outcome{Data: fix.Applied}, err
	}
	content, err := schemas.Marshal(fix.Changes)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	fix.Applied.Changes, err = work.Blobs.PutBytes(ctx, content)
	return evaluator.Outcome{Passed: true, Data: fix.Applied}, err
}

// resolve works out what the whole of the diff in a blob does to the source tree.
func (p *prepared) resolve(ctx context.Context, patch string) (unidiff.Result, *event.Fault, error) {
	text, err := p.built.work.Blobs.Bytes(ctx, patch)
	if err != nil {
		return unidiff.Result{}, nil, err
	}
	source, err := p.start().openSource()
	if err != nil {
		return unidiff.Result{}, nil, err
	}
	defer source.Close()
	result, err := unidiff.Apply(source.FS(), text)
	if fault := sift.FaultOf(err); fault != nil {
		return result, fault, nil
	}
	return result, nil, err
}

// withheldSource lists what the source tree lacks until the public tests have passed.
func (p *prepared) withheldSource() (names []string) {
	for _, name := range p.Private {
		if name, ok := strings.CutPrefix(name, p.built.sourcePath()+"/"); ok {
			names = append(names, name)
		}
	}
	return names
}
