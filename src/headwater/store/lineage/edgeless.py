"""Storing how a column is computed where no edge says it: the rows that it counts, and its constants.

The caller holds the graph lock.
"""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from headwater.store.db.database import Transaction


@dataclass(frozen=True, slots=True)
class BoundCount:
    """`CountedRows` whose names have been turned into ids."""

    source_asset_id: int
    target_id: int
    expressions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class BoundConstant:
    """A `ConstantColumn` with the id of its column, if that is stored."""

    target_id: int | None
    name: str
    expressions: tuple[str, ...]


async def insert(
    tx: Transaction,
    table: Literal["counted_rows", "constant_column"],
    by_derivation: Iterable[tuple[int, Iterable[BoundCount | BoundConstant]]],
    clean: Callable[[str | None], str | None],
) -> None:
    """Store the counts or the constants of derivations, given by id. `clean` drops the passwords from a text.

    Their fields have the names of the table's columns.
    """
    rows = [
        asdict(part) | {"derivation_id": derivation_id, "expressions": list(map(clean, part.expressions))}
        for derivation_id, parts in by_derivation
        for part in parts
    ]
    if rows:
        await tx.execute(
            f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, $1)", rows
        )
