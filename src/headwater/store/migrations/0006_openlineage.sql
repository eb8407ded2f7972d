-- OpenLineage events, and what they say laid out by event time, so that their order of arrival does not matter.

CREATE TABLE lineage_event (
    -- Of the canonical body: events have no id.
    hash text COLLATE "C" PRIMARY KEY,
    event_time timestamptz NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    received_from text,
    -- The run, job or dataset event that it belongs to.
    reporter text COLLATE "C" NOT NULL,
    declares boolean NOT NULL,
    content text COLLATE "C" NOT NULL,
    body text NOT NULL
);
CREATE INDEX ON lineage_event (reporter) WHERE declares;

-- What runs repeat (an event without its times and ids, a schema, a derivation), stored once.
CREATE TABLE content (
    digest text COLLATE "C" PRIMARY KEY,
    body jsonb NOT NULL
);

-- At `at`, a reporter saw `digest` to be an asset's lineage, schema or description. Without a digest, it saw that end.
CREATE TABLE sighting (
    asset_id bigint NOT NULL,
    at timestamptz NOT NULL,
    pipeline_id bigint,
    rank smallint NOT NULL,
    topic text COLLATE "C" NOT NULL,
    digest text COLLATE "C",
    reporter text COLLATE "C" NOT NULL
);
CREATE INDEX ON sighting (asset_id, topic, at, rank, digest);

-- The content that its sightings have. Null unless events reported it.
ALTER TABLE derivation ADD sighted text COLLATE "C";

ALTER TABLE asset
    -- When something other than an event last gave all of its columns.
    ADD declared_at timestamptz,
    -- Of a dataset's names, it goes by the one that ranks highest.
    ADD name_rank text COLLATE "C" NOT NULL DEFAULT '';

-- Events alone brought it, so their sightings account for its whole life.
ALTER TABLE asset_column ADD sighted boolean NOT NULL DEFAULT false;

-- The renames that scripts have carried out, so that importing one again changes nothing.
CREATE TABLE rename (digest text COLLATE "C" PRIMARY KEY);

ALTER TABLE run
    ADD reporter text COLLATE "C",
    ADD parent_reporter text COLLATE "C",
    -- What a pipeline run's events add up to.
    ADD state jsonb;
CREATE UNIQUE INDEX ON run (reporter) WHERE reporter IS NOT NULL;
CREATE INDEX ON run (parent_reporter, listed_at, id) WHERE parent_reporter IS NOT NULL;

ALTER TABLE run_dataset
    -- When it was read; or when its lineage was last sighted, which is null while it has no version.
    ADD at timestamptz,
    ADD external_id text,
    ADD sighted text COLLATE "C";
DROP INDEX run_dataset_dataset_id_output_idx;
CREATE INDEX ON run_dataset (dataset_id, output, at);
CREATE INDEX ON run_dataset (dataset_id, external_id, at) WHERE external_id IS NOT NULL AND NOT output;

-- What a run read through inputs that had no version, such as views.
CREATE TABLE indirect_read (
    run_id bigint NOT NULL REFERENCES run ON DELETE CASCADE,
    dataset_id bigint NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (run_id, dataset_id)
);
CREATE INDEX ON indirect_read (dataset_id, at);

CREATE INDEX ON version (dataset_id, created_at, number);
CREATE INDEX ON version (dataset_id, external_id) WHERE external_id IS NOT NULL;
