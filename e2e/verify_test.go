package e2e

import (
	"strings"
	"testing"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/scoreline/scoreline/internal/chdb"
)

func TestVerifyFindsTampering(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	engine, err := chdb.Start(t.Context(), t.TempDir(), nil)
	check(t, err)
	defer engine.Close()
	s = s.with("SCORELINE_CLICKHOUSE=" + engine.Endpoint().Writer)
	options, err := ch.ParseDSN(engine.Endpoint().Writer)
	check(t, err)
	conn, err := ch.Open(options)
	check(t, err)
	defer conn.Close()

	s.run(scoreCase("example-1")...)
	s.run("backfill", "example-1", "--run", "other")
	digest := s.rows("verify", "example-1")
	for statement, finding := range map[string]string{
		`INSERT INTO scoreline.stored_sheets SELECT * REPLACE (replaceOne(body, '"points":', '"points":1') AS body) FROM scoreline.stored_sheets`: "has been changed",
		`INSERT INTO scoreline.stored_sheets SELECT * REPLACE ('cheat' AS entrant) FROM scoreline.stored_sheets`:                                  "has been changed",
		`INSERT INTO scoreline.stored_latest SELECT * REPLACE (replaceOne(body, '"score":', '"score":1') AS body,
			revision + 9 AS revision) FROM scoreline.stored_latest`: "stored_latest",
		`INSERT INTO scoreline.stored_latest SELECT * REPLACE (revision + 9 AS revision) FROM scoreline.stored_standings ORDER BY revision LIMIT 1`: "is at offset",
		`INSERT INTO scoreline.stored_facts SELECT * REPLACE ('forged' AS id) FROM scoreline.stored_facts LIMIT 1`:                                  "does not follow",
	} {
		check(t, conn.Exec(t.Context(), statement))
		wantText(t, s.exits(1, "verify", "example-1").stderr, finding, "scoreline rebuild")
		s.run("rebuild")
	}
	wantRows(t, s.rows("verify", "example-1"), digest)
}

func TestDeadLettersAreRetriedOnceMended(t *testing.T) {
	onEachLog(t, func(t *testing.T, s *site) {
		s.serve()
		dir, log := t.TempDir(), read(t, auditCases, "example-1/audit.jsonl")
		broken := strings.Replace(log, `"testcase_sha256"`, `"testcase"`, 1) + `{"log_context": "audit", "event_type": "pov_submission"}` + "\n"
		s.run("score", "audit", write(t, dir, "audit.jsonl", broken), "--verdicts", auditCases+"/example-1/verdicts.csv")
		letters := s.rows("deadletters")
		wantEqual(t, "letters", len(letters), 2)
		wantText(t, s.exits(1, "deadletters", "retry").stderr, "2 records still cannot be used")

		mended := strings.Replace(s.run("deadletters", "show", letters[0]["id"]).stdout, `"testcase"`, `"testcase_sha256"`, 1)
		s.run("deadletters", "retry", letters[0]["id"], "--with", write(t, dir, "line.json", "\uFEFF"+mended+"\r\n"))
		wantRows(t, s.rows("leaderboard", "example-1"), expected(t, "example-1"))
		wantRows(t, s.rows("deadletters"), letters[1:])
		s.run("deadletters", "dismiss", letters[1]["id"])
		wantRows(t, s.rows("deadletters"), nil)
	})
}
