-- The newest row of each board in stored_standings, so that reading a
-- leaderboard costs the same however long its history is.
CREATE TABLE IF NOT EXISTS stored_latest (
    contest  LowCardinality(String),
    run      LowCardinality(String),
    revision UInt64,
    heads    Array(String),
    body     String
) ENGINE = ReplacingMergeTree(revision) ORDER BY (contest, run) SETTINGS index_granularity = 64;

INSERT INTO stored_latest
SELECT contest, run, revision, heads, body FROM stored_standings
WHERE (contest, run, revision) IN (SELECT contest, run, max(revision) FROM stored_standings GROUP BY contest, run);

CREATE OR REPLACE VIEW current_standings AS
SELECT contest, run, revision, heads, body, toBool(JSONHas(body, 'standings', 'shown')) AS shown
FROM stored_latest FINAL
WHERE NOT JSONHas(body, 'standings', 'retired');
