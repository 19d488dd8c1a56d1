package sanitizerguard

import (
	"bytes"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

var definition = regexp.MustCompile(`^#define (\w+) (.*)`)

// Macros lists a project's own names for the attributes that exempt a function from a sanitizer.
func Macros(project fs.FS) ([]string, error) {
	found := map[string]bool{}
	err := fs.WalkDir(project, ".", func(name string, d fs.DirEntry, err error) error {
		if d != nil && d.IsDir() && !fs.ValidPath(name) {
			return fs.SkipDir
		}
		if language, known := lexer.LanguageOf(strings.TrimSuffix(name, ".in")); err != nil || !known || language > lexer.CPP || !d.Type().IsRegular() || !fs.ValidPath(name) {
			return err
		}
		content, err := fs.ReadFile(project, name)
		if err != nil || !bytes.Contains(content, []byte("sanitize")) {
			return err
		}
		for _, l := range readLines(name, string(content)) {
			if m := definition.FindStringSubmatch(l.code); m != nil &&
				(exempting.MatchString(m[2]) || slices.ContainsFunc(strings.Fields(m[2]), func(word string) bool { return found[word] })) {
				found[m[1]] = true
			}
		}
		return nil
	})
	return slices.Sorted(maps.Keys(found)), err
}
