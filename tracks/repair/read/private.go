package read

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	privateWord = regexp.MustCompile(`(?i)(^|[^a-z])(private|pvt|hidden|adversarial)([^a-z]|tests?|$)`)
	pathPart    = regexp.MustCompile(`[\w.+-]+`)
)

// privatePaths lists what patched code must not see while the public tests run.
// The metadata names only the suites' scripts, so their data is known by its
// name, or by being mentioned in those scripts alone.
func (d *definition) privatePaths() []string {
	var paths []string
	for _, name := range strings.Fields(d.benchmark.driver[withhold]) {
		paths = append(paths, path.Clean(name))
	}
	if isDir(d.dir, referenceFolder) {
		paths = append(paths, referenceFolder)
	}
	if d.bug.Tests.Private+d.bug.Tests.Adversarial == "" {
		return tidy(paths)
	}
	secret := d.words("private", "adversarial")
	open := d.words("configure", "build", "test", "public")
	for _, name := range slices.Concat(d.bug.Tests.Failing, d.bug.Tests.Passing, d.sources(), []string{"src", "base"}) {
		for _, word := range pathPart.FindAllString(name, -1) {
			open[word] = true
		}
	}
	for _, step := range []string{"private", "adversarial"} {
		if name := d.scripts[step]; !open[path.Base(name)] {
			paths = append(paths, name)
		}
	}
	isPrivate := func(name string, folder bool) bool {
		last := path.Base(name)
		named := privateWord.MatchString(last)
		switch {
		case open[last]:
			return false
		case strings.HasPrefix(name, "src/"): // projects have private headers and packages of their own
			return named && (secret[last] || secret[strings.TrimSuffix(last, path.Ext(last))])
		case named:
			return folder || strings.Contains(name, "/") || secret[last] || strings.Contains(strings.ToLower(last), "test")
		}
		return folder && name == last && secret[last] && last != "test" && last != "tests"
	}
	for prefix, dir := range map[string]string{"": d.dir, "base": d.base} {
		if dir == "" {
			continue
		}
		// Packing reports a folder that cannot be read.
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
			if err != nil || name == "." {
				return err
			}
			packed := prefix != "" || d.belongs(name, item)
			private := packed && isPrivate(path.Join(prefix, name), item.IsDir())
			if private {
				paths = append(paths, path.Join(prefix, name))
			}
			if item.IsDir() && (private || !packed) {
				return fs.SkipDir
			}
			return nil
		})
	}
	return tidy(paths)
}

// words returns what the commands and scripts of some steps mention, outside comments.
func (d *definition) words(steps ...string) map[string]bool {
	words := map[string]bool{}
	for _, step := range steps {
		for line := range strings.Lines(d.command(step) + "\n" + d.script(step)) {
			if strings.HasPrefix(strings.TrimSpace(line), "#") {
				continue
			}
			for _, word := range pathPart.FindAllString(line, -1) {
				words[word] = true
			}
		}
	}
	return words
}
