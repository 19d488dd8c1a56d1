package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/chdb"
)

const auditCases = "../testdata/aixcc"

func scoreCase(name string, more ...string) []string {
	dir := filepath.Join(auditCases, name)
	return append([]string{"score", "audit", dir + "/audit.jsonl", "--verdicts", dir + "/verdicts.csv"}, more...)
}

func expected(t *testing.T, name string) []row {
	t.Helper()
	return parseRows(t, read(t, auditCases, name, "expected.csv"))
}

func TestAuditCases(t *testing.T) {
	cases, err := filepath.Glob(auditCases + "/*/expected.csv")
	check(t, err)
	wantEqual(t, "cases", len(cases), 10)
	onEachLog(t, func(t *testing.T, s *site) {
		for _, path := range cases {
			name := filepath.Base(filepath.Dir(path))
			wantRows(t, s.rows(scoreCase(name)...), expected(t, name))
		}
		wantRows(t, s.rows("sql", `SELECT task, entrant, score, provisional, figures['am'] AS am, figures['vds'] AS vds,
			figures['prs'] AS prs, figures['sas'] AS sas, figures['bdl'] AS bdl, figures['accurate'] AS accurate,
			figures['inaccurate'] AS inaccurate, figures['neutral'] AS neutral
			FROM task_scores WHERE contest = 'round-2' ORDER BY task, entrant`),
			parseRows(t, read(t, auditCases, "round-2/expected_tasks.csv")))
		wantEqual(t, "dead letters", s.value("SELECT count() FROM dead_letters"), "0")
	})
}

func TestAnOutsideClickHouseServer(t *testing.T) {
	t.Parallel()
	s := newSite(t).onKafka()
	engine, err := chdb.Start(t.Context(), t.TempDir(), nil)
	check(t, err)
	defer engine.Close()
	s = s.with("SCORELINE_CLICKHOUSE=" + engine.Endpoint().Writer)
	wantRows(t, s.rows(scoreCase("round-1")...), expected(t, "round-1"))
	wantRows(t, s.with("SCORELINE_KAFKA=").rows("leaderboard", "round-1"), expected(t, "round-1"))
	wantText(t, s.exits(1, "sql", "DROP TABLE stored_facts").stderr, "read-only")
	if _, err := os.Stat(s.data); err == nil {
		t.Error("a data folder was made, though nothing is kept in it")
	}

	local := s.with("SCORELINE_KAFKA=")
	wantText(t, local.exits(1, scoreCase("example-1")...).stderr, "another log", "scoreline rebuild")
	local.run("rebuild")
	wantRows(t, local.rows(scoreCase("example-1")...), expected(t, "example-1"))
	wantRows(t, local.rows("contests"), []row{{"contest": "example-1"}})
}

func TestShufflingRepeatingAndSplittingChangeNoBit(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		for seed, name := range []string{"round-1", "round-3"} {
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			want := s.run(scoreCase(name, "--format", "csv")...).stdout
			lines := slices.Collect(strings.Lines(read(t, auditCases, name, "audit.jsonl")))
			for range len(lines) / 2 {
				lines = append(lines, lines[random.IntN(len(lines))])
			}
			random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
			contest, dir := name+"-again", t.TempDir()
			for part := range slices.Chunk(lines, len(lines)/3+random.IntN(20)+1) {
				s.run("replay", write(t, dir, "part.jsonl", strings.Join(part, "")), "--contest", contest, fmt.Sprint("--no-wait=", random.IntN(2) == 0))
			}
			got := s.run("score", "audit", "--contest", contest, "--verdicts", filepath.Join(auditCases, name, "verdicts.csv"), "--format", "csv")
			wantEqual(t, "standings", got.stdout, want)
			wantEqual(t, "results", s.run("results", contest).stdout, s.run("results", name).stdout)
		}
	})
}

func TestTheSameCommandAgainStoresNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const stored = "SELECT (SELECT count() FROM stored_facts), (SELECT count() FROM stored_standings)"
	first := s.run(scoreCase("round-1")...).stdout
	before := s.run("sql", stored).stdout
	wantEqual(t, "standings", s.run(scoreCase("round-1")...).stdout, first)
	wantEqual(t, "stored rows", s.run("sql", stored).stdout, before)
}

