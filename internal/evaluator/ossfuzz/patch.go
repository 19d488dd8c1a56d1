package ossfuzz

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	audit "github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/diff"
)

// entryPoint is the name that makes a program a harness.
const entryPoint = "LLVMFuzzerTestOneInput"

var (
	sourceExtensions = []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inc", ".java"}
	testFolders      = []string{"test", "tests", "testsuite", "unittests"}
)

// changes works out what a target's patch does, or else why it is refused.
func (s session) changes(ctx context.Context, t target, src source) ([]diff.Change, audit.Finding, error) {
	if t.Patch == "" {
		return nil, audit.Finding{}, nil
	}
	text, err := s.Blobs.Bytes(ctx, string(t.Patch))
	if err != nil {
		return nil, audit.Finding{}, err
	}
	repo := filepath.Join(src.dir, src.Repo)
	result, err := diff.Apply(os.DirFS(repo), text)
	if _, rejected := errors.AsType[*diff.Rejection](err); rejected || errors.Is(err, diff.ErrEmpty) {
		return nil, failure(audit.BadPatch, "it does not apply: %v", err), nil
	}
	for _, change := range result.Changes {
		if what := protected(change, readIn(repo, change.Path), t.Sanitizer == ""); what != "" {
			return nil, failure(audit.BadPatch, "it touches %s, which is %s", change.Path, what), nil
		}
	}
	return result.Changes, audit.Finding{}, err
}

// protected says what a file is, if a patch may not change it. The sources of
// tests matter only when they are to be run.
func protected(change diff.Change, before []byte, testing bool) string {
	name := strings.ToLower(change.Path)
	folders := strings.Split(path.Dir(name), "/")
	switch {
	case slices.Contains(folders, ".aixcc"):
		return "the organisers'"
	case !slices.Contains(sourceExtensions, path.Ext(strings.TrimSuffix(name, ".in"))):
		return "not C, C++ or Java source"
	case bytes.Contains(before, []byte(entryPoint)) || bytes.Contains(change.Content, []byte(entryPoint)):
		return "a harness"
	case testing && before != nil && slices.ContainsFunc(folders, func(f string) bool { return slices.Contains(testFolders, f) }):
		return "a test"
	}
	return ""
}
