-- The conditions of filters and joins that the source takes part in. Null where none is known.
ALTER TABLE column_edge ADD conditions text[];

-- Conditions are part of what an event's SQL says. Unless the stored events are read again, the next run of an
-- unchanged job would seem to change its lineage.
INSERT INTO outdated_events SELECT now() WHERE NOT EXISTS (SELECT FROM outdated_events) AND EXISTS (
    SELECT FROM lineage_event WHERE body LIKE '%"sql"%');

-- A type's diagram counts the objects that edits made.
CREATE INDEX ON object (type_id) WHERE created_in IS NOT NULL;
