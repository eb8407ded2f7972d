"""Storing the columns that are set without reading any. The caller holds the graph lock."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from headwater.store.db.database import Transaction


@dataclass(frozen=True, slots=True)
class BoundConstant:
    """A `ConstantColumn` with the id of its column, if that is stored."""

    target_id: int | None
    name: str
    expressions: tuple[str, ...]


async def insert(
    tx: Transaction,
    by_derivation: Iterable[tuple[int, Iterable[BoundConstant]]],
    clean: Callable[[str | None], str | None],
) -> None:
    """Store the constants of derivations, given by id. `clean` drops the passwords from a text."""
    rows = [
        {
            "derivation_id": derivation_id,
            "target_id": constant.target_id,
            "name": constant.name,
            "expressions": list(map(clean, constant.expressions)),
        }
        for derivation_id, constants in by_derivation
        for constant in constants
    ]
    if rows:
        await tx.execute(
            "INSERT INTO constant_column SELECT * FROM jsonb_populate_recordset(NULL::constant_column, $1)",
            rows,
        )
