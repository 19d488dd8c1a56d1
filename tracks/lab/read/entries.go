package read

import (
	"archive/zip"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/scoreline/scoreline/tracks/lab/read/sources"
)

// entry is a file or folder, on disk or in a zip.
type entry struct {
	// name is a relative path with slashes. In a zip it may still climb out.
	name string
	mode fs.FileMode
	open func() (io.ReadCloser, error)
	// only marks all that a student handed in. An archive then needs no folder of its own.
	only bool
}

// isJunk recognises what file managers, editors and version control leave behind.
func isJunk(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") && part != ".." || strings.HasSuffix(part, "~") || strings.HasSuffix(part, ".dSYM") ||
			slices.Contains([]string{"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r"}, strings.ToLower(part))
	})
}

// tidy gives a name one spelling, whichever system wrote it.
func tidy(name string) string {
	return strings.TrimLeft(path.Clean(norm.NFC.String(strings.ToValidUTF8(strings.ReplaceAll(name, `\`, "/"), "\uFFFD"))), "/")
}

func zipEntries(archive *zip.Reader) []entry {
	var entries []entry
	for _, file := range archive.File {
		name := file.Name
		if !utf8.ValidString(name) { // the zip format's own encoding
			name, _ = charmap.CodePage437.NewDecoder().String(name)
		}
		mode := file.Mode()
		if strings.HasSuffix(name, `\`) {
			mode = fs.ModeDir
		}
		if name = tidy(name); name != "" && !isJunk(name) {
			entries = append(entries, entry{name: name, mode: mode, open: file.Open})
		}
	}
	return entries
}

func fileEntry(name, file string, mode fs.FileMode) entry {
	return entry{name: name, mode: mode, open: func() (io.ReadCloser, error) { return os.Open(file) }}
}

// folderEntries lists all below dir, under prefix. It follows no link below dir.
// What cannot be read becomes an entry that cannot be opened.
func folderEntries(dir, prefix string) []entry {
	var entries []entry
	spare := 0
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(file string, d fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(dir, file)
		name := tidy(path.Join(prefix, filepath.ToSlash(relative)))
		switch {
		case err != nil:
			entries = append(entries, entry{name: path.Join(name, "unreadable"), open: func() (io.ReadCloser, error) { return nil, err }})
		case relative == ".":
		case len(entries)-spare > maxFiles+maxFolders || spare > maxClassEntries: // enough to be refused
			return fs.SkipAll
		case !isJunk(d.Name()):
			if entries = append(entries, fileEntry(name, file, d.Type())); sources.Installed(name) || sources.Incidental(name) {
				spare++
			}
		case d.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return entries
}

// splitArchive takes the extension off the name of an archive that we can open.
func splitArchive(name string) (stem string, ok bool) {
	for _, extension := range []string{".zip", ".tar.gz", ".tgz", ".tar"} {
		if cut := len(name) - len(extension); cut > 0 && strings.EqualFold(name[cut:], extension) {
			return name[:cut], true
		}
	}
	return name, false
}
