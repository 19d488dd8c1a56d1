package tree

import "golang.org/x/sys/unix"

// Remove deletes dir and all that is in it, however deep, including folders
// that were made unreadable or read-only. A missing dir is no error.
func Remove(dir string) error {
	return Traverse(dir, func(e *Entry) error {
		if !e.IsDir() {
			return unix.Unlinkat(e.Dir, e.Name, 0)
		}
		if e.Stat.Mode&0o700 != 0o700 {
			_ = unix.Fchmodat(e.Dir, e.Name, 0o700, 0) // what follows names what stayed locked
		}
		return nil
	}, func(e *Entry) error { return unix.Unlinkat(e.Dir, e.Name, unix.AT_REMOVEDIR) })
}
