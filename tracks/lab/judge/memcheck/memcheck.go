package memcheck

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const msanCompiler = "clang"

// errNoMSan means that MSan cannot be used on a program at all.
var errNoMSan = errors.New("MemorySanitizer cannot follow C++'s library or precompiled code")

func (s Subject) suitsMSan() bool { return s.Family == "c" && !s.Objects }

// Check returns a Finding for each process, or nil if the checker is Off. An
// error is our fault. Faults hold only what counts, given Subject.Strict.
func Check(ctx context.Context, work *evaluator.Work, checker event.Checker, subject Subject) (findings []Finding, err error) {
	c := check{work: work, promised: checker.Toolchain, subject: subject, twin: &observation{}}
	switch checker.Mode {
	case event.Sanitizers:
		findings, err = c.withSanitizers(ctx)
	case event.Valgrind:
		findings, err = c.with(ctx, valgrind, session.examine)
	}
	if errors.Is(err, errUnusable) {
		err = evaluator.Lasting(err)
	}
	return findings, err
}

// namedAs has how a Checker names the tools that do not come with the assignment's compiler.
var namedAs = map[tool]string{msan: "MSan of ", valgrind: "valgrind-"}

type check struct {
	work    *evaluator.Work
	subject Subject
	// promised has the tools' versions, as the job's key gives them.
	promised string
	// partner, if set, is MSan's kit, which then works in ASan's sandboxes and fills in twin.
	partner *kit
	twin    *observation
}

func (c check) machine() machine { return machine{c.work.Run, c.work.Image().Dir} }

func (c check) with(ctx context.Context, t tool, look func(session, context.Context) ([]Finding, error)) ([]Finding, error) {
	compiler := c.subject.Compiler
	if t == msan {
		compiler = msanCompiler
	}
	k, err := c.machine().proved(ctx, t, compiler)
	if err != nil {
		return nil, err
	}
	if name, apart := namedAs[t]; apart && strings.Contains(c.promised, name) && !strings.Contains(c.promised, k.version) {
		return nil, evaluator.OtherTools(c.promised, k.version)
	}
	if c.partner != nil {
		k = k.pairedWith(c.partner)
	}
	s := session{kit: k, subject: c.subject, work: c.work, twin: c.twin}
	if s.kitSource, err = c.work.Shared(ctx, []string{kitDir, string(t), compiler, k.version}, k.write); err != nil {
		return nil, err
	}
	if s.scratch, err = c.work.Scratch(); err != nil {
		return nil, err
	}
	return look(s, ctx)
}

// withSanitizers hands a program over to valgrind whenever they cannot be sure of it.
func (c check) withSanitizers(ctx context.Context) ([]Finding, error) {
	findings, err := c.addresses(ctx)
	if errors.Is(err, errInconclusive) {
		return c.secondOpinion(ctx, nil, err)
	}
	if err != nil || anyFault(findings, func(f event.Fault) bool { return gravity[f.Kind] == 0 }) {
		return findings, err
	}
	if !c.subject.suitsMSan() {
		return c.secondOpinion(ctx, findings, errNoMSan)
	}
	if c.twin.traces != nil && !c.twin.has(defect.isError) {
		return findings, nil
	}
	reads, err := c.with(ctx, msan, session.uninitialised)
	if errors.Is(err, errInconclusive) || errors.Is(err, errOnlyPassed) {
		return c.secondOpinion(ctx, findings, err)
	}
	for i, read := range reads {
		findings[i] = Finding{Faults: append(read.Faults, findings[i].Faults...), Report: read.Report + findings[i].Report}
	}
	return findings, err
}

// secondOpinion is valgrind's. Without valgrind, ASan's findings stand, if it has any
// to give, and say what was left unchecked.
func (c check) secondOpinion(ctx context.Context, first []Finding, doubt error) ([]Finding, error) {
	second, err := c.with(ctx, valgrind, session.examine)
	if err == nil {
		return second, nil
	}
	if first == nil || !errors.Is(err, errUnusable) || strings.Contains(c.promised, namedAs[valgrind]) {
		return nil, errors.Join(doubt, err)
	}
	for i := range first {
		first[i].Report += fmt.Sprintf("Uninitialised reads were not fully checked, as valgrind is not installed and %v\n", doubt)
	}
	return first, nil
}
