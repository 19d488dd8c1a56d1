-- The furthest batch that the sink has begun to store from each partition.
CREATE TABLE IF NOT EXISTS stored_marks (
    database_id String,
    topic       String,
    partition   Int64,
    first       Int64,
    last        Int64,
    batch_hash  String,
    last_hash   String
) ENGINE = ReplacingMergeTree(last) ORDER BY (database_id, topic, partition)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- The most that each table has been seen to hold. No table ever shrinks.
CREATE TABLE IF NOT EXISTS stored_sizes (
    database_id String,
    name        String,
    size        UInt64
) ENGINE = ReplacingMergeTree(size) ORDER BY (database_id, name)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- By default a server acknowledges rows that a power cut would lose.
ALTER TABLE scoreline_meta MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
ALTER TABLE stored_facts MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
ALTER TABLE stored_verdicts MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
ALTER TABLE stored_sheets MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
ALTER TABLE stored_heads MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
ALTER TABLE stored_standings MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
ALTER TABLE stored_latest MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
ALTER TABLE stored_dead_letters MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
ALTER TABLE stored_closings MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
