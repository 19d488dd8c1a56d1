package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// bubblewrap returns the command line that builds the sandbox and starts the supervisor as its first process.
func (s *Sandbox) bubblewrap(l *launch, spec Spec) ([]string, error) {
	v := view{args: []string{s.bwrap, "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "sandbox", "--as-pid-1", "--cap-drop", "ALL"}}
	v.sized = s.sizedTmp
	v.filterCalls(l)
	if !spec.Network {
		v.add("--unshare-net")
	}
	uid, gid := l.plan.UID, l.plan.GID
	if uid == 0 {
		uid, gid = os.Getuid(), os.Getgid()
		v.add("--unshare-user")
	} else {
		// These are the supervisor's. The payload loses them with the change of user.
		for _, name := range []string{"SETUID", "SETGID", "KILL", "SYS_PTRACE", "DAC_OVERRIDE"} {
			v.add("--cap-add", "CAP_"+name)
		}
	}
	mounts, hidden := spec.Mounts, s.hiddenNow()
	if spec.Network {
		mounts = slices.Concat(hostMounts(resolverPaths), mounts)
	}
	inMemory, sealed := []string{"/tmp"}, []string{"/"}
	switch {
	case spec.rootFS != "":
		overlay := s.overlaysImage(spec.rootFS)
		v.showImage(l, spec, overlay, hidden, mounts)
		if overlay && spec.WritableRoot {
			sealed, l.plan.Temporary = nil, []string{"/"}
		}
	case spec.Bare:
		v.showHost(l, slices.DeleteFunc(slices.Clone(systemMounts()), func(m Mount) bool {
			return under(m.Target, "/etc") && m.Target != "/etc/ld.so.cache"
		}), hidden, mounts)
	default:
		system := systemMounts()
		if spec.Network {
			system = slices.Concat(system, networkMounts())
		}
		v.showHost(l, system, hidden, mounts)
	}
	if !spec.Bare {
		if err := v.describeNames(l, spec, uid, gid); err != nil {
			return nil, err
		}
	}
	v.made = nil // these may cover some
	v.add("--proc", "/proc")
	if !spec.Bare {
		v.add("--dev", "/dev", "--mqueue", "/dev/mqueue")
		inMemory, sealed = append(inMemory, "/dev/shm"), append(sealed, "/dev")
	}
	for _, dir := range inMemory {
		v.add(append(v.tmpfs("1777", spec.Limits.tmpfsBytes()), dir)...)
		if !slices.ContainsFunc(mounts, func(m Mount) bool { return under(dir, m.Target) }) {
			l.plan.Temporary = append(l.plan.Temporary, dir)
		}
	}
	for i, m := range mounts {
		v.show(m, mounts[i+1:])
	}
	for _, dir := range append(v.scaffolds, sealed...) {
		v.add("--remount-ro", dir)
	}
	start, err := l.supervisorArgs()
	return append(v.args, start...), errors.Join(v.err, err)
}

// view collects the options that lay out the sandbox's files.
type view struct {
	args []string
	// scaffolds are folders of our making, to be made read-only once the mount points are in them.
	scaffolds []string
	// made are folders that place need not make again.
	made []string
	// sized says that a tmpfs can be given a size.
	sized bool
	err   error
}

func (v *view) add(args ...string) { v.args = append(v.args, args...) }

// tmpfs returns the options that come before the place of a folder in memory.
func (v *view) tmpfs(mode string, size int64) []string {
	if !v.sized {
		return []string{"--perms", mode, "--tmpfs"}
	}
	return []string{"--size", strconv.FormatInt(size, 10), "--perms", mode, "--tmpfs"}
}

func (v *view) filterCalls(l *launch) {
	var file *os.File
	program, err := callFilter(len(l.disk.dirs) > 0)
	if err == nil {
		file, err = sealedCopy(bytes.NewReader(program))
	}
	if err != nil {
		v.err = fmt.Errorf("filter system calls: %w", err)
		return
	}
	v.add("--seccomp", strconv.Itoa(l.hand(file)))
}

// place adds options that put something at target. Left to itself, bubblewrap would make
// the missing folders above it private to root.
func (v *view) place(target string, options ...string) {
	for i := 1; i < len(target); i++ {
		if dir := target[:i]; target[i] == '/' && !slices.Contains(v.made, dir) {
			v.add("--perms", "0777", "--dir", dir)
			v.made = append(v.made, dir)
		}
	}
	v.made = slices.DeleteFunc(v.made, func(dir string) bool { return under(dir, target) })
	v.add(append(options, target)...)
}

// hiddenNow gives the real names of the hidden paths. It looks on every run, as they may be made after New.
func (s *Sandbox) hiddenNow() (paths []string) {
	for _, path := range s.hidden {
		if path, err := realPath(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// hide covers the hidden paths that m would show.
func (v *view) hide(hidden []string, m Mount) {
	for _, path := range hidden {
		if !under(path, m.Source) {
			continue
		}
		target := filepath.Join(m.Target, strings.TrimPrefix(path, m.Source))
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			v.add("--ro-bind", os.DevNull, target)
		} else {
			v.scaffold(target)
		}
	}
}

func (v *view) scaffold(dir string) {
	v.cover(dir)
	v.place(dir, "--tmpfs")
	v.scaffolds = append(v.scaffolds, dir)
}

// cover forgets the scaffolds that a mount at dir puts out of reach.
func (v *view) cover(dir string) {
	v.scaffolds = slices.DeleteFunc(v.scaffolds, func(old string) bool { return under(old, dir) })
}

// show mounts m. A read-only folder that lacks a later mount's point is rebuilt from its entries, and stays untouched.
func (v *view) show(m Mount, later []Mount) {
	v.cover(m.Target)
	switch {
	case m.memoryBytes != 0:
		v.place(m.Target, v.tmpfs("0755", m.memoryBytes)...)
	case m.Writable:
		v.place(m.Target, "--bind", m.Source)
	case !m.overlaid() && lacksMountPoint(m, later):
		v.scaffold(m.Target)
		v.showEntries(m.Source, m.Target, later)
	default:
		v.place(m.Target, "--ro-bind", m.Source)
	}
}

func lacksMountPoint(m Mount, later []Mount) bool {
	return slices.ContainsFunc(later, func(inner Mount) bool {
		if inner.Target == m.Target || !under(inner.Target, m.Target) {
			return false
		}
		info, err := os.Lstat(filepath.Join(m.Source, strings.TrimPrefix(inner.Target, m.Target)))
		return err != nil || info.Mode()&os.ModeSymlink != 0
	})
}

func (v *view) showEntries(source, target string, later []Mount) {
	entries, err := os.ReadDir(source)
	if err != nil {
		v.err = err
	}
	for _, entry := range entries {
		m := Mount{Source: filepath.Join(source, entry.Name()), Target: filepath.Join(target, entry.Name())}
		if slices.ContainsFunc(later, func(other Mount) bool { return other.Target == m.Target }) {
			continue
		}
		if link, err := os.Readlink(m.Source); err == nil {
			v.add("--symlink", link, m.Target)
		} else {
			v.show(m, later)
		}
	}
}

// under reports whether path is dir or lies in it.
func under(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
