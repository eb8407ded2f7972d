-- A stored row lasts for as long as it stays the same: it stands in each version from `version_id` up to, and without,
-- `replaced_in`. A snapshot stores only the rows that differ, and carries the others over.

ALTER TABLE dataset_row
    -- Counts the dataset's stored rows, with few gaps. It is unique among those that stand together.
    ADD number bigint,
    -- For each cell that an update left out, the [version_id, index] of the stored row that brought it. After a revert,
    -- those of the revert's row follow: that row gets the credit, and the earlier one still gives the cell's time.
    ADD inherited jsonb;
CREATE INDEX ON dataset_row (dataset_id) WHERE inherited IS NOT NULL;
ALTER TABLE sync_state ADD next_row_number bigint NOT NULL DEFAULT 0;

-- Earlier releases stored each snapshot whole, so its rows end with the next one.
CREATE TEMPORARY TABLE row_span AS
SELECT id, dataset_id, size, sum(size) OVER (PARTITION BY base_id ORDER BY id) - size AS first_number,
    min(id) FILTER (WHERE id = base_id)
        OVER (PARTITION BY dataset_id ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS next_snapshot
FROM version v, LATERAL (SELECT coalesce(max(index) + 1, 0) AS size FROM dataset_row WHERE version_id = v.id) stored
WHERE base_id IS NOT NULL;
ALTER TABLE row_span ADD PRIMARY KEY (id);
CREATE FUNCTION pg_temp.span_of(bigint) RETURNS row_span LANGUAGE sql STABLE AS 'SELECT * FROM row_span WHERE id = $1';
-- Unlike an UPDATE, this leaves no dead copy of each row behind.
ALTER TABLE dataset_row
    ALTER replaced_in TYPE bigint USING coalesce(replaced_in, (pg_temp.span_of(version_id)).next_snapshot),
    ALTER number TYPE bigint USING (pg_temp.span_of(version_id)).first_number + index;
UPDATE sync_state s SET next_row_number = first_number + size FROM row_span WHERE row_span.id = s.version_id;
DROP FUNCTION pg_temp.span_of;
DROP TABLE row_span;

-- Where a snapshot that carries rows has each of them, 2,048 to a block. The arrays hold differences, which are equal
-- along a run of unchanged rows, so PostgreSQL compresses them well.

-- By the snapshot's own index: the stored row, and the line. Null where it skipped a row.
CREATE TABLE row_order (
    version_id bigint NOT NULL REFERENCES version ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    block integer NOT NULL,
    stored_in bigint[] NOT NULL,
    stored_index_shifts integer[] NOT NULL,
    line_shifts integer[] NOT NULL,
    PRIMARY KEY (version_id, block)
);

-- By the stored row's number: its index in the snapshot, less its place in the block. Null where it is not in it.
CREATE TABLE row_position (
    version_id bigint NOT NULL REFERENCES version ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    block bigint NOT NULL,
    index_shifts integer[] NOT NULL,
    PRIMARY KEY (version_id, block)
);

CREATE FUNCTION index_in_snapshot(snapshot bigint, number bigint) RETURNS integer LANGUAGE sql STABLE STRICT AS $$
    SELECT index_shifts[number % 2048 + 1] + (number % 2048)::integer FROM row_position
    WHERE version_id = snapshot AND block = number / 2048
$$;

CREATE FUNCTION line_in_snapshot(snapshot bigint, index integer) RETURNS integer LANGUAGE sql STABLE STRICT AS $$
    SELECT line_shifts[index % 2048 + 1] + index FROM row_order WHERE version_id = snapshot AND block = index / 2048
$$;

-- The runs that applied all rows of a version, with that version's base. What a projection holds of an earlier run or
-- version counts as applied by the latest of these, so a snapshot need not touch what it leaves as it is.
CREATE TABLE applied_base (
    projection_id bigint NOT NULL,
    run_id bigint NOT NULL,
    version_id bigint NOT NULL,
    PRIMARY KEY (projection_id, run_id)
);
CREATE INDEX ON run (projection_id, version_id) WHERE projection_id IS NOT NULL;
