package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// versionScript names the version of the tool $0. One that does not know the
// option $1 is told apart from its other versions by a checksum.
const versionScript = `tool=$(command -v "$0") || exit
if text=$("$tool" "$1" 2>&1); then echo "$text"; else echo "$0 $(cksum <"$tool")"; fi`

// Toolchain returns the version of the language's compiler or interpreter, as
// the sandbox sees it, or "" if it has none.
func Toolchain(ctx context.Context, box *sandbox.Sandbox, language event.Language) string {
	line, _ := version(ctx, box.Run, language, box.InImage()) // one that cannot be asked counts as none
	return line
}

// toolOf names the language's compiler, or else its interpreter.
func toolOf(language event.Language) string {
	return slices.Concat(language.Compile, language.Run, []string{""})[0]
}

func version(ctx context.Context, run func(context.Context, sandbox.Spec) (sandbox.Result, error), language event.Language, inImage bool) (string, error) {
	option := "--version"
	if language.Family == java {
		option = "-J-fullversion" // answered without starting a virtual machine
	} else if toolOf(language) == "go" {
		option = "version"
	}
	tool := findTool(toolOf(language), inImage)
	result, err := run(ctx, sandbox.Spec{
		Mounts: tool.mounts, Processes: []sandbox.Process{{Args: []string{"sh", "-c", versionScript, tool.command, option}}},
	})
	if err != nil || !result.Exits[0].OK() {
		return "", err
	}
	line, _, _ := strings.Cut(strings.TrimSpace(string(result.Exits[0].Stdout)), "\n")
	return line, nil
}
