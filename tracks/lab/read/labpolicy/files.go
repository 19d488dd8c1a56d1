package labpolicy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/dustin/go-humanize"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
)

const (
	maxFileBytes     = 256 << 20 // also of a folder
	maxFolderEntries = 50_000
	maxDepth         = 32 // of folders
)

// content stores one blob. Its hash is worked out on reading, so the model is
// whole, and every file known to be readable, before anything is stored.
type content func(context.Context, *blob.Store) (string, error)

func tooLarge(limit uint64) error {
	return fmt.Errorf("is past the limit of %s", humanize.IBytes(limit))
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func isDir(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.IsDir()
}

// visible lists a folder in name order, without the litter of tools and systems.
func visible(dir string) []string {
	entries, _ := os.ReadDir(dir) // an absent folder is an empty one
	var names []string
	for _, e := range entries {
		if name := e.Name(); !strings.HasPrefix(name, ".") && name != "__MACOSX" && name != "__pycache__" {
			names = append(names, name)
		}
	}
	return names
}

// readFile's errors read on from the file's name.
func readFile(file string, limit uint64) ([]byte, error) {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("does not exist" + suggest(filepath.Base(file), visible(filepath.Dir(file))))
	case err != nil:
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a plain file")
	case uint64(info.Size()) > limit:
		return nil, tooLarge(limit)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	return data, nil
}

func (l *loader) keep(data []byte, store content) string {
	sum := sha256.Sum256(data)
	hash := hex.EncodeToString(sum[:])
	l.contents[hash] = store
	return hash
}

func (l *loader) keepBytes(data []byte) string {
	return l.keep(data, func(ctx context.Context, s *blob.Store) (string, error) { return s.PutBytes(ctx, data) })
}

// keepInput gives no blob for no input.
func (l *loader) keepInput(text string) string {
	if text == "" {
		return ""
	}
	return l.keepBytes([]byte(text))
}

// keepFile does not hold on to the file's content.
func (l *loader) keepFile(place value, file string) string {
	data, err := readFile(file, maxFileBytes)
	if err != nil {
		place.fail("%s %v", file, err)
	}
	return l.keep(data, func(ctx context.Context, s *blob.Store) (string, error) { return s.PutFile(ctx, file) })
}

// keepFolder makes a folder of files, given by their names in it. Links are
// followed, since what they point to will not be there in the sandbox.
func (l *loader) keepFolder(place value, files map[string]string) string {
	key := fmt.Sprintf("%q", files)
	if hash, ok := l.folders[key]; ok || len(files) == 0 {
		return hash
	}
	digest := sha256.New()
	if err := packFolder(digest, files); err != nil {
		place.fail("%v", err)
	}
	hash := hex.EncodeToString(digest.Sum(nil))
	l.folders[key] = hash
	l.contents[hash] = func(ctx context.Context, s *blob.Store) (string, error) {
		folder, err := gather(files)
		if err != nil {
			return "", err
		}
		return s.PutTree(ctx, folder, nil)
	}
	return hash
}

func packFolder(w io.Writer, files map[string]string) error {
	folder, err := gather(files)
	if err != nil {
		return err
	}
	return tree.Pack(w, folder, nil)
}

func gather(files map[string]string) (fs.FS, error) {
	folder, total := fstest.MapFS{}, 0
	for name, file := range files {
		data, err := readFile(file, maxFileBytes)
		if err != nil {
			return nil, fmt.Errorf("%s %w", file, err)
		}
		if total += len(data); total > maxFileBytes {
			return nil, fmt.Errorf("the folder %w", tooLarge(maxFileBytes))
		}
		info, err := os.Stat(file)
		if err != nil {
			return nil, err
		}
		folder[name] = &fstest.MapFile{Data: data, Mode: info.Mode().Perm()}
	}
	return folder, nil
}

// filesUnder gives a folder's files by their paths in it, or a lone file by its name.
func filesUnder(place value, root string) map[string]string {
	if !isDir(root) {
		return map[string]string{filepath.Base(root): root}
	}
	files, entries := map[string]string{}, 0
	var walk func(dir string, depth int) bool
	walk = func(dir string, depth int) bool {
		for _, name := range visible(filepath.Join(root, dir)) {
			name = path.Join(dir, name)
			if entries++; entries > maxFolderEntries || depth > maxDepth {
				return false
			}
			if file := filepath.Join(root, name); !isDir(file) {
				files[name] = file
			} else if !walk(name, depth+1) {
				return false
			}
		}
		return true
	}
	if !walk(".", 0) {
		place.fail("%s is past the limit of %d entries or %d levels", root, maxFolderEntries, maxDepth)
		return nil
	}
	return files
}

// slashed reads a path that may have been written on Windows.
func (v value) slashed() string { return path.Clean(strings.ReplaceAll(v.trimmed(), `\`, "/")) }

// inside is a relative path that stays in its folder, or "" after a fault.
func (v value) inside() string {
	if v.required() == "" {
		return ""
	}
	if name := v.slashed(); filepath.IsLocal(name) && name != "." {
		return name
	}
	v.fail("is %q, but must be a name inside its folder", v.text())
	return ""
}

// beside is an existing file or folder, named from the policy's folder, or "" after a fault.
func (v value) beside() string {
	if v.l.dir == "" {
		v.fail("names a file, which a task sent to a server cannot do")
		return ""
	}
	file := v.slashed()
	if !filepath.IsAbs(file) {
		file = filepath.Join(v.l.dir, file)
	}
	if v.required() == "" {
		return ""
	}
	if !exists(file) {
		v.fail("%s does not exist%s", file, suggest(filepath.Base(file), visible(filepath.Dir(file))))
		return ""
	}
	return file
}
