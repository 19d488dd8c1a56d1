package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func (s *site) export(contest string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), contest+".zip")
	s.run("export", contest, path)
	return path
}

func namesIn(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestAnArchiveOfEachTrackGivesTheSameDigestWithNoEvaluation(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap", "gcc", "/usr/bin/python3")
	from := gccSite(t)
	from.serve()
	policy, class := smallLab(t)
	patches := t.TempDir()
	check(t, os.CopyFS(patches+"/alpha/spans", os.DirFS(tinyPatches+"/alpha/spans")))
	contests := map[string][]string{
		"aixcc":       newLocalRound(t, "long-key").score(),
		"repair":      {"score", "repair", tinybench, patches},
		"lab":         {"score", "lab", policy, class, "--memcheck", "off"},
		"predictions": {"score", "predictions", "../examples/predictions/labels.csv", "../examples/predictions/strong.txt"},
	}
	// A server grades while an import is still publishing, which is the harder case.
	to := newSite(t)
	to.serve()
	for contest, score := range contests {
		from.run(append(score, "--contest", contest)...)
		from.override(contest, "points", "--entrant", from.rows("leaderboard", contest)[0]["entrant"], "--value", "1")
		from.run("backfill", contest, "--run", "again")
		got := to.run("import", from.export(contest))
		wantNone(t, got.stderr, "warning")
		wantEqual(t, contest+"'s standings", got.stdout, from.run("leaderboard", contest).stdout)
		wantRows(t, to.rows("verify", contest), from.rows("verify", contest))
	}
	const evaluations = "SELECT contest, key, time FROM evaluations ORDER BY ALL"
	wantRows(t, to.rows("sql", evaluations), from.rows("sql", evaluations))
	wantEqual(t, "contests with verdicts", to.value("SELECT uniqExact(contest) FROM evaluations"), "4")
	imported := namesIn(t, to.data+"/blobs")
	for name := range strings.FieldsSeq(namesIn(t, from.data+"/blobs")) {
		// Nothing names the empty blob, which an evaluator stores whenever it needs an empty input.
		if content := read(t, from.data, "blobs", name); content != "" && !strings.Contains(imported, name) {
			t.Errorf("the blob %s was left behind: %.200q", name, content)
		}
	}
	wantEqual(t, "dead letters", to.value("SELECT count() FROM dead_letters"), "0")
}

func TestImportingTwiceAndOverAnotherContest(t *testing.T) {
	const contest, archive = "ml", fixtures + "/ml.zip"
	onEachLog(t, func(t *testing.T, s *site) {
		wantText(t, s.run("import", archive).stderr, "Evaluated 0 jobs")
		s.serve()
		wantText(t, s.run("import", archive).stderr, "0 new facts and 0 new verdicts")
		other := newSite(t)
		other.run("import", s.export(contest))
		wantRows(t, other.rows("verify", contest), s.rows("verify", contest))

		s.run("contests", "set", contest, "counts=best")
		wantText(t, s.exits(1, "import", archive).stderr, "already a contest", "lacks 1 of its facts")
	})
}

// repack copies an archive, with each entry's content passed through change. A nil content drops it.
func repack(t *testing.T, path string, change func(name string, content []byte) []byte) string {
	t.Helper()
	reader, err := zip.OpenReader(path)
	check(t, err)
	defer reader.Close()
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, entry := range reader.File {
		source, err := entry.Open()
		check(t, err)
		content, err := io.ReadAll(source)
		check(t, err)
		if content = change(entry.Name, content); content != nil {
			target, err := writer.CreateHeader(&zip.FileHeader{Name: entry.Name, Method: entry.Method})
			check(t, err)
			_, err = target.Write(content)
			check(t, err)
		}
	}
	check(t, writer.Close())
	return packed.String()
}

func TestADamagedArchiveChangesNothing(t *testing.T) {
	t.Parallel()
	const archive = fixtures + "/ml.zip"
	s, whole := newSite(t), read(t, archive)
	changing := func(prefix string, change func([]byte) []byte) string {
		return repack(t, archive, func(name string, content []byte) []byte {
			if strings.HasPrefix(name, prefix) {
				return change(content)
			}
			return content
		})
	}
	flip := func(content []byte) []byte { content[len(content)/2] ^= 1; return content }
	drop := func([]byte) []byte { return nil }
	for _, c := range []struct{ content, phrase string }{
		{"", "not a Scoreline archive"},
		{whole[:len(whole)-30], "cut short"},
		{string(flip([]byte(whole))), "is damaged"},
		{changing("facts", flip), "facts.parquet: its content does not match its checksum"},
		{changing("results", flip), "results.parquet: its content does not match its checksum"},
		{changing("blobs/", flip), "does not match its checksum"},
		{changing("blobs/", drop), "0 blobs are not the"},
		{changing("verdicts", drop), "verdicts.parquet is missing"},
		{changing("manifest", drop), "manifest.json: it is missing"},
		{changing("manifest", func([]byte) []byte { return []byte(`{"facts":[],"format":2}`) }), "format 2 was written by a newer release"},
		{changing("manifest", func(c []byte) []byte { return bytes.Replace(c, []byte(`"ml"`), []byte(`"other"`), 1) }), "another contest"},
		{changing("blobs/", func([]byte) []byte { return make([]byte, 2<<20) }), "more than the limit of 1.0 MiB, which --max-size raises"},
	} {
		wantText(t, s.exits(1, "import", write(t, t.TempDir(), "bad.zip", c.content), "--max-size", "1MiB").stderr, c.phrase, "Nothing was imported")
	}
	// The files of this one are within the limit, and its events are not.
	limit := strconv.Itoa(len(read(t, fixtures, "round.zip")) + 4096)
	wantText(t, s.exits(1, "import", fixtures+"/round.zip", "--max-size", limit).stderr, "more than the limit")
	wantEqual(t, "what the data folder's parent holds", namesIn(t, filepath.Dir(s.data)), "")
}

func TestAFullDiskLeavesNothingOfAnExport(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap")
	s, dir := newSite(t), t.TempDir()
	s.serve()
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	s.run("score", "predictions", "../examples/predictions/labels.csv", "../examples/predictions/weak.txt", write(t, t.TempDir(), "noise.txt", string(noise)), "--contest", "big")
	s.run(scoreCase("round-1")...)
	// The disk fills in a blob, in a table of the archive, and in a Parquet file of its own.
	for _, args := range [][]string{
		{"export", "big", dir + "/out"},
		{"export", "round-1", dir + "/out"},
		{"sql", "SELECT * FROM events", "--format", "parquet", "--output", dir + "/out"},
	} {
		const script = `dir=$1; shift; echo before > "$dir/out"; "$@"; status=$?; ls -A "$dir"; cat "$dir/out"; exit $status`
		cmd := exec.CommandContext(t.Context(), "bwrap", slices.Concat(
			[]string{"--dev-bind", "/", "/", "--size", "16384", "--tmpfs", dir, "sh", "-c", script, "sh", dir, self(t)}, args)...)
		cmd.Env = s.env
		got := finish(t, cmd)
		wantEqual(t, "exit status", got.status, 1)
		wantText(t, got.stderr, "out was not written: there is no room for it (no space left on device)")
		wantEqual(t, "what the disk holds", got.stdout, "out\nbefore\n")
	}
	wantText(t, s.exits(1, "export", "big", dir).stderr, "is a folder")
	wantText(t, s.exits(1, "export", "bog", dir+"/out").stderr, `no contest "bog"`)
	wantText(t, s.exits(1, "export", "big", dir, "--official").stderr, "for AIxCC rounds")
}

func TestOfficialTables(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	s.run(scoreCase("round-2")...)
	s.run("export", "round-2", dir, "--official")
	var want []row
	for _, r := range parseRows(t, read(t, auditCases, "round-2/expected_tasks.csv")) {
		want = append(want, row{
			"round_id": "round-2", "task_id": r["task"], "team_id": r["entrant"],
			"pov_score": r["vds"], "patch_score": r["prs"], "sarif_score": r["sas"], "bundle_score": r["bdl"],
			"total_accurate_submission_count": r["accurate"], "total_inaccurate_submission_count": r["inaccurate"], "total_neutral_submission_count": r["neutral"],
			"accuracy_multiplier": r["am"], "accuracy_multiplied_challenge_score": r["score"],
		})
	}
	wantRows(t, parseRows(t, read(t, dir, "scores_by_team_and_task.csv")), want)
	bundle := first(t, parseRows(t, read(t, dir, "scores_by_submission.csv")), row{"submission_type": "bundle_submission", "accurate_count": "1"})
	if bundle["start_time"] == "" || bundle["start_time"] > bundle["submission_time"] || bundle["submission_time"] > bundle["end_time"] ||
		bundle["bundle_pov_id"]+bundle["bundle_patch_id"] == "" {
		t.Errorf("an accurate bundle lies outside its task's window, or is empty: %v", bundle)
	}
	t.Run("headers", func(t *testing.T) {
		for _, table := range []string{"scores_by_team_and_task", "scores_by_submission"} {
			got, _, _ := strings.Cut(read(t, dir, table+".csv"), "\n")
			official, _, _ := strings.Cut(read(t, sharedData(t, "aixcc/"+table+".sample.csv")), "\n")
			wantEqual(t, table, got, strings.TrimSpace(official))
		}
	})
}
