"""Turning observations into owners, column labels and check results. The caller holds the graph lock."""

from collections.abc import Collection, Sequence

from headwater.model.catalog.labels import LabelSource
from headwater.model.openlineage.observations import ObservationTopic
from headwater.store.db.batches import unzip
from headwater.store.db.database import Transaction
from headwater.store.openlineage.observations import StoredObservation, latest
from headwater.store.trust.check_writes import check_id, same_check
from headwater.store.trust.checks import WORST_STATUS

_LABEL = "column_label (asset_id, source, origin, column_name, {})"
# For each topic: the table and its columns, and what the observed value `c.body` gives after the first three.
_ROWS = {
    ObservationTopic.OWNERS: (
        "ownership",
        "name, email",
        "jsonb_to_recordset(c.body) o (name text, email text)",
    ),
    ObservationTopic.COLUMN_DESCRIPTIONS: (
        _LABEL.format("description"),
        "key, value",
        "jsonb_each_text(c.body)",
    ),
    ObservationTopic.COLUMN_TAGS: (
        _LABEL.format("tags"),
        "key, ARRAY(SELECT jsonb_array_elements_text(value))",
        "jsonb_each(c.body)",
    ),
}
TOPICS = frozenset(_ROWS)
"""The label topics that are kept in tables of their own, with the topic as their origin."""


async def replace(tx: Transaction, asset_ids: Collection[int], topic: ObservationTopic) -> None:
    """Give each asset the owners, column descriptions or column tags that were observed last, if any were."""
    target, values, source = _ROWS[topic]
    await tx.execute(
        f"""WITH gone AS (
            DELETE FROM {target.split()[0]} WHERE asset_id = ANY ($1) AND source = {LabelSource.EVENTS} AND origin = $2)
        INSERT INTO {target} SELECT n.id, {LabelSource.EVENTS}, $2, {values}
        FROM unnest($1::bigint[]) n (id), LATERAL {latest("$2", "IS NOT NULL")} s,
            LATERAL (SELECT body FROM content WHERE digest = s.digest OFFSET 0) c, {source}""",
        list(asset_ids),
        topic,
    )


def _of_checks(observed: Sequence[StoredObservation]) -> list[tuple[object, ...]]:
    return [(o.asset_id, o.at, o.reporter, o.digest) for o in observed if o.topic is ObservationTopic.CHECKS]


_GIVEN = """SELECT o.asset_id, o.at, o.reporter, r.*
    FROM unnest($1::bigint[], $2::timestamptz[], $3::text[], $4::text[]) o (asset_id, at, reporter, digest),
        LATERAL (SELECT body FROM content WHERE digest = o.digest OFFSET 0) c,
        jsonb_to_recordset(c.body) r (name text, column_name text, kind text, description text, status text,
                                      variant text)"""


async def save_results(
    tx: Transaction, withdrawn: Sequence[StoredObservation], new: Sequence[StoredObservation]
) -> None:
    """Bring checks and their results into line with withdrawn and new observations. Other topics are ignored."""
    if gone := _of_checks(withdrawn):
        emptied = await tx.fetch(
            f"""DELETE FROM check_result r USING (
                SELECT k.id, at, reporter FROM ({_GIVEN}) n,
                    LATERAL (SELECT id FROM data_check k WHERE {same_check("k", "n")} OFFSET 0) k OFFSET 0) n
            WHERE (r.check_id, r.at, r.reporter) = (n.id, n.at, n.reporter) RETURNING check_id""",
            *unzip(gone, 4),
        )
    if added := _of_checks(new):
        await tx.execute(
            f"""WITH n AS MATERIALIZED (SELECT n.*, {check_id("n")} AS id FROM ({_GIVEN}) n),
            made AS (
                INSERT INTO data_check (asset_id, name, column_name, variant, kind, description)
                SELECT DISTINCT ON (asset_id, name, folded(column_name), variant)
                    asset_id, name, column_name, variant, kind, description
                FROM n WHERE id IS NULL RETURNING *
            )
            INSERT INTO check_result AS r (check_id, at, reporter, status)
            SELECT DISTINCT ON (1, 2, 3)
                coalesce(id, (SELECT id FROM made k WHERE {same_check("k", "n")} AND k.variant = n.variant)),
                at, reporter, status
            FROM n ORDER BY 1, 2, 3, {WORST_STATUS} ON CONFLICT DO NOTHING""",
            *unzip(added, 4),
        )
    if gone:
        await tx.execute(
            """DELETE FROM data_check k WHERE id = ANY ($1) AND origin IS NULL
              AND NOT EXISTS (SELECT FROM check_result WHERE check_id = k.id)""",
            [record["check_id"] for record in emptied],
        )
