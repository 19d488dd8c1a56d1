package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// Common is what can be chosen on every track.
type Common struct {
	// Contest, if empty, is named after the input.
	Contest string
	Rules   map[string]string
	// Force runs every job again, whatever is cached.
	Force bool
}

// Batch has been read and checked, and is ready to be published. It must be closed.
type Batch struct {
	Common
	Track string
	// Split is the one that it is for, on a track that has them.
	Split string
	// Problems are the parts that were left out. Publish and Review may add to them.
	Problems publish.Problems

	host Host
	// ForceIDs name the tasks and submissions whose jobs are to run again.
	ForceIDs []string
	// Unfit has the tasks that were published with no environment to run in.
	Unfit error
	// Publisher does the track's part of Publish. Reviewer and Closer, which may be nil, do that of Review and Close.
	Publisher func(context.Context, *deployment.Topics, *publish.Contest) error
	Reviewer  func(context.Context, *deployment.Pipeline, *schemas.Standings) error
	Closer    func() error
}

// NewBatch lays the chosen rules over any that were set some other way.
func (h Host) NewBatch(trackName string, common Common, rules map[string]string) (*Batch, error) {
	track, err := h.Config.Tracks.Find(trackName)
	if err != nil {
		return nil, err
	}
	set := map[string]string{}
	maps.Copy(set, rules)
	maps.Copy(set, common.Rules)
	if common.Rules, err = track.Chosen(set); err != nil {
		return nil, publish.Usagef("%w", err)
	}
	return &Batch{Common: common, Track: trackName, host: h}, nil
}

// Named gives the contest a name if it has none, and completes the Batch.
func (in *Batch) Named(name string) (*Batch, error) {
	in.Contest = cmp.Or(in.Contest, name)
	if err := schemas.CheckName(in.Contest); err != nil {
		return nil, errors.Join(publish.Usagef("the contest's name %w; give one with --contest", err), in.Close())
	}
	return in, nil
}

// Close frees what was kept of the files. Its error includes the tasks that cannot run.
func (in *Batch) Close() error {
	if in.Closer == nil {
		return in.Unfit
	}
	return errors.Join(in.Unfit, in.Closer())
}

// Publish appends all of it that is new, and returns once that is durable.
func (in *Batch) Publish(ctx context.Context, p *deployment.Topics) error {
	contest, err := p.Contest(ctx, in.Contest, in.Track)
	if err != nil {
		return err
	}
	if err := errors.Join(in.publishRules(ctx, contest), contest.Force(ctx, in.Force, in.ForceIDs...)); err != nil {
		return err
	}
	if err := in.Publisher(ctx, p, contest); err != nil {
		return err
	}
	return contest.Retry(ctx, "") // last, since the files may have mended the cause
}

// Review warns of what the main run's standings say of the input, once it has been scored.
func (in *Batch) Review(ctx context.Context, p *deployment.Pipeline, standings *schemas.Standings) error {
	if standings.Track != in.Track {
		return fmt.Errorf("the contest %q belongs to the %s track; choose another with --contest", in.Contest, standings.Track)
	}
	for _, warning := range standings.Warnings {
		in.host.Warn("%s", warning)
	}
	if in.Reviewer == nil {
		return nil
	}
	return in.Reviewer(ctx, p, standings)
}

// publishRules changes the rules that were given, and says so if there are scores that it changes.
func (in *Batch) publishRules(ctx context.Context, contest *publish.Contest) error {
	before, err := contest.View.Plan(schemas.MainRun)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(in.Rules)) {
		if was := before.Rules[name]; was != in.Rules[name] && len(contest.View.Runs()) > 0 {
			in.host.Tell("The rule %s changes from %s to %s", name, was, in.Rules[name])
		}
	}
	return contest.SetRules(ctx, in.Rules)
}

// Input is the arguments of one scoring.
type Input interface {
	// Read checks the files, and publishes nothing.
	Read(context.Context, Host) (*Batch, error)
}

// Large is an Input that may take as long to read as ClickHouse takes to start.
// If it says so, a command does both at once, and holds the data folder meanwhile.
type Large interface {
	Large() bool
}
