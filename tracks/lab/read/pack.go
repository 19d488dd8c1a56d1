package read

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/sources"
)

// The limits of one student's work, once unpacked.
const (
	maxFiles     = 5000
	maxFolders   = 5000
	maxBytes     = 128 << 20
	maxPathBytes = 1024
	maxNameBytes = 255
	// maxPackedBytes bounds the archives themselves, which may hold much that is not kept.
	maxPackedBytes = 512 << 20
	tarHeaderBytes = 512
	// maxNesting is how deep archives may lie inside each other.
	maxNesting = 3
	// maxShownBytes bounds a source file that is also stored by itself.
	maxShownBytes = 1 << 20
	maxNotes      = 20
)

var errTooLarge = fmt.Errorf("it is past the limit of %d files or %d MiB", maxFiles, maxBytes>>20)

// unreadableError is this machine's failure to read a file, which says nothing of the student's work.
type unreadableError struct{ error }

// folder is a student's work, in memory.
type folder struct {
	recipe      event.Recipe
	files       map[string][]byte
	seen, bytes int
	// packedBytes counts archives, and what was passed over in them.
	packedBytes            int
	spareFiles, spareBytes int
	spareFull              bool
	notes                  []string
	// damage is the first reason why something could not be read.
	damage string
}

func (f *folder) note(format string, args ...any) {
	if len(f.notes) < maxNotes {
		f.notes = append(f.notes, fmt.Sprintf(format, args...))
	}
}

// add reads entries into dir. It returns only errTooLarge or an unreadableError; other faults are noted.
func (f *folder) add(dir string, entries []entry, nesting int) error {
	for _, e := range entries {
		name := path.Join(dir, e.name)
		switch {
		case e.mode.IsDir():
			continue
		case !fs.ValidPath(e.name):
			f.note("Skipped %s, which lies outside its archive's folder.", e.name)
		case !e.mode.IsRegular() && sources.Installed(name):
			continue
		case !e.mode.IsRegular():
			f.note("Skipped %s, which is a link or a special file.", name)
		case len(name) > maxPathBytes || strings.ContainsRune(name, 0) || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > maxNameBytes }):
			f.note("Skipped %.80s, whose name no file can have.", name)
		case isSpare(f.recipe, name):
			f.addSpare(name, e)
			continue
		default:
			err := f.addFile(name, e, nesting)
			if _, unreadable := errors.AsType[unreadableError](err); unreadable || errors.Is(err, errTooLarge) {
				return err
			} else if err != nil {
				f.note("Could not read %s: %v.", name, err)
				if f.damage == "" {
					f.damage = fmt.Sprintf("could not read %s: %v", name, err)
				}
			}
		}
		if f.seen++; f.seen > maxFiles {
			return errTooLarge
		}
	}
	return nil
}

func (e entry) read(most int) ([]byte, error) {
	r, err := e.open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, int64(most)))
}

func (f *folder) addFile(name string, e entry, nesting int) error {
	stem, archive := splitArchive(name)
	count, most := &f.bytes, maxBytes
	if archive {
		count, most = &f.packedBytes, maxPackedBytes
	}
	content, err := e.read(most - *count + 1)
	switch *count += len(content); {
	case *count > most:
		return errTooLarge
	case err != nil && nesting == 0: // it is not inside an archive of the student's
		return unreadableError{err}
	case err != nil:
		return err
	}
	switch {
	case !archive:
		f.files[name] = content
		return nil
	case nesting == maxNesting:
		return fmt.Errorf("archives lie more than %d deep", maxNesting)
	case nesting == 0 && e.only:
		stem = path.Dir(name)
	}
	return f.addArchive(stem, name, content, nesting+1)
}

func (f *folder) addArchive(dir, name string, content []byte, nesting int) error {
	if strings.EqualFold(path.Ext(name), ".zip") {
		archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
		if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
			return err
		}
		return f.add(dir, zipEntries(archive), nesting)
	}
	return tree.Walk(bytes.NewReader(content), func(name string, size int64, r io.Reader) error {
		if isJunk(name) || isSpare(f.recipe, path.Join(dir, name)) { // passing over it still takes time
			if f.packedBytes += int(min(size, maxPackedBytes)) + tarHeaderBytes; f.packedBytes > maxPackedBytes {
				return errTooLarge
			}
		}
		if isJunk(name) {
			return nil
		}
		return f.add(dir, []entry{{name: tidy(name), open: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}}, nesting)
	})
}

var publicClass = regexp.MustCompile(`(?m)^\s*public\s+(?:final\s+)?class\s+(\w{1,200})`)

