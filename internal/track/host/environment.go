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

// OnHost reports whether jobs use the host's tools.
func (e Environment) OnHost() bool {
	return e.Image == "" && !e.Own && (e.RootFS == "" || filepath.Clean(e.RootFS) == "/")
}

// CheckEnvironment finds the flags that contradict each other. It opens nothing.
func (h Host) CheckEnvironment(e Environment) error {
	switch {
	case e.Image != "" && e.RootFS != "":
		return publish.Usagef("--image cannot go with --rootfs; choose one")
	case e.Own && (e.Image != "" || e.RootFS != ""):
		return publish.Usagef("--environment own cannot go with --image or --rootfs; to replace a task's base, use --base NAME=REF")
	case h.Config.Unconfined && (!e.OnHost() || e.RootFS != ""):
		return publish.Usagef("--image, --rootfs and --environment own need the sandbox, so they cannot go with --no-sandbox")
	}
	if _, err := image.ParseBases(e.Bases); err != nil {
		return publish.Usagef("--base: %w", err)
	}
	return nil
}

// Runtime is an Environment that is ready for use. It must be closed, and is for one goroutine.
type Runtime struct {
	Environment
	// ImageID is the id of the one from --image or --rootfs, and empty without those.
	ImageID string

	Host Host
	// These three are zero on the host.
	places deployment.ImagePlaces
	store  *image.Store
	cache  *evaluator.Pool

	// held has the images that the cache may not drop before close.
	held     map[string]sandbox.Image
	releases []func()
}

// OpenEnvironment fetches and unpacks the image that e names, so that what is wrong
// with it shows before anything is published. On the host it touches nothing.
func (h Host) OpenEnvironment(ctx context.Context, e Environment) (*Runtime, error) {
	env := &Runtime{Environment: e, Host: h, held: map[string]sandbox.Image{"": {}}}
	if err := h.CheckEnvironment(e); err != nil {
		return nil, err
	}
	if len(e.Bases) > 0 && !e.Own && e.Image == "" {
		h.Warn("--base has no effect without --environment own or --image")
	}
	if e.OnHost() {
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
		if env.ImageID, err = env.store.Fetch(ctx, e.Image); err != nil {
			return nil, err
		}
	case e.RootFS != "":
		if env.ImageID, err = env.store.Folder(ctx, e.RootFS); err != nil {
			return nil, fmt.Errorf("--rootfs %s: %w", e.RootFS, err)
		}
	}
	if _, err := env.Unpacked(ctx, env.ImageID); err != nil {
		return nil, fmt.Errorf("image %s: %w", e.Image+e.RootFS, err)
	}
	return env, nil
}

// Close lets the cache drop the images that were held.
func (e *Runtime) Close() {
	for _, release := range e.releases {
		release()
	}
	e.releases, e.held = nil, map[string]sandbox.Image{"": {}}
}

// Unpacked returns the files of a stored image, which stay until close. No id gives the zero Image.
func (e *Runtime) Unpacked(ctx context.Context, id string) (sandbox.Image, error) {
	if files, held := e.held[id]; held {
		return files, nil
	}
	files, release, err := e.cache.Image(ctx, id, e.Host.Config.Progress)
	if err == nil {
		e.held[id], e.releases = files, append(e.releases, release)
	}
	return files, err
}

// Files are those of ImageID.
func (e *Runtime) Files() sandbox.Image { return e.held[e.ImageID] }

// Sandbox runs programs in the environment's image, or on the host if it has none.
func (e *Runtime) Sandbox() (*sandbox.Sandbox, error) {
	box, err := e.Host.Config.Sandbox()
	if err != nil {
		return nil, err
	}
	return box.In(e.Files()), nil
}

// Fetch stores the image that a task names, or its stand-in, and returns its id. It needs Own.
func (e *Runtime) Fetch(ctx context.Context, name string) (string, error) {
	return e.store.FetchNamed(ctx, name)
}

// Build builds the Dockerfile in a folder, once, and returns the id of its image. It
// needs Own. The error wraps image.ErrNoBuilder if nothing is installed to build with.
func (e *Runtime) Build(ctx context.Context, contextDir string, defaults image.Defaults) (string, error) {
	id, err := e.store.Build(ctx, contextDir, defaults)
	if err != nil {
		return "", err
	}
	// It is unpacked to be checked, but not held: all tasks' images together may not fit the cache.
	_, release, err := e.cache.Image(ctx, id, e.Host.Config.Progress)
	if err != nil {
		return "", err
	}
	release()
	return id, nil
}
