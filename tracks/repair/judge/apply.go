package judge

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// maxRepairs keeps an outcome small, however many hunks a diff has.
const maxRepairs = 50

func apply(ctx context.Context, work *evaluator.Work, spec event.Apply) (evaluator.Outcome, error) {
	p, err := prepareChecked(ctx, work, spec.Program)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	result, fault, err := p.resolve(ctx, spec.Patch)
	if err == nil && fault == nil {
		fault, err = p.inspect(spec.Guard, result.Changes)
	}
	if more := len(result.Repairs) - maxRepairs; more > 0 {
		result.Repairs = append(result.Repairs[:maxRepairs], fmt.Sprintf("%d further repairs", more))
	}
	applied := event.Applied{Fault: fault, Repairs: result.Repairs}
	if err != nil || fault != nil {
		return evaluator.Outcome{Data: applied}, err
	}
	content, err := schemas.Marshal(result.Changes)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	applied.Likeness = likeness(result.Changes)
	applied.Changes, err = work.Blobs.PutBytes(ctx, content)
	return evaluator.Outcome{Passed: true, Data: applied}, err
}

// resolve works out what the diff in a blob does to the source tree.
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
	if errors.Is(err, unidiff.ErrEmpty) {
		return result, &event.Fault{Verdict: event.Empty, Reason: err.Error()}, nil
	}
	if rejection, ok := errors.AsType[*unidiff.Rejection](err); ok {
		if name := p.privateTarget(rejection.Reason); name != "" {
			return result, &event.Fault{Verdict: event.EditsTests, Reason: "it changes " + name + ", which is withheld from patches"}, nil
		}
		return result, &event.Fault{Verdict: event.DoesNotApply, Reason: "the diff's " + rejection.Error()}, nil
	}
	return result, nil, err
}

func likeness(changes []unidiff.Change) string {
	sum := sha256.New()
	for _, c := range changes {
		fmt.Fprintf(sum, "\x00%q %t %t\n", c.Path, c.Delete, c.Executable)
		for line := range bytes.Lines(c.Content) {
			fmt.Fprintf(sum, "%s\n", bytes.Join(bytes.Fields(line), nil))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
