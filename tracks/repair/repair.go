// Package repair is the track of program-repair benchmarks.
package repair

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/server/dashboard"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/judge"
	"github.com/scoreline/scoreline/tracks/repair/read"
	"github.com/scoreline/scoreline/tracks/repair/rules"
	"github.com/scoreline/scoreline/tracks/repair/web"
)

// New returns the track.
func New() track.Track {
	return track.Track{
		Spec:       rules.Spec(),
		Evaluators: judge.Evaluators(),
		Commands:   func(con *console.Console) []*cobra.Command { return []*cobra.Command{scoreRepair(con)} },
		Uploads: upload.Taker{Take: take, Terms: read.Terms, Fields: []upload.Field{
			{Name: "replace", Usage: "put a repair patch in place of the entrant's patch of the same file name", Switch: true},
		}},
		Presenter: live.Presenter{Charts: charts},
		Web:       dashboard.Web{Files: web.Files},
		Check:     checker,
		Aim:       track.Aim{Content: func(patch schemas.Submission) string { return patch.Exhibits[0].Blob }},
	}
}

func checker(flags *pflag.FlagSet) track.Checker {
	var options read.Options
	declareBenchmarkFlags(flags, &options)
	return track.Checker{
		Recognises: func(string) bool { return true }, // reading it says what a benchmark needs
		Run:        func(ctx context.Context, c *host.Checking) error { return check(ctx, c, options) },
	}
}

func take(ctx context.Context, to upload.Target, s upload.Submission) (upload.Receipt, error) {
	r, err := to.Receipt(s, event.KindBug)
	if err != nil {
		return r, err
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return r, err
	}
	defer file.Close()
	patch := read.HandIn{Task: r.Task, Tool: s.Entrant, Name: filepath.Base(s.Path), Replace: s.Fields["replace"] != ""}
	if patch.Content, err = io.ReadAll(io.LimitReader(file, read.MaxPatchBytes+1)); err != nil { // Submit refuses the byte too many
		return r, err
	}
	r.Submission, err = read.Submit(ctx, to.Contest, to.Blobs, patch)
	return r, err
}

func declareBenchmarkFlags(flags *pflag.FlagSet, o *read.Options) {
	flags.StringSliceVar(&o.Bugs, "bugs", nil, "take only these `bugs`: subject/bug_id or an instance, a subject or repo, an id or a range of ids, separated by commas; or all")
	flags.StringVar(&o.Repos, "repos", "", "`folder` of git clones, named OWNER__NAME or NAME, that a data set's instances take their commits from")
	flags.StringVar(&o.Driver, "driver", "", "YAML `file` of commands (deploy, configure, build, test, verify, clean) to use in place of the scripts")
	flags.BoolVar(&o.Machine.Network, "setup-network", false, "open the network while the unpatched program is set up")
	flags.Float64Var(&o.TestSeconds, "test-timeout", 0, "`seconds` for each test, in place of the metadata's test_timeout, or for all of an instance's tests (default 1800)")
}

func scoreRepair(con *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair BENCHMARK [PATCHES...]",
		Short: "Score repair tools' patches on a Cerberus benchmark or a SWE-bench data set",
		Long: `Score repair tools' patches on a Cerberus benchmark's folder, or on a SWE-bench
data set in a .json, .jsonl or .parquet file. PATCHES is a folder of
<tool>/<subject>/<bug_id>/*, a SWE-bench predictions file, or "gold" for a data
set's own patches. Without patches, this only defines the tasks.
--bugs and --top hold until they are given again.`,
		Example: `  scoreline score repair examples/repair/tinybench examples/repair/patches
  scoreline score repair verified.parquet predictions.jsonl --environment own --report report.json`,
		Args: cobra.MinimumNArgs(1),
	}
	var r Input
	s := con.NewScorer(cmd, &r.Common, "the name of the benchmark's folder or file")
	declareBenchmarkFlags(cmd.Flags(), &r.Options)
	console.DeclareEnvironment(cmd.Flags(), &r.Environment)
	cmd.Flags().StringVar(&r.Report, "report", "", "write the SWE-bench harness's summary to this `file`; with several tools, one for each")
	top := cmd.Flags().String("top", "", "count only each tool's first `N` patches for a bug, or all (default: the contest's so far, or all)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if r.Top, _ = strconv.Atoi(*top); strings.EqualFold(*top, "all") {
			r.Top = -1
		} else if cmd.Flags().Changed("top") && r.Top < 1 {
			return publish.Usagef("--top must be at least 1, or all")
		}
		r.Benchmark, r.Patches = paths[0], paths[1:]
		return s.Run(cmd.Context(), &r)
	}
	return cmd
}
