package host

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/sandbox/image"
	"github.com/scoreline/scoreline/producers/publish"
)

// Environment says where jobs run. The zero value means the host's tools.
type Environment struct {
	// Image is a name in a registry, oci:DIR[:TAG] or docker-archive:FILE, and RootFS an unpacked file system.
	Image, RootFS string
	// Own gives each task its own environment, and Offline forbids contact with a registry.
	Own, Offline bool
	// Bases are stand-ins for images, each as NAME=REF.
	Bases []string
}

// onHost reports whether jobs use the host's tools.
func (e Environment) onHost() bool {
	return e.Image == "" && !e.Own && (e.RootFS == "" || filepath.Clean(e.RootFS) == "/")
}

// checkEnvironment finds the flags that contradict each other. It opens nothing.
func (h Host) checkEnvironment(e Environment) error {
	switch {
	case e.Image != "" && e.RootFS != "":
		return publish.Usagef("--image cannot go with --rootfs; choose one")
	case e.Own && (e.Image != "" || e.RootFS != ""):
		return publish.Usagef("--environment own cannot go with --image or --rootfs; to replace a task's base, use --base NAME=REF")
	case h.NoSandbox && (!e.onHost() || e.RootFS != ""):
		return publish.Usagef("--image, --rootfs and --environment own need the sandbox, so they cannot go with --no-sandbox")
	}
	if _, err := image.ParseBases(e.Bases); err != nil {
		return publish.Usagef("--base: %w", err)
	}
	return nil
}

// environment is an Environment that is ready for use. It must be closed, and is for one goroutine.
type environment struct {
	Environment
	// image is the id of the one from --image or --rootfs, and empty without those.
	image string

	host Host
	// These three are zero on the host.
	places deployment.ImagePlaces
	store  *image.Store
	cache  *evaluator.Pool

	// held has the images that the cache may not drop before close.
	held     map[string]sandbox.Image
	releases []func()
}

// openEnvironment fetches and unpacks the image that e names, so that what is wrong
// with it shows before anything is published. On the host it touches nothing.
func (h Host) openEnvironment(ctx context.Context, e Environment) (*environment, error) {
	env := &environment{Environment: e, host: h, held: map[string]sandbox.Image{"": {}}}
	if err := h.checkEnvironment(e); err != nil {
		return nil, err
	}
	if len(e.Bases) > 0 && !e.Own && e.Image == "" {
		h.warn("--base has no effect without --environment own or --image")
	}
	if e.onHost() {
		return env, nil
	}
	bases, err := image.ParseBases(e.Bases)
	if err != nil {
		return nil, err
	}
	if env.places, err = h.Config.OpenImages(ctx); err != nil {
		return nil, err
	}
	env.store = &image.Store{Blobs: env.places.Blobs, Dir: env.places.Notes, Private: h.Config.Data, Bases: bases, Offline: e.Offline, Progress: h.Config.Progress}
	env.cache = evaluator.NewPool(evaluator.Config{Dir: env.places.Builds, Blobs: env.places.Blobs})
	switch {
	case e.Image != "":
		if env.image, err = env.store.Fetch(ctx, e.Image); err != nil {
			return nil, err
		}
	case e.RootFS != "":
		if env.image, err = env.store.Folder(ctx, e.RootFS); err != nil {
			return nil, fmt.Errorf("--rootfs %s: %w", e.RootFS, err)
		}
	}
	if _, err := env.unpacked(ctx, env.image); err != nil {
		return nil, fmt.Errorf("image %s: %w", e.Image+e.RootFS, err)
	}
	return env, nil
}

// close lets the cache drop the images that were held.
func (e *environment) close() {
	for _, release := range e.releases {
		release()
	}
	e.releases, e.held = nil, map[string]sandbox.Image{"": {}}
}

// unpacked returns the files of a stored image, which stay until close. No id gives the zero Image.
func (e *environment) unpacked(ctx context.Context, id string) (sandbox.Image, error) {
	if files, held := e.held[id]; held {
		return files, nil
	}
	files, release, err := e.cache.Image(ctx, id, e.host.Config.Progress)
	if err == nil {
		e.held[id], e.releases = files, append(e.releases, release)
	}
	return files, err
}

// sandbox runs programs in the environment's image, or on the host if it has none.
func (e *environment) sandbox() (*sandbox.Sandbox, error) {
	box, err := e.host.Config.Sandbox()
	if err != nil {
		return nil, err
	}
	return box.In(e.held[e.image]), nil
}

// build builds the Dockerfile in a folder, once, and returns the id of its image. It
// needs Own. The error wraps image.ErrNoBuilder if nothing is installed to build with.
func (e *environment) build(ctx context.Context, contextDir string, defaults image.Defaults) (string, error) {
	id, err := e.store.Build(ctx, contextDir, defaults)
	if err != nil {
		return "", err
	}
	// It is unpacked to be checked, but not held: all tasks' images together may not fit the cache.
	_, release, err := e.cache.Image(ctx, id, e.host.Config.Progress)
	if err != nil {
		return "", err
	}
	release()
	return id, nil
}
