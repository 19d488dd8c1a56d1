package judge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	acceptStatus            = 42
	rejectStatus            = 43
	defaultValidatorSeconds = 60
	validatorBuildSeconds   = 300
	judgeDir                = "/run/judge"
	nextPass                = "nextpass.in"
)

// ruling is what a custom validator said.
type ruling struct {
	accepted bool
	// first means that an interactive validator ended before the program.
	first bool
	// fault is set if the validator broke its protocol.
	fault                     error
	teamMessage, judgeMessage []byte
	score, multiplier         *float64
	// feedback is the folder that it wrote in. With again, it wants another pass, on nextInput.
	feedback  string
	again     bool
	nextInput []byte
}

func (t *trial) takeRuling(ctx context.Context, h *hearing, r *ruling) (err error) {
	if r.fault != nil {
		return evaluator.Lasting(r.fault)
	}
	t.ruled, h.Verdict, h.Matched, h.score, h.multiplier = r, event.Pass, &r.accepted, r.score, r.multiplier
	if h.reason = string(bytes.TrimSpace(r.teamMessage)); !r.accepted {
		h.rule(event.WrongOutput, "the validator rejects the output%s", after(": ", h.reason))
	}
	h.JudgeMessage, err = keep(ctx, t.work, r.judgeMessage)
	return err
}

// buildValidator returns the folder to show at boxDir, and how to start what is in it.
func buildValidator(ctx context.Context, work *evaluator.Work, v *event.Validator) (box string, start sandbox.Process, err error) {
	source, err := openFolder(ctx, work, v.Source)
	if err != nil {
		return "", start, err
	}
	if source.has("build") || source.has("run") {
		box, err = work.Shared(ctx, []string{"lab validator", v.Source}, func(dir string) error { return runBuildScript(ctx, work, source, dir) })
		return box, sandbox.Process{Args: []string{sourceDir + "/run"}, Dir: sourceDir}, err
	}
	p, err := openProject(ctx, work, v.Source, event.Recipe{Languages: v.Languages, CompileSeconds: validatorBuildSeconds})
	if err != nil {
		return "", start, err
	}
	if p.absent != "" {
		return "", start, evaluator.Lasting(errors.New("the validator has no run script, and no source in a known language"))
	}
	var how plan
	if p.native() {
		how.Flags = []string{"-O2", "-lm"}
	}
	b, err := p.build(ctx, how)
	if err != nil {
		return "", start, err
	}
	if reason := cmp.Or(b.Report.Reason, p.unrunnable(b, nil)); reason != "" {
		return "", start, evaluator.Lasting(fmt.Errorf("the validator does not build: %s", reason))
	}
	return b.box, sandbox.Process{Args: p.runCommand(0, p.programs[0]), Env: p.runEnv(), Dir: sourceDir}, nil
}

func runBuildScript(ctx context.Context, work *evaluator.Work, source folder, box string) error {
	src := hostPath(box, sourceDir)
	if err := source.copyOver(src); err != nil {
		return err
	}
	// A zip, or a checkout on Windows, loses the scripts' mode and changes their line ends.
	for _, name := range slices.DeleteFunc([]string{"build", "run"}, func(name string) bool { return !source.has(name) }) {
		script, err := source.read(name)
		if bytes.HasPrefix(script, []byte("#!")) {
			script = bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n"))
		}
		if err := errors.Join(err, put(src, name, script, 0o755)); err != nil {
			return err
		}
	}
	if source.has("build") {
		result, err := work.Run(ctx, sandbox.Spec{
			Mounts:    []sandbox.Mount{{Source: box, Target: boxDir, Writable: true}},
			Limits:    sandbox.Limits{CPU: seconds(validatorBuildSeconds), OutputBytes: logBytes, TrimOutput: true},
			Processes: []sandbox.Process{{Args: []string{"env", "./build"}, Dir: sourceDir, MergeOutput: true}},
		})
		if err != nil {
			return err
		}
		if exit := result.Exits[0]; !exit.OK() {
			return evaluator.Lasting(fmt.Errorf("the validator's build script fails (%s): %s", exit, exit.Stdout))
		}
	}
	return publish(box)
}

// sitting is one run of a validator, in a sandbox of its own so that the program never sees the answer.
type sitting struct {
	spec      sandbox.Spec
	dir       string
	validator *event.Validator
}

