-- The stretches of long lists. The column names has the ids that a part names.
CREATE TABLE IF NOT EXISTS stored_parts (
    contest LowCardinality(String),
    id      String,
    names   Array(String),
    body    String
) ENGINE = ReplacingMergeTree ORDER BY (contest, id)
SETTINGS index_granularity = 8, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- Standings are read first, so all that they name is there. A list is either whole or two levels
-- of parts, so each pair of joins with stored_parts puts what a part names in its place, and leaves any other id as it is.
CREATE OR REPLACE VIEW current_sheets AS
SELECT named.contest AS contest, named.run AS run, s.task AS task, s.entrant AS entrant, s.body AS body, named.shown AS shown
FROM (
    SELECT a.contest AS contest, a.run AS run, a.shown AS shown, arrayJoin(if(empty(p.names), [a.named], p.names)) AS named
    FROM (
        SELECT a.contest AS contest, a.run AS run, a.shown AS shown, arrayJoin(if(empty(p.names), [a.below], p.names)) AS named
        FROM (
            SELECT a.contest AS contest, a.run AS run, a.shown AS shown,
                   arrayJoin(if(empty(h.sheets), JSONExtract(h.body, 'head', 'parts', 'Array(String)'), h.sheets)) AS below
            FROM (
                SELECT a.contest AS contest, a.run AS run, a.shown AS shown, arrayJoin(if(empty(p.names), [a.named], p.names)) AS head
                FROM (
                    SELECT a.contest AS contest, a.run AS run, a.shown AS shown, arrayJoin(if(empty(p.names), [a.below], p.names)) AS named
                    FROM (
                        SELECT contest, run, toBool(JSONHas(body, 'standings', 'shown')) AS shown,
                               arrayJoin(if(empty(heads), JSONExtract(body, 'standings', 'parts', 'heads', 'Array(String)'), heads)) AS below
                        FROM stored_latest FINAL WHERE NOT JSONHas(body, 'standings', 'retired')
                    ) AS a
                    LEFT ANY JOIN stored_parts AS p ON p.contest = a.contest AND p.id = a.below
                ) AS a
                LEFT ANY JOIN stored_parts AS p ON p.contest = a.contest AND p.id = a.named
            ) AS a
            INNER JOIN stored_heads AS h FINAL ON h.contest = a.contest AND h.id = a.head
        ) AS a
        LEFT ANY JOIN stored_parts AS p ON p.contest = a.contest AND p.id = a.below
    ) AS a
    LEFT ANY JOIN stored_parts AS p ON p.contest = a.contest AND p.id = a.named
) AS named
INNER JOIN stored_sheets AS s FINAL ON s.contest = named.contest AND s.id = named.named;

-- The conditions on stored_parts skip its history by the index. They read stored_latest once
-- more, so they skip nothing on a server that may show one query two states of a table.
-- Ranks are those of schemas.Rank, whose halves round away from zero, unlike those of round().
CREATE OR REPLACE VIEW leaderboard AS
WITH branches AS (
         SELECT contest, id, names FROM stored_parts
         WHERE NOT getSettingOrDefault('enable_shared_storage_snapshot_in_query', false) OR (contest, id) IN (
             SELECT contest, arrayJoin(JSONExtract(body, 'standings', 'parts', 'entries', 'Array(String)'))
             FROM stored_latest FINAL WHERE NOT startsWith(body, '{"v":1,'))),
     leaves AS (
         SELECT contest, id, body FROM stored_parts
         WHERE NOT getSettingOrDefault('enable_shared_storage_snapshot_in_query', false)
            OR (contest, id) IN (SELECT contest, arrayJoin(names) FROM branches)),
     e.score * 1e9 AS scaled,
     ifNull(trunc(scaled) + if(abs(scaled - trunc(scaled)) >= 0.5, sign(scaled), 0), -inf) AS level
SELECT contest, run,
       if(e.score IS NULL, NULL, toUInt32(rank() OVER (PARTITION BY contest, run ORDER BY level DESC))) AS rank,
       e.entrant AS entrant, e.score AS score, e.provisional AS provisional,
       e.labels['name'] AS name, e.figures AS figures, e.labels AS labels, shown
FROM (
    SELECT a.contest AS contest, a.run AS run, a.shown AS shown,
           if(a.leaf = '', a.entries, JSONExtractRaw(p.body, 'part', 'entries')) AS entries
    FROM (
        SELECT a.contest AS contest, a.run AS run, a.shown AS shown, a.entries AS entries, arrayJoin(emptyArrayToSingle(p.names)) AS leaf
        FROM (
            SELECT contest, run, toBool(JSONHas(body, 'standings', 'shown')) AS shown, JSONExtractRaw(body, 'standings', 'entries') AS entries,
                   arrayJoin(emptyArrayToSingle(JSONExtract(body, 'standings', 'parts', 'entries', 'Array(String)'))) AS branch
            FROM stored_latest FINAL WHERE NOT JSONHas(body, 'standings', 'retired')
        ) AS a
        LEFT ANY JOIN branches AS p ON p.contest = a.contest AND p.id = a.branch
    ) AS a
    LEFT ANY JOIN leaves AS p ON p.contest = a.contest AND p.id = a.leaf
)
ARRAY JOIN JSONExtract(entries, 'Array(Tuple(entrant String, score Nullable(Float64), provisional Bool,
    figures Map(String, Float64), labels Map(String, String)))') AS e
ORDER BY contest, run, level DESC, entrant;
