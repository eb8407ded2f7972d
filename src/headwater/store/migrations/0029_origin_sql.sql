-- What a replay must know of an origin's SQL, where the origin is no script, such as a dbt project.
CREATE TABLE origin_sql (
    origin text COLLATE "C" PRIMARY KEY,
    dialect text,
    -- The datasets whose rows that SQL need not have written, such as incremental models and snapshots.
    unrepeatable_ids bigint[] NOT NULL
);
