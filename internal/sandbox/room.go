package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

// Room is a writable folder that is kept in memory, so that nothing written there reaches a disk.
// It starts as a copy of Source, and ends with the run. Where nothing is confined, it is Source itself.
type Room struct {
	Source, Target string
	// Collect, if set, reads what a run has left in dir. Payloads leave links anywhere, so go through an os.Root.
	Collect func(dir string) error
}

// openRoom is our side of a Room. The supervisor sends its descriptor, and waits until it is filled.
type openRoom struct {
	Room
	socket *net.UnixConn
	dir    *os.File
	// free is what the room had left once it was filled.
	free usage
}

// planRoom returns the mounts with the spec's room after them.
func (l *launch) planRoom(spec Spec) ([]Mount, error) {
	m := Mount{Source: spec.Room.Source, Target: spec.Room.Target, Writable: true}
	l.room = &openRoom{Room: spec.Room}
	if !l.plan.Confined {
		return append(slices.Clone(spec.Mounts), m), nil
	}
	held, err := measure(m.Source)
	if err != nil {
		return nil, err
	}
	socket, theirs, err := packetPair()
	if err != nil {
		return nil, err
	}
	l.room.socket, l.plan.Room, l.plan.RoomFD = socket, m.Target, l.hand(theirs)
	l.cleanups = append(l.cleanups, func() error { _, _ = socket.Close(), l.room.dir.Close(); return nil })
	m.memoryBytes = held.bytes + held.files*int64(os.Getpagesize()) + spec.Limits.tmpfsBytes()
	return append(slices.Clone(spec.Mounts), m), nil
}

// tmpfsBytes leaves space to pass the limit in, so that passing it shows.
func (l Limits) tmpfsBytes() int64 { return l.DiskBytes + 1<<20 }

// path leads to the room for as long as we hold it, even after the sandbox has gone.
func (r *openRoom) path() string { return fmt.Sprintf("/proc/self/fd/%d/.", r.dir.Fd()) }

// fill does nothing if the supervisor has failed, which then says why.
func (r *openRoom) fill(uid int, deadline time.Time) (err error) {
	if r == nil || r.socket == nil {
		return nil
	}
	defer r.socket.Close()
	_ = r.socket.SetDeadline(deadline)
	if r.dir, _ = receiveFile(r.socket, "room"); r.dir == nil {
		return nil
	}
	if uid == 0 {
		uid = -1
	}
	if err = errors.Join(tree.Copy(r.Source, r.path()), handOver(r.path(), uid, payloadGID, false)); err == nil {
		r.free, err = freeSpace(r.path())
	}
	if err == nil {
		_, err = r.socket.Write([]byte{1})
	}
	return err
}

// tookMemory reports whether the payload's files in the room have weighed on its cgroup.
func (r *openRoom) tookMemory() bool {
	const bytesPerFile, slight = 1 << 10, 256 << 10
	if r == nil || r.dir == nil {
		return false
	}
	_ = r.dir.Chmod(0o755) // a failure shows below
	free, err := freeSpace(r.path())
	return err != nil || r.free.bytes-free.bytes+(r.free.files-free.files)*bytesPerFile > slight
}

func (r *openRoom) collect() error {
	if r == nil || r.Collect == nil {
		return nil
	}
	dir := r.Source
	if r.dir != nil {
		dir = r.path()
		if err := r.dir.Chmod(0o755); err != nil {
			return err
		}
	}
	if err := handOver(dir, -1, -1, true); err != nil {
		return err
	}
	return r.Collect(dir)
}

// receiveFile reads one packet from the supervisor. Without a file, the text says why, or is empty if it has ended.
func receiveFile(socket *net.UnixConn, name string) (*os.File, string) {
	text, rights := make([]byte, 1024), make([]byte, unix.CmsgSpace(4))
	n, rightsSize, _, _, err := socket.ReadMsgUnix(text, rights)
	if err != nil {
		return nil, ""
	}
	if messages, _ := unix.ParseSocketControlMessage(rights[:rightsSize]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), name), ""
		}
	}
	return nil, string(text[:n])
}
