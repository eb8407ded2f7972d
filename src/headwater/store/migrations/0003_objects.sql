-- Object types, and the evidence that values are decided from. No value of an object is stored.

CREATE TABLE object_type (
    id bigint PRIMARY KEY REFERENCES asset,
    primary_key text NOT NULL,
    title text,
    object_count bigint NOT NULL DEFAULT 0
);

CREATE TABLE property (
    id bigint PRIMARY KEY REFERENCES asset_column,
    type_id bigint NOT NULL REFERENCES object_type ON DELETE CASCADE,
    data_type text NOT NULL,
    display_name text NOT NULL,
    telemetry boolean NOT NULL
);
CREATE INDEX ON property (type_id);

CREATE TABLE projection (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    type_id bigint NOT NULL REFERENCES object_type ON DELETE CASCADE,
    name text NOT NULL,
    position integer NOT NULL,
    role text NOT NULL,
    dataset_id bigint NOT NULL REFERENCES asset,
    key_columns text[] NOT NULL,
    columns jsonb NOT NULL,
    time_column text,
    conflicts text NOT NULL,
    UNIQUE (type_id, name)
);
CREATE INDEX ON projection (dataset_id);

CREATE TABLE link_type (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id bigint NOT NULL REFERENCES object_type ON DELETE CASCADE,
    name text NOT NULL,
    target_id bigint NOT NULL REFERENCES object_type,
    cardinality text NOT NULL,
    projection_id bigint REFERENCES projection ON DELETE SET NULL,
    columns text[] NOT NULL,
    UNIQUE (source_id, name)
);
CREATE INDEX ON link_type (target_id);

CREATE TABLE commit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    type_id bigint NOT NULL REFERENCES asset,
    committed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    principal_type text,
    principal_name text,
    action text,
    action_run text
);

-- Every key that has ever been an object, so that its id is the same when it returns.
-- The tables that a sync fills by the million have no foreign keys, which would cost a lookup a row.
CREATE TABLE object (
    id bigint GENERATED ALWAYS AS IDENTITY,
    type_id bigint NOT NULL,
    created_in bigint,
    deleted_in bigint,
    present boolean NOT NULL,
    key text COLLATE "C" NOT NULL,
    PRIMARY KEY (type_id, key)
);
CREATE INDEX ON object (type_id, id) WHERE present;

-- The row that a backing or enrichment projection has for a key.
CREATE TABLE projected_row (
    projection_id bigint NOT NULL,
    run_id bigint NOT NULL,
    version_id bigint NOT NULL,
    row_index integer NOT NULL,
    key text COLLATE "C" NOT NULL,
    PRIMARY KEY (projection_id, key)
);

CREATE TABLE projected_link (
    link_type_id bigint NOT NULL,
    run_id bigint NOT NULL,
    version_id bigint NOT NULL,
    row_index integer NOT NULL,
    source_key text COLLATE "C" NOT NULL,
    target_key text COLLATE "C" NOT NULL
);
-- The key comes first so that neither index is mistaken for the other while statistics lag behind a load.
CREATE INDEX ON projected_link (source_key, link_type_id);
CREATE INDEX ON projected_link (target_key, link_type_id);

-- A null `value` clears the property.
CREATE TABLE property_edit (
    property_id bigint NOT NULL REFERENCES property ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,
    commit_id bigint NOT NULL REFERENCES commit,
    value jsonb,
    PRIMARY KEY (property_id, key)
);

CREATE TABLE link_edit (
    link_type_id bigint NOT NULL REFERENCES link_type ON DELETE CASCADE,
    source_key text COLLATE "C" NOT NULL,
    target_key text COLLATE "C" NOT NULL,
    commit_id bigint NOT NULL REFERENCES commit,
    linked boolean NOT NULL,
    PRIMARY KEY (source_key, link_type_id, target_key)
);
CREATE INDEX ON link_edit (target_key, link_type_id);

-- A projection names itself and the row. For a posted point, row_index is its place in the request.
CREATE TABLE telemetry_point (
    property_id bigint NOT NULL,
    commit_id bigint NOT NULL,
    at timestamptz NOT NULL,
    key text COLLATE "C" NOT NULL,
    value jsonb NOT NULL,
    projection_id bigint,
    version_id bigint,
    row_index integer NOT NULL
);
CREATE INDEX ON telemetry_point (property_id, key, at, commit_id, row_index);
