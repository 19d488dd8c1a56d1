-- Every table is keyed by content, so a row inserted twice is one row under FINAL.

CREATE TABLE IF NOT EXISTS stored_facts (
    contest LowCardinality(String),
    time    DateTime64(3, 'UTC'),
    id      String,
    track   LowCardinality(String),
    kind    LowCardinality(String),
    task    LowCardinality(String),
    entrant LowCardinality(String),
    source  String,
    data    String
) ENGINE = ReplacingMergeTree ORDER BY (contest, time, id);

-- A result's body is its event, whole, so a field that is added later needs a
-- new view and no change to a table.
CREATE TABLE IF NOT EXISTS stored_sheets (
    contest LowCardinality(String),
    id      String,
    task    LowCardinality(String),
    entrant LowCardinality(String),
    body    String
) ENGINE = ReplacingMergeTree ORDER BY (contest, id) SETTINGS index_granularity = 64;

CREATE TABLE IF NOT EXISTS stored_heads (
    contest LowCardinality(String),
    id      String,
    sheets  Array(String),
    body    String
) ENGINE = ReplacingMergeTree ORDER BY (contest, id) SETTINGS index_granularity = 64;

-- The revision is the grader's version above 48 bits of offset.
CREATE TABLE IF NOT EXISTS stored_standings (
    contest  LowCardinality(String),
    run      LowCardinality(String),
    revision UInt64,
    heads    Array(String),
    body     String
) ENGINE = ReplacingMergeTree ORDER BY (contest, run, revision) SETTINGS index_granularity = 64;

CREATE TABLE IF NOT EXISTS stored_dead_letters (
    contest  LowCardinality(String),
    id       String,
    stage    LowCardinality(String),
    source   String,
    position String,
    reason   String,
    excerpt  String
) ENGINE = ReplacingMergeTree ORDER BY (contest, id);

-- The dead letters that were retried or dismissed.
CREATE TABLE IF NOT EXISTS stored_closings (
    id  String,
    how LowCardinality(String)
) ENGINE = ReplacingMergeTree ORDER BY id;

CREATE OR REPLACE VIEW current_standings AS
SELECT contest, run, revision, heads, body, toBool(JSONHas(body, 'standings', 'shown')) AS shown
FROM stored_standings FINAL
WHERE (contest, run, revision) IN (SELECT contest, run, max(revision) FROM stored_standings GROUP BY contest, run)
  AND NOT JSONHas(body, 'standings', 'retired');

-- Standings are read once and first. They are inserted last, so all that they
-- name is there, and no reader sees half a regrade.
CREATE OR REPLACE VIEW current_sheets AS
SELECT named.contest AS contest, named.run AS run, s.task AS task, s.entrant AS entrant, s.body AS body, named.shown AS shown
FROM (
    SELECT c.contest AS contest, c.run AS run, c.shown AS shown, arrayJoin(h.sheets) AS sheet
    FROM (SELECT contest, run, shown, arrayJoin(heads) AS head FROM current_standings) AS c
    INNER JOIN stored_heads AS h FINAL ON h.contest = c.contest AND h.id = c.head
) AS named
INNER JOIN stored_sheets AS s FINAL ON s.contest = named.contest AND s.id = named.sheet;

CREATE OR REPLACE VIEW leaderboard AS
SELECT contest, run, e.rank AS rank, e.entrant AS entrant, e.score AS score, e.provisional AS provisional,
       e.labels['name'] AS name, e.figures AS figures, e.labels AS labels, shown
FROM current_standings
ARRAY JOIN JSONExtract(body, 'standings', 'entries', 'Array(Tuple(rank Nullable(UInt32), entrant String,
    score Nullable(Float64), provisional Bool, figures Map(String, Float64), labels Map(String, String)))') AS e;

CREATE OR REPLACE VIEW task_scores AS
WITH JSONExtract(body, 'sheet', 'score',
    'Tuple(points Float64, provisional Bool, figures Map(String, Float64), waiting Array(String))') AS s
SELECT contest, run, task, entrant, s.points AS score, s.provisional AS provisional,
       s.figures AS figures, s.waiting AS waiting, shown
FROM current_sheets
WHERE JSONHas(body, 'sheet', 'score');

CREATE OR REPLACE VIEW submission_results AS
SELECT contest, run, task, entrant, s.id AS submission, s.kind AS kind, s.verdict AS verdict, s.points AS points,
       s.reason AS reason, fromUnixTimestamp64Milli(s.time, 'UTC') AS time, s.details AS details, s.evidence AS evidence, shown
FROM current_sheets
ARRAY JOIN JSONExtract(body, 'sheet', 'submissions', 'Array(Tuple(id String, kind String, time Nullable(Int64),
    verdict String, points Float64, reason String, details Map(String, String), evidence Array(String)))') AS s;

CREATE OR REPLACE VIEW test_results AS
SELECT contest, run, task, entrant, s.id AS submission, t.name AS test, t.verdict AS verdict, t.reason AS reason,
       t.points AS points, t.max_points AS max_points, t.hidden AS hidden, shown
FROM current_sheets
ARRAY JOIN JSONExtract(body, 'sheet', 'submissions',
    'Array(Tuple(id String, tests Array(Tuple(name String, verdict String, reason String,
    points Float64, max_points Float64, hidden Bool))))') AS s
ARRAY JOIN s.tests AS t;

CREATE OR REPLACE VIEW events AS
SELECT contest, id, time, track, kind, if(startsWith(kind, 'audit.'), substring(kind, 7), '') AS event_type,
       task, entrant, source, data
FROM stored_facts FINAL;

CREATE OR REPLACE VIEW dead_letters AS
SELECT contest, stage, source, reason, position, excerpt, id
FROM stored_dead_letters FINAL
WHERE id NOT IN (SELECT id FROM stored_closings);
