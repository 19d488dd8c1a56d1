// Package setup turns a policy and a class's work into facts, with the tools that this machine or an image has.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/judge"
	"github.com/scoreline/scoreline/tracks/lab/judge/memcheck"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// Input is a programming lab, with any submissions to it.
type Input struct {
	host.Common
	// Policy and Submissions are paths. Without the second, this only defines the lab.
	Policy, Submissions string
	// Memcheck, unless empty, is the checker to use in place of the policy's.
	Memcheck string
	// Roster and Times are paths of tables, and Zone that of the times.
	Roster, Times, Zone string
	Environment         host.Environment
}

// Read reads a policy. The submissions are read as they are published.
func (l Input) Read(_ context.Context, h host.Host) (*host.Batch, error) {
	in, err := h.NewBatch(event.Track, l.Common, nil)
	if err != nil {
		return nil, err
	}
	if err := h.CheckEnvironment(l.Environment); err != nil {
		return nil, err
	}
	policy, err := readPolicy(h, l.Policy)
	if err != nil {
		return nil, err
	}
	tables, err := l.readTables(h, policy)
	if err != nil {
		return nil, err
	}
	in.Publisher = func(ctx context.Context, p *deployment.Topics, contest *publish.Contest) error {
		env, err := h.OpenEnvironment(ctx, l.Environment)
		if err != nil {
			return err
		}
		defer env.Close()
		if err := enterLab(ctx, env, l.Policy); err != nil {
			return err
		}
		assignment, err := packPolicy(ctx, h, policy, p.Blobs, l.Memcheck, env)
		if err != nil {
			return err
		}
		tables, err := tables.in(contest)
		if err != nil {
			return err
		}
		course, err := read.CourseOf(contest, policy.Name, tables.roster, tables.zone)
		if err != nil {
			return err
		}
		delivery, err := readClass(ctx, h, l.Submissions, course, assignment, p.Blobs)
		if err != nil {
			return err
		}
		if err := tables.addTimes(contest, course, assignment, &delivery); err != nil {
			return err
		}
		if err := defineLab(ctx, h, contest, policy, assignment, env); err != nil {
			return err
		}
		if tables.roster != nil {
			if err := contest.Set(ctx, event.KindRoster, tables.roster); err != nil {
				return err
			}
		}
		for _, name := range slices.Sorted(maps.Keys(delivery.Works)) {
			for _, doubt := range delivery.Works[name].Doubts {
				h.Warn("%s: %s", name, doubt)
			}
		}
		in.Problems = delivery.Problems()
		return delivery.Publish(ctx, contest, policy.Name)
	}
	return in.Named(policy.Name)
}

// Define publishes a policy that has been read, and leaves the contest's rules alone.
func Define(ctx context.Context, h host.Host, contest *publish.Contest, blobs *blob.Store, policy *labpolicy.Policy) error {
	env, err := h.OpenEnvironment(ctx, host.Environment{})
	if err != nil {
		return err
	}
	defer env.Close()
	assignment, err := packPolicy(ctx, h, policy, blobs, "", env)
	if err != nil {
		return err
	}
	return defineLab(ctx, h, contest, policy, assignment, env)
}

func readPolicy(h host.Host, path string) (*labpolicy.Policy, error) {
	policy, err := labpolicy.Read(path)
	if err != nil {
		return nil, err
	}
	for _, warning := range policy.Warnings {
		h.Warn("%s", warning)
	}
	return policy, nil
}

// enterLab makes the image of the Dockerfile beside a policy the environment's, if each task has its own.
func enterLab(ctx context.Context, e *host.Runtime, policy string) (err error) {
	if !e.Own {
		return nil
	}
	dir := policy
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(filepath.Join(dir, "Dockerfile")); err != nil {
		return fmt.Errorf("--environment own needs a Dockerfile beside the policy; add one, or use --image: %w", err)
	}
	if e.ImageID, err = e.Build(ctx, dir, image.Defaults{}); err == nil {
		_, err = e.Unpacked(ctx, e.ImageID)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

// packPolicy stores a policy's files, and records the environment and its tools in it.
func packPolicy(ctx context.Context, h host.Host, policy *labpolicy.Policy, blobs *blob.Store, mode string, env *host.Runtime) (event.Assignment, error) {
	assignment, err := policy.Pack(ctx, blobs)
	if err != nil {
		return assignment, err
	}
	box, err := env.Sandbox()
	if err != nil {
		return assignment, err
	}
	recipe, family := &assignment.Recipe, ""
	recipe.Image, recipe.Unconfined = env.ImageID, h.Config.Unconfined
	for i, language := range recipe.Languages {
		recipe.Languages[i].Toolchain = judge.Toolchain(ctx, box, language)
		if language.Family == "c++" || language.Family == "c" && family == "" {
			family = language.Family
		}
	}
	if language := recipe.Languages[0]; len(recipe.Languages) == 1 && language.Toolchain == "" {
		where := "this machine"
		if env.ImageID != "" {
			where = "the image"
		}
		return assignment, fmt.Errorf("%s needs %s, which %s lacks", policy.Name, slices.Concat(language.Compile, language.Run)[0], where)
	}
	if policy.Units != nil {
		c := &host.Checking{Host: h, Env: env}
		if err := c.WithPool(ctx, func() error { return listUnitTests(ctx, c, policy, &assignment) }); err != nil {
			return assignment, err
		}
	}
	assignment.Checker, err = memcheck.Resolve(ctx, box, env.Files(), cmp.Or(mode, policy.Memcheck, "auto"), family)
	return assignment, err
}

// defineLab publishes an assignment.
func defineLab(ctx context.Context, h host.Host, contest *publish.Contest, policy *labpolicy.Policy, assignment event.Assignment, env *host.Runtime) error {
	slot := event.AssignmentSlot(policy.Name)
	held, err := publish.Value[event.Assignment](contest, slot)
	if err == nil && policy.TimeMultiplier > 0 {
		c := &host.Checking{Host: h, Env: env}
		err = c.WithPool(ctx, func() error { return calibrate(ctx, c, policy, &assignment, held.Calibration) })
	}
	if err != nil {
		return err
	}
	fact, err := publish.Fact(event.KindAssignment, assignment)
	if fact.Task, fact.Slot = policy.Name, slot; err != nil {
		return err
	}
	return contest.Publish(ctx, fact)
}
