CREATE TABLE IF NOT EXISTS stored_verdicts (
    contest LowCardinality(String),
    id      String,
    body    String
) ENGINE = ReplacingMergeTree ORDER BY (contest, id);

CREATE OR REPLACE VIEW evaluations AS
WITH JSONExtract(body, 'Tuple(key String, kind String, status String, error String, task String, label String,
    time Int64, wall_ms Int64, cpu_ms Int64, limits Array(String))') AS v
SELECT contest, v.task AS task, v.kind AS kind, v.label AS label, v.status AS status,
       fromUnixTimestamp64Milli(v.time, 'UTC') AS time, v.wall_ms / 1000 AS wall_seconds, v.cpu_ms / 1000 AS cpu_seconds,
       JSONExtractRaw(body, 'outcome') AS outcome, v.error AS error, v.limits AS limits, v.key AS key
FROM stored_verdicts FINAL;
