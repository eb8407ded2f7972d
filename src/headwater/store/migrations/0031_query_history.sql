-- Query history. No table here holds a literal or a comment of a statement.

-- The statements of one system: of a whole account, where `database` is empty, or of one database.
CREATE TABLE query_history (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    namespace text COLLATE "C" NOT NULL,
    source text NOT NULL,
    database text NOT NULL,
    -- A dataset that was stored later may not have existed while these statements ran.
    imported_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (namespace, source, database)
);

-- From the first statement of an export to its last. An end is null where the export does not give it.
CREATE TABLE query_period (
    history_id integer NOT NULL REFERENCES query_history,
    since timestamptz,
    until timestamptz,
    UNIQUE NULLS NOT DISTINCT (history_id, since, until)
);

-- The databases that a history speaks for, as `database_of` gives them.
CREATE TABLE query_coverage (
    history_id integer NOT NULL REFERENCES query_history,
    database text NOT NULL,
    PRIMARY KEY (history_id, database)
);

-- The first part of a name that has three or more. Shorter names share the database ''.
CREATE FUNCTION database_of(name text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN name LIKE '%.%.%' THEN folded(split_part(name, '.', 1)) ELSE '' END
$$;

-- The id is a digest. The columns from `sql` to `lists_nested` are those of `Shape`.
CREATE TABLE query_shape (
    id bigint PRIMARY KEY,
    namespace text COLLATE "C" NOT NULL,
    sql text NOT NULL,
    dialect text,
    search_path text[] NOT NULL,
    is_path_known boolean NOT NULL,
    context text[] NOT NULL,
    passing text[] NOT NULL,
    tables text[] NOT NULL,
    lists_nested boolean NOT NULL,
    -- Of what the catalog held that bore on its analysis. Null until it is analysed.
    catalog_digest bigint,
    -- Whether it may read anything at all, as it may until it is analysed.
    opaque boolean NOT NULL DEFAULT true
);
CREATE INDEX ON query_shape (namespace, id);
CREATE INDEX ON query_shape (namespace) WHERE opaque;

-- A digest of each execution that was counted, so that none is counted again. For a counter, such as a row of
-- pg_stat_statements, `runs` is the highest count so far. It is null for 1, which takes no room.
CREATE TABLE query_execution (digest bigint PRIMARY KEY, runs bigint, history_id integer NOT NULL);

-- `user_name` is empty, and `last_at` null, where the history does not give them.
CREATE TABLE query_tally (
    shape_id bigint NOT NULL REFERENCES query_shape,
    history_id integer NOT NULL REFERENCES query_history,
    user_name text NOT NULL,
    runs numeric NOT NULL,
    last_at timestamptz,
    PRIMARY KEY (shape_id, history_id, user_name)
);

-- What a shape does to a dataset or one of its columns: see `Touch`. Either id may have become an alias since.
CREATE TABLE query_touch (
    shape_id bigint NOT NULL REFERENCES query_shape ON DELETE CASCADE,
    asset_id bigint NOT NULL,
    column_id bigint,
    touch text NOT NULL
);
CREATE INDEX ON query_touch (shape_id);
CREATE INDEX ON query_touch (asset_id);

-- What a shape may read. It is kept by name, so that it also finds a dataset that is stored later.
CREATE TABLE query_doubt (
    shape_id bigint NOT NULL REFERENCES query_shape ON DELETE CASCADE,
    name text NOT NULL,
    last_word text COLLATE "C" NOT NULL,
    -- Whether it leaves out the datasets that the shape is known to read.
    is_resolved boolean NOT NULL
);
CREATE INDEX ON query_doubt (shape_id);
CREATE INDEX ON query_doubt (last_word);
