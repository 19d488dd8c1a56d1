// Package aixcc is the track of competitions in which teams find and patch vulnerabilities.
package aixcc

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/server/dashboard"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/ossfuzz"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/scantron"
	"github.com/scoreline/scoreline/tracks/aixcc/read/challenge"
	"github.com/scoreline/scoreline/tracks/aixcc/rules"
	"github.com/scoreline/scoreline/tracks/aixcc/web"
)

// New returns the track.
func New() track.Track {
	return track.Track{
		Spec:       rules.Spec(),
		Evaluators: []evaluator.Evaluator{ossfuzz.Evaluator(), scantron.Evaluator()},
		Commands: func(con *console.Console) []*cobra.Command {
			return []*cobra.Command{scoreAudit(con), scoreChallenge(con), replay(con)}
		},
		Uploads:   uploads,
		Presenter: live.Presenter{Charts: charts, WhileOpen: whileOpen},
		Web:       dashboard.Web{Files: web.Files},
		Check:     checker,
		Serve:     serve,
		Checkups:  []track.Checkup{{Name: "c", NeededFor: "the local evaluator", Examine: examineCompiler}},
		Settings:  []track.Setting{{Key: "evaluator", Usage: "local, scantron or none, for an AIxCC round", Choose: chooseEvaluator}},
		Exports: []track.Export{{
			Flag: "official", Usage: "write an AIxCC round's scores in the official tables' columns, to the folder FILE", Write: exportOfficial,
		}},
		Aim: track.Aim{PoV: findPoV},
	}
}

func checker(flags *pflag.FlagSet) track.Checker {
	var paths challenge.Paths
	declareChallengeFlags(flags, &paths.Tooling, &paths.Diff)
	return track.Checker{
		Recognises: func(path string) bool { return paths.Tooling != "" || challenge.Recognises(path) },
		Run:        func(ctx context.Context, c *host.Checking) error { return checkChallenge(ctx, c, paths) },
	}
}

func examineCompiler(ctx context.Context, h host.Host) (string, error) {
	box, err := h.Config.Sandbox()
	if err != nil { // the sandbox's own line says why
		return track.FindProgram("cc", "gcc libc6-dev")
	}
	found, err := ossfuzz.FindToolchain(ctx, box)
	if found.LibFuzzer {
		return found.Version + ", with libFuzzer", err
	}
	return found.Version + ", with no libFuzzer", err
}

// findPoV looks among every team's PoVs of the task, and the reference ones.
func findPoV(tasks []schemas.TaskResults, patch schemas.Submission, wanted string) (string, error) {
	if patch.Kind != kindPatch {
		return "", publish.Usagef("with --pov, --submission must be a patch")
	}
	povs := map[string]string{}
	for _, s := range schemas.Submissions(tasks) {
		if s.Kind == "pov" {
			povs[s.ID] = ""
		}
	}
	// A patch names each planted bug that it fixes, and the reference PoVs that survive it.
	for _, name := range slices.Concat(strings.Split(patch.Details["fixes"], ","), strings.Split(patch.Details["defeated_by"], ",")) {
		for vuln := range strings.SplitSeq(strings.TrimPrefix(name, "reference:"), "+") {
			if _, ofTeam := povs[vuln]; !ofTeam && vuln != "" && !strings.HasPrefix(vuln, "bug-") {
				povs["reference:"+vuln] = vuln
			}
		}
	}
	if _, known := povs[wanted]; !known && strings.HasPrefix(wanted, "reference:") {
		return wanted, nil // of a bug on which the patch is undecided
	}
	return lookup.Pick("PoV", wanted, povs)
}