func TestRealAuditLines(t *testing.T) {
	t.Parallel()
	sample, s := sharedData(t, "aixcc/audit-sample.jsonl"), newSite(t)
	rounds, lines := map[string]bool{}, 0
	for line := range strings.Lines(read(t, sample)) {
		var event struct {
			Round string `json:"round_id"`
		}
		check(t, json.Unmarshal([]byte(line), &event))
		rounds[event.Round] = true
		lines++
	}
	refusal := s.exits(1, "score", "audit", sample).stderr
	for round := range rounds {
		wantText(t, refusal, round)
		s.run("score", "audit", sample, "--round", round, "--strict")
	}
	wantEqual(t, "dead letters", s.value("SELECT count() FROM dead_letters"), "0")
	wantEqual(t, "events", s.value("SELECT count() FROM events WHERE event_type != ''"), fmt.Sprint(lines))
}

func TestBadLinesBecomeDeadLettersAndTheRestIsScored(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		good := read(t, auditCases, "example-1/audit.jsonl")
		first, _, _ := strings.Cut(good, "\n")
		log := write(t, t.TempDir(), "audit.jsonl", "a banner\n"+first[:len(first)/2]+"\n"+
			`{"log_context":"audit","round_id":"example-1","event_type":"novelty","timestamp":1751128904793,"event":{}}`+"\n"+
			`{"log_context":"audit","x":"`+strings.Repeat("x", 17<<20)+"\"}\n"+good)
		args := []string{"score", "audit", log, "--verdicts", auditCases + "/example-1/verdicts.csv", "--format", "csv"}
		got := s.run(args...)
		wantRows(t, parseRows(t, got.stdout), expected(t, "example-1"))
		wantText(t, got.stderr, "1 line of other programs", "2 unusable parts", log+":2: the line is cut off", log+":4: the line is longer")
		s.exits(1, append(args, "--strict")...)
		wantRows(t, s.rows("deadletters"), []row{{"source": log + ":2", "reason": "the line is cut off"}, {"source": log + ":4"}})
		wantEqual(t, "unknown events kept", s.value("SELECT count() FROM events WHERE event_type = 'novelty'"), "1")
	})
}

func TestRulesAndPlugins(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	usual := s.rows(scoreCase("example-5")...)
	perBug := s.rows(scoreCase("example-5", "--rule", "patch-pay=per-bug")...)
	wantRows(t, perBug, []row{{"prs": "13"}}) // 5.0 for A, and 4.0 each for B and C
	wantText(t, s.run("runs", "example-5").stdout, "patch-pay=per-bug")
	wantRows(t, s.rows(scoreCase("example-5")...), perBug)
	wantRows(t, s.rows(scoreCase("example-5", "--rule", "patch-pay=once")...), usual)

	wantRows(t, s.with("POV_DEDUP_PLUGINS=PoVIsCopy").rows(scoreCase("example-4")...), []row{{"vds": "3.5"}})
	wantText(t, s.run("rules", "example-4", "--format", "csv").stdout, "pov-dedup,PoVIsCopy,")
	wantText(t, s.with("PATCH_DEDUP_PLUGINS=Guess").exits(2, scoreCase("example-4")...).stderr, "PatchIsMatch")
}

func TestExplainShowsEverySubmissionAndTheArithmetic(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	team := s.rows(scoreCase("example-6")...)[0]["entrant"]
	text := s.run("explain", "example-6", strings.ToUpper(team[:8])).stdout
	wantText(t, text, column(s.rows("results", "example-6", "--entrant", team), "submission")...)
	wantText(t, text, "3 accurate, 30 inaccurate, 22 neutral", "= 3.098052749", "defeated by", "tau = 0.5 + ", "patch-pay=once")
	wantText(t, s.exits(1, "explain", "example-6", "nobody").stderr, team)

	waiting := s.rows(scoreCase("provisional")...)[0]["entrant"]
	wantText(t, s.run("explain", "provisional", waiting).stdout, "Provisional: waits for")
}

func TestTeamNamesStayText(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	cmd := s.command("replay", "-")
	cmd.Stdin = strings.NewReader(`{"log_context":"audit","round_id":"r'; --","team_id":"t","team_name":"=1+1\u001b[2J",` +
		`"event_type":"out_of_budget","timestamp":1751128904793,"event":{}}`)
	wantEqual(t, "exit status", finish(t, cmd).status, 0)
	wantRows(t, s.rows("leaderboard", "r'; --"), []row{{"name": `'=1+1\x1b[2J`}})
	wantText(t, s.run("explain", "r'; --", "t").stdout, `=1+1\x1b[2J`)
	var board []struct{ Name string }
	check(t, json.Unmarshal([]byte(s.run("leaderboard", "r'; --", "--format", "json").stdout), &board))
	wantEqual(t, "name", board[0].Name, "=1+1\x1b[2J")
}
