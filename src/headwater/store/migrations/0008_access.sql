-- Tokens and shared links. A row is never deleted, so a server that has needed tokens always will.
CREATE TABLE token (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- SHA-256 of the secret, which is random enough to need no salt.
    digest bytea NOT NULL UNIQUE,
    principal text COLLATE "C",
    admin boolean NOT NULL,
    shared_type_id bigint,
    shared_object_id bigint,
    description text,
    created_at timestamptz NOT NULL DEFAULT now(),
    created_by text,
    expires_at timestamptz,
    revoked_at timestamptz,
    CHECK ((principal IS NULL) = (shared_object_id IS NOT NULL))
);
CREATE INDEX ON token (principal) WHERE principal IS NOT NULL;

-- Members added beside a group's definition, so that applying its workspace again keeps them.
CREATE TABLE membership (
    principal text COLLATE "C" NOT NULL,
    group_name text COLLATE "C" NOT NULL,
    section text NOT NULL DEFAULT 'groups',
    namespace text COLLATE "C" NOT NULL DEFAULT 'default',
    PRIMARY KEY (principal, group_name),
    FOREIGN KEY (section, namespace, group_name) REFERENCES definition ON DELETE CASCADE
);
CREATE INDEX ON definition USING gin ((body::jsonb -> 'members')) WHERE section = 'groups';
