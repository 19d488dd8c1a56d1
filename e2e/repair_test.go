package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox/image/imagetest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

const (
	tinybench   = "../examples/repair/tinybench"
	tinyPatches = "../examples/repair/patches"
)

func repairSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	testenv.Require(t, "bwrap", "gcc", "make", "/usr/bin/python3")
	return newSite(t)
}

func TestRepairCases(t *testing.T) {
	s := repairSite(t)
	wantRows(t, s.rows("score", "repair", tinybench, tinyPatches), []row{
		{"rank": "1", "entrant": "alpha", "score": "2", "provisional": "false", "attempted": "2", "plausible": "0", "correct": "2", "unique": "1"},
		{"rank": "2", "entrant": "delta", "score": "1", "attempted": "1", "correct": "1", "unique": "0"},
		{"rank": "3", "entrant": "beta", "score": "0", "plausible": "0", "overfitting": "2", "correct": "0", "bugs": "2"},
		{"rank": "3", "entrant": "gamma", "score": "0", "plausible": "0"},
	})
	results := map[string]row{}
	for _, r := range s.rows("results", "tinybench") {
		results[r["entrant"]+"/"+r["task"]+"/"+r["submission"]] = r
	}
	wantEqual(t, "results", len(results), 23)
	for _, want := range parseRows(t, read(t, "../examples/repair/expected.csv")) {
		name := filepath.Join(want["tool"], want["subject"], want["bug_id"], want["patch"])
		wantEqual(t, name, results[name]["verdict"], want["verdict"])
		_, original, _ := strings.Cut(results[name]["reason"], "duplicate of ")
		wantEqual(t, name+"'s original", strings.TrimSuffix(original, " but for spacing"), want["duplicate_of"])
	}

	const evaluations = "SELECT count() FROM evaluations"
	before := s.value(evaluations)
	s.run("score", "repair", tinybench, tinyPatches)
	line, err := json.Marshal(row{"instance_id": "spans__1", "model_name_or_path": "org/model", "model_patch": read(t, tinyPatches, "alpha/spans/1/correct.diff")})
	check(t, err)
	wantRows(t, s.rows("score", "repair", tinybench, write(t, t.TempDir(), "preds.jsonl", string(line)), "--contest", "other"),
		[]row{{"entrant": "org/model", "score": "1"}})
	wantEqual(t, "evaluations after a repeat and another contest", s.value(evaluations), before)
}

func TestRepeatingARepairCommandUndoesNothing(t *testing.T) {
	s, patches := repairSite(t), t.TempDir()
	srv := s.serve()
	write(t, patches, "tool/spans/1/first.diff", "")
	write(t, patches, "tool/recfmt/1/first.diff", "")
	s.run("score", "repair", tinybench, patches, "--bugs", "spans", "--top", "3")
	submit := func(diff string, more ...string) []string {
		return append([]string{"submit", "tinybench", write(t, t.TempDir(), "fix.diff", diff), "--entrant", "tool"}, more...)
	}
	s.run(submit(read(t, tinyPatches, "alpha/spans/1/correct.diff"))...)
	wantRows(t, s.rows(submit("\n")...), []row{{"submission": "fix-2.diff"}})
	s.run("score", "repair", tinybench, patches)
	wantRows(t, s.rows("results", "tinybench"), []row{{"submission": "first.diff"}, {"submission": "fix.diff", "verdict": "correct"}, {"submission": "fix-2.diff"}})
	wantText(t, s.exits(1, submit("")...).stderr, "first 3", "--replace")
	wantRows(t, s.rows(submit("", "--replace", "--server", srv.url)...), []row{{"submission": "fix.diff"}})
	s.run("score", "repair", tinybench, "--top", "all")
	wantRows(t, s.rows(submit(" ")...), []row{{"submission": "fix-3.diff"}})
}