func (t *trial) convene(ctx context.Context, part event.Process, answer string) (s sitting, err error) {
	v := part.Match.Validator
	box, start, err := buildValidator(ctx, t.work, v)
	if err != nil {
		return s, err
	}
	if s.dir, err = t.work.Scratch(); err != nil {
		return s, err
	}
	for name, hash := range map[string]string{"in": part.Stdin, "ans": answer} {
		var content []byte
		if hash != "" {
			content, err = t.work.Blobs.Bytes(ctx, hash)
		}
		if err := errors.Join(err, put(s.dir, name, content, 0o644)); err != nil {
			return s, err
		}
	}
	start.Args = slices.Concat(start.Args, []string{judgeDir + "/in", judgeDir + "/ans", judgeDir + "/feedback/"}, part.Match.Flags)
	s.validator, s.spec = v, sandbox.Spec{
		Mounts:    []sandbox.Mount{{Source: box, Target: boxDir}, {Source: s.dir, Target: judgeDir, Writable: true}},
		Limits:    sandbox.Limits{CPU: seconds(cmp.Or(v.Seconds, defaultValidatorSeconds)), OutputBytes: logBytes, TrimOutput: true},
		Processes: []sandbox.Process{start},
	}
	feedback := filepath.Join(s.dir, "feedback")
	if t.feedback == "" {
		return s, os.Mkdir(feedback, 0o755)
	}
	// It is copied, since a pass is played again to trace a crash or to check memory.
	return s, errors.Join(os.CopyFS(feedback, os.DirFS(t.feedback)), os.Remove(filepath.Join(feedback, nextPass)))
}

func (s sitting) run(ctx context.Context, work *evaluator.Work) (*ruling, error) {
	result, err := work.Run(ctx, s.spec)
	if err != nil {
		return nil, fmt.Errorf("run the validator: %w", err)
	}
	feedback := func(name string, limit int64) ([]byte, bool) {
		content, found, failed := readLeft(s.dir, "feedback/"+name, limit)
		err = errors.Join(err, failed)
		return content, found
	}
	exit := result.Exits[0]
	r := &ruling{feedback: filepath.Join(s.dir, "feedback")}
	r.teamMessage, _ = feedback("teammessage.txt", logBytes)
	r.judgeMessage, _ = feedback("judgemessage.txt", logBytes)
	if exit.Exceeded != "" || exit.Code != acceptStatus && exit.Code != rejectStatus {
		r.fault = fmt.Errorf("the validator must exit with status 42 or 43, but ended: %s%s", exit, after(": ", oneLine(lastLine(exit.Stderr))))
		return r, err
	}
	if r.accepted = exit.Code == acceptStatus; r.accepted && s.validator.Passes > 0 {
		r.nextInput, r.again = feedback(nextPass, fileBytes)
	}
	if len(r.nextInput) > fileBytes {
		r.fault = fmt.Errorf("the validator's %s is larger than %s", nextPass, size(fileBytes))
	}
	if r.accepted && !r.again && (s.validator.Scores || s.validator.MayScore) {
		r.fault = r.readScore(s.validator, feedback)
	}
	return r, err
}

func (r *ruling) readScore(v *event.Validator, feedback func(name string, limit int64) ([]byte, bool)) (fault error) {
	number := func(name string, needed bool, least, most float64) *float64 {
		content, found := feedback(name, logBytes)
		if !found && !needed {
			return nil
		}
		n, err := strconv.ParseFloat(strings.TrimSpace(string(content)), 64)
		if err != nil || math.IsNaN(n) || n < least || n > most {
			fault = fmt.Errorf("the validator accepted, but its %s holds no number that is allowed there: %q", name, oneLine(string(content)))
		}
		return &n
	}
	if v.Scores {
		r.score = number("score.txt", true, -math.MaxFloat64, math.MaxFloat64)
		return fault
	}
	r.score, r.multiplier = number("score.txt", false, 0, math.MaxFloat64), number("score_multiplier.txt", false, 0, 1)
	if r.score != nil && r.multiplier != nil {
		return errors.New("the validator wrote both score.txt and score_multiplier.txt")
	}
	return fault
}

// answers has one empty answer for a test that has none.
func answers(part event.Process) []string {
	if len(part.Expected) == 0 {
		return []string{""}
	}
	return part.Expected
}

// validate asks about each answer in turn, until one is not rejected.
func (t *trial) validate(ctx context.Context, part event.Process, output []byte) (r *ruling, err error) {
	for _, answer := range answers(part) {
		s, err := t.convene(ctx, part, answer)
		if err != nil {
			return nil, err
		}
		if err := put(s.dir, "output", output, 0o644); err != nil {
			return nil, err
		}
		s.spec.Processes[0].Stdin = filepath.Join(s.dir, "output")
		if r, err = s.run(ctx, t.work); err != nil || r.accepted || r.fault != nil {
			return r, err
		}
	}
	return r, nil
}
