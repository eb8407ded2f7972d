-- Two names that somebody has said are not one dataset. No event joins them again.
CREATE TABLE separated_name (
    namespace text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    other_namespace text COLLATE "C" NOT NULL,
    other_name text COLLATE "C" NOT NULL
);

-- For working out again what one reporter's events say.
CREATE INDEX ON lineage_event (reporter, hash);
CREATE INDEX ON sighting (reporter);

-- Those of its tags that the latest event gave, which the next one replaces.
ALTER TABLE asset ADD reported_tags text[] NOT NULL DEFAULT '{}';

-- A pipeline's run reports how many rows it wrote, which is not how many the version has.
ALTER TABLE version ADD rows_written bigint;
UPDATE version SET rows_written = row_count, row_count = NULL WHERE base_id IS NULL AND row_count IS NOT NULL;

-- Has a row while the stored events wait to be interpreted by this release's rules.
CREATE TABLE outdated_events (since timestamptz NOT NULL);
INSERT INTO outdated_events SELECT now() WHERE EXISTS (SELECT FROM lineage_event);
