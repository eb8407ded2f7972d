-- A stored cell keeps the name that it was written under, so a column's markings must reach its former names.

CREATE TABLE former_column_name (
    column_id bigint NOT NULL REFERENCES asset_column,
    dataset_id bigint NOT NULL REFERENCES asset,
    name text COLLATE "C" NOT NULL,
    renamed_at timestamptz NOT NULL,
    -- The last version whose sync can have written the column's cells under this name, or 0.
    last_version_id bigint NOT NULL,
    PRIMARY KEY (column_id, name)
);
CREATE INDEX ON former_column_name (dataset_id, name);

-- The columns whose values the dataset's present rows may hold under these names.
CREATE FUNCTION columns_named(dataset bigint, names text[]) RETURNS TABLE (id bigint, markings text[])
LANGUAGE sql STABLE ROWS 2 AS $$
    SELECT c.id, c.markings FROM asset_column c WHERE c.asset_id = dataset AND c.name = ANY (names)
    UNION ALL
    SELECT c.id, c.markings FROM former_column_name f JOIN asset_column c ON c.id = f.column_id
    WHERE f.dataset_id = dataset AND f.name = ANY (names) AND f.last_version_id >= (
        SELECT v.base_id FROM sync_state s JOIN version v ON v.id = s.version_id WHERE s.dataset_id = dataset)
$$;

-- A property keeps the markings that its entered values were written under, which takes their first and last commit.
CREATE INDEX ON property_edit (property_id, commit_id);
CREATE INDEX ON telemetry_point (property_id, commit_id) WHERE projection_id IS NULL;

-- Earlier releases kept no record of renames. The rest of this file works them out, and marks what they uncovered.

CREATE TEMPORARY TABLE defined AS
SELECT coalesce(a.merged_into, a.id) AS dataset_id, c.key COLLATE "C" AS name,
       ARRAY(SELECT json_array_elements_text(c.value -> 'markings')) AS markings
FROM definition d JOIN asset a ON (a.kind, a.namespace, a.name) = ('DATASET', d.namespace, d.name),
     json_each(d.body -> 'columns') c
WHERE d.section = 'datasets' AND json_array_length(c.value -> 'markings') > 0;

-- A sync makes its version's names the dataset's only columns. So a column that existed then, and has none of those
-- names now, was renamed; and a name that none of those columns has now was given up. A name that passed to
-- another column shows by its place: its first holder still stands there, or a stored script renames to that one's name.
WITH synced AS (
    SELECT v.id, v.dataset_id, v.created_at,
           ARRAY(SELECT field ->> 0 FROM jsonb_array_elements(v.schema) field) COLLATE "C" AS names
    FROM version v WHERE v.base_id IS NOT NULL
), alive AS (
    SELECT v.id AS version_id, c.id, c.asset_id, c.name, c.position, c.name <> ALL (v.names) AS renamed
    FROM synced v JOIN asset_column c ON c.asset_id = v.dataset_id
    WHERE c.past @> v.created_at OR c.added_at <= v.created_at AND coalesce(c.dropped_at > v.created_at, true)
), scripted AS (
    SELECT DISTINCT declared.key::bigint AS dataset_id, lower(found[1]) COLLATE "C" AS name
    FROM script s, jsonb_each(s.declared) declared, regexp_matches(s.sql, 'rename\s[^;]*?\sto\s+["`\[]?(\w+)\M', 'gi') found
    WHERE s.sql ~* '\mrename\M'
), suspect AS (
    SELECT version_id FROM alive WHERE renamed OR asset_id IN (SELECT dataset_id FROM scripted)
), written AS (
    SELECT v.id AS version_id, v.dataset_id, n.name, n.place - 1 AS position, namesake.id IS NULL AS given_up,
           namesake.position IS DISTINCT FROM n.place - 1 AS moved
    FROM synced v CROSS JOIN unnest(v.names) WITH ORDINALITY n (name, place)
    LEFT JOIN alive namesake ON (namesake.version_id, namesake.name) = (v.id, n.name)
    WHERE v.id IN (SELECT version_id FROM suspect)
), placed AS (
    SELECT c.id, w.* FROM written w JOIN alive c ON (c.version_id, c.position) = (w.version_id, w.position)
    WHERE w.moved AND c.name <> w.name AND (w.given_up OR c.renamed
        OR (w.dataset_id, lower(c.name)) IN (SELECT dataset_id, name FROM scripted))
), owned AS (
    SELECT * FROM placed
    -- Where places have shifted too, a name that was given up counts as that of every renamed column.
    UNION SELECT c.id, w.* FROM written w JOIN alive c ON c.version_id = w.version_id AND c.renamed
    WHERE w.given_up AND NOT (
        EXISTS (SELECT FROM placed p WHERE (p.version_id, p.name) = (w.version_id, w.name))
        AND EXISTS (SELECT FROM placed p WHERE (p.version_id, p.id) = (c.version_id, c.id)))
)
INSERT INTO former_column_name
SELECT id, dataset_id, name, now(), max(version_id) FROM owned GROUP BY id, dataset_id, name;

