-- How the target is computed in every branch. Null where `expression` says it all.
ALTER TABLE column_edge ADD COLUMN expressions text[];

-- A column counts the rows of an asset, for as long as the derivation holds.
CREATE TABLE counted_rows (
    derivation_id bigint NOT NULL REFERENCES derivation ON DELETE CASCADE,
    source_asset_id bigint NOT NULL,
    target_id bigint NOT NULL,
    expressions text[] NOT NULL
);
CREATE INDEX ON counted_rows (derivation_id);
CREATE INDEX ON counted_rows (source_asset_id);
CREATE INDEX ON counted_rows (target_id);

-- The columns that a dataset had after an import at `imported_at` were those of the earlier time `seen_at`.
CREATE TABLE catalog_time (
    asset_id bigint PRIMARY KEY REFERENCES asset ON DELETE CASCADE,
    seen_at timestamptz NOT NULL,
    imported_at timestamptz NOT NULL
);
