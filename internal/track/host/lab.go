package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/producers/publish"
	labevent "github.com/scoreline/scoreline/tracks/lab/event"
	labjudge "github.com/scoreline/scoreline/tracks/lab/judge"
	"github.com/scoreline/scoreline/tracks/lab/judge/memcheck"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// Lab is a programming lab, with any submissions to it.
type Lab struct {
	Common
	// Policy and Submissions are paths. Without the second, this only defines the lab.
	Policy, Submissions string
	// Memcheck, unless empty, is the checker to use in place of the policy's.
	Memcheck string
	// Roster and Times are paths of tables, and Zone that of the times.
	Roster, Times, Zone string
	Environment         Environment
}

// Lab reads a policy. The submissions are read as they are published.
func (h Host) Lab(l Lab) (*Input, error) {
	in, err := h.newInput(labevent.Track, l.Common, nil)
	if err != nil {
		return nil, err
	}
	if err := h.checkEnvironment(l.Environment); err != nil {
		return nil, err
	}
	policy, err := h.readPolicy(l.Policy)
	if err != nil {
		return nil, err
	}
	tables, err := l.readTables(policy)
	if err != nil {
		return nil, err
	}
	in.publish = func(ctx context.Context, p *deployment.Pipeline, contest *publish.Contest) error {
		env, err := h.openEnvironment(ctx, l.Environment)
		if err != nil {
			return err
		}
		defer env.close()
		if err := env.enterLab(ctx, l.Policy); err != nil {
			return err
		}
		assignment, err := h.packPolicy(ctx, policy, p.Blobs, l.Memcheck, env)
		if err != nil {
			return err
		}
		delivery, err := h.readClass(ctx, l.Submissions, assignment, p.Blobs)
		if delivery.Times = tables.times; err != nil {
			return err
		}
		if err := tables.checkNames(contest, assignment, delivery); err != nil {
			return err
		}
		if err := h.defineLab(ctx, contest, policy, assignment, env); err != nil {
			return err
		}
		if tables.roster != nil {
			if err := contest.Set(ctx, labevent.KindRoster, tables.roster); err != nil {
				return err
			}
		}
		in.Problems = delivery.Problems()
		return delivery.Publish(ctx, contest, policy.Name)
	}
	return in.named(policy.Name)
}

// DefineLab publishes a policy that has been read, and leaves the contest's rules alone.
func (h Host) DefineLab(ctx context.Context, contest *publish.Contest, blobs *blob.Store, policy *labpolicy.Policy) error {
	env, err := h.openEnvironment(ctx, Environment{})
	if err != nil {
		return err
	}
	defer env.close()
	assignment, err := h.packPolicy(ctx, policy, blobs, "", env)
	if err != nil {
		return err
	}
	return h.defineLab(ctx, contest, policy, assignment, env)
}

func (h Host) readPolicy(path string) (*labpolicy.Policy, error) {
	policy, err := labpolicy.Read(path)
	if err != nil {
		return nil, err
	}
	for _, warning := range policy.Warnings {
		h.warn("%s", warning)
	}
	return policy, nil
}

// enterLab makes the image of the Dockerfile beside a policy the environment's, if each task has its own.
func (e *environment) enterLab(ctx context.Context, policy string) (err error) {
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
	if e.image, err = e.build(ctx, dir, image.Defaults{}); err == nil {
		_, err = e.unpacked(ctx, e.image)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

// packPolicy stores a policy's files, and records the environment and its tools in it.
func (h Host) packPolicy(ctx context.Context, policy *labpolicy.Policy, blobs *blob.Store, mode string, env *environment) (labevent.Assignment, error) {
	assignment, err := policy.Pack(ctx, blobs)
	if err != nil {
		return assignment, err
	}
	box, err := env.sandbox()
	if err != nil {
		return assignment, err
	}
	recipe, family := &assignment.Recipe, ""
	recipe.Image, recipe.Unconfined = env.image, h.NoSandbox
	for i, language := range recipe.Languages {
		recipe.Languages[i].Toolchain = labjudge.Toolchain(ctx, box, language)
		if language.Family == "c++" || language.Family == "c" && family == "" {
			family = language.Family
		}
	}
	if language := recipe.Languages[0]; len(recipe.Languages) == 1 && language.Toolchain == "" {
		where := "this machine"
		if env.image != "" {
			where = "the image"
		}
		return assignment, fmt.Errorf("%s needs %s, which %s lacks", policy.Name, slices.Concat(language.Compile, language.Run)[0], where)
	}
	assignment.Checker, err = memcheck.Resolve(ctx, box, env.held[env.image], cmp.Or(mode, policy.Memcheck, "auto"), family)
	return assignment, err
}

// defineLab publishes an assignment.
func (h Host) defineLab(ctx context.Context, contest *publish.Contest, policy *labpolicy.Policy, assignment labevent.Assignment, env *environment) error {
	slot := labevent.AssignmentSlot(policy.Name)
	held, err := publish.Value[labevent.Assignment](contest, slot)
	if err == nil && policy.TimeMultiplier > 0 {
		c := &checking{Host: h, env: env}
		err = c.withPool(ctx, func() error { return c.calibrate(ctx, policy, &assignment, held.Calibration) })
	}
	if err != nil {
		return err
	}
	fact, err := publish.Fact(labevent.KindAssignment, assignment)
	if fact.Task, fact.Slot = policy.Name, slot; err != nil {
		return err
	}
	return contest.Publish(ctx, fact)
}
