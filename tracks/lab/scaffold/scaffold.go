// Package scaffold writes a small working lab, for a teacher to change.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing/fstest"
)

// solutions has a folder for each language, with its one source file.
//
//go:embed _solutions
var solutions embed.FS

//go:embed policy.yml
var policy string

// Languages lists those that a lab can be written in.
func Languages() (names []string) {
	folders, _ := solutions.ReadDir("_solutions") // it is embedded
	for _, folder := range folders {
		names = append(names, folder.Name())
	}
	return names
}

// Write makes a lab in a folder that is new or empty.
func Write(dir, language string) error {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose a new folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	sources, err := solutions.ReadDir("_solutions/" + language)
	if err != nil {
		return err
	}
	source := sources[0].Name()
	code, err := solutions.ReadFile("_solutions/" + language + "/" + source)
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	filled := strings.NewReplacer("NAME", strconv.Quote(filepath.Base(absolute)), "SOURCE", source).Replace(policy)
	return os.CopyFS(dir, fstest.MapFS{
		"policy.yml":                    {Data: []byte(filled)},
		"solution/" + source:            {Data: code},
		"expected_outputs/small.txt":    {Data: []byte("5\n")},
		"expected_outputs/negative.txt": {Data: []byte("-3\n")},
		"expected_outputs/large.txt":    {Data: []byte("4000000000\n")},
	})
}
