-- Impact walks and search.
--
-- `(x IN (SELECT unnest(...))) IS TRUE` makes a hashed lookup. Without IS TRUE the planner, which takes any
-- array to be short, may loop over it for every row.

-- The assets downstream of `start`, by least depth, with the pipelines of the edges crossed.
-- One level past `max_depth` is returned where there is one.
CREATE FUNCTION asset_impact(start bigint, max_depth integer, as_of timestamptz)
RETURNS TABLE (depth integer, assets bigint[])
LANGUAGE plpgsql STABLE ROWS 5 SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    frontier bigint[] := ARRAY[start];
    seen bigint[] := frontier;
    pipelines bigint[];
BEGIN
    depth := 0;
    WHILE depth <= max_depth AND frontier IS NOT NULL LOOP
        SELECT array_agg(DISTINCT e.target_id) FILTER (WHERE e.leads_down),
               array_agg(DISTINCT e.target_id) FILTER (WHERE NOT e.leads_down)
        INTO frontier, pipelines FROM edge e
        WHERE e.source_id = ANY (frontier) AND e.valid_from <= as_of AND e.valid_to > as_of
          AND e.target_id NOT IN (SELECT unnest(seen));
        depth := depth + 1;
        assets := frontier || pipelines;
        EXIT WHEN assets IS NULL;
        RETURN NEXT;
        seen := seen || frontier;
    END LOOP;
END
$$;

-- How a change spreads from some columns of `start`, and from all its rows if `start_whole`. Each level gives
-- what is new in it: `columns` whose values change, the assets `touched` by having such a column, those whose
-- `whole` content changes, those that are `unsure` because a step had no column lineage, and `pipelines`.
-- With `within`, only edges into those assets are followed.
CREATE FUNCTION column_impact(start bigint, start_columns bigint[], start_whole boolean, within bigint[],
                              max_depth integer, as_of timestamptz)
RETURNS TABLE (depth integer, columns bigint[], touched bigint[], whole bigint[], unsure bigint[],
               pipelines bigint[])
LANGUAGE plpgsql STABLE ROWS 5 SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    row_flows CONSTANT text[] := '{JOIN,FILTER,GROUP_BY,SORT}';
    seen_columns bigint[];
    seen_whole bigint[];
    seen_unsure bigint[];
    sources bigint[];
    derivations bigint[];
    shaped bigint[];
    carriers bigint[];
BEGIN
    depth := 0;
    columns := start_columns;
    touched := ARRAY[start];
    whole := CASE WHEN start_whole THEN touched END;
    LOOP
        RETURN NEXT;
        EXIT WHEN depth > max_depth;
        seen_columns := seen_columns || columns;
        seen_whole := seen_whole || whole;
        seen_unsure := seen_unsure || unsure;
        sources := touched || whole || unsure;
        EXIT WHEN sources IS NULL;
        depth := depth + 1;

        SELECT array_agg(DISTINCT target_id) FILTER (WHERE from_whole AND columns_known),
               array_agg(DISTINCT target_id) FILTER (WHERE doubtful AND target_id NOT IN (SELECT unnest(seen_unsure))),
               array_agg(DISTINCT pipeline_id) FILTER (WHERE pipeline_id IS NOT NULL AND (from_whole OR doubtful)),
               array_agg(DISTINCT derivation_id) FILTER (WHERE within IS NOT NULL)
        INTO whole, unsure, pipelines, derivations FROM (
            SELECT e.target_id, e.derivation_id, d.*, e.source_id IN (SELECT unnest(whole)) AS from_whole,
                   NOT d.columns_known OR e.source_id IN (SELECT unnest(unsure)) AS doubtful
            FROM edge e, LATERAL (SELECT pipeline_id, columns_known FROM derivation WHERE id = e.derivation_id OFFSET 0) d
            WHERE e.source_id = ANY (sources) AND e.leads_down AND e.valid_from <= as_of AND e.valid_to > as_of
              AND (within IS NULL OR e.target_id IN (SELECT unnest(within)))
            OFFSET 0) crossed;

        SELECT array_agg(DISTINCT target_id) FILTER (WHERE fresh),
               array_agg(DISTINCT target_asset_id) FILTER (WHERE fresh),
               array_agg(DISTINCT target_asset_id) FILTER (WHERE target_id IS NULL OR flows && row_flows),
               array_agg(DISTINCT derivation_id)
        INTO columns, touched, shaped, carriers FROM (
            SELECT e.*, e.target_id IS NOT NULL AND e.target_id NOT IN (SELECT unnest(seen_columns)) AS fresh FROM (
                SELECT * FROM column_edge WHERE within IS NULL AND source_id = ANY (columns)
                UNION ALL
                SELECT * FROM column_edge
                WHERE derivation_id = ANY (derivations) AND (source_id IN (SELECT unnest(columns))) IS TRUE
            ) e WHERE e.valid_from <= as_of AND e.valid_to > as_of OFFSET 0) crossed;

        whole := nullif(ARRAY(SELECT unnest(whole || shaped) EXCEPT SELECT unnest(seen_whole)), '{}');
        pipelines := pipelines || ARRAY(SELECT DISTINCT pipeline_id FROM derivation
                                        WHERE id = ANY (carriers) AND pipeline_id + 0 > 0);
    END LOOP;
END
$$;

-- `targets`, and those of `region` that lie upstream of them.
CREATE FUNCTION upstream_within(targets bigint[], region bigint[], as_of timestamptz) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE node (id) AS (
            SELECT unnest(targets)
            UNION SELECT e.source_id FROM node n, LATERAL (
                SELECT source_id FROM edge
                WHERE target_id = n.id AND valid_from <= as_of AND valid_to > as_of OFFSET 0) e
            WHERE (e.source_id IN (SELECT unnest(region))) IS TRUE)
        SELECT id FROM node);
END
$$;

-- Names are stored in the C collation, in which `lower` knows only ASCII.
CREATE FUNCTION folded(text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT lower($1 COLLATE "default")
$$;
CREATE INDEX ON asset_column (folded(name), id);

-- Millions of columns share a few thousand names, so trigrams are kept of the names alone.
CREATE TABLE column_name (name text PRIMARY KEY);
INSERT INTO column_name SELECT DISTINCT folded(name) FROM asset_column;
CREATE FUNCTION note_column_names() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO column_name SELECT DISTINCT folded(name) FROM added ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_column_names AFTER INSERT ON asset_column REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION note_column_names();

-- A database has one pg_trgm, which may be in a schema outside the search path.
DO $$
DECLARE
    home text;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('headwater'), hashtext('extension pg_trgm'));
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_trgm') THEN
        CREATE EXTENSION pg_trgm;
    END IF;
    home := (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm');
    EXECUTE format($sql$
        CREATE INDEX ON asset USING gin (folded(name) %1$s.gin_trgm_ops);
        CREATE INDEX ON asset USING gin (lower(description) %1$s.gin_trgm_ops) WHERE description IS NOT NULL;
        CREATE INDEX ON column_name USING gin (name %1$s.gin_trgm_ops);
        CREATE FUNCTION resembles(name text, typed text) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
            AS $body$ SELECT name OPERATOR(%1$s.%%>) typed $body$;
        CREATE FUNCTION likeness(name text, typed text) RETURNS real LANGUAGE sql IMMUTABLE PARALLEL SAFE
            RETURN %1$s.word_similarity(typed, name);
    $sql$, home);
END
$$;
