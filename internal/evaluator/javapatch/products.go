package javapatch

import (
	"archive/zip"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/unidiff"
)

// maxNesting bounds how deep jars lie in jars.
const maxNesting = 3

// errUnsure leaves a patch to the clean build.
var errUnsure = errors.New("the patch needs a clean build")

// classes holds class files by their paths.
type classes map[string][]byte

func isClass(name string) bool { return path.Ext(name) == ".class" }

func isArchive(name string) bool {
	return slices.Contains([]string{".jar", ".war", ".ear", ".zip"}, path.Ext(name))
}

// outermost turns a/B$C.class into B.
func outermost(class string) string {
	name, _, _ := strings.Cut(strings.TrimSuffix(path.Base(class), ".class"), "$")
	return name
}

func readEntry(f *zip.File) ([]byte, error) {
	entry, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	return io.ReadAll(entry)
}

// eachClass visits a file if it is a class, and otherwise the classes in it. A damaged archive has none.
func eachClass(name string, read func() ([]byte, error), depth int, visit func(name string, read func() ([]byte, error)) error) error {
	if isClass(name) {
		return visit(name, read)
	}
	if !isArchive(name) || depth > maxNesting {
		return nil
	}
	content, err := read()
	if err != nil {
		return err
	}
	if archive, damaged := zip.NewReader(bytes.NewReader(content), int64(len(content))); damaged == nil {
		for _, f := range archive.File {
			if err := eachClass(f.Name, func() ([]byte, error) { return readEntry(f) }, depth+1, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Recipe) product(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(r.build.Products, name))
}

// findHolders also holds the watched build's classes against the clean one's: each that the products name must be there, equal.
func (r *Recipe) findHolders() (refusal string, err error) {
	type made struct{ folder, class string }
	wanted, equal := map[string][]made{}, map[string]bool{}
	for _, c := range r.Calls {
		for _, class := range c.Classes {
			wanted[outermost(class)] = append(wanted[outermost(class)], made{c.Folder, class})
		}
	}
	names, err := filesIn(r.build.Products, func(name string) bool { return isClass(name) || isArchive(name) })
	if err != nil {
		return "", err
	}
	r.Holders = map[string][]string{}
	for _, holder := range names {
		err := eachClass(holder, func() ([]byte, error) { return r.product(holder) }, 0, func(name string, read func() ([]byte, error)) error {
			outer := outermost(name)
			if wanted[outer] != nil && !slices.Contains(r.Holders[outer], holder) {
				r.Holders[outer] = append(r.Holders[outer], holder)
			}
			for _, m := range wanted[outer] {
				if _, named := folderOf(name, m.class); !named {
					continue
				}
				clean, err := read()
				watched, failure := os.ReadFile(r.kit(path.Join(m.folder, "classes", m.class)))
				if err = errors.Join(err, failure); err != nil {
					return err
				}
				equal[m.class] = equal[m.class] || bytes.Equal(clean, watched)
			}
			return nil
		})
		if err != nil {
			return "the build's " + holder + " cannot be read", nil //nolint:nilerr // a clean build does not need to read it
		}
	}
	for _, class := range slices.Sorted(maps.Keys(equal)) {
		if !equal[class] {
			return "the build's " + class + " is not what javac made", nil
		}
	}
	if len(equal) == 0 {
		return "the build keeps no class that javac made", nil
	}
	return "", nil
}

// folderOf returns what comes before a class's path in name.
func folderOf(name, class string) (folder string, ok bool) {
	folder, ok = strings.CutSuffix(name, class)
	return folder, ok && (folder == "" || strings.HasSuffix(folder, "/"))
}

// swap replaces the classes of one source.
type swap struct {
	before, after classes
	// done counts the places where that has happened.
	done int
}

// among works out the swap among the files of one folder tree or archive. A class to be deleted has no content.
func (s *swap) among(found classes) (classes, error) {
	folders := map[string]int{}
	for name, content := range found {
		for class, old := range s.before {
			if folder, named := folderOf(name, class); named && bytes.Equal(content, old) {
				folders[folder]++
			} else if path.Base(name) == path.Base(class) && derived(content, old) {
				return nil, errUnsure
			}
		}
	}
	edits := classes{}
	for folder, count := range folders {
		if count != len(s.before) {
			return nil, errUnsure
		}
		for class := range s.before {
			edits[folder+class] = nil
		}
		for class, content := range s.after {
			edits[folder+class] = content
		}
		s.done++
	}
	return edits, nil
}

func (s *swap) concerns(name string) bool {
	return isClass(name) && slices.ContainsFunc(slices.Collect(maps.Keys(s.before)), func(class string) bool { return path.Base(class) == path.Base(name) })
}

// inArchive returns nil for an archive that stays as it is.
func (s *swap) inArchive(content []byte, depth int) ([]byte, error) {
	archive, damaged := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if damaged != nil || depth > maxNesting {
		return nil, nil //nolint:nilerr // it has no classes
	}
	found, inner := classes{}, classes{}
	for _, f := range archive.File {
		if !isArchive(f.Name) && !s.concerns(f.Name) {
			continue
		}
		entry, err := readEntry(f)
		if err != nil {
			return nil, errUnsure
		}
		if isClass(f.Name) {
			found[f.Name] = entry
		} else if entry, err = s.inArchive(entry, depth+1); err != nil {
			return nil, err
		} else if entry != nil {
			inner[f.Name] = entry
		}
	}
	edits, err := s.among(found)
	if err != nil || len(edits)+len(inner) == 0 {
		return nil, err
	}
	signed := slices.ContainsFunc(archive.File, func(f *zip.File) bool { return path.Ext(f.Name) == ".SF" })
	if signed || !bytes.HasPrefix(content, []byte("PK")) { // a script may come before a jar
		return nil, errUnsure
	}
	maps.Copy(edits, inner)
	return edited(archive, edits)
}

func edited(archive *zip.Reader, edits classes) ([]byte, error) {
	var result bytes.Buffer
	w := zip.NewWriter(&result)
	for _, f := range archive.File {
		if _, replaced := edits[f.Name]; !replaced {
			if err := w.Copy(f); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		if edits[name] == nil {
			continue
		}
		// A JVM reads a stored entry from a stream only if its size comes first.
		size := uint64(len(edits[name]))
		entry, err := w.CreateRaw(&zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE(edits[name]), CompressedSize64: size, UncompressedSize64: size, Flags: utf8Name})
		if err == nil {
			_, err = entry.Write(edits[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return result.Bytes(), err
}

const utf8Name = 1 << 11

// apply makes a swap in the products. Pending has the changes to them so far, by path.
func (r *Recipe) apply(s *swap, pending map[string]unidiff.Change) error {
	var holders []string
	for class := range s.before {
		holders = append(holders, r.Holders[outermost(class)]...)
	}
	loose := classes{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(holders))) {
		content, err := r.product(name)
		if err != nil {
			return err
		}
		if isClass(name) {
			loose[name] = content
			continue
		}
		if earlier, ok := pending[name]; ok {
			content = earlier.Content
		}
		info, err := os.Stat(filepath.Join(r.build.Products, name))
		if err == nil {
			content, err = s.inArchive(content, 0)
		}
		if err != nil {
			return err
		} else if content != nil {
			pending[name] = unidiff.Change{Path: name, Content: content, Executable: info.Mode()&0o100 != 0}
		}
	}
	edits, err := s.among(loose)
	for name, content := range edits {
		pending[name] = unidiff.Change{Path: name, Content: content, Delete: content == nil}
	}
	if err == nil && s.done == 0 {
		return errUnsure
	}
	return err
}
