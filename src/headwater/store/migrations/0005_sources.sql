-- Live sources, schedules and pruning.

-- Where a sync with a cursor column stopped. It commits with that sync's rows.
CREATE TABLE bookmark (
    dataset_id bigint PRIMARY KEY REFERENCES sync_state ON DELETE CASCADE ON UPDATE CASCADE,
    source text NOT NULL,
    mark text,
    columns text[] NOT NULL,
    seen bytea NOT NULL
);

-- When a credential's datasets are next synced. Whoever moves `next_at` on runs that turn.
CREATE TABLE schedule (
    section text NOT NULL DEFAULT 'credentials',
    namespace text COLLATE "C" NOT NULL DEFAULT 'default',
    name text COLLATE "C" PRIMARY KEY,
    expression text NOT NULL,
    timezone text,
    next_at timestamptz NOT NULL,
    FOREIGN KEY (section, namespace, name) REFERENCES definition ON DELETE CASCADE
);

ALTER TABLE version ADD pruned_at timestamptz;
