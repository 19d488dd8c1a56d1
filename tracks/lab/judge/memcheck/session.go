package memcheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const logsDir = "/memcheck-logs"

// session is one tool at work on one subject.
type session struct {
	kit     *kit
	subject Subject
	// work is nil in a proof, which needs no source lines.
	work *evaluator.Work
	// kitSource is the host's folder with the kit's files, and scratch one for logs.
	kitSource, scratch string
	// twin is where a paired kit leaves MSan's first observation, if that is beyond doubt.
	twin *observation
}

// observation is one run of the whole Case.
type observation struct {
	programs Programs
	traces   []trace
}

func (o observation) has(match func(defect) bool) bool {
	return slices.ContainsFunc(o.traces, func(t trace) bool { return slices.ContainsFunc(t.defects, match) })
}

// observe builds the programs and runs the Case.
func (s session) observe(ctx context.Context, detail bool) (observation, error) {
	kitMount := sandbox.Mount{Source: s.kitSource, Target: kitDir}
	programs, err := s.subject.Build(ctx, Variant{Compiler: s.kit.driver, Flags: s.kit.buildFlags(detail), Mounts: []sandbox.Mount{kitMount}})
	if err != nil {
		return observation{}, err
	}
	if programs.Refusal != "" {
		return observation{}, fmt.Errorf("%w: %s cannot build the program for %s: %.1000s", errInconclusive, s.kit.compiler, s.kit.tool, programs.Refusal)
	}
	launch := Launch{
		Mounts: []sandbox.Mount{kitMount, {Source: s.scratch, Target: logsDir, Writable: true}},
		Reset:  s.emptyLogs, Limits: s.kit.tool.limits, Slowdown: 1, Bare: s.kit.paired,
	}
	if s.kit.tool == valgrind {
		launch.Slowdown = 5
	}
	for i := range s.subject.Processes {
		launch.Processes = append(launch.Processes, s.kit.start(logsDir+"/"+strconv.Itoa(i), detail))
	}
	withTwin := s.kit.paired && !detail
	if withTwin {
		launch.Processes[0].Env = append(launch.Processes[0].Env, twinEnv()...)
	}
	if err := s.emptyLogs(); err != nil {
		return observation{}, err
	}
	exits, err := s.subject.Run(ctx, programs, launch)
	if err != nil {
		return observation{}, err
	}
	if withTwin {
		s.readTwin(programs, exits[0])
	}
	return s.read(programs, exits)
}

func (s session) emptyLogs() error {
	folders := s.subject.Processes
	if s.kit.paired {
		folders++
	}
	for i := range folders {
		dir := filepath.Join(s.scratch, strconv.Itoa(i))
		if err := errors.Join(tree.Remove(dir), os.Mkdir(dir, 0o755)); err != nil {
			return err
		}
	}
	return nil
}

func (s session) read(programs Programs, exits []sandbox.Exit) (observation, error) {
	seen := observation{programs: programs}
	var doubt error
	for i, exit := range exits {
		t, err := readTrace(s.kit.tool, filepath.Join(s.scratch, strconv.Itoa(i)))
		if err == nil && exit.Exceeded != "" {
			err = fmt.Errorf("%w under %s", errInconclusive, s.kit.tool)
		}
		if err != nil {
			doubt = fmt.Errorf("%w (%s) %.300s", err, exit, exit.Stderr)
		}
		if !s.subject.Strict {
			t.defects = slices.DeleteFunc(t.defects, func(d defect) bool { return gravity[d.kind] >= gravity[event.PossiblyLost] })
		}
		seen.traces = append(seen.traces, t)
	}
	// An error stops its process, which may leave the others waiting for ever.
	if seen.has(defect.isError) {
		return seen, nil
	}
	return seen, doubt
}

func (s session) findings(ctx context.Context, seen observation) ([]Finding, error) {
	var findings []Finding
	for _, t := range seen.traces {
		if err := t.symbolise(ctx, s.work, seen.programs.Dir); err != nil {
			return nil, err
		}
		findings = append(findings, t.finding(s.subject.Files))
	}
	return findings, nil
}

// examine runs the Case, and again in detail if it cannot tell where a fault's memory came from.
func (s session) examine(ctx context.Context) ([]Finding, error) {
	var findings []Finding
	for _, detail := range []bool{false, true} {
		seen, err := s.observe(ctx, detail)
		if detail && (errors.Is(err, errInconclusive) || err == nil && !seen.has(func(defect) bool { return true })) {
			break // What the first run saw still happened.
		}
		if err != nil {
			return nil, err
		}
		if findings, err = s.findings(ctx, seen); err != nil {
			return nil, err
		}
		if !anyFault(findings, s.kit.tool.needsDetail) {
			break
		}
	}
	return findings, nil
}

func (t tool) needsDetail(fault event.Fault) bool {
	if t == valgrind {
		return fault.Kind == event.Uninitialised
	}
	// ASan's quick unwinder loses the callers of a library that allocates.
	return fault.Bytes > 0 && fault.AllocatedAt.File == ""
}

func anyFault(findings []Finding, match func(event.Fault) bool) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return slices.ContainsFunc(f.Faults, match) })
}
