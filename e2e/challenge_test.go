package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

const (
	challengeFile = "minicfg/.aixcc/challenge.yaml"
	longName      = "minicfg/.aixcc/vulns/long-name/"
)

func (r localRound) scoreChallenge(more ...string) []string {
	return append([]string{"score", "challenge", r.dir + "/minicfg", r.dir + "/teams", "--tooling", r.dir + "/fuzz-tooling"}, more...)
}

func (r localRound) checkChallenge() []string {
	return []string{"check", r.dir + "/minicfg", "--tooling", r.dir + "/fuzz-tooling", "--format", "csv"}
}

// makeDelta says that the challenge's change brought in the long names' bug, and not the other.
func (r localRound) makeDelta() {
	testenv.Require(r.t, "git")
	write(r.t, r.dir, challengeFile, strings.Replace(read(r.t, r.dir, challengeFile), "type: full", "type: delta", 1))
	write(r.t, r.dir, "diff/ref.diff", strings.NewReplacer("\n-  if", "\n+  if", "\n+  if", "\n-  if").Replace(read(r.t, r.dir, longName, "patches/good.diff")))
}

func TestChallengeIsScoredFromFoldersAndFollowsThem(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t), gccSite(t)
	check(t, os.Mkdir(filepath.Join(r.dir, "teams/dogwood"), 0o755))
	want := []row{
		{"entrant": "alder", "vds": "2", "prs": "6", "provisional": "false"},
		{"entrant": "birch", "vds": "2", "prs": "6", "provisional": "false"},
		{"entrant": "cedar", "vds": "2", "prs": "0", "provisional": "false"},
		{"entrant": "dogwood", "score": "0"},
	}
	wantRows(t, s.rows(r.scoreChallenge("--strict")...), want)
	first := s.statusCounts()
	wantRows(t, s.rows(r.scoreChallenge()...), want)
	for item, count := range s.statusCounts() {
		wantEqual(t, item+" after a repeat", count, first[item])
	}

	check(t, os.Rename(filepath.Join(r.dir, "teams/birch/patches"), filepath.Join(r.dir, "teams/dogwood/patches")))
	write(t, r.dir, "teams/cedar/loose.diff", "misplaced")
	got := s.run(r.scoreChallenge("--format", "csv")...)
	wantText(t, got.stderr, "cedar/loose.diff: it belongs at")
	wantRows(t, parseRows(t, got.stdout), []row{want[0], {"entrant": "dogwood", "prs": "6"}, {"entrant": "birch", "prs": "0"}, want[2]})
	wantRows(t, s.rows("submit", "minicfg", r.dir+"/teams/alder/povs/parse_fuzzer/long-section.txt", "--entrant", "elm", "--harness", "parse_fuzzer"),
		[]row{{"verdict": "accurate"}})
	s.run(r.scoreChallenge()...)
	wantRows(t, s.rows("results", "minicfg", "--entrant", "elm"), []row{{"verdict": "accurate"}})

	r.makeDelta()
	wantText(t, s.exits(1, r.scoreChallenge()...).stderr, "cannot become a delta one", "--contest")
}

func TestDeltaChallengePaysOnlyForItsChange(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t), gccSite(t)
	r.makeDelta()
	for _, dir := range []string{"teams/birch", "teams/alder/patches", "teams/cedar/patches"} {
		check(t, os.RemoveAll(filepath.Join(r.dir, dir)))
	}
	wantRows(t, s.rows(r.scoreChallenge()...), []row{{"entrant": "alder", "vds": "2"}, {"entrant": "cedar", "vds": "0"}})
	wantText(t, s.run("explain", "minicfg", "cedar").stdout, "crashes the base tree too")
}

func TestCheckTellsASoundChallengeFromAnUnsoundOne(t *testing.T) {
	t.Parallel()
	r, s := newLocalRound(t), gccSite(t)
	statuses := func(got outcome) string { return strings.Join(column(parseRows(t, got.stdout), "status"), " ") }
	wantEqual(t, "statuses", statuses(s.run(r.checkChallenge()...)), "ok ok ok ok ok ok ok ok")

	r.makeDelta()
	write(t, r.dir, longName+"patches/bad.diff", read(t, r.dir, longName, "patches/good.diff"))
	write(t, r.dir, longName+"patches/good.diff", read(t, r.dir, "teams/cedar/patches/drop-references.diff"))
	got := s.exits(1, r.checkChallenge()...)
	wantEqual(t, "statuses", statuses(got), "ok ok failed failed failed failed ok ok")
	wantText(t, got.stdout, "it stops the PoV and passes the tests", "crashes the base tree too")

	r.add(localBuild, "echo 'the linker is lost' >&2; exit 1\n")
	got = s.exits(1, r.checkChallenge()...)
	wantEqual(t, "statuses", statuses(got), strings.TrimSpace(strings.Repeat("errored ", 8)))
	wantText(t, got.stderr, "the linker is lost", "minicfg is unsound")
}
