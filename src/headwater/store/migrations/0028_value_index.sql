-- The index of values, by which objects are searched, filtered and sorted. It is derived: each write that changes an
-- object writes its entries in the same transaction, and `headwater reindex` makes them again from the evidence.

-- The properties that have entries: keys, titles, and those that ask for it. Until one is `built`, no read uses them.
CREATE TABLE indexed_property (
    id bigint PRIMARY KEY REFERENCES property ON DELETE CASCADE,
    built boolean NOT NULL DEFAULT false
);
INSERT INTO indexed_property
SELECT p.id FROM property p JOIN asset_column c USING (id) JOIN object_type t ON t.id = p.type_id
WHERE c.name IN (t.primary_key, t.title);

-- One entry for each of those properties of each object that exists. `sort_key` is empty where there is no value, and
-- `folded` is the text to search: see model/finding/sort_keys.py.
CREATE TABLE indexed_value (
    property_id bigint NOT NULL,
    object_id bigint NOT NULL,
    sort_key text COLLATE "C" NOT NULL,
    folded text COLLATE "C",
    PRIMARY KEY (property_id, object_id)
);
-- No plan depends on the statistics of values, which would keep some of them after an erasure.
ALTER TABLE indexed_value ALTER sort_key SET STATISTICS 0, ALTER folded SET STATISTICS 0;
-- Each index has the property in another form, so that a statement chooses its index by how it names the property.
-- The planner cannot choose well, since its statistics mix the values of all properties.
CREATE INDEX ON indexed_value ((-property_id), sort_key, object_id) INCLUDE (property_id);
DO $$
BEGIN
    EXECUTE format(
        'CREATE INDEX ON indexed_value USING gin ((ARRAY[property_id]), folded %s.gin_trgm_ops) WHERE folded IS NOT NULL',
        (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'));
END $$;

CREATE FUNCTION drop_indexed_values() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM indexed_value WHERE property_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER drop_indexed_values AFTER DELETE ON indexed_property FOR EACH ROW EXECUTE FUNCTION drop_indexed_values();
