// Package tree packs, unpacks, copies and removes folders. Nothing in it
// follows a symbolic link out of the folder it was given.
package tree

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"time"
)

// packedTime stands for every modification time. It is not the epoch, which
// some build tools take for a missing file and zip cannot store.
var packedTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Pack writes fsys as a tar archive whose bytes depend only on names, contents,
// link targets and which files are executable. Special files are left out.
// keep, unless nil, is asked about every entry but the root; false for a folder
// leaves out all that is in it.
func Pack(w io.Writer, fsys fs.FS, keep func(path string, d fs.DirEntry) bool) error {
	archive := tar.NewWriter(w)
	err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case keep == nil || keep(name, d):
			return packEntry(archive, fsys, name, d)
		case d.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("pack folder: %w", err)
	}
	return archive.Close()
}

func packEntry(archive *tar.Writer, fsys fs.FS, name string, d fs.DirEntry) error {
	header := &tar.Header{Name: name, Mode: 0o755, ModTime: packedTime}
	switch {
	case d.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
		return archive.WriteHeader(header)
	case d.Type()&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(fsys, name)
		if err != nil {
			return err
		}
		header.Typeflag, header.Linkname = tar.TypeSymlink, target
		return archive.WriteHeader(header)
	case !d.Type().IsRegular():
		return nil
	}
	file, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header.Typeflag, header.Size, header.Mode = tar.TypeReg, info.Size(), int64(plainMode(info.Mode()))
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	if _, err := io.Copy(archive, file); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func plainMode(mode fs.FileMode) fs.FileMode {
	if mode&0o111 != 0 {
		return 0o755
	}
	return 0o644
}
