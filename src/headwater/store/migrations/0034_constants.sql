-- A column is set without reading any column, for as long as the derivation holds.
CREATE TABLE constant_column (
    derivation_id bigint NOT NULL REFERENCES derivation ON DELETE CASCADE,
    -- Null if the column was not stored yet. It is then found by its name.
    target_id bigint,
    name text NOT NULL,
    expressions text[] NOT NULL
);
CREATE INDEX ON constant_column (derivation_id);
CREATE INDEX ON constant_column (target_id);

-- Constants and the wording of expressions are part of what an event's SQL says. Unless the stored events are read
-- again, the next run of an unchanged job would seem to change its lineage.
INSERT INTO outdated_events SELECT now() WHERE NOT EXISTS (SELECT FROM outdated_events) AND EXISTS (
    SELECT FROM lineage_event WHERE body LIKE '%"sql"%');
