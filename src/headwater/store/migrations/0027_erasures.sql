-- That an object was erased. Nothing here says which one.
CREATE TABLE erasure (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    moment_id bigint NOT NULL UNIQUE,
    type_name text NOT NULL,
    principal_type text,
    principal_name text,
    row_count bigint NOT NULL,
    edit_count bigint NOT NULL,
    point_count bigint NOT NULL,
    link_count bigint NOT NULL,
    commit_count bigint NOT NULL
);
