package scoreline

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc"
	"github.com/scoreline/scoreline/tracks/aixcc/read/challenge"
	"github.com/scoreline/scoreline/tracks/lab/setup"
	"github.com/scoreline/scoreline/tracks/predictions"
	"github.com/scoreline/scoreline/tracks/repair"
	repairread "github.com/scoreline/scoreline/tracks/repair/read"
)

// Request is what to score. Its fields, and those of its Input, mean what the
// arguments and flags of `scoreline score` do.
type Request struct {
	Input Input
	// Contest, if empty, is named after the input.
	Contest string
	Rules   map[string]string
	// Environment says where the jobs run. Predictions have no use for it.
	Environment Environment
	// Progress, unless nil, is called while jobs are open.
	Progress func(Progress)
}

// Environment has the flags --image, --rootfs, --environment own, --offline and --base. The zero value means the host's tools.
type Environment struct {
	Image, RootFS string
	Own, Offline  bool
	// Bases are stand-ins for images, each as NAME=REF.
	Bases []string
}

// Progress counts the jobs known so far. Their verdicts can call for more.
type Progress struct{ Done, Open int }

// Input is a Lab, an Audit, a Challenge, a Repair or Predictions.
type Input interface {
	read(context.Context, host.Host, host.Common, host.Environment) (*host.Batch, error)
}

// Lab is a programming lab. All but Memcheck are paths, and only Policy is needed.
type Lab struct{ Policy, Submissions, Roster, Times, Memcheck string }

func (l Lab) read(ctx context.Context, h host.Host, common host.Common, env host.Environment) (*host.Batch, error) {
	return setup.Input{Common: common, Environment: env, Policy: l.Policy, Submissions: l.Submissions, Roster: l.Roster, Times: l.Times, Memcheck: l.Memcheck}.Read(ctx, h)
}

// Audit is an AIxCC round. Logs and Verdicts are paths.
type Audit struct {
	Logs                                []string
	Round, Verdicts, Objects, Evaluator string
}

func (a Audit) read(ctx context.Context, h host.Host, common host.Common, env host.Environment) (*host.Batch, error) {
	return aixcc.Audit{
		Common: common, Environment: env, Logs: a.Logs, Stdin: strings.NewReader(""), Round: a.Round, Verdicts: a.Verdicts, Objects: a.Objects, Evaluator: a.Evaluator,
	}.Read(ctx, h)
}

// Challenge is an AIxCC challenge, and teams' PoVs and patches. All are paths, and Source and Tooling are needed.
type Challenge struct{ Source, Entries, Tooling, Diff string }

func (c Challenge) read(ctx context.Context, h host.Host, common host.Common, env host.Environment) (*host.Batch, error) {
	return aixcc.Challenge{Common: common, Environment: env, Entries: c.Entries, Paths: challenge.Paths{Source: c.Source, Tooling: c.Tooling, Diff: c.Diff}}.Read(ctx, h)
}

// Repair is a Cerberus benchmark or a SWE-bench data set. All but Bugs and Top are paths, and
// the patches "gold" are a data set's own. A contest keeps its Bugs and Top until others are
// given; the bug "all" and a negative Top lift them.
type Repair struct {
	Benchmark, Patches string
	Bugs               []string
	Top                int
	// MorePatches are scored along with Patches.
	MorePatches   []string
	Repos, Report string
}

func (r Repair) read(ctx context.Context, h host.Host, common host.Common, env host.Environment) (*host.Batch, error) {
	patches := r.MorePatches
	if r.Patches != "" {
		patches = append([]string{r.Patches}, patches...)
	}
	return repair.Input{
		Common: common, Environment: env, Benchmark: r.Benchmark, Patches: patches, Top: r.Top, Report: r.Report, Options: repairread.Options{Bugs: r.Bugs, Repos: r.Repos},
	}.Read(ctx, h)
}

// Predictions are prediction files and their labels. Labels and Files are paths.
type Predictions struct {
	Labels                       string
	Files                        []string
	Metric, Task, Split, Entrant string
}

func (p Predictions) read(ctx context.Context, h host.Host, common host.Common, _ host.Environment) (*host.Batch, error) {
	return predictions.Input{Common: common, Labels: p.Labels, Files: p.Files, Metric: p.Metric, Task: p.Task, Split: p.Split, Entrant: p.Entrant}.Read(ctx, h)
}

// Score publishes the input, waits until no job is open, and returns the main
// run's standings. Parts of the input that could not be used are among their Warnings.
func (p *Pipeline) Score(ctx context.Context, request Request) (*Standings, error) {
	if request.Input == nil {
		return nil, errors.New("scoreline: the request has no Input")
	}
	return within(ctx, p, func(ctx context.Context) (*Standings, error) {
		in, err := request.Input.read(ctx, p.host, host.Common{Contest: request.Contest, Rules: request.Rules}, host.Environment(request.Environment))
		if err != nil {
			return nil, err
		}
		p.publishing.Lock()
		err = errors.Join(in.Publish(ctx, p.open.Topics), in.Close())
		if p.publishing.Unlock(); err != nil {
			return nil, err
		}
		wait := deployment.WaitRequest{Contest: in.Contest}
		if request.Progress != nil {
			wait.Progress = func(jobs schemas.JobCounts) {
				request.Progress(Progress{Done: jobs.Done + jobs.Errored, Open: jobs.Open})
			}
		}
		if err := p.open.Await(ctx, wait); err != nil {
			return nil, err
		}
		board, err := p.open.Store.Board(ctx, in.Contest, schemas.MainRun, in.Split)
		if err != nil {
			return nil, err
		} else if err := in.Review(ctx, p.open, board); err != nil {
			return nil, err
		}
		standings := standingsOf(in.Contest, board)
		if in.Problems.Count > 0 {
			standings.Warnings = append(standings.Warnings, fmt.Sprintf("parts of the input were left out:%s", in.Problems))
		}
		return standings, nil
	})
}
