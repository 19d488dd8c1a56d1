package ossfuzz

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/sandbox/dockerfile"
)

// contextDir is where the project's folder is shown to its Dockerfile's steps.
const contextDir = "/build-context"

// recipe is a project's Dockerfile, to be followed with no builder.
type recipe struct {
	steps []dockerfile.Step
	// env and workDir are those at its end. The second is "" if it sets none.
	env     []string
	workDir string
}

func readRecipe(folder string, env []string) (r recipe, err error) {
	r.env = env
	if text := readIn(folder, "Dockerfile"); text != nil {
		if r.steps, err = dockerfile.Steps(text, env); err != nil {
			return r, lasting("the task's %w", err)
		}
	}
	for _, step := range r.steps {
		if r.env = step.ImageEnv; step.Kind == dockerfile.WorkDir {
			r.workDir = step.WorkDir
		}
	}
	return r, nil
}

// arrangement turns a recipe's steps into calls of kit/arrange.sh, which prints "STEP why" for each that fails.
type arrangement struct {
	context fs.FS
	// confined is false if they can reach the host's files, and built means that the image has had its RUN steps.
	confined, built bool

	calls []string
	// skipped has, by step, what was left out of it. copied are the context's top-level names that a step took.
	skipped map[int]string
	copied  []string
}

// arrange runs the steps that only arrange files, with no network, and notes those that it passes over.
// A step that fails is one of them: it often needs what an earlier one would have downloaded.
func (s session) arrange(ctx context.Context, src *source, u unpacked, r recipe) error {
	_, absent := os.Stat(src.site("src/build.sh"))
	a := &arrangement{context: os.DirFS(u.folder), confined: s.Confined(), built: absent == nil, skipped: map[int]string{}}
	for i, step := range r.steps {
		a.add(i, step)
	}
	// What no step names is under /src too.
	entries, err := os.ReadDir(u.folder)
	for _, entry := range entries {
		if !slices.Contains(a.copied, entry.Name()) {
			a.calls = append(a.calls, shellquote.Join("cp", "-Rn", contextDir+"/"+entry.Name(), "/src/"))
		}
	}
	// This stands in for the clone that a step would make, and that later ones take files from.
	if slices.ContainsFunc(r.steps, func(step dockerfile.Step) bool { return step.Kind == dockerfile.Run }) && !a.built {
		err = errors.Join(err, tree.Remove(src.site(src.Repo)), tree.Copy(u.repo, src.site(src.Repo)))
	}
	if err := errors.Join(err, os.MkdirAll(src.site(src.Repo), 0o755)); err != nil {
		return err
	}
	show := func(folder, target string) sandbox.Mount {
		return sandbox.Mount{Source: src.site(folder), Target: target, Writable: true}
	}
	// Moving files takes little memory, and a build's share would have to be waited for.
	limits := scriptLimits
	limits.MemoryBytes = sandbox.DefaultMemoryBytes
	result, err := s.Run(ctx, sandbox.Spec{
		Mounts: append(src.mounts(show), show("root", homeDir), sandbox.Mount{Source: u.folder, Target: contextDir}), Home: homeDir, Limits: limits,
		Processes: []sandbox.Process{{Args: slices.Concat([]string{"bash", "-c", kitFile("arrange.sh"), "arrange.sh"}, a.calls)}},
	})
	if err != nil {
		return err
	}
	src.PassedOver = a.passedOver(r.steps, string(result.Exits[0].Stdout))
	return nil
}

func (a *arrangement) add(i int, step dockerfile.Step) {
	var commands string
	switch step.Kind {
	case dockerfile.Run:
		if a.built {
			return
		}
		var left []string
		if commands, left = onlyArranging(step, a.confined); left != nil {
			a.skipped[i] = "it runs " + strings.Join(left, ", ")
		}
	case dockerfile.Copy, dockerfile.Add:
		if commands = a.copying(i, step); !a.confined && !inSite(step.Target) {
			commands, a.skipped[i] = "", "it writes outside /src, with no sandbox"
		}
	case dockerfile.WorkDir:
		if inSite(step.WorkDir) {
			commands = ":"
		}
	}
	if commands != "" {
		a.calls = append(a.calls, shellquote.Join(slices.Concat([]string{"step", strconv.Itoa(i), step.WorkDir, commands}, step.Env)...))
	}
}

func (a *arrangement) copying(i int, step dockerfile.Step) string {
	if step.From != "" {
		a.skipped[i] = "it copies from " + step.From
		return ""
	}
	var commands []string
	for _, document := range step.Inline {
		commands = append(commands, shellquote.Join("write", document.Name, step.Target, document.Content))
	}
	for _, pattern := range step.Sources {
		matches, _ := fs.Glob(a.context, path.Join(".", path.Clean("/"+pattern))) // a bad pattern matches nothing
		if strings.Contains(pattern, "://") {
			a.skipped[i] = "it downloads"
		} else if matches == nil && !strings.ContainsAny(pattern, "*?[") {
			a.skipped[i] = "the tooling has no " + pattern
		}
		for _, match := range matches {
			top, _, _ := strings.Cut(match, "/")
			target := step.Target
			if len(matches) > 1 || len(step.Sources) > 1 {
				target = strings.TrimSuffix(target, "/") + "/"
			}
			a.copied, commands = append(a.copied, top), append(commands, shellquote.Join(strings.ToLower(step.Kind), contextDir+"/"+match, target))
		}
	}
	return strings.Join(commands, " && ")
}

func (a *arrangement) passedOver(steps []dockerfile.Step, output string) (lines []string) {
	for line := range strings.Lines(output) {
		number, why, _ := strings.Cut(strings.TrimSpace(line), " ")
		if i, err := strconv.Atoi(number); err == nil && a.skipped[i] == "" {
			a.skipped[i] = "it failed: " + why
		}
	}
	for i, step := range steps {
		if why := a.skipped[i]; why != "" {
			lines = append(lines, strings.ToValidUTF8(fmt.Sprintf("line %d: %.160s (%.160s)", step.Line, step.Text, why), "?"))
		}
	}
	return lines
}
