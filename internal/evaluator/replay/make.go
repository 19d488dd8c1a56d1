package replay

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// making is a run of make, with the first of the build's files that it read, and the steps that it ran.
type making struct {
	*step
	makefile string
	steps    []*step
}

// askMake fills Timed. A changed file is newer than those that came with it, so make may run a rule
// that the recorded build never did. Only make's own list of rules shows that.
func (r *recording) askMake(ctx context.Context, work *evaluator.Work, like sandbox.Spec, makes []*making) error {
	if len(makes) == 0 {
		return nil
	}
	spec, _, err := r.branch(work, like)
	if err != nil {
		return err
	}
	scratch, err := work.Scratch()
	if err != nil {
		return err
	}
	var script strings.Builder
	asked := map[string]bool{}
	for _, m := range makes {
		if r.base(m.makefile) == absent && slices.ContainsFunc(m.steps, func(s *step) bool { return slices.Contains(r.Steps, s) }) {
			return cannot("the build removes its makefile %s", m.makefile)
		}
		if key := quote(m.Dir) + quote(m.Args...); !asked[key] {
			asked[key] = true
			env := slices.DeleteFunc(slices.Clone(r.Envs[m.Env]), func(v string) bool { return strings.HasPrefix(v, "LC_ALL=") })
			// It stops at the first goal, which has no rule, and prints the rules that it has.
			fmt.Fprintf(&script, "cd %s && %s 2>/dev/null | grep -v '^[#\t]' >>%s/rules\n", quote(m.Dir),
				quote(slices.Concat([]string{"env", "-i", "LC_ALL=C"}, env, []string{m.Program, "-pqS", "no such goal"}, m.Args[1:])...), runDir)
		}
	}
	if err := os.WriteFile(filepath.Join(scratch, "script"), []byte(script.String()+"touch "+runDir+"/rules\n"), 0o644); err != nil {
		return err
	}
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: scratch, Target: runDir, Writable: true})
	spec.Processes = []sandbox.Process{{Args: []string{"sh", runDir + "/script"}}}
	result, err := work.Run(ctx, spec)
	if err != nil {
		return err
	}
	rules, err := os.ReadFile(filepath.Join(scratch, "rules"))
	if err != nil || !result.Exits[0].OK() {
		return cannot("make does not list its rules")
	}
	return r.noteRules(string(rules))
}

// noteRules goes by base names, since make may look for a file in many folders.
func (r *recording) noteRules(rules string) error {
	shipped := map[string]bool{}
	for _, target := range r.Folders {
		root := r.onHost(target)
		err := filepath.WalkDir(root, func(host string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() && len(r.History[target+host[len(root):]]) < 2 {
				shipped[d.Name()] = true
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	r.Timed = map[string]bool{}
	for line := range strings.Lines(rules) {
		target, needs, _ := strings.Cut(line, ":")
		if strings.Contains(line, "=") || !shipped[path.Base(target)] {
			continue
		}
		for need := range strings.FieldsSeq(strings.TrimPrefix(needs, ":")) {
			r.Timed[path.Base(need)] = true
		}
	}
	return nil
}