-- A rename that a stored script states, but that was not carried out: its new name was taken, or its table was renamed too.
INSERT INTO former_column_name
SELECT DISTINCT new.id, a.id, old.name, now(), coalesce(state.version_id, 0)
FROM script s,
     regexp_matches(translate(s.sql, '"`[]', ''), 'alter\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?(\S+)\s([^;]*)', 'gi') statement,
     regexp_matches(statement[2], '\m(?:rename\s+(?:column\s+)?(\w+)\s+to|change\s+(?:column\s+)?(\w+))\s+(\w+)', 'gi') change,
     jsonb_each(s.declared) declared
JOIN asset listed ON listed.id = declared.key::bigint JOIN asset a ON a.id = coalesce(listed.merged_into, listed.id)
JOIN asset_column old ON old.asset_id = a.id JOIN asset_column new ON new.asset_id = a.id AND new.id <> old.id
LEFT JOIN sync_state state ON state.dataset_id = a.id
WHERE s.sql ~* '\m(rename|change)\M' AND (old.markings <> '{}' OR old.own_markings <> '{}')
  AND folded(old.name) = folded(coalesce(change[1], change[2])) AND folded(new.name) = folded(change[3])
  AND EXISTS (SELECT FROM asset named WHERE (named.id = a.id OR named.merged_into = a.id)
              AND named.last_word = folded(substring(statement[1] FROM '\w+$')))
ON CONFLICT DO NOTHING;

-- A column keeps its own markings through a rename, which shows the name that the definition gave it.
INSERT INTO former_column_name
SELECT DISTINCT c.id, c.asset_id, d.name, now(), coalesce(s.version_id, 0)
FROM defined d JOIN asset_column c ON c.asset_id = d.dataset_id AND c.own_markings @> d.markings
LEFT JOIN sync_state s ON s.dataset_id = d.dataset_id
WHERE NOT EXISTS (SELECT FROM asset_column named WHERE named.asset_id = d.dataset_id
                  AND folded(named.name) = folded(d.name) AND named.own_markings @> d.markings)
  AND (EXISTS (SELECT FROM former_column_name WHERE column_id = c.id) OR NOT EXISTS (
      SELECT FROM defined own WHERE own.dataset_id = d.dataset_id AND folded(own.name) = folded(c.name)
                                AND own.markings @> c.own_markings))
ON CONFLICT DO NOTHING;

-- A definition's markings apply to the column that has the name, and to those that had it.
UPDATE asset_column c SET own_markings = ARRAY(SELECT unnest(c.own_markings) UNION SELECT unnest(due.markings) ORDER BY 1)
FROM (
    SELECT named.id, array_agg(marking) AS markings FROM defined d, unnest(d.markings) marking, LATERAL (
        SELECT id FROM asset_column WHERE asset_id = d.dataset_id AND name = d.name
        UNION SELECT column_id FROM former_column_name WHERE dataset_id = d.dataset_id AND name = d.name) named
    GROUP BY named.id
) due WHERE c.id = due.id AND NOT c.own_markings @> due.markings;

