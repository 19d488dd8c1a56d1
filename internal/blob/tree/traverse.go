package tree

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openLevels is how many folders above the present one stay open. Deeper ones are found again through "..".
const openLevels = 32

// Entry is a file, link or folder that Traverse has come to.
type Entry struct {
	// Name is relative to the descriptor Dir.
	Dir  int
	Name string
	// PathBytes is the length of its path below the top, which has 0.
	PathBytes int
	Stat      unix.Stat_t
}

// IsDir reports whether the entry is a folder.
func (e *Entry) IsDir() bool { return e.Stat.Mode&unix.S_IFMT == unix.S_IFDIR }

// level is a folder with the names that are still to be visited.
type level struct {
	Entry
	file  *os.File
	names []string
}

// Traverse calls visit for path and all that is in it, at any depth, with few descriptors and no long path.
// A folder is opened after its visit, unless that returns fs.SkipDir, and then given to leave, unless that is nil.
// What goes missing meanwhile is passed over.
func Traverse(path string, visit, leave func(*Entry) error) error {
	var stack []*level
	defer func() {
		for _, l := range stack {
			_ = l.file.Close()
		}
	}()
	next := Entry{Dir: unix.AT_FDCWD, Name: path}
	for {
		entered, err := enter(next, visit)
		if err != nil && !errors.Is(err, fs.SkipDir) && !gone(err) {
			return &fs.PathError{Op: "go through", Path: path, Err: err}
		}
		if entered != nil {
			if len(stack) > openLevels {
				parent := stack[len(stack)-1]
				_, parent.file = parent.file.Close(), nil
			}
			stack = append(stack, entered)
		}
		for len(stack) > 0 && len(stack[len(stack)-1].names) == 0 {
			if stack, err = climb(stack, leave); err != nil && !gone(err) {
				return &fs.PathError{Op: "go through", Path: path, Err: err}
			}
		}
		if len(stack) == 0 {
			return nil
		}
		top := stack[len(stack)-1]
		next = Entry{Dir: int(top.file.Fd()), Name: top.names[0], PathBytes: top.PathBytes + 1 + len(top.names[0])}
		top.names = top.names[1:]
	}
}

func gone(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

// enter visits e, and returns a level if it is a folder.
func enter(e Entry, visit func(*Entry) error) (*level, error) {
	if err := unix.Fstatat(e.Dir, e.Name, &e.Stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return nil, err
	}
	if err := visit(&e); err != nil || !e.IsDir() {
		return nil, err
	}
	file, err := openFolder(e.Dir, e.Name)
	if err != nil {
		return nil, err
	}
	names, err := file.Readdirnames(0)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &level{e, file, names}, nil
}

var errMoved = errors.New("a folder was moved meanwhile")

// climb leaves the last level.
func climb(stack []*level, leave func(*Entry) error) ([]*level, error) {
	done, stack := stack[len(stack)-1], stack[:len(stack)-1]
	defer done.file.Close()
	if len(stack) > 0 {
		parent := stack[len(stack)-1]
		if parent.file == nil {
			var now unix.Stat_t
			var err error
			parent.file, err = openFolder(int(done.file.Fd()), "..")
			if err != nil || unix.Fstat(int(parent.file.Fd()), &now) != nil || now.Dev != parent.Stat.Dev || now.Ino != parent.Stat.Ino {
				return stack, errMoved
			}
		}
		done.Dir = int(parent.file.Fd())
	}
	if leave == nil {
		return stack, nil
	}
	return stack, leave(&done.Entry)
}

func openFolder(dir int, name string) (*os.File, error) {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}
