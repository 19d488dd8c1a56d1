package e2e

import (
	"strings"
	"testing"
)

func TestVerifyFindsTampering(t *testing.T) {
	t.Parallel()
	s, execute := newSite(t).onServer()
	s.run(scoreCase("example-1")...)
	digest := s.rows("verify", "example-1")
	execute("INSERT INTO scoreline.stored_sheets SELECT * REPLACE ('cheat' AS entrant) FROM scoreline.stored_sheets")
	wantText(t, s.exits(1, "verify", "example-1").stderr, "has been changed", "scoreline rebuild")
	s.run("rebuild")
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
