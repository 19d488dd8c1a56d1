package verify_test

import (
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/deployment/pipelinetest"
	"github.com/scoreline/scoreline/internal/deployment/verify"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/schemas"
)

func TestMain(m *testing.M) {
	chdb.Main()
	m.Run()
}

func TestTamperingIsFoundInItsOwnContest(t *testing.T) {
	engine, err := chdb.Start(t.Context(), t.TempDir(), nil)
	want.NoError(t, err)
	t.Cleanup(func() { want.NoError(t, engine.Close()) })
	options, err := clickhouse.ParseDSN(engine.Endpoint().Writer)
	want.NoError(t, err)
	conn, err := clickhouse.Open(options)
	want.NoError(t, err)
	defer conn.Close()
	p := pipelinetest.Open(t, engine.Endpoint().Writer)
	check := func(contest string) verify.Report {
		report, err := verify.Contest(t.Context(), p, gradingtest.Registry(), contest)
		want.NoError(t, err)
		return report
	}

	// Each contest gets a copy of its oldest row of one table, with some columns replaced.
	cases := map[string]struct{ into, from, replace, order, finding string }{
		"points":  {"sheets", "sheets", `replaceOne(body, '"points":', '"points":1') AS body`, "id", "has been changed"},
		"entrant": {"sheets", "sheets", `'cheat' AS entrant`, "id", "has been changed"},
		"score":   {"latest", "latest", `replaceOne(body, '"score":', '"score":1') AS body, revision + 99 AS revision`, "revision DESC", "stored_latest"},
		"stale":   {"latest", "standings", `revision + 99 AS revision`, "revision", "is at offset"},
		"forged":  {"facts", "facts", `'forged' AS id`, "id", "does not follow"},
	}
	for _, entrant := range []string{"ada", "bob"} {
		facts := []schemas.Fact{gradingtest.Points("a", entrant, 1)}
		for contest := range cases {
			fact := facts[0]
			fact.Contest = contest
			facts = append(facts, fact)
		}
		pipelinetest.Score(t, p, facts...)
	}
	sound := check(gradingtest.Contest)
	want.Equal(t, sound, verify.Report{Facts: 2, Runs: 1, Digest: sound.Digest})
	for contest, c := range cases {
		want.NoError(t, conn.Exec(t.Context(), "INSERT INTO scoreline.stored_"+c.into+" SELECT * REPLACE ("+c.replace+") FROM scoreline.stored_"+c.from+
			" WHERE contest = ? ORDER BY "+c.order+" LIMIT 1", contest))
		if findings := strings.Join(check(contest).Findings, "\n"); !strings.Contains(findings, c.finding) {
			t.Errorf("%s: findings = %q, want %q", contest, findings, c.finding)
		}
	}
	want.Equal(t, check(gradingtest.Contest), sound)

	// A fact that is still on its way is no finding, and no part of the digest.
	stagetest.Append(t, p.Log, schemas.TopicFacts, gradingtest.Points("a", "eve", 1))
	want.Equal(t, check(gradingtest.Contest), verify.Report{Facts: 2, Runs: 1, Digest: sound.Digest, Behind: true})
	pipelinetest.Score(t, p)
	if later := check(gradingtest.Contest); later.Digest == sound.Digest || later.Facts != 3 || len(later.Findings) > 0 {
		t.Errorf("after one more fact: %+v", later)
	}
}
