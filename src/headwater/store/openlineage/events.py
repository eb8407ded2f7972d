"""Storing received OpenLineage events, their contents, and the runs that they report."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from headwater.model.openlineage.events import Event, EventKind, RunState
from headwater.model.paging import from_ticks, to_ticks
from headwater.store.db.batches import unzip
from headwater.store.db.database import Database, Transaction
from headwater.store.db.locks import LOCK_EVENTS, waiting_for

_PLANNER = ("enable_seqscan", "enable_hashjoin", "enable_mergejoin")
_FOR_LOOKUPS = (
    "".join(f"SET LOCAL {name} = off; " for name in _PLANNER)
    + "SET LOCAL plan_cache_mode = force_generic_plan"
)


class ReportedRun(NamedTuple):
    reporter: str
    pipeline_id: int
    external_id: str
    state: RunState


@asynccontextmanager
async def batch_transaction(database: Database) -> AsyncIterator[Transaction]:
    """Open the transaction for one batch of events, holding the events lock and set to `plan_for_lookups`."""
    with waiting_for("the lineage graph"):
        async with database.transaction(first=f"{_FOR_LOOKUPS}; {LOCK_EVENTS}") as tx:
            yield tx


async def plan_for_lookups(tx: Transaction) -> None:
    """Plan each statement once, as lookups in indexes: these tables outgrow their statistics within seconds."""
    await tx.execute(_FOR_LOOKUPS)


async def plan_freely(tx: Transaction) -> None:
    """Undo `plan_for_lookups`, giving the planner its default settings."""
    await tx.execute("; ".join(f"SET LOCAL {name} TO DEFAULT" for name in (*_PLANNER, "plan_cache_mode")))


async def add(tx: Transaction, events: Sequence[tuple[Event, str | None]]) -> set[str]:
    """Store events, each paired with its sender's name, and return the hashes of those that are new."""
    rows = [
        (
            event.hash,
            from_ticks(event.at),
            sender,
            event.reporter,
            event.kind is EventKind.JOB,
            event.content.digest,
            event.body.decode(),
        )
        for event, sender in events
    ]
    records = await tx.fetch(
        """INSERT INTO lineage_event (hash, event_time, received_from, reporter, declares, content, body)
        SELECT * FROM unnest($1::text[], $2::timestamptz[], $3::text[], $4::text[], $5::bool[], $6::text[], $7::text[])
        ON CONFLICT DO NOTHING RETURNING hash""",
        *unzip(rows, 7),
    )
    return {record["hash"] for record in records}


async def declarations(tx: Transaction, reporters: Collection[str]) -> list[tuple[str, str, int, str]]:
    """Return (reporter, hash, time in ticks, content digest) for each stored job event of these reporters."""
    records = await tx.fetch(
        "SELECT reporter, hash, event_time, content FROM lineage_event WHERE declares AND reporter = ANY ($1)",
        list(reporters),
    )
    return [(reporter, event_hash, to_ticks(at), digest) for reporter, event_hash, at, digest in records]


async def contents(tx: Transaction, digests: Collection[str]) -> dict[str, bytes]:
    """Return stored JSON bodies by digest. A body is an event's content or an asserted value."""
    if not digests:
        return {}
    records = await tx.fetch("SELECT digest, body::text FROM content WHERE digest = ANY ($1)", list(digests))
    return {record["digest"]: record["body"].encode() for record in records}


async def add_contents(tx: Transaction, bodies: Mapping[str, bytes]) -> None:
    """Store those of the JSON bodies, given by digest, that are not stored yet."""
    known = await tx.value("SELECT ARRAY(SELECT digest FROM content WHERE digest = ANY ($1))", list(bodies))
    if new := list(bodies.keys() - known):
        await tx.execute(
            "INSERT INTO content SELECT digest, body::jsonb FROM unnest($1::text[], $2::text[]) n (digest, body)",
            new,
            [bodies[digest].decode() for digest in new],
        )


async def run_states(tx: Transaction, reporters: Collection[str]) -> dict[str, RunState]:
    records = await tx.fetch("SELECT reporter, state FROM run WHERE reporter = ANY ($1)", list(reporters))
    return {record["reporter"]: RunState(**record["state"]) for record in records}


async def save_runs(tx: Transaction, runs: Sequence[ReportedRun]) -> dict[str, int]:
    """Insert or update runs, and return their ids by reporter."""
    rows = [
        (
            *(reporter, pipeline_id, external_id, state.status, state.error, state.parent_reporter, state),
            *(None if at is None else from_ticks(at) for at in (state.started, state.ended)),
        )
        for reporter, pipeline_id, external_id, state in runs
    ]
    records = await tx.fetch(
        """INSERT INTO run (kind, reporter, asset_id, external_id, status, error, parent_reporter, state, started_at,
                            ended_at)
        SELECT 'PIPELINE', * FROM unnest($1::text[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::text[],
                                         $7::jsonb[], $8::timestamptz[], $9::timestamptz[])
        ON CONFLICT (reporter) WHERE reporter IS NOT NULL DO UPDATE
        SET (status, error, parent_reporter, state, started_at, ended_at) = (excluded.status, excluded.error,
            excluded.parent_reporter, excluded.state, excluded.started_at, excluded.ended_at)
        RETURNING reporter, id""",
        *unzip(rows, 9),
    )
    return {record["reporter"]: record["id"] for record in records}
