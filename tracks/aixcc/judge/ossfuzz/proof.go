package ossfuzz

import (
	"context"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// requireTools refuses a job whose key names other tools than the host's. An image's id stands for its own.
func (s session) requireTools(ctx context.Context, want event.Toolchain, p project) error {
	if s.Image().Dir != "" {
		return nil
	}
	tool, version, script := want.CC, want.Version, `$0 --version 2>/dev/null | head -n 1`
	if p.JVM {
		tool, version, script = "javac", want.Java, `text=$($0 -J-fullversion 2>&1) && echo "$text" | head -n 1`
	}
	return s.RequireTool(tool, version, func() (string, error) {
		result, err := s.Run(ctx, sandbox.Spec{Processes: []sandbox.Process{{Args: []string{"bash", "-c", script, tool}}}})
		if err != nil {
			return "", err
		}
		return endOf(result.Exits[0].Stdout), nil
	})
}

// proveTools returns an error if the tools that build and run a task fail on any program.
func (s session) proveTools(ctx context.Context, t target, src source) error {
	if src.JVM {
		return s.ProveTools(ctx, "java", "")
	}
	found, err := s.tools(ctx, t.Toolchain)
	if err != nil {
		return err
	}
	const sanitizer = " -fsanitize=address"
	if evaluator.MainLanguage(src.site(src.Repo), "c", "c++") == "c++" {
		return s.ProveTools(ctx, "c++", found.CXX+sanitizer)
	}
	return s.ProveTools(ctx, "c", found.CC+sanitizer)
}
