package lab

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/compat/autoscan"
	"github.com/scoreline/scoreline/tracks/lab/compat/buildservice"
	"github.com/scoreline/scoreline/tracks/lab/terminal"
)

const (
	// terminalKeyVariable has no flag, as other users can read a command line.
	terminalKeyVariable = "SCORELINE_TERMINAL_KEY"
	minTerminalKeyBytes = 16
	// autoscanSecretVariable holds the secret that a faculty's autOScan clients already send.
	autoscanSecretVariable = "SCORELINE_AUTOSCAN_SECRET"
)

// server has this track's routes.
type server struct {
	*route.Env
	// terminals is nil if they are off.
	terminals *terminal.Server
}

func serve(flags *pflag.FlagSet) route.Service {
	var terminals terminalOptions
	var bucket *blob.Keyed
	terminals.declare(flags)
	bucketURL := flags.String("autoscan", "", "answer autOScan's clients, with the assignments and zips of this folder or s3://bucket/prefix `URL`; their secret may be in $"+autoscanSecretVariable)
	prepare := func(ctx context.Context, config *deployment.Config, withAPI bool) (err error) {
		if *bucketURL != "" {
			config.Secrets = append(config.Secrets, *bucketURL)
			if bucket, err = blob.OpenKeyed(ctx, *bucketURL); err != nil {
				return publish.Usagef("--autoscan: %w", err)
			}
		}
		return terminals.settle(*config, withAPI)
	}
	start := func(env *route.Env) (offer route.Offer, err error) {
		s := &server{Env: env}
		if terminals.on {
			if s.terminals, err = terminals.open(env.Host.Config, env.Pipeline); err != nil {
				return offer, err
			}
			offer.Features, offer.Close = []string{"terminals"}, s.terminals.Close
		}
		secret := strings.TrimSpace(os.Getenv(autoscanSecretVariable))
		offer.Routes = slices.Concat(s.gradebookRoutes(), s.similarityRoutes(), s.failureRoutes(), s.terminalRoutes(), buildservice.Routes(env), autoscan.Routes(env, bucket, secret))
		return offer, nil
	}
	return route.Service{Prepare: prepare, Start: start}
}

// terminalOptions are those of `serve --terminals`.
type terminalOptions struct {
	on bool
	terminal.Settings
}

func (o *terminalOptions) declare(flags *pflag.FlagSet) {
	flags.BoolVar(&o.on, "terminals", false, "let organisers open shells on a copy of a lab submission")
	flags.IntVar(&o.Most, "terminal-limit", 5, "the `number` of terminals that may be open at once")
	flags.DurationVar(&o.Idle, "terminal-idle", 10*time.Minute, "the `time` that a terminal lasts with no input or output")
	flags.DurationVar(&o.Life, "terminal-life", 45*time.Minute, "the `time` that a terminal lasts in all")
	flags.DurationVar(&o.Linger, "terminal-linger", time.Minute, "the `time` that a terminal lasts with no pane")
	flags.StringSliceVar(&o.Origins, "terminal-origin", nil, "other `sites` whose pages may open a pane, such as https://grader.example.org")
}

func (o *terminalOptions) settle(config deployment.Config, withAPI bool) error {
	switch o.Key = os.Getenv(terminalKeyVariable); {
	case !o.on:
		return nil
	case config.Unconfined:
		return publish.Usagef("--terminals cannot be used with --no-sandbox")
	case !withAPI:
		return publish.Usagef("--terminals needs the %s stage", deployment.StageAPI)
	case o.Most < 1 || min(o.Idle, o.Life, o.Linger) <= 0:
		return publish.Usagef("--terminal-limit, --terminal-idle, --terminal-life and --terminal-linger must be above 0")
	case o.Key != "" && len(o.Key) < minTerminalKeyBytes:
		return publish.Usagef("%s must have at least %d bytes", terminalKeyVariable, minTerminalKeyBytes)
	}
	for _, pattern := range o.Origins {
		if _, err := path.Match(pattern, ""); err != nil {
			return publish.Usagef("--terminal-origin %q: %v", pattern, err)
		}
	}
	return nil
}

func (o *terminalOptions) open(config deployment.Config, p *deployment.Pipeline) (*terminal.Server, error) {
	box, err := config.Sandbox()
	if err != nil {
		return nil, fmt.Errorf("--terminals works only with a sandbox: %w", err)
	}
	return terminal.New(terminal.Config{
		Settings: o.Settings, Sandbox: box, Blobs: p.Blobs, Dir: filepath.Join(config.Data, "terminals"), Logger: config.Logger,
		Image: p.Image,
	})
}