-- Every way that a marking flows, as in store/markings.py. A holder is a column, or an asset's rows by its id negated.
CREATE TEMPORARY TABLE marking_flow AS
WITH step AS (
    SELECT d.id, d.target_id, d.columns_known, a.kind <> 'OBJECT_TYPE' AS has_rows
    FROM derivation d JOIN asset a ON a.id = d.target_id
    WHERE d.valid_to = 'infinity' AND EXISTS (SELECT FROM asset_column WHERE markings <> '{}' OR own_markings <> '{}')
), input AS (
    SELECT e.source_id, step.* FROM step JOIN edge e ON e.derivation_id = step.id
    WHERE step.has_rows AND e.valid_to = 'infinity' AND e.leads_up AND e.leads_down
), mapping AS (
    SELECT e.source_id, coalesce(e.target_id, -step.target_id) AS target_id
    FROM step JOIN column_edge e ON e.derivation_id = step.id
    WHERE (e.valid_to = 'infinity' OR e.suspended) AND (e.target_id IS NOT NULL OR step.has_rows)
), namesake AS (
    SELECT pair.* FROM former_column_name f JOIN asset_column c ON (c.asset_id, c.name) = (f.dataset_id, f.name),
        LATERAL (VALUES (f.column_id, c.id), (c.id, f.column_id)) pair (id, other_id)
)
SELECT source_id, target_id FROM mapping
UNION ALL SELECT m.source_id, n.other_id FROM mapping m JOIN namesake n ON n.id = m.target_id
UNION ALL SELECT n.other_id, m.target_id FROM mapping m JOIN namesake n ON n.id = m.source_id
UNION ALL SELECT had.id, c.id FROM input JOIN (
    SELECT column_id, dataset_id, name FROM former_column_name
    UNION ALL SELECT id, asset_id, name FROM asset_column WHERE dropped_at IS NOT NULL) had (id, dataset_id, name)
    ON had.dataset_id = input.source_id
JOIN asset_column c ON (c.asset_id, c.name) = (input.target_id, had.name)
WHERE NOT EXISTS (SELECT FROM mapping WHERE target_id = c.id)
UNION ALL SELECT -source_id, -target_id FROM input
UNION ALL SELECT c.id, -input.target_id FROM input JOIN asset_column c ON c.asset_id = input.source_id
WHERE NOT input.columns_known AND c.dropped_at IS NULL
UNION ALL SELECT c.id, property.id
FROM projection p JOIN object_type t ON t.id = p.type_id
JOIN asset_column property ON property.asset_id = t.id
    AND CASE WHEN property.name = t.primary_key THEN p.role = 'BACKING' ELSE p.columns ? property.name END,
LATERAL columns_named(p.dataset_id, p.key_columns || CASE WHEN property.name <> t.primary_key THEN ARRAY[
    p.columns ->> property.name,
    CASE WHEN p.role = 'TELEMETRY' OR p.conflicts = 'MOST_RECENT' THEN p.time_column END] END) c
UNION ALL SELECT -asset_id, id FROM asset_column WHERE asset_id IN (SELECT target_id FROM step);
CREATE INDEX ON marking_flow (source_id);
ANALYZE marking_flow;

WITH RECURSIVE held (holder, marking) AS (
    SELECT c.id, marking FROM asset_column c JOIN asset a ON a.id = c.asset_id, unnest(c.markings || c.own_markings) marking
    WHERE (c.markings <> '{}' OR c.own_markings <> '{}') AND marking <> ALL (c.unmarked || a.unmarked)
    UNION
    SELECT f.target_id, held.marking FROM held JOIN marking_flow f ON f.source_id = held.holder
    WHERE held.marking <> ALL (CASE WHEN f.target_id < 0 THEN (SELECT unmarked FROM asset WHERE id = -f.target_id) ELSE (
        SELECT c.unmarked || a.unmarked FROM asset_column c JOIN asset a ON a.id = c.asset_id WHERE c.id = f.target_id) END)
), due AS (SELECT holder, array_agg(marking) AS markings FROM held GROUP BY holder),
of_rows AS (
    UPDATE asset a SET markings = ARRAY(SELECT unnest(a.markings || due.markings) COLLATE "C" GROUP BY 1 ORDER BY 1)
    FROM due WHERE a.id = -due.holder AND NOT a.markings @> due.markings
)
UPDATE asset_column c SET markings = ARRAY(SELECT unnest(c.markings || due.markings) COLLATE "C" GROUP BY 1 ORDER BY 1)
FROM due WHERE c.id = due.holder AND NOT c.markings @> due.markings;

DROP TABLE defined, marking_flow;
