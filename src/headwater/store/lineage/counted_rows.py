"""Storing which rows a column counts. The caller holds the graph lock."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from headwater.store.db.database import Transaction


@dataclass(frozen=True, slots=True)
class BoundCount:
    """`CountedRows` whose names have been turned into ids."""

    source_asset_id: int
    target_id: int
    expressions: tuple[str, ...]


async def insert(
    tx: Transaction,
    by_derivation: Iterable[tuple[int, Iterable[BoundCount]]],
    clean: Callable[[str | None], str | None],
) -> None:
    """Store the counts of new derivations, given by id. `clean` drops the passwords from a text."""
    rows = [
        {
            "derivation_id": derivation_id,
            "source_asset_id": count.source_asset_id,
            "target_id": count.target_id,
            "expressions": list(map(clean, count.expressions)),
        }
        for derivation_id, counts in by_derivation
        for count in counts
    ]
    if rows:
        await tx.execute(
            "INSERT INTO counted_rows SELECT * FROM jsonb_populate_recordset(NULL::counted_rows, $1)", rows
        )
