package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Folder stores an unpacked file system as an image of one layer, and returns its
// id, which depends only on the content. It leaves out what it may not read.
func (s *Store) Folder(ctx context.Context, dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", err
	}
	if !Has(dir, "/bin/sh") {
		return "", errors.New("it is not an unpacked file system with /bin/sh in it")
	}
	sum := sha256.New()
	if err := s.pack(io.MultiWriter(cancellable{ctx}, sum), dir); err != nil {
		return "", err
	}
	layer := v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sum.Sum(nil))}
	stored, err := s.intact(ctx, layer.Hex)
	if err == nil && !stored {
		fmt.Fprintf(s.Progress, "Storing %s as an image\n", dir)
		err = s.putStream(ctx, layer.Hex, func(w io.Writer) error { return s.pack(w, dir) })
	}
	if err != nil {
		return "", fmt.Errorf("%w; it must not change while it is read", err)
	}
	config, err := json.Marshal(v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers", DiffIDs: []v1.Hash{layer}}})
	if err != nil {
		return "", err
	}
	return s.putConfig(ctx, config)
}

// packer writes a folder as a layer.
type packer struct {
	*tar.Writer
	used budget
	// first has the first name of each file that has several.
	first map[[2]any]string
}

func (s *Store) pack(w io.Writer, dir string) error {
	p := packer{Writer: tar.NewWriter(w), first: map[[2]any]string{}}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path[len(dir):], "/")
		switch {
		case err != nil:
		case s.isPrivate(entry):
			return fs.SkipDir
		case name != "" && !strings.HasPrefix(entry.Name(), whiteout):
			err = p.add(path, name, entry)
		}
		if err == nil && entry.IsDir() && slices.Contains([]string{"proc", "sys", "dev"}, name) {
			return fs.SkipDir
		} else if errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	})
	return errors.Join(err, p.Close())
}

func (p *packer) add(path, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	h := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: time.Unix(1, 0)}
	switch {
	case info.IsDir():
		h.Typeflag = tar.TypeDir
	case info.Mode()&fs.ModeSymlink != 0:
		h.Typeflag = tar.TypeSymlink
		if h.Linkname, err = os.Readlink(path); err != nil {
			return err
		}
	case info.Mode().IsRegular():
		return p.addFile(path, h, info)
	default:
		return nil
	}
	return p.header(h)
}

func (p *packer) addFile(path string, h *tar.Header, info fs.FileInfo) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		inode := [2]any{stat.Dev, stat.Ino}
		if h.Linkname = p.first[inode]; h.Linkname != "" {
			h.Typeflag = tar.TypeLink
			return p.header(h)
		}
		p.first[inode] = h.Name
	}
	if strings.HasSuffix(path, ".py") { // with another time, Python would compile it at every start
		h.ModTime = info.ModTime().Truncate(time.Second)
	}
	h.Typeflag, h.Size = tar.TypeReg, info.Size()
	if err := p.header(h); err != nil {
		return err
	}
	_, err = io.CopyN(p, file, h.Size)
	return err
}

func (p *packer) header(h *tar.Header) error {
	if err := p.used.admit(h); err != nil {
		return err
	}
	return p.WriteHeader(plain(h))
}
