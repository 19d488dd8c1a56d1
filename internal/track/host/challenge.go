package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/producers/publish"
	aixccevent "github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/challenge"
)

// Challenge is an AIxCC challenge, and the teams' PoVs and patches for it.
type Challenge struct {
	Common
	challenge.Paths
	// Entries, unless empty, is the folder of the teams' folders.
	Entries     string
	Environment Environment
}

// Challenge reads a challenge. The teams' folders are read as they are published.
func (h Host) Challenge(ctx context.Context, asked Challenge) (*Input, error) {
	in, err := h.newInput(aixccevent.Track, asked.Common, nil)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(asked.Entries); asked.Entries != "" && err != nil {
		return nil, fmt.Errorf("the entries must be a folder that has one for each team: %w", err)
	}
	c, err := h.readChallenge(ctx, asked)
	if err != nil {
		return nil, err
	}
	env, err := h.openEnvironment(ctx, asked.Environment)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	defer env.close()
	toolchain, err := env.toolchain(ctx)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	for _, id := range c.Absent {
		in.Problems.Add(id, errNoVulnFolder)
	}
	in.close = c.Close
	in.publish = func(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) error {
		packed, err := c.Pack(ctx, p.Blobs)
		if err != nil {
			return err
		}
		if env.Own {
			built, err := env.buildTask(ctx, p.Blobs, packed.Repo, packed.Tooling)
			if err != nil {
				return err
			} else if err := publishEnvironment(ctx, contest, built); err != nil {
				return err
			}
		}
		if err := c.Publish(ctx, packed, contest); err != nil {
			return err
		}
		settings := aixccevent.Evaluator{Kind: aixccevent.Local, Toolchain: toolchain}
		if err := contest.Set(ctx, aixccevent.KindEvaluator, settings); err != nil || asked.Entries == "" {
			return err
		}
		kept, err := c.PublishEntries(ctx, p.Blobs, contest, asked.Entries, &in.Problems)
		if len(kept) > 0 {
			h.warn("%s has no folder for %s, whose earlier entries still count; an empty folder withdraws them", asked.Entries, strings.Join(kept, ", "))
		}
		return err
	}
	return in.named(c.Task)
}

var errNoVulnFolder = errors.New("challenge.yaml lists it, but it has no folder in .aixcc/vulns")

func (h Host) readChallenge(ctx context.Context, asked Challenge) (*challenge.Challenge, error) {
	asked.Apart = append(h.Config.PrivateFolders(), asked.Entries)
	c, err := challenge.Read(ctx, asked.Paths)
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Warnings {
		h.warn("%s", warning)
	}
	if c.Delta {
		h.tell("%s", c.Origin)
	}
	return c, nil
}
