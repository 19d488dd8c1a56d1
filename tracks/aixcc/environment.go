package aixcc

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/ossfuzz"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
)

// toolchainOf says where a round's local jobs run.
func toolchainOf(ctx context.Context, e *host.Runtime) (event.Toolchain, error) {
	box, err := e.Sandbox()
	if err != nil || !e.OnHost() {
		return event.Toolchain{Image: event.Hash(e.ImageID), Own: e.Own}, err
	}
	found, err := ossfuzz.FindToolchain(ctx, box)
	found.Unconfined = e.Host.Config.Unconfined
	return found, err
}

// standInDefaults are what a task's Dockerfile takes for granted of OSS-Fuzz's base images.
var standInDefaults = image.Defaults{Env: []string{"SRC=/src", "OUT=/out", "WORK=/work", "DEBIAN_FRONTEND=noninteractive"}, WorkDir: "/src"}

// buildTask builds the Dockerfile that a task's source picks from its tooling.
func buildTask(ctx context.Context, e *host.Runtime, blobs *blob.Store, repo, tooling event.Hash) (_ event.Environment, err error) {
	built := event.Environment{Repo: repo, Tooling: tooling}
	temp, err := scratch.NewFolder("tooling")
	if err != nil {
		return built, err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	folder, err := ossfuzz.ProjectFolder(ctx, blobs, repo, tooling, temp.Path)
	if err != nil {
		return built, err
	}
	id, err := e.Build(ctx, folder, standInDefaults)
	if built.Image = event.Hash(id); errors.Is(err, os.ErrNotExist) && !exists(folder+"/Dockerfile") {
		err = errors.New("its project in the fuzz tooling has no Dockerfile; leave out --environment own, or name an image with --image")
	}
	return built, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func publishEnvironment(ctx context.Context, contest *publish.Contest, built event.Environment) error {
	return contest.Put(ctx, schemas.Fact{Kind: event.KindEnvironment, Slot: built.Slot()}, built)
}

// objects copies a round's archived files and, with --environment own, builds each task's image of them.
// One Dockerfile that fails holds up only its own task's jobs, and is the command's error in the end.
func (s *auditing) objects(to *blob.Store, contest *publish.Contest) *auditlog.Objects {
	objects := &auditlog.Objects{From: s.archive, To: to}
	if s.archive == nil { // the contest's files are there from an earlier command
		objects.From = to
	}
	if s.chosen == nil || !s.chosen.Toolchain.Own {
		return objects
	}
	objects.Prepare = func(ctx context.Context, task string, repo, tooling event.Hash) error {
		built, err := buildTask(ctx, s.env, to, repo, tooling)
		if err == nil {
			return publishEnvironment(ctx, contest, built)
		} else if ctx.Err() != nil || errors.Is(err, image.ErrNoBuilder) {
			return err
		}
		built.Problem = "its image cannot be built: " + err.Error()
		s.in.Unfit = errors.Join(s.in.Unfit, fmt.Errorf("task %s: %s", task, built.Problem))
		// An image that was built before is as good as it was.
		if held, err := publish.Value[event.Environment](contest, built.Slot()); err != nil || held.Image != "" {
			return err
		}
		return publishEnvironment(ctx, contest, built)
	}
	return objects
}

// copiesObjects reports whether there is anything for objects to do.
func (s *auditing) copiesObjects() bool { return s.archive != nil || s.Own }
