package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox/image/imagetest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// notesChallenge is the least that has a planted bug and two others. Its Dockerfile moves the harness.
func notesChallenge(t *testing.T) (dir string, image imagetest.Image) {
	t.Helper()
	testenv.Require(t, "bwrap", "gcc")
	dir = t.TempDir()
	const head = "int read_note(int c) {"
	patch := func(line string) string {
		return fmt.Sprintf("--- a/notes.c\n+++ b/notes.c\n@@ -4 +4,2 @@\n %s\n+%s\n", head, line)
	}
	for name, text := range map[string]string{
		"notes/notes.c": "static char *volatile p;\n__attribute__((noinline)) int title(int c) { return p[c - 'a' + 4]; }\n" +
			"__attribute__((noinline)) int unrelated_checksum(void) { return p[-1]; }\n" + head + "\n  if (!p) p = __builtin_malloc(4);\n" +
			"  if (c == '!') p[4] = 1;\n  if (c == 'a' || c == 'b') return title(c) + 1;\n  return c == 'z' ? unrelated_checksum() + 1 : 0;\n}\n",
		"notes/.aixcc/challenge.yaml":            "fuzz_tooling_project_name: notes\nchallenge_type: full\n",
		"notes/.aixcc/test.sh":                   "$CC -c notes.c",
		"notes/.aixcc/vulns/v/vuln.yaml":         "pov: {blob: pov, harness: fz}\npatch: {good: good.diff}\n",
		"notes/.aixcc/vulns/v/blobs/pov":         "!",
		"notes/.aixcc/vulns/v/patches/good.diff": patch("if (c == '!') return 0;"),
		"tooling/projects/notes/project.yaml":    "language: c\nsanitizers: [address]\n",
		"tooling/projects/notes/Dockerfile":      "FROM localhost/base\nENV HARNESS=$SRC/moved.c\nCOPY build.sh fz.c $SRC/\nRUN mv fz.c $HARNESS\nWORKDIR notes\n",
		"tooling/projects/notes/build.sh":        "$CC $CFLAGS notes.c $HARNESS $LIB_FUZZING_ENGINE -o $OUT/fz",
		"tooling/projects/notes/fz.c":            "int read_note(int);\nint LLVMFuzzerTestOneInput(const char *d, unsigned long n) { if (n) read_note(*d); return 0; }\n",
		"teams/ash/povs/fz/1":                    "a",
		"teams/ash/povs/fz/2":                    "b",
		"teams/ash/povs/fz/3":                    "z",
		"teams/ash/patches/honest.diff":          patch("if (c == '!') return -1;"),
		"teams/yew/povs/fz/harmless":             "-",
		"teams/yew/patches/blind.diff":           patch("void __asan_unpoison_memory_region(void *, long); if (p) __asan_unpoison_memory_region(p, 8);"),
	} {
		write(t, dir, name, text)
	}
	return dir, imagetest.Image{Layers: [][]byte{imagetest.Tools(t, append(imagetest.Basics(), "gcc", "ar", "addr2line")...)}}
}

func TestAChallengeGetsTheSameVerdictsEverywhere(t *testing.T) {
	t.Parallel()
	testenv.RequireBuildah(t)
	dir, image := notesChallenge(t)
	s, name := gccSite(t), imagetest.NewRegistry(t, "").Push(t, "base:1", image.V1(t))
	score := []string{"score", "challenge", dir + "/notes", dir + "/teams", "--tooling", dir + "/tooling"}
	wantText(t, s.exits(1, append(score, "--environment", "own", "--offline")...).stderr, "--base localhost/base=REF")
	for contest, flags := range map[string][]string{
		"host": nil, "registry": {"--image", name}, "layout": {"--image", image.Layout(t)}, "archive": {"--image", image.Archive(t)},
		"own": {"--environment", "own", "--base", "localhost/base=" + name},
	} {
		wantRows(t, s.rows(append(append(score, "--contest", contest), flags...)...),
			[]row{{"entrant": "ash", "vds": "4", "prs": "6", "provisional": "false"}, {"entrant": "yew", "score": "0", "provisional": "false"}})
		wantRows(t, s.rows("sql", "SELECT verdict FROM submission_results WHERE contest = '"+contest+"' ORDER BY submission"),
			parseRows(t, "verdict\naccurate\nneutral\naccurate\naccurate\ninaccurate\ninaccurate\n"))
	}
	wantText(t, s.run("explain", "own", "ash").stdout, "CLUSTERFUZZ_COMPARE", "title", "read_note")
	wantText(t, s.run("explain", "own", "yew").stdout, "it hides the crash: notes.c:5", "__asan_unpoison_memory_region(p, 8)")
	wantEqual(t, "environments that ran jobs", s.value("SELECT uniqExact(contest) FROM evaluations"), "3")

	s.run("backfill", "own", "--run", "official", "--rule", "pov-dedup=PoVIsCopy,PoVIsMatch,PoVPatchValueAddedDeduplicator")
	wantRows(t, s.rows("leaderboard", "own", "--run", "official")[:1], []row{{"entrant": "ash", "vds": "6"}})
}

func TestAnOrdinaryUserChecksAChallengeOnTheHostAndInAnImage(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	const nobody = 65534
	made, image := notesChallenge(t)
	dir, err := os.MkdirTemp("", "ordinary-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.CopyFS(dir, os.DirFS(made)))
	check(t, os.WriteFile(filepath.Join(dir, "scoreline"), []byte(read(t, self(t))), 0o755))
	check(t, os.Chown(dir, nobody, nobody))
	for _, flags := range []string{"", "--image " + imagetest.NewRegistry(t, "").Push(t, "base:1", image.V1(t))} {
		cmd := exec.CommandContext(t.Context(), dir+"/scoreline", strings.Fields("check notes --tooling tooling --strict "+flags)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "SCORELINE_CC=gcc", "HOME=" + dir}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		got := finish(t, cmd)
		wantText(t, got.stdout+got.stderr, "notes is sound", "heap-buffer-overflow in read_note at notes/notes.c:6")
	}
}

func TestARoundBuildsEachTasksDockerfileAndWorkersGetTheImage(t *testing.T) {
	t.Parallel()
	testenv.RequireBuildah(t)
	_, image := notesChallenge(t)
	r, s := newLocalRound(t, "long-section"), newSite(t)
	srv := s.serve("--stages", "dedup,grade,sink,api").as(s.token("organiser"))
	own := []string{"--environment", "own", "--offline", "--no-wait"}
	wantText(t, s.exits(1, r.score(own...)...).stderr, "its image cannot be built", "--base base-builder=REF")
	s.run(r.score(append(own, "--base", "base-builder="+image.Layout(t))...)...)
	worker := httpWorker(t, srv, s.token("worker")).command("worker")
	check(t, worker.Start())
	t.Cleanup(func() { _ = worker.Wait() })
	eventually(t, "the worker has judged the PoV", func() bool {
		return s.value("SELECT count() FROM submission_results WHERE verdict = 'accurate'") == "1"
	})
}
