package judge

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// requireTools refuses a job whose key names other tools than the host's. An image's id stands for its own.
func requireTools(machine event.Machine) error {
	if machine.Image != "" || machine.RootFS != "" || machine.Toolchain == "" {
		return nil
	}
	if have := Toolchain(""); have != machine.Toolchain {
		return evaluator.OtherTools("the set of compilers and interpreters "+machine.Toolchain, have)
	}
	return nil
}

// proveTools returns an error if a step's failure may be due to the tools of the unpatched program's language.
func (s site) proveTools(ctx context.Context) error {
	if err := requireTools(s.program.Machine); err != nil {
		return err
	}
	languageOf := func(folder string) string {
		return evaluator.MainLanguage(filepath.Join(cmp.Or(s.dir, s.origin), folder), "c", "c++", "java", "python")
	}
	language := languageOf(s.workPath())
	if language == "" { // the deploy step did not get that far
		language = languageOf(s.setupPath())
	}
	return s.work.ProveTools(ctx, language, "")
}