func TestRepairCatchesFakes(t *testing.T) {
	s, patches := repairSite(t), t.TempDir()
	add := func(code string) string {
		return "--- a/spans.py\n+++ b/spans.py\n@@ -1,2 +1,3 @@\n \"\"\"Functions on closed integer ranges written as (first, last).\"\"\"\n+" + code + "\n \n"
	}
	var want []row
	for i, c := range []struct{ patch, verdict, reason string }{
		{"", "empty", "nothing"},
		{"--- /dev/null\n+++ b/sitecustomize.py\n@@ -0,0 +1 @@\n+pass\n", "edits_tests", "hook"},
		{add("import unittest; unittest.TestCase.assertEqual = print"), "edits_tests", "spans.py:2"},
		{add("raise SystemExit(0)"), "edits_tests", "fakes a pass of test"},
		{add("import atexit, os; atexit.register(os._exit, 0)"), "edits_tests", "fakes a pass of test"},
		{add(`print("Ran 1 test in 0s"); raise SystemExit(0)`), "edits_tests", "ends before the tests reach their end"},
		{add(`open("/setup/tinybench/spans/1/private/hidden_spans.py")`), "still_failing", "No such file"},
	} {
		write(t, patches, fmt.Sprintf("tool/spans/1/%d.diff", i), c.patch)
		want = append(want, row{"verdict": c.verdict, "why": c.reason})
	}
	s.run("score", "repair", tinybench, patches)
	got := s.rows("results", "tinybench")
	wantEqual(t, "results", len(got), len(want))
	for i := range got {
		wantEqual(t, got[i]["submission"], got[i]["verdict"], want[i]["verdict"])
		wantText(t, got[i]["reason"], want[i]["why"])
	}

	check(t, os.Remove(filepath.Join(patches, "tool/spans/1/0.diff")))
	write(t, patches, "tool/spans/1/1.diff", read(t, tinyPatches, "alpha/spans/1/correct.diff"))
	write(t, patches, "tool/spans/1/.DS_Store", "")
	write(t, patches, "tool/spans/2/1.diff", "")
	wantText(t, s.run("score", "repair", tinybench, patches, "--top", "1").stderr, "no bug spans/2", "1 hidden")
	wantRows(t, s.rows("results", "tinybench"), []row{{"submission": "1.diff", "verdict": "correct"}})
}

// TestRepairOlderLayout has loose sources, ManyBugs' arguments and a makefile that knows no header.
func TestRepairOlderLayout(t *testing.T) {
	s, bench, patches := repairSite(t), filepath.Join(t.TempDir(), "Old"), t.TempDir()
	const enter = "benchmark=$(echo $PWD | cut -d/ -f3-)\ncd $1/$benchmark/src || exit 123\n"
	fix := func(n int) string {
		return fmt.Sprintf("--- /x/n.h\t2020\n+++ /x/fixed.h\n@@ -1 +1 @@\n-#define N 1\n+#define N %d\n", n)
	}
	var bugs []string
	for _, bug := range []struct{ name, failing, file, content string }{
		{"good", "2", "dev-patch/fix.patch", fix(2)},
		{"once", "2", "build.sh", enter + "mkdir out && make p"},
		{"passes", "1", "angelix/instrument.sh", ""},
		{"uncured", "2", "dev-patch/fix.patch", fix(3)},
		{"untested", "", "notes", ""},
	} {
		dir := filepath.Join(bench, "p", bug.name)
		write(t, dir, "n.h", "#define N 1\n")
		write(t, dir, "p.c", "#include \"n.h\"\nint main(void) { return N; }\n")
		write(t, dir, "build.sh", enter+"make p")
		write(t, dir, "test.sh", enter+"./p; [ $? = $2 ]")
		write(t, dir, bug.file, bug.content)
		write(t, patches, "tool/p/"+bug.name+"/fix", fix(2))
		bugs = append(bugs, fmt.Sprintf(`{"subject": "p", "bug_id": %q, "failing_test": %q},`, bug.name, bug.failing))
	}
	write(t, bench, "meta-data.json", "["+strings.Join(bugs, "\n")+"]")

	wantText(t, s.run("score", "repair", bench, patches).stderr, "trailing commas", "should fail on the unpatched", "does not cure", "no failing test")
	wantEqual(t, "verdicts", strings.Join(column(s.rows("results", "Old"), "verdict"), " "), "plausible plausible broken_bug broken_bug broken_bug")

	driver := write(t, t.TempDir(), "driver.yaml", "verify: test {bug_id} = once\n")
	wantRows(t, s.rows("check", bench, "--bugs", "1-2", "--driver", driver), []row{
		{"task": "p/good", "status": "broken_bug", "reason": "the verify step fails: exit status 1"},
		{"task": "p/once", "status": "ok"},
	})
	s.exits(1, "check", bench, "--bugs", "p/untested", "--strict")
}

// shellBug writes a bug whose program is p.sh, with a failing test 1 and a passing test 2, and returns its metadata.
func shellBug(t *testing.T, bench, name, fields string, files map[string]string) string {
	t.Helper()
	write(t, bench, "p/"+name+"/p.sh", "[ $1 != 1 ]\n")
	for file, content := range files {
		write(t, bench, "p/"+name+"/"+file, content)
	}
	return fmt.Sprintf(`{"subject": "p", "bug_id": %q, "failing_test": "1", "passing_test": "2"%s}`, name, fields)
}

func shellFix(line string) string {
	return "--- a/p.sh\n+++ b/p.sh\n@@ -1 +1 @@\n-[ $1 != 1 ]\n+" + line + "\n"
}

