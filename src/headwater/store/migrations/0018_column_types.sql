-- From `since` until its next row, a column had this type. `asset_column.data_type` is the present one.
CREATE TABLE column_type (
    column_id bigint NOT NULL REFERENCES asset_column ON DELETE CASCADE,
    since timestamptz NOT NULL,
    data_type text NOT NULL,
    -- An event reported it, so a replay may take it back.
    sighted boolean NOT NULL,
    PRIMARY KEY (column_id, since)
);

-- Earlier types were overwritten. The present one is known to have held when the columns were last given.
INSERT INTO column_type
SELECT c.id, coalesce(greatest(a.declared_at, seen.at), c.added_at), c.data_type,
    coalesce(seen.at > coalesce(a.declared_at, '-infinity'), false)
FROM asset a
CROSS JOIN LATERAL (SELECT max(at) AS at FROM sighting WHERE asset_id = a.id AND topic = 'SCHEMA') seen
JOIN asset_column c ON c.asset_id = a.id AND c.data_type IS NOT NULL;
