"""Reading and replacing the texts of stored derivations that depend on how their SQL was analysed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from headwater.store.db.batches import text_array, unzip
from headwater.store.db.database import Sql, Transaction
from headwater.store.db.scrubbing import scrubber
from headwater.store.lineage import edgeless
from headwater.store.lineage.derivations import CHUNK, BoundDerivation, free_texts


@dataclass(frozen=True, slots=True)
class Wording:
    """The texts of a derivation that depend on how its SQL was analysed."""

    expressions: dict[tuple[int, int | None], Sequence[str]] = field(default_factory=dict)
    """By the ids of an edge's source and target, as are `conditions`."""
    conditions: dict[tuple[int, int | None], Sequence[str]] = field(default_factory=dict)
    counts: dict[tuple[int, int], Sequence[str]] = field(default_factory=dict)
    """By the ids of the counted dataset and of the column."""


async def by_ids(sql: Sql, ids: Collection[int]) -> dict[int, Wording]:
    """Return the wording that each of these derivations is stored with."""
    found = {known: Wording() for known in ids}
    records = await sql.fetch(
        """SELECT derivation_id, source_id, target_id, expressions, conditions, false FROM column_edge
        WHERE derivation_id = ANY ($1) AND (expressions IS NOT NULL OR conditions IS NOT NULL)
        UNION ALL SELECT derivation_id, source_asset_id, target_id, expressions, NULL, true FROM counted_rows
        WHERE derivation_id = ANY ($1)""",
        list(ids),
    )
    for known, source, target, expressions, conditions, is_count in records:
        if is_count:
            found[known].counts[source, target] = expressions
        else:
            found[known].expressions[source, target] = expressions or ()
            found[known].conditions[source, target] = conditions or ()
    return found


async def reword(tx: Transaction, stored: Sequence[tuple[int, BoundDerivation]]) -> None:
    """Give derivations, by id, today's expressions, conditions and constants. That is no change of lineage."""
    if not stored:
        return
    clean = await scrubber(free_texts(bound for _, bound in stored))
    edges = [
        (
            *(known, bound_flow.source_id, bound_flow.target_id),
            text_array(map(clean, bound_flow.flow.expressions)),
            text_array(map(clean, bound_flow.flow.conditions)),
        )
        for known, bound in stored
        for bound_flow in bound.flows
    ]
    for start in range(0, len(edges), CHUNK):
        await tx.execute(
            """UPDATE column_edge e SET expressions = n.expressions::text[], conditions = n.conditions::text[]
            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[], $5::text[])
                n (id, source_id, target_id, expressions, conditions)
            WHERE e.derivation_id = n.id AND e.source_id = n.source_id AND e.target_id IS NOT DISTINCT FROM n.target_id
              AND (e.expressions, e.conditions) IS DISTINCT FROM (n.expressions::text[], n.conditions::text[])""",
            *unzip(edges[start : start + CHUNK], 5),
        )
    await tx.execute(
        """WITH counts AS (DELETE FROM counted_rows WHERE derivation_id = ANY ($1)),
        constants AS (DELETE FROM constant_column WHERE derivation_id = ANY ($1))
        UPDATE derivation d SET digest = n.digest FROM unnest($1::bigint[], $2::text[]) n (id, digest)
        WHERE d.id = n.id""",
        *unzip([(known, bound.digest) for known, bound in stored], 2),
    )
    await edgeless.insert(tx, "counted_rows", ((known, bound.counted) for known, bound in stored), clean)
    await edgeless.insert(tx, "constant_column", ((known, bound.constants) for known, bound in stored), clean)
