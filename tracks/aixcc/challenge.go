package aixcc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/challenge"
)

// Challenge is an AIxCC challenge, and the teams' PoVs and patches for it.
type Challenge struct {
	host.Common
	challenge.Paths
	// Entries, unless empty, is the folder of the teams' folders.
	Entries     string
	Environment host.Environment
}

// Read reads a challenge. The teams' folders are read as they are published.
func (asked Challenge) Read(ctx context.Context, h host.Host) (*host.Batch, error) {
	in, err := h.NewBatch(event.Track, asked.Common, nil)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(asked.Entries); asked.Entries != "" && err != nil {
		return nil, fmt.Errorf("the entries must be a folder that has one for each team: %w", err)
	}
	c, err := readChallenge(ctx, h, asked)
	if err != nil {
		return nil, err
	}
	env, err := h.OpenEnvironment(ctx, asked.Environment)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	defer env.Close()
	toolchain, err := toolchainOf(ctx, env)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	for _, id := range c.Absent {
		in.Problems.Add(id, errNoVulnFolder)
	}
	in.Closer = c.Close
	in.Publisher = func(ctx context.Context, p *deployment.Topics, contest *publish.Contest) error {
		packed, err := c.Pack(ctx, p.Blobs)
		if err != nil {
			return err
		}
		if env.Own {
			built, err := buildTask(ctx, env, p.Blobs, packed.Repo, packed.Tooling)
			if err != nil {
				return err
			} else if err := publishEnvironment(ctx, contest, built); err != nil {
				return err
			}
		}
		if err := c.Publish(ctx, packed, contest); err != nil {
			return err
		}
		settings := event.Evaluator{Kind: event.Local, Toolchain: toolchain}
		if err := contest.Set(ctx, event.KindEvaluator, settings); err != nil || asked.Entries == "" {
			return err
		}
		kept, err := c.PublishEntries(ctx, p.Blobs, contest, asked.Entries, &in.Problems)
		if len(kept) > 0 {
			h.Warn("%s has no folder for %s, whose earlier entries still count; an empty folder withdraws them", asked.Entries, strings.Join(kept, ", "))
		}
		return err
	}
	return in.Named(c.Task)
}

var errNoVulnFolder = errors.New("challenge.yaml lists it, but it has no folder in .aixcc/vulns")

func readChallenge(ctx context.Context, h host.Host, asked Challenge) (*challenge.Challenge, error) {
	asked.Apart = append(h.Config.PrivateFolders(), asked.Entries)
	c, err := challenge.Read(ctx, asked.Paths)
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Warnings {
		h.Warn("%s", warning)
	}
	if c.Delta {
		h.Tell("%s", c.Origin)
	}
	return c, nil
}
