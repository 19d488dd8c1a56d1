package image

import (
	"archive/tar"
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/opencontainers/umoci/oci/layer"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/format/meter"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// What the folder of an unpacked image holds.
const (
	rootFolder   = "root"
	settingsFile = "settings.json"
)

type settings struct {
	Env     []string `json:"env"`
	WorkDir string   `json:"work_dir"`
}

// Unpack fills an empty folder with a stored image, for Open.
func Unpack(ctx context.Context, blobs *blob.Store, id, dir string, progress io.Writer) error {
	err := unpack(ctx, blobs, id, dir, progress)
	if errors.Is(err, blob.ErrMissing) || errors.Is(err, blob.ErrCorrupt) {
		return unusable("%w; run the command that named it again, which stores it again", err)
	}
	return err
}

func unpack(ctx context.Context, blobs *blob.Store, id, dir string, progress io.Writer) error {
	config, err := loadConfig(ctx, blobs, id)
	if err != nil {
		return err
	}
	paths, total := make([]string, len(config.RootFS.DiffIDs)), int64(0)
	for i, hash := range config.RootFS.DiffIDs {
		if paths[i], err = blobs.UncheckedPath(ctx, hash.Hex); err != nil {
			return err
		}
		info, err := os.Stat(paths[i])
		if err != nil {
			return err
		}
		total += info.Size()
	}
	root := filepath.Join(dir, rootFolder)
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	done := newMeter(progress, "Unpacking the image", total)
	defer done.Close()
	var used budget
	for i, hash := range config.RootFS.DiffIDs {
		err := readBlob(ctx, paths[i], hash.Hex, func(r io.Reader) error {
			return apply(root, bufio.NewReaderSize(io.TeeReader(r, done), 256<<10), &used)
		})
		if err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	if err := openFolders(root); err != nil {
		return err
	}
	if !Has(root, "/bin/sh") {
		return unusable("it has no /bin/sh; use one with a shell and the task's tools")
	}
	content, err := json.Marshal(settings{Env: config.Config.Env, WorkDir: config.Config.WorkingDir})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, settingsFile), content, 0o600)
}

// newMeter says nothing of what is over before it could be read.
func newMeter(w io.Writer, action string, total int64) *meter.Bytes {
	if total < 8<<20 {
		w = io.Discard
	}
	return meter.NewBytes(w, action, total)
}

// apply lays a layer over root. umoci follows each symbolic link as if root were /.
func apply(root string, content io.Reader, used *budget) error {
	extractor := layer.NewTarExtractor(&layer.UnpackOptions{OnDiskFormat: layer.DirRootfs{MapOptions: layer.MapOptions{Rootless: true}}})
	return used.walk(content, func(h *tar.Header, r io.Reader) error {
		err := extractor.UnpackEntry(root, plain(h), r)
		switch {
		case h.Typeflag == tar.TypeLink && errors.Is(err, fs.ErrNotExist):
			return unusable("the hard link %q is to %q, which is not in the image; build it again", h.Name, h.Linkname)
		case err != nil:
			return fmt.Errorf("unpack %q: %w", h.Name, err)
		}
		return nil
	})
}

// openFolders undoes the umask on the folders that no layer lists.
func openFolders(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.Chmod(path, 0o755) //nolint:gosec // Jobs run as other users.
		}
		return err
	})
}

// Has reports whether a path names a file in the file system at root, whose links it follows inside it.
func Has(root, path string) bool {
	path, err := securejoin.SecureJoin(root, path)
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Open returns the image that Unpack put in dir.
func Open(dir string) (sandbox.Image, error) {
	var s settings
	content, err := os.ReadFile(filepath.Join(dir, settingsFile))
	if err == nil {
		err = json.Unmarshal(content, &s)
	}
	return sandbox.Image{Dir: filepath.Join(dir, rootFolder), Env: s.Env, WorkDir: s.WorkDir}, err
}
