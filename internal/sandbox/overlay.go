package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// mountFirst returns the command line that mounts the launch's overlays and then becomes args.
func (l *launch) mountFirst(args []string) ([]string, error) {
	l.overlays.Then = args
	if l.plan.UID != 0 {
		owners, err := ownersFor(l.plan.UID)
		if err != nil {
			return nil, err
		}
		l.overlays.UID, l.overlays.GID, l.overlays.OwnersFD = l.plan.UID, l.plan.GID, l.share(owners)
	}
	self, err := ownPath()
	return []string{self, supervisor.MountFlag}, err
}

// whileMounted calls use with the /proc folder of a process that has the layers mounted.
func whileMounted(attr *syscall.SysProcAttr, layers []supervisor.Layer, use func(process string) error) error {
	self, err := ownPath()
	if err != nil {
		return err
	}
	theirControl, control, err := os.Pipe()
	if err != nil {
		return err
	}
	defer control.Close()
	report, theirReport, err := os.Pipe()
	if err != nil {
		return errors.Join(err, theirControl.Close())
	}
	defer report.Close()
	var complaint bytes.Buffer
	cmd := exec.Command(self, supervisor.MountFlag) //nolint:noctx // it ends with its control pipe
	cmd.Env, cmd.ExtraFiles, cmd.Stderr, cmd.SysProcAttr = supervisor.Environment(), []*os.File{theirControl, theirReport}, &complaint, attr
	err = cmd.Start()
	_, _ = theirControl.Close(), theirReport.Close()
	if err != nil {
		return fmt.Errorf("make a namespace: %w", err)
	}
	_, _ = control.Write((&supervisor.Overlays{Layers: layers}).Encode()) // a failure shows below
	if _, err = report.Read(make([]byte, 1)); err == nil {
		err = use(fmt.Sprint("/proc/", cmd.Process.Pid))
	}
	_ = control.Close()
	if failed := cmd.Wait(); failed != nil {
		return fmt.Errorf("%s: %w", bytes.TrimSpace(complaint.Bytes()), failed)
	}
	return err
}

var ownerMaps = struct {
	sync.Mutex
	byUser map[int]*os.File
}{byUser: map[int]*os.File{}}

// ownersFor returns a user namespace by which a mount shows our files as a payload user's. It stays open.
func ownersFor(uid int) (owners *os.File, err error) {
	ownerMaps.Lock()
	defer ownerMaps.Unlock()
	if owners = ownerMaps.byUser[uid]; owners != nil {
		return owners, nil
	}
	err = whileMounted(mappedTo(uid, payloadGID), nil, func(process string) (err error) {
		owners, err = os.Open(process + "/ns/user")
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("map owners: %w", err)
	}
	ownerMaps.byUser[uid] = owners
	return owners, nil
}

// trials remembers where overlays work. A nil one allows none.
type trials struct {
	mu    sync.Mutex
	known map[trial]bool
	// assumed allows all, for the run that is the trial.
	assumed bool
}

type trial struct {
	device uint64
	image  bool
}

// passed reports whether dir is ours, and try has worked on its file system.
func (t *trials) passed(dir string, image bool, try func() bool) bool {
	device, ours := ownDevice(dir)
	if t == nil || !ours {
		return false
	}
	if t.assumed {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	key := trial{device, image}
	if _, tried := t.known[key]; !tried {
		t.known[key] = try()
	}
	return t.known[key]
}

// ownDevice returns the file system of dir, and whether it belongs to our user and group, the only ones that overlays map.
func ownDevice(dir string) (device uint64, ours bool) {
	var stat syscall.Stat_t
	err := syscall.Stat(dir, &stat)
	return uint64(stat.Dev), err == nil && int(stat.Uid) == os.Geteuid() && int(stat.Gid) == os.Getegid() //nolint:unconvert // narrower on darwin
}
