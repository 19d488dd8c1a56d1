package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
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

// showImage shows root as /, with room for the later mounts.
func (v *view) showImage(root string, hidden []string, later []Mount) {
	if _, err := os.Lstat(filepath.Join(root, "etc/ld.so.preload")); err == nil {
		// It would load the image's code into the supervisor.
		later = slices.Concat(later, []Mount{{Target: "/etc/ld.so.preload"}})
		defer v.add("--ro-bind", os.DevNull, "/etc/ld.so.preload")
	}
	for _, target := range []string{"/proc", "/dev", "/tmp", "/etc/passwd", "/etc/group", "/etc/hosts"} {
		later = append(slices.Clip(later), Mount{Target: target})
	}
	v.showEntries(root, "/", later)
	v.hide(hidden, Mount{Source: root, Target: "/"})
}
