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

// Input has been read and checked, and is ready to be published. It must be closed.
type Input struct {
	Common
	Track string
	// Split is the one that it is for, on a track that has them.
	Split string
	// Problems are the parts that were left out. Publish and Review may add to them.
	Problems publish.Problems

	host Host
	// forceIDs name the tasks and submissions whose jobs are to run again.
	forceIDs []string
	// unfit has the tasks that were published with no environment to run in.
	unfit   error
	publish func(context.Context, *deployment.Pipeline, *publish.Contest) error
	review  func(context.Context, *deployment.Pipeline, *schemas.Standings) error
	close   func() error
}

// newInput lays the chosen rules over any that were set some other way.
func (h Host) newInput(trackName string, common Common, rules map[string]string) (*Input, error) {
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
	return &Input{Common: common, Track: trackName, host: h}, nil
}

// named gives the contest a name if it has none, and completes the Input.
func (in *Input) named(name string) (*Input, error) {
	in.Contest = cmp.Or(in.Contest, name)
	if err := schemas.CheckName(in.Contest); err != nil {
		return nil, errors.Join(publish.Usagef("the contest's name %w; give one with --contest", err), in.Close())
	}
	return in, nil
}

// Close frees what was kept of the files. Its error includes the tasks that cannot run.
func (in *Input) Close() error {
	if in.close == nil {
		return in.unfit
	}
	return errors.Join(in.unfit, in.close())
}

// Publish appends all of it that is new, and returns once that is durable.
func (in *Input) Publish(ctx context.Context, p *deployment.Pipeline) error {
	contest, err := p.Contest(ctx, in.Contest, in.Track)
	if err != nil {
		return err
	}
	if err := errors.Join(in.publishRules(ctx, contest), contest.Force(ctx, in.Force, in.forceIDs...)); err != nil {
		return err
	}
	if err := in.publish(ctx, p, contest); err != nil {
		return err
	}
	return contest.Retry(ctx, "") // last, since the files may have mended the cause
}

// Review warns of what the main run's standings say of the input, once it has been scored.
func (in *Input) Review(ctx context.Context, p *deployment.Pipeline, standings *schemas.Standings) error {
	if standings.Track != in.Track {
		return fmt.Errorf("the contest %q belongs to the %s track; choose another with --contest", in.Contest, standings.Track)
	}
	for _, warning := range standings.Warnings {
		in.host.warn("%s", warning)
	}
	if in.review == nil {
		return nil
	}
	return in.review(ctx, p, standings)
}

// publishRules changes the rules that were given, and says so if there are scores that it changes.
func (in *Input) publishRules(ctx context.Context, contest *publish.Contest) error {
	before, err := contest.View.Plan(schemas.MainRun)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(in.Rules)) {
		if was := before.Rules[name]; was != in.Rules[name] && len(contest.View.Runs()) > 0 {
			in.host.tell("The rule %s changes from %s to %s", name, was, in.Rules[name])
		}
	}
	return contest.SetRules(ctx, in.Rules)
}
