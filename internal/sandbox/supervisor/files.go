package supervisor

import (
	"errors"
	"os"
	"syscall"
)

// stored adds up what folders in memory hold. The kernel keeps the sums, so depth and speed make no difference.
func stored(dirs ...string) (bytes, files int64) {
	for _, dir := range dirs {
		var fs syscall.Statfs_t
		if dir != "" && syscall.Statfs(dir, &fs) == nil {
			bytes += int64(fs.Blocks-fs.Bfree) * int64(os.Getpagesize())
			files += int64(fs.Files - fs.Ffree)
		}
	}
	return bytes, files
}

// written is what the payload has added to the folders in memory.
func (s *supervisor) written() (bytes, files int64) {
	bytes, files = stored(s.Temporary...)
	roomBytes, roomFiles := stored(s.Room)
	return bytes + roomBytes - s.givenBytes, files + roomFiles - s.givenFiles
}

// enforceFiles stops every job if they have written too much between them.
func (s *supervisor) enforceFiles() {
	switch bytes, files := s.written(); {
	case files > s.Files:
		s.full = OverFiles
	case bytes > s.DiskBytes:
		s.full = OverDisk
	case s.full == Within:
		return
	}
	for _, j := range s.jobs {
		s.stop(j, s.full)
	}
}

// awaitRoom lets our parent fill the room.
func (s *supervisor) awaitRoom() error {
	dir, err := syscall.Open(s.Room, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("open "+s.Room, err)
	}
	defer syscall.Close(dir) //nolint:errcheck // nothing was written
	if err := syscall.Sendmsg(s.RoomFD, []byte{Ready}, syscall.UnixRights(dir), nil, 0); err != nil {
		return os.NewSyscallError("sendmsg", err)
	}
	if n, _ := syscall.Read(s.RoomFD, make([]byte, 1)); n != 1 {
		return errors.New("the room was not filled")
	}
	return nil
}
