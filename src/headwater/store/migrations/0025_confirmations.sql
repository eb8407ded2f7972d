-- Equal for two versions of a dataset that are known to hold the same rows. Null where that is not known.
ALTER TABLE version ADD rows_digest text;
UPDATE version v SET rows_digest = split_part(s.rows_digest, ' ', 1)
FROM sync_state s WHERE s.version_id = v.id AND v.base_id = v.id;

-- The last sync that found a version unchanged.
CREATE TABLE confirmation (
    version_id bigint PRIMARY KEY REFERENCES version ON DELETE CASCADE,
    at timestamptz NOT NULL,
    -- What stood at that time, if the sync brought no rows and the version so cites something older.
    derivation_ids bigint[],
    input_ids bigint[]
);

-- What `version_derivation` and `version_input` held for a version until just before `until`.
CREATE TABLE former_citation (
    version_id bigint NOT NULL REFERENCES version ON DELETE CASCADE,
    until timestamptz NOT NULL,
    derivation_ids bigint[] NOT NULL,
    input_ids bigint[] NOT NULL,
    PRIMARY KEY (version_id, until)
);
