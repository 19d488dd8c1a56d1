package sources

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	installed = regexp.MustCompile(`(?i)(^|/)(node_modules|(site|dist)-packages|conda-meta|cmakefiles|cmake-build-[^/]*|lib(64)?/python\d[^/]*` +
		`|([^/]*env\d*|venv[^/]*)/(bin|scripts))/`)
	buildFolder = regexp.MustCompile(`(?i)(^|/)(out|target|build|bin|obj|dist|debug|release|x64)/`)
	attachment  = regexp.MustCompile(`(?i)\.(pdf|docx?|pptx?|odt|odp|pages|key|png|jpe?g|heic|gif|mp4|mov|mkv|webm|avi|exe|out|pdb|ilk|i?pch|gch|class)$`)

	// backupMark is what file managers and people add to the name of a copy.
	backupMark   = regexp.MustCompile(`(?i)^(copy of |(old|backup)[ _-])|([ _.-]*(copy|copie|copia|kopie|old|backup|bak|orig|original)[ _-]*\d*|\s*\(\d+\)| \d+)+$`)
	backupFolder = regexp.MustCompile(`(?i)(^|[/ _.-])(copy|old|backups?|bak|orig|\(\d+\))[ _-]*\d*/`)
	testName     = regexp.MustCompile(`(^|[/_. -])(?i:tests?|tester|spec|conftest)([/_. \d-]|$)|(^|/)[Tt]est[A-Z]|[a-z\d]Test(s|er)?\.`)
)

// Installed reports whether a path lies in a folder that a package manager or CMake filled. Nothing there is a student's source.
func Installed(name string) bool { return installed.MatchString(name) }

// Incidental reports whether a file that is no source is a document, a picture or, by its name or folder, the output of a build.
func Incidental(name string) bool {
	return attachment.MatchString(name) || buildFolder.MatchString(name)
}

// HasExtension ignores letter case, and hidden files and folders.
func HasExtension(name string, extensions []string) bool {
	return !strings.Contains("/"+name, "/.") &&
		slices.ContainsFunc(extensions, func(e string) bool { return strings.EqualFold(e, path.Ext(name)) })
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// standing is how likely a file is to be part of the program. Less is likelier.
type standing int

const (
	ordinary standing = iota
	test
	duplicate
)

// standings judges files by their names. One is a duplicate only beside its original.
func standings(names []string) map[string]standing {
	apart := func(name string) bool { return backupFolder.MatchString(name) || buildFolder.MatchString(name) }
	originals := map[string]bool{}
	for _, name := range names {
		originals[name] = true
		if !apart(name) {
			originals["*/"+path.Base(name)] = true
		}
	}
	found := map[string]standing{}
	for _, name := range names {
		original := path.Join(path.Dir(name), backupMark.ReplaceAllString(stem(name), "")+path.Ext(name))
		switch {
		case original != name && originals[original], apart(name) && originals["*/"+path.Base(name)], strings.Contains(name, "/generated-"):
			found[name] = duplicate
		case testName.MatchString(name):
			found[name] = test
		}
	}
	return found
}
