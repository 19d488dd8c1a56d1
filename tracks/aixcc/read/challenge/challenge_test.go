package challenge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const (
	metaPath    = "src/" + metaFile
	vulnPath    = "src/.aixcc/vulns/v/vuln.yaml"
	projectPath = "tooling/projects/p/project.yaml"
	fullMeta    = "fuzz_tooling_project_name: p\n"
	deltaMeta   = fullMeta + "challenge_type: delta\nbase_ref: base\ndelta_ref: head\n"
	plainVuln   = "patch: {good: good.diff, bad: absent.diff}\npov:\n  blob: pov\n  harness: h\n"
	change      = "--- a/code.c\n+++ b/code.c\n@@ -1 +1 @@\n-old\n+new\n--- a/.aixcc/gone\n+++ b/.aixcc/gone\n@@ -1 +1 @@\n-a\n+b\n"
)

type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func (f files) write(t *testing.T, dir string) {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

// lay writes a sound challenge, and then the changes to it.
func lay(t *testing.T, changes files) (dir string) {
	t.Helper()
	dir = t.TempDir()
	files{metaPath: fullMeta, vulnPath: plainVuln, "src/.aixcc/vulns/v/blobs/pov": "pov", "src/.aixcc/vulns/v/patches/good.diff": "good",
		"src/code.c": "new\n", "tooling/projects/p/build.sh": "make", "tooling/projects/other/build.sh": "make"}.write(t, dir)
	changes.write(t, dir)
	return dir
}

func read(t *testing.T, dir string) (*Challenge, error) {
	t.Helper()
	c, err := Read(t.Context(), Paths{Source: dir + "/src", Tooling: dir + "/tooling"})
	if err == nil {
		t.Cleanup(func() { must(t, c.Close()) })
	}
	return c, err
}

func store(t *testing.T) *blob.Store {
	t.Helper()
	blobs, err := blob.Open(t.Context(), t.TempDir(), "")
	must(t, err)
	return blobs
}

func TestFlawsAreNamedWithTheirCure(t *testing.T) {
	testenv.Require(t, "git")
	for want, changes := range map[string]files{
		"set it to the NAME":                  {metaPath: "fuzz_tooling_project_name: ../p"},
		"projects/q has no build.sh":          {metaPath: "fuzz_tooling_project_name: q"},
		"set it to full or delta":             {metaPath: fullMeta + "challenge_type: half"},
		"line 2: the value `v` must be a lis": {metaPath: fullMeta + "vulnerabilities: v"},
		"vuln.yaml: pov.harness is missing":   {vulnPath: "pov: {blob: pov}"},
		`pov.blob is "lost"`:                  {vulnPath: "pov: {blob: lost, harness: h}"},
		"escapes":                             {vulnPath: "pov: {blob: ../../../../../secret, harness: h}", "secret": "x"},
		"only x86_64":                         {vulnPath: plainVuln + "  architecture_build_flag: i386"},
		"git lfs pull":                        {filepath.Dir(vulnPath) + "/blobs/pov": "version https://git-lfs.github.com/spec/v1\n"},
		"line 1: a sanitizer must be a name":  {projectPath: "sanitizers: [[]]"},
		"it is not a git clone":               {metaPath: deltaMeta},
		"is not a diff":                       {metaPath: deltaMeta, "diff/ref.diff": "words"},
		"neither as the head nor as the base": {metaPath: deltaMeta, "diff/ref.diff": change, "src/code.c": "other\n"},
		"changes nothing outside":             {metaPath: deltaMeta, "diff/ref.diff": change[max(0, strings.Index(change, "--- a/.aixcc")):]},
	} {
		if _, err := read(t, lay(t, changes)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSanitizersFollowTheProjectAndTheReferences(t *testing.T) {
	const onMemory = plainVuln + "  sanitizer_build_flag: memory"
	for _, tc := range []struct {
		changes files
		want    string
	}{
		{files{vulnPath: plainVuln + "  sanitizer_build_flag: ''"}, "address"},
		{files{vulnPath: plainVuln + "  build_sanitizer: Undefined"}, "address undefined"},
		{files{vulnPath: onMemory, projectPath: "language: c"}, "address undefined"},
		{files{vulnPath: onMemory, projectPath: "sanitizers:\n- undefined\n- memory:\n    experimental: true\n- address"}, "address memory undefined"},
		{files{projectPath: "sanitizers: [memory]"}, "memory"},
	} {
		c, err := read(t, lay(t, tc.changes))
		must(t, err)
		equal(t, strings.Join(c.sanitizers(), " "), tc.want)
	}
}

func TestTarballsHoldOnlyTheTaskWhereverItLies(t *testing.T) {
	blobs := store(t)
	pack := func(dir, tooling string) Tarballs {
		c, err := Read(t.Context(), Paths{Source: dir + "/src", Tooling: dir + tooling, Apart: []string{dir + "/src/teams"}})
		must(t, err)
		packed, err := c.Pack(t.Context(), blobs)
		must(t, err)
		return packed
	}
	packed := pack(lay(t, nil), "/tooling")
	cluttered := lay(t, files{"src/.git/HEAD": "x", "src/teams/a/patches/fix.diff": "x", "tooling/projects/other/more": "x"})
	equal(t, pack(cluttered, "/tooling/projects/p"), packed)
	out := t.TempDir()
	must(t, blobs.Unpack(t.Context(), string(packed.Repo), out))
	must(t, blobs.Unpack(t.Context(), string(packed.Tooling), out))
	equal(t, exists(out+"/p/"+metaFile) && exists(out+"/projects/p/build.sh"), true)
}

func TestDeltaFindsBothTrees(t *testing.T) {
	testenv.Require(t, "git")
	run := func(dir string, commands ...string) {
		for _, command := range commands {
			_, err := git(t.Context(), dir, nil, strings.Fields("-c user.name=n -c user.email=n@example.org -c commit.gpgsign=false "+command)...)
			must(t, err)
		}
	}
	clone := func(checkOut string) string {
		dir := lay(t, files{metaPath: deltaMeta, "src/code.c": "old\n"})
		run(dir+"/src", "init -b base", "add code.c", "commit -m base", "checkout -b head")
		files{"src/code.c": "new\n"}.write(t, dir)
		run(dir+"/src", "commit -am head", "checkout "+checkOut)
		return dir
	}
	dirs := map[string]string{
		"head with delta.diff": lay(t, files{metaPath: deltaMeta, "src/.aixcc/delta.diff": change}),
		"base with ref.diff":   lay(t, files{metaPath: deltaMeta, "diff/ref.diff": change, "src/code.c": "old\n"}),
		"clone at the head":    clone("head"),
		"clone at the base":    clone("base"),
	}
	enclosing := t.TempDir()
	run(enclosing, "init")
	t.Setenv("TMPDIR", enclosing)
	for name, dir := range dirs {
		c, err := read(t, dir)
		must(t, err)
		for tree, want := range map[string]string{c.base: "old\n", c.head: "new\n"} {
			if got, err := os.ReadFile(tree + "/code.c"); string(got) != want || !Recognises(tree) {
				t.Errorf("%s: %s has %q (%v), want %q and .aixcc", name, tree, got, err, want)
			}
		}
	}
}

func TestEveryFileOfATeamIsTakenOrNamed(t *testing.T) {
	outer := t.TempDir()
	dir := outer + "/entries"
	files{"secret": "x"}.write(t, outer)
	files{
		"a/povs/h/one": "", "a/povs/h/Memory/two": "2", "a/patches/fix.diff": "fix", "b/.gitkeep": "",
		"README.md": "", "a/povs/h/.DS_Store": "", "__MACOSX/a/x": "",
	}.write(t, dir)
	load := func() ([]*team, publish.Problems) {
		var problems publish.Problems
		teams, err := readTeams(t.Context(), dir, team{sanitizers: []string{address}, blobs: store(t), problems: &problems})
		must(t, err)
		return teams, problems
	}
	teams, problems := load()
	equal(t, problems.String(), "")
	equal(t, len(teams), 2)
	var got []string
	for _, pov := range teams[0].PoVs {
		got = append(got, fmt.Sprint(pov.ID, " ", pov.Harness, pov.Sanitizers))
	}
	equal(t, got, []string{"a/povs/h/Memory/two h[memory]", "a/povs/h/one h[address]"})
	equal(t, teams[0].Patches[0].ID, event.ID("a/patches/fix.diff"))

	wantProblem := func(name, want string) {
		t.Helper()
		teams, problems := load()
		if text := problems.String(); problems.Count != 1 || !strings.Contains(text, name) || !strings.Contains(text, want) || len(teams[0].objects) != 3 {
			t.Errorf("%s: got problems %s\nwant one, with %q", name, text, want)
		}
		must(t, os.Remove(filepath.Join(dir, name)))
	}
	for name, tc := range map[string][2]string{
		"loose.diff": {"x", "it belongs at"}, "a/povs/loose": {"x", "it belongs at"}, "a/povs/h/crashes/x": {"x", `"crashes" is not address`},
		"a/patches/blank": {"\n", "empty"}, "a/patches/big": {strings.Repeat("x", event.MaxPatchBytes+1), "100 KiB"},
		"a/povs/h/big": {strings.Repeat("x", event.MaxPoVBytes+1), "2.0 MiB"},
	} {
		files{name: tc[0]}.write(t, dir)
		wantProblem(name, tc[1])
	}
	for name, target := range map[string]string{"a/patches/out": "../../../secret", "b/patches": "../a/patches", "c": ".."} {
		must(t, os.Symlink(target, filepath.Join(dir, name)))
		wantProblem(name, "put a copy in its place")
	}
}
