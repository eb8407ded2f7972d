-- Owners, the descriptions and tags of columns, and checks with their results.
--
-- `source` and `origin` say who gave a row, so that each can take back only its own. The sources, in order of
-- precedence: 0 a mutation, 1 a definition, 2 a report such as a dbt project's, 3 OpenLineage events.
-- A column is kept by name, since it may be described before it is known to exist.

CREATE TABLE ownership (
    asset_id bigint NOT NULL REFERENCES asset ON DELETE CASCADE,
    source smallint NOT NULL,
    origin text COLLATE "C" NOT NULL,
    name text NOT NULL,
    email text
);
CREATE INDEX ON ownership (asset_id);
CREATE INDEX ON ownership USING hash (origin) WHERE source = 2;
CREATE INDEX ON ownership USING hash (folded(name));
CREATE INDEX ON ownership USING hash (folded(email));

CREATE TABLE column_label (
    -- Of two reports that describe a column, the one that changed it last wins.
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    asset_id bigint NOT NULL REFERENCES asset ON DELETE CASCADE,
    source smallint NOT NULL,
    origin text COLLATE "C" NOT NULL,
    column_name text COLLATE "C" NOT NULL,
    description text,
    tags text[] NOT NULL DEFAULT '{}',
    -- Each as `key`, or as `key:value`.
    meta text[] NOT NULL DEFAULT '{}'
);
CREATE INDEX ON column_label (asset_id, folded(column_name));
CREATE INDEX ON column_label USING hash (origin) WHERE source = 2;
CREATE INDEX ON column_label USING gin (tags) WHERE tags <> '{}';
DO $$
BEGIN
    EXECUTE format(
        'CREATE INDEX ON column_label USING gin (lower(description) %s.gin_trgm_ops) WHERE description IS NOT NULL',
        (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'));
END
$$;

-- The markings that a column's tags and meta keys give it. They count like `own_markings`.
ALTER TABLE asset_column ADD tag_markings text[] NOT NULL DEFAULT '{}';
CREATE INDEX ON asset_column (asset_id) WHERE tag_markings <> '{}';

-- A dataset, a name and a column identify a check, so that a dbt project and its events speak of the same one.
CREATE TABLE data_check (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    asset_id bigint NOT NULL REFERENCES asset ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    -- Empty for a check on the whole dataset.
    column_name text COLLATE "C" NOT NULL,
    -- Tells apart checks of one name, as dbt's hash of a test's arguments does. An empty one matches any.
    variant text COLLATE "C" NOT NULL,
    kind text,
    description text,
    -- The report that lists it. Null where only events have named it.
    origin text COLLATE "C",
    pipeline_id bigint,
    -- The other datasets that it reads, which its name and description may mention.
    mentions bigint[] NOT NULL DEFAULT '{}',
    -- It no longer counts, unless it has a later result.
    retired_at timestamptz
);
CREATE INDEX ON data_check (asset_id);
CREATE INDEX ON data_check USING hash (origin);
CREATE INDEX ON data_check (pipeline_id) WHERE pipeline_id IS NOT NULL;

CREATE TABLE check_result (
    check_id bigint NOT NULL REFERENCES data_check ON DELETE CASCADE,
    at timestamptz NOT NULL,
    -- The run whose events gave it. Empty for a report's.
    reporter text COLLATE "C" NOT NULL,
    status text NOT NULL,
    failures bigint,
    message text,
    PRIMARY KEY (check_id, at, reporter)
);
CREATE INDEX ON check_result (check_id) WHERE status = 'FAILED';

-- Earlier releases kept these facets in the events' bodies, and read nothing from them.
INSERT INTO outdated_events SELECT now() WHERE NOT EXISTS (SELECT FROM outdated_events) AND EXISTS (
    SELECT FROM lineage_event WHERE body ~ '"(dataQualityAssertions|ownership|description|tags)":');
