-- What the last import of a dbt project or a database said of each asset, so that the next can take it back.
CREATE TABLE imported_asset (
    origin text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL,
    description text,
    tags text[] NOT NULL,
    -- A dbt model's last compiled SQL, and a digest of what it was compiled from.
    sql text,
    fingerprint text
);
CREATE INDEX ON imported_asset USING hash (origin);

-- The digest of the columns that a script gave each dataset, by id. While it equals the dataset's
-- `declared_digest`, nothing else has changed them since.
ALTER TABLE script ADD declared jsonb NOT NULL DEFAULT '{}';