// rename gives a file that was named after its student the name that the build needs.
func (f *folder) rename(name string, recipe event.Recipe) {
	content, ok := f.files[name]
	wanted := name
	if match := publicClass.FindSubmatch(content); match != nil && strings.EqualFold(path.Ext(name), ".java") {
		wanted = string(match[1]) + ".java"
	} else if len(recipe.Programs) == 1 && strings.EqualFold(path.Ext(name), path.Ext(recipe.Programs[0])) {
		wanted = recipe.Programs[0]
	}
	if ok {
		delete(f.files, name)
		f.files[wanted] = content
	}
}

// pack stores a submission. What is wrong with it is in the HandIn; an error is ours.
func (s submission) pack(ctx context.Context, blobs *blob.Store, recipe event.Recipe) (event.HandIn, error) {
	f := &folder{recipe: recipe, files: map[string][]byte{}}
	if len(s.entries) == 1 {
		s.entries[0].only = true
	}
	if err := f.add("", s.entries, 0); errors.Is(err, errTooLarge) {
		return event.HandIn{Problem: err.Error()}, nil
	} else if err != nil {
		return event.HandIn{}, err
	}
	digest := f.digest()
	if s.lone {
		f.rename(s.entries[0].name, recipe)
	}
	names := slices.Sorted(maps.Keys(f.files))
	if !slices.ContainsFunc(names, func(name string) bool { return isSource(recipe, name, false) && !f.blank(name) }) {
		return event.HandIn{Problem: f.lack(names, recipe), Notes: f.notes, Digest: digest}, nil
	}
	temp, err := scratch.NewFolder("lab")
	if err != nil {
		return event.HandIn{}, err
	}
	handIn, err := f.store(ctx, blobs, temp.Path, recipe)
	handIn.Digest = digest
	if choice := sources.Choose(recipe, f.files, nil); recipe.Include[choice.Language.Name] == "" { // or else the instructor's files decide
		handIn.Doubts = choice.Doubts
	}
	return handIn, errors.Join(err, temp.Remove())
}

func (f *folder) blank(name string) bool { return len(bytes.TrimSpace(f.files[name])) == 0 }

// digest is empty if there are no files.
func (f *folder) digest() string {
	if len(f.files) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256(f.files[name]))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// lack says why there is nothing to build.
func (f *folder) lack(names []string, recipe event.Recipe) string {
	if f.damage != "" {
		return f.damage
	} else if len(names) == 0 {
		return "it is empty"
	} else if at := slices.IndexFunc(names, func(name string) bool { return isSource(recipe, name, false) }); at >= 0 {
		return names[at] + " is empty"
	}
	var extensions []string
	for _, language := range recipe.Languages {
		extensions = append(extensions, language.Extensions...)
	}
	return fmt.Sprintf("it has no source file (%s), only %s", strings.Join(extensions, " "), strings.Join(names[:min(len(names), 5)], ", "))
}

func (f *folder) store(ctx context.Context, blobs *blob.Store, dir string, recipe event.Recipe) (handIn event.HandIn, err error) {
	folders := map[string]bool{}
	for name := range f.files {
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			folders[parent] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		if folders[name] {
			f.note("Skipped the file %s, since a folder has that name too.", name)
			continue
		}
		content, target, file := f.files[name], filepath.Join(dir, name), event.File{Path: name}
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, content, 0o600)); err != nil {
			return handIn, err
		}
		if isSource(recipe, name, true) && len(content) <= maxShownBytes && !sources.Installed(name) {
			shown, _ := text.Decode(content) // it refuses no bytes
			if file.Blob, err = blobs.PutBytes(ctx, shown); err != nil {
				return handIn, err
			}
		}
		handIn.Files = append(handIn.Files, file)
	}
	handIn.Notes = f.notes
	handIn.Source, err = blobs.PutTree(ctx, os.DirFS(dir), nil)
	return handIn, err
}

// Pack stores one student's folder, archive or file, and publishes nothing.
func Pack(ctx context.Context, blobs *blob.Store, location string, recipe event.Recipe) (event.HandIn, error) {
	info, err := os.Stat(location)
	if err != nil {
		return event.HandIn{}, err
	}
	s := submission{entries: []entry{fileEntry(tidy(filepath.Base(location)), location, info.Mode())}, lone: true}
	if info.IsDir() {
		s = submission{entries: folderEntries(location, "")}
	}
	handIn, err := s.pack(ctx, blobs, recipe)
	handIn.Digest = ""
	return handIn, err
}
