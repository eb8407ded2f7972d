"""Locks that last until commit. To rule out deadlocks, a writer takes those it needs in this file's order."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from headwater.store.db.attempts import LockTakenError
from headwater.store.db.database import Transaction

# Batches of lineage events take turns, and read what they need before they hold up the graph.
LOCK_EVENTS = "SELECT pg_advisory_xact_lock('lineage_event'::regclass::oid::int, 0)"


@contextmanager
def waiting_for(what: str, lock: Hashable = None) -> Iterator[None]:
    """Name the lock in the LockTakenError of a statement that gives up waiting for it."""
    try:
        yield
    except LockTakenError:
        raise LockTakenError(what, lock) from None


async def lock_rows(tx: Transaction, dataset_id: int) -> None:
    with waiting_for("the dataset's rows", dataset_id):
        await tx.execute(
            "SELECT pg_advisory_xact_lock('dataset_row'::regclass::oid::int, ($1::bigint % 2147483647)::int)",
            dataset_id,
        )


async def lock_definitions(tx: Transaction, *, change: bool = False) -> None:
    """Lock the definitions, exclusively to `change` them.

    Syncs and edits share the lock, so none changes under them.
    """
    lock = "pg_advisory_xact_lock" if change else "pg_advisory_xact_lock_shared"
    with waiting_for("the definitions", change):
        await tx.execute(f"SELECT {lock}('definition'::regclass::oid::int, 0)")


async def lock_objects(tx: Transaction, type_ids: Iterable[int]) -> None:
    ids = tuple(type_ids)
    with waiting_for("the objects of that type", ids):
        await tx.execute("SELECT FROM object_type WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE", ids)


async def lock_links(tx: Transaction, type_ids: Iterable[int]) -> None:
    """Lock the link types at these object types. A link needs both its ends, so their writers must see each other."""
    ids = tuple(type_ids)
    with waiting_for("the links of that type", ids):
        await tx.execute(
            "SELECT FROM link_type WHERE source_id = ANY ($1) OR target_id = ANY ($1) ORDER BY id FOR NO KEY UPDATE",
            ids,
        )


async def lock_graph(tx: Transaction) -> datetime:
    """Lock the graph for a change to assets, columns, derivations or versions. Returns the time of that change."""
    with waiting_for("the lineage graph"):
        at: datetime = await tx.value(
            "SELECT clock_timestamp() FROM pg_advisory_xact_lock('derivation'::regclass::oid::int, 0)"
        )
    return at
