package sift

import (
	"cmp"
	"io/fs"
	"path"
)

// tree reads the unpatched source, and keeps the first error.
type tree struct {
	source fs.FS
	err    error
}

// stat returns nil for a name that leads nowhere, as any in a diff may.
func (t *tree) stat(name string) fs.FileInfo {
	info, err := fs.Lstat(t.source, name)
	if err != nil {
		return nil
	}
	return info
}

func (t *tree) has(name string) bool { return t.stat(name) != nil }

// read returns nil for all but a regular file.
func (t *tree) read(name string) []byte {
	if info := t.stat(name); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	content, err := fs.ReadFile(t.source, name)
	t.err = cmp.Or(t.err, err)
	return content
}

// files lists the paths in a folder.
func (t *tree) files(folder string) (names []string) {
	if info := t.stat(folder); info == nil || !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(t.source, folder)
	t.err = cmp.Or(t.err, err)
	for _, entry := range entries {
		names = append(names, path.Join(folder, entry.Name()))
	}
	return names
}

func (t *tree) isPackage(folder string) bool { return t.has(path.Join(folder, "__init__.py")) }
