package supervisor

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

func mountOverlays() error {
	var o Overlays
	if !receive(o.fields) {
		return errors.New("no overlays were named")
	}
	for _, layer := range o.Layers {
		if err := o.mount(layer); err != nil {
			return &os.PathError{Op: "make an overlay of", Path: layer.Base, Err: err}
		}
	}
	if len(o.Then) == 0 {
		_, err := syscall.Write(ReportFD, []byte{Ready})
		readNumber()
		return err
	}
	// Bubblewrap refuses to start with capabilities that an ordinary user should not have.
	const ambient, clearAll = 47, 4
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, ambient, clearAll, 0, 0, 0, 0); errno != 0 {
		return os.NewSyscallError("prctl", errno)
	}
	if err := os.Chdir("/"); err != nil {
		return err
	}
	return os.NewSyscallError("start "+o.Then[0], syscall.Exec(o.Then[0], o.Then, os.Environ()))
}

// mount works in the layer's folder, as the options cannot hold every character of a path.
func (o *Overlays) mount(layer Layer) error {
	if layer.MemoryBytes != 0 {
		if err := o.makeInMemory(layer); err != nil {
			return err
		}
	}
	if err := os.Chdir(layer.Dir); err != nil {
		return err
	}
	if err := o.bind(layer.Base, LowerDir); err != nil {
		return err
	}
	// Only root may record that a lower folder was renamed.
	records := "userxattr"
	if os.Geteuid() == 0 {
		records = "redirect_dir=on,metacopy=off"
	}
	options := "lowerdir=" + LowerDir + ",upperdir=" + UpperDir + ",workdir=" + WorkDir + ",volatile,index=off," + records
	if err := syscall.Mount("overlay", MergedDir, "overlay", syscall.MS_NOSUID|syscall.MS_NODEV, options); err != nil {
		return os.NewSyscallError("mount", err)
	}
	for _, point := range layer.Points {
		if err := removeLink(MergedDir, point); err != nil {
			return err
		}
	}
	return nil
}

func (o *Overlays) makeInMemory(layer Layer) error {
	if err := syscall.Mount("tmpfs", layer.Dir, "tmpfs", 0, "size="+strconv.FormatInt(layer.MemoryBytes, 10)); err != nil {
		return os.NewSyscallError("mount a tmpfs", err)
	}
	for _, name := range []string{LowerDir, UpperDir, WorkDir, MergedDir} {
		if err := os.Mkdir(layer.Dir+"/"+name, 0o755); err != nil {
			return err
		}
	}
	if o.UID == 0 {
		return nil
	}
	return os.Chown(layer.Dir+"/"+UpperDir, o.UID, o.GID)
}

// bind shows source at target, where what we own is the payload's.
func (o *Overlays) bind(source, target string) error {
	if o.OwnersFD == 0 {
		return os.NewSyscallError("bind", syscall.Mount(source, target, "", syscall.MS_BIND, ""))
	}
	const (
		openTree, moveMount, mountSetattr = 428, 429, 442
		clone, fromEmptyPath              = 1, 4
		emptyPath, idMap                  = 0x1000, 0x100000
		workingDir                        = ^uintptr(99)
	)
	from, to, empty := append([]byte(source), 0), append([]byte(target), 0), []byte{0}
	tree, _, errno := syscall.Syscall(openTree, workingDir, uintptr(unsafe.Pointer(&from[0])), clone|syscall.O_CLOEXEC)
	if errno != 0 {
		return os.NewSyscallError("open_tree", errno)
	}
	attr := struct{ set, clear, propagation, userNamespace uint64 }{idMap, 0, 0, uint64(o.OwnersFD)}
	_, _, errno = syscall.Syscall6(mountSetattr, tree, uintptr(unsafe.Pointer(&empty[0])), emptyPath, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("mount_setattr", errno)
	}
	_, _, errno = syscall.Syscall6(moveMount, tree, uintptr(unsafe.Pointer(&empty[0])), workingDir, uintptr(unsafe.Pointer(&to[0])), fromEmptyPath, 0)
	if errno != 0 {
		return os.NewSyscallError("move_mount", errno)
	}
	return nil
}

// removeLink removes path from root if it is a symbolic link. It follows none on the way there.
func removeLink(root, path string) error {
	at := root
	for _, name := range split(path, '/')[1:] {
		at += "/" + name
		info, err := os.Lstat(at)
		if err == nil && info.Mode()&os.ModeSymlink != 0 && at == root+path {
			return os.Remove(at)
		}
		if err != nil || !info.IsDir() {
			break
		}
	}
	return nil //nolint:nilerr // what cannot be reached is no link
}
