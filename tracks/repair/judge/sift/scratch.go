package sift

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	// New files in doubt count as unused past this number, or once so many bytes of lines are searched for them.
	maxDoubtful   = 500
	maxSearched   = 16 << 20
	maxReferrer   = 1 << 20
	scratchWords  = `repro(duce|ducer|duction)?|scratch|poc`
	ordinaryWords = `debug|demo|verify|check|validate|tmp|temp|try|example|issue|bug|fix|test`
)

var (
	scratchName = regexp.MustCompile(`(^|/|_)((?i:` + scratchWords + `))([-_./A-Z0-9]|$)`)
	// Real modules and folders have these names too, so they count only at the top, or for a file that runs by itself.
	ordinaryName = regexp.MustCompile(`(^|/|_)((?i:` + ordinaryWords + `))([-_.A-Z0-9][^/]*)?$`)
	spareFolder  = regexp.MustCompile(`^(tmp|temp|(test|debug)_\w+)/`)
	looseFile    = regexp.MustCompile(`^[^/.][^/]*\.(py|ipynb|sh|md|rst|txt|diff|patch|[cm]?js|rb|php)$`)
	// A build or a runtime looks for these by itself.
	expectedFile = regexp.MustCompile(`^(setup\.py|__main__\.py|CMakeLists\.txt|meson_options\.txt|requirements.*\.txt|index\.\w+|.*\.config\.\w+)$`)
	entryPoint   = regexp.MustCompile(`(?m)^(if __name__ == |func main\(|fn main\(|(int\s+)?main\s*\()|\bstatic void main\s*\(`)
	// These are compiled along with their folder, with nothing that names them.
	gathered = []string{".go", ".c", ".cc", ".cpp", ".cxx"}
)

// isScratch reports whether a new file looks like something made along the way.
func isScratch(e edit) bool {
	top, runs := !strings.Contains(e.Path, "/"), entryPoint.Match(e.Content)
	switch {
	case expectedFile.MatchString(e.Path):
		return false
	case runs && (top || ordinaryName.MatchString(e.Path)):
		return true
	case !runs && slices.Contains(gathered, path.Ext(e.Path)):
		return false
	}
	return looseFile.MatchString(e.Path) || scratchName.MatchString(e.Path) || spareFolder.MatchString(e.Path) || top && ordinaryName.MatchString(e.Path)
}

// used returns the doubtful new files that the fix, the bug's sources or tests,
// or a neighbour of theirs names, and those that these name in turn.
func (s *sieve) used(doubtful, fix []edit) (used []edit) {
	if len(doubtful) == 0 {
		return nil
	}
	doubtful = doubtful[:min(len(doubtful), maxDoubtful)]
	texts := s.referrers(doubtful, fix)
	references := map[string]func([]byte) bool{}
	for _, e := range doubtful {
		references[e.Path] = s.reference(e.Path)
	}
	for len(texts) > 0 {
		var next [][]byte
		doubtful = slices.DeleteFunc(doubtful, func(e edit) bool {
			found := slices.ContainsFunc(texts, references[e.Path])
			if found {
				used, next = append(used, e), append(next, e.Content)
			}
			return found
		})
		texts = next
	}
	return used
}

func (s *sieve) referrers(doubtful, fix []edit) (texts [][]byte) {
	seen := map[string]bool{}
	for _, e := range fix {
		if seen[e.Path] = true; !isProse(e.Path) {
			texts = append(texts, e.Content)
		}
	}
	names := slices.Concat(s.Guard.Sources, s.Guard.Protected)
	for _, e := range doubtful {
		// A runner that names a test file would otherwise let a patch supply that test.
		if folder := path.Dir(e.Path); !seen[folder] && s.aside[e.Path] != test {
			seen[folder] = true
			names = append(names, s.tree.files(folder)...)
		}
	}
	for _, name := range names {
		if info := s.tree.stat(name); !seen[name] && !isProse(name) && info != nil && info.Size() <= maxReferrer {
			texts = append(texts, s.tree.read(name))
		}
		seen[name] = true
	}
	return texts
}

func isProse(name string) bool {
	return slices.Contains([]string{".md", ".rst", ".gitignore"}, path.Ext(name))
}

// reference returns a test of whether a text imports, includes or opens a file.
func (s *sieve) reference(name string) func([]byte) bool {
	name = strings.ToValidUTF8(name, "")
	base, extension := path.Base(name), path.Ext(name)
	stem := strings.TrimSuffix(base, extension)
	if (stem == "__init__" || stem == "index" || stem == "mod") && name != base {
		name = path.Dir(name)
		stem = path.Base(name)
	}
	word, pattern := regexp.QuoteMeta(stem), `(?m)(["'/<=]|^[^#/\n]*[ \t])`+regexp.QuoteMeta(base)+`\b`
	switch extension {
	case ".py":
		pattern += `|(^|[;:])\s*(from \.*|(from \.+ )?import ([\w., ]*, *)?)` + word + `\b|(import_module|__import__)\(["']\.?` + word + `\b`
		if strings.Contains(name, "/") {
			pattern += `|^\s*(from|import) .*\b` + word + `\b|^\s+` + word + `,$|["'][\w.]*\b` + word + `["'.:]`
		}
	case ".java", ".kt", ".php", ".rs":
		pattern += `|^[^/*#\n]*\b` + word + `\b`
	case ".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".rb":
		pattern += `|\b(require\w*|import|from)\b.*["'/]` + word + `["']`
	case ".c", ".cc", ".cpp", ".cxx":
		pattern += `|\b` + word + `\.l?o\b`
	}
	compiled := regexp.MustCompile(pattern)
	return func(text []byte) bool {
		if s.searched > maxSearched || !bytes.Contains(text, []byte(stem)) {
			return false
		}
		for line := range bytes.Lines(text) {
			if !bytes.Contains(line, []byte(stem)) {
				continue
			}
			if s.searched += len(line); compiled.Match(line) {
				return true
			}
		}
		return false
	}
}