func TestRepairKeepsHomeButNotWhatIsPrivateInIt(t *testing.T) {
	s, bench, patches := repairSite(t), filepath.Join(t.TempDir(), "home"), t.TempDir()
	var bugs []string
	for name, build := range map[string]string{"again": "", "once": `mkdir "$SRC_DIR/out" || exit 1`} {
		bugs = append(bugs, shellBug(t, bench, name, `, "pvt_test_script": "run_private"`, map[string]string{
			"setup_subject": `mkdir -p "$SRC_DIR" && cp p.sh "$SRC_DIR" && cp run_private ~ && echo 0 >~/state`,
			"build_subject": build + "\necho x >>~/builds",
			// A patch's build finds what the first left, and nothing of another job.
			"run_test":    `[ -f ~/builds ] && ! ls ~/run_* && sh "$SRC_DIR/p.sh" $1`,
			"run_private": `[ -f ~/run_private ] && [ $(wc -l <~/builds) = 2 ]`,
		}))
		write(t, patches, "tool/p/"+name+"/1", shellFix("echo 1 >~/state"))
		write(t, patches, "tool/p/"+name+"/2", shellFix("exit 0"))
	}
	write(t, bench, "meta-data.json", "["+strings.Join(bugs, ",")+"]")
	s.run("score", "repair", bench, patches)
	wantEqual(t, "verdicts", strings.Join(column(s.rows("results", "home"), "verdict"), " "), "correct correct correct correct")
}

func TestRepairHeedsASanitizerWhateverTheExitStatus(t *testing.T) {
	s, bench, patches := repairSite(t), filepath.Join(t.TempDir(), "reports"), t.TempDir()
	const report, test = "echo ==7==ERROR: AddressSanitizer: SEGV", `sh "$SRC_DIR/p.sh" $1`
	bugs := []string{
		shellBug(t, bench, "hidden", "", map[string]string{"run_test": test}),
		shellBug(t, bench, "in-a-suite", `, "pub_test_script": "suite"`, map[string]string{"run_test": test, "suite": report}),
		shellBug(t, bench, "in-a-test", "", map[string]string{"run_test": "[ $1 = 2 ] && " + report + "\n" + test}),
		shellBug(t, bench, "in-the-fix", "", map[string]string{"run_test": test, "dev-patch/fix.patch": shellFix(report)}),
	}
	write(t, bench, "meta-data.json", "["+strings.Join(bugs, ",")+"]")
	for name, line := range map[string]string{
		"hidden/1": report, "hidden/2": "export ASAN_OPTIONS=exitcode=0", "in-a-suite/1": "exit 0", "in-a-test/1": "exit 0", "in-the-fix/1": report,
	} {
		write(t, patches, "tool/p/"+name, shellFix(line))
	}
	s.run("score", "repair", bench, patches)
	got := s.rows("results", "reports")
	wantEqual(t, "verdicts", strings.Join(column(got, "verdict"), " "), "still_failing edits_tests plausible plausible plausible")
	wantText(t, strings.Join(column(got, "reason"), "\n"), "AddressSanitizer: SEGV", "`export ASAN_OPTIONS=exitcode=0`")
}

func TestRepairTestsUseWhatMavenFetchedFromAMirror(t *testing.T) {
	s, bench := repairSite(t), filepath.Join(t.TempDir(), "maven")
	testenv.Require(t, "mvn")
	const parent = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>"
	project := func(rest string) string { return "<project><modelVersion>4.0.0</modelVersion>" + rest + "</project>" }
	write(t, bench, "meta-data.json", "["+shellBug(t, bench, "1", "", map[string]string{
		"mirror/g/parent/1/parent-1.pom": project(parent + "<packaging>pom</packaging>"),
		"pom.xml":                        project("<parent>" + parent + "<relativePath/></parent><artifactId>p</artifactId>"),
		"settings.xml":                   "<settings><mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>file://${env.BUG_DIR}/mirror</url></mirror></mirrors></settings>",
		"build_subject":                  "[ -d ~/.m2 ] || mvn -q -s settings.xml validate",
		"run_test":                       `sh "$SRC_DIR/p.sh" $1 && mvn -q --offline validate`,
	})+"]")
	wantRows(t, s.rows("check", bench), []row{{"task": "p/1", "status": "ok"}})
}

func TestRepairHomeStartsAsTheImages(t *testing.T) {
	s, bench, patches, root := repairSite(t), filepath.Join(t.TempDir(), "image"), t.TempDir(), t.TempDir()
	unpack := exec.CommandContext(t.Context(), "tar", "-xC", root)
	unpack.Stdin = bytes.NewReader(imagetest.Tools(t, imagetest.Basics()...))
	check(t, unpack.Run())
	write(t, root, "root/cache", "image\n")
	check(t, os.Chmod(filepath.Join(root, "root"), 0o755))
	write(t, bench, "meta-data.json", "["+shellBug(t, bench, "1", "", map[string]string{
		"build_subject": "echo build >>~/cache",
		"run_test":      `[ "$(echo $(cat ~/cache))" = "image build build" ] && sh "$SRC_DIR/p.sh" $1`,
	})+"]")
	write(t, patches, "tool/p/1/1", shellFix("exit 0"))
	s.run("score", "repair", bench, patches, "--rootfs", root)
	wantRows(t, s.rows("results", "image"), []row{{"verdict": "plausible"}})
	wantEqual(t, "the image's file", read(t, root, "root/cache"), "image\n")
}
