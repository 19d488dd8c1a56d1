package tree

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

const (
	defaultEntries = 2_000_000
	defaultBytes   = 20 << 30
)

// Limits bounds what an archive may unpack to.
type Limits struct {
	Entries int   // zero means 2,000,000
	Bytes   int64 // of all files together; zero means 20 GiB
}

// Unpack extracts a tar archive, plain or gzip, into dir, which it creates if
// need be. It cannot write outside dir, even through links. Links, modification
// times and whether a file is executable are kept; special files are left out.
// After an error dir holds what was extracted so far.
func Unpack(r io.Reader, dir string, limits Limits) error {
	limits = Limits{cmp.Or(limits.Entries, defaultEntries), cmp.Or(limits.Bytes, defaultBytes)}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	left := limits
	folderTimes := map[string]time.Time{}
	err = entries(r, func(header *tar.Header, content io.Reader) error {
		if left.Entries--; left.Entries < 0 {
			return fmt.Errorf("archive is past the limit of %d entries", limits.Entries)
		}
		if header.Size > left.Bytes {
			return fmt.Errorf("archive is past the limit of %d unpacked bytes at %s", limits.Bytes, header.Name)
		}
		left.Bytes -= max(header.Size, 0)
		delete(folderTimes, header.Name)
		if header.Typeflag == tar.TypeDir {
			folderTimes[header.Name] = header.ModTime
		}
		if err := extract(root, header, content); err != nil {
			return fmt.Errorf("unpack %s: %w", header.Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Last, because filling a folder changes its time.
	for name, modified := range folderTimes {
		if err := root.Chtimes(name, modified, modified); err != nil {
			return fmt.Errorf("unpack %s: %w", name, err)
		}
	}
	return nil
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	name := header.Name
	switch {
	case header.Typeflag == tar.TypeDir:
		return root.MkdirAll(name, 0o755)
	case header.Typeflag == tar.TypeSymlink:
		return place(root, name, func() error { return root.Symlink(header.Linkname, name) })
	case header.Typeflag == tar.TypeLink:
		target, err := cleanName(header.Linkname)
		if err != nil || target == name {
			return err
		}
		return place(root, name, func() error { return root.Link(target, name) })
	case !isFile(header):
		return nil
	}
	mode := plainMode(fs.FileMode(header.Mode))
	var file *os.File
	err := place(root, name, func() (err error) {
		file, err = root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		return err
	})
	if err != nil {
		return err
	}
	if err := fill(file, content, mode); err != nil {
		return err
	}
	return root.Chtimes(name, header.ModTime, header.ModTime)
}

// place runs create, making room if it must: archives may omit folders, and a
// later entry replaces an earlier one rather than writing through it.
func place(root *os.Root, name string, create func() error) error {
	err := create()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = root.MkdirAll(path.Dir(name), 0o755)
	case errors.Is(err, fs.ErrExist):
		err = root.Remove(name)
	default:
		return err
	}
	if err != nil {
		return err
	}
	return create()
}

// fill writes and closes file, giving it mode whatever the umask.
func fill(file *os.File, content io.Reader, mode fs.FileMode) error {
	_, err := io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
