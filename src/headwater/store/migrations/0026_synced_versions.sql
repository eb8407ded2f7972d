-- What each sync knew when it made its version: enough to compare that version with another, and to restore it.
CREATE TABLE synced_version (
    version_id bigint PRIMARY KEY REFERENCES version ON DELETE CASCADE,
    -- The columns that identify a row: the dataset's key, or else that of a projection with one row for each key.
    key_columns text[] NOT NULL,
    -- As in sync_state. Null where an earlier release has overwritten them.
    spellings jsonb,
    comma_locale boolean,
    rows_digest text,
    -- Compared with the synced version before it. Null for a version of an earlier release.
    rows_added bigint,
    rows_changed bigint,
    rows_removed bigint,
    rows_lost bigint,
    -- The version that a revert copied.
    restored_id bigint,
    -- The version, up to this one, that removed over half of the rows and has not been mended.
    unmended_id bigint,
    -- For a revert, when its rows were last made from their inputs. Lineage that becomes known later goes by this.
    rows_made_at timestamptz
);

INSERT INTO synced_version (version_id, key_columns, spellings, comma_locale, rows_digest)
SELECT v.id,
    coalesce(nullif(s.key_columns, '{}'), (
        SELECT key_columns FROM projection WHERE dataset_id = v.dataset_id AND role IN ('BACKING', 'ENRICHMENT')
        ORDER BY role, type_id, position LIMIT 1), '{}'),
    -- Up to the next snapshot, a column keeps its spelling.
    CASE WHEN v.base_id = latest.base_id THEN s.spellings END,
    CASE WHEN v.base_id = latest.base_id THEN s.comma_locale END,
    CASE WHEN v.id = latest.id THEN s.rows_digest END
FROM version v LEFT JOIN sync_state s USING (dataset_id) LEFT JOIN version latest ON latest.id = s.version_id
WHERE v.base_id IS NOT NULL;
