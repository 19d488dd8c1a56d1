package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// Image is an unpacked file system that stands for /, in place of the host's system folders.
type Image struct {
	// Dir is owned by us and readable by all. It never changes.
	Dir string
	// Env lies over our defaults, but for HOME, and under a process's own.
	Env []string
	// WorkDir is where processes start in a spec that sets InWorkDir.
	WorkDir string
}

// In returns a sandbox that runs every spec in the image. The zero Image is the host.
func (s *Sandbox) In(image Image) *Sandbox {
	in := *s
	in.image = image
	return &in
}

// startDir is the folder of a process that names none.
func (i Image) startDir(spec Spec) string {
	if spec.InWorkDir {
		return cmp.Or(i.WorkDir, "/tmp")
	}
	return "/tmp"
}

// overlaysImage reports whether an overlay can be laid over root. The host's own
// gets none, as that would make the payload the owner of the host's private files.
func (s *Sandbox) overlaysImage(root string) bool {
	return root != "/" && s.overlays.passed(root, true, func() bool {
		trusting := *s
		trusting.overlays = &trials{assumed: true}
		// Nothing of the image need run: the supervisor's own answer is the proof.
		_, _, err := trusting.attempt(context.Background(), Spec{rootFS: root, Limits: Limits{}.withDefaults(), Processes: []Process{{Args: []string{"/proc"}}}})
		return errors.Is(err, ErrCannotStart)
	})
}

// showImage shows the spec's image as /, with room for the later mounts.
func (v *view) showImage(l *launch, spec Spec, overlay bool, hidden []string, later []Mount) {
	const preload = "/etc/ld.so.preload"
	later = slices.Clone(later)
	for _, target := range []string{"/proc", "/dev", "/tmp", "/etc/passwd", "/etc/group", "/etc/hosts"} {
		later = append(later, Mount{Target: target})
	}
	if _, err := os.Lstat(filepath.Join(spec.rootFS, preload)); err == nil {
		// It would load the image's code into the supervisor.
		later = append(later, Mount{Target: preload})
		defer v.add("--ro-bind", os.DevNull, preload)
	}
	if overlay {
		v.overlayImage(l, spec, later)
	} else {
		v.showEntries(spec.rootFS, "/", later)
	}
	v.hide(hidden, Mount{Source: spec.rootFS, Target: "/"})
}

// ownBytes is space in an image's overlay for our own files.
const ownBytes = 1 << 20

// overlayImage keeps the run's changes to the image, our mount points among them, in memory.
func (v *view) overlayImage(l *launch, spec Spec, later []Mount) {
	var dir string
	temp, err := scratch.NewFolder("root")
	if err == nil {
		l.cleanups = append(l.cleanups, temp.Remove)
		dir, err = realPath(temp.Path)
	}
	if err != nil {
		v.err = err
		return
	}
	layer := supervisor.Layer{Base: spec.rootFS, Dir: dir, MemoryBytes: spec.Limits.tmpfsBytes() + ownBytes}
	for _, m := range later {
		layer.Points = append(layer.Points, m.Target)
	}
	l.overlays.Layers = append(l.overlays.Layers, layer)
	v.add("--bind", filepath.Join(dir, supervisor.MergedDir), "/")
}

// InImage reports whether programs see an image's files in place of the host's.
func (s *Sandbox) InImage() bool { return s.image.Dir != "" }
