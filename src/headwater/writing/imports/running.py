"""Running declared imports one at a time, whichever command or instance asks."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from dataclasses import dataclass

from headwater.model.errors import NotFoundError, suggest
from headwater.model.imports.ordering import followers, in_order
from headwater.model.imports.outcomes import ImportOutcome
from headwater.model.workspace.import_specs import ImportSpec
from headwater.notices import notify
from headwater.store.db.database import READ_ONLY
from headwater.store.imports import runs, schedules
from headwater.store.imports.schedules import Declared
from headwater.writing.imports.defining import scheduled_time
from headwater.writing.syncs.leases import keeping_alive
from headwater.writing.writer import Writer, retried

Execute = Callable[[ImportSpec], Awaitable[ImportOutcome]]
"""Does the work of an import. It raises no error of the import's own, and stops the work when it is cancelled."""

_WAIT_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class _Started:
    run_id: int
    declared: Declared


async def declared_imports(writer: Writer) -> dict[str, Declared]:
    writer.viewer.require_admin("list or run imports")
    async with writer.database.transaction() as tx:
        return await schedules.declared(tx)


def _require(name: str, declared: Collection[str]) -> None:
    if name not in declared:
        hint = suggest(name, declared) if declared else "Declare it under `imports` in the workspace file."
        raise NotFoundError(f"There is no import {name!r}. {hint}")


@retried
async def request_import(writer: Writer, name: str) -> int:
    """Make an import due, so that a server runs it next. Returns the id of its pipeline."""
    writer.viewer.require_admin("run imports")
    async with writer.database.transaction() as tx:
        _require(name, declared := await schedules.declared(tx))
        await schedules.make_due(tx, [declared[name].asset_id])
    return declared[name].asset_id


async def run_due(writer: Writer, execute: Execute) -> ImportOutcome | None:
    """Run the first import that is due. Returns None if there is none, or another is running."""
    async with writer.database.transaction(READ_ONLY) as tx:
        if not await schedules.has_work(tx):
            return None
    started = await _start(writer, None)
    return await _run(writer, started, execute) if started else None


async def run_imports(
    writer: Writer, names: Collection[str], execute: Execute
) -> AsyncIterator[ImportOutcome]:
    """Run these imports in their order, with those that follow them, and yield how each came out."""
    specs = in_order(own.spec for own in (await declared_imports(writer)).values())
    wanted = set(names)
    for name in names:
        _require(name, [spec.name for spec in specs])
    for spec in (spec for spec in specs if spec.name in wanted):
        while not (started := await _start(writer, spec.name)):
            notify("Waiting for another import to end.")
            await asyncio.sleep(_WAIT_SECONDS)
        outcome = await _run(writer, started, execute, wakes_followers=False)
        wanted.update(() if outcome.error else followers(spec.name, specs))
        yield outcome


@retried
async def _start(writer: Writer, name: str | None) -> _Started | None:
    """Start a run of the named import, or of the first that is due. Many missed times count as one."""
    async with writer.database.transaction() as tx:
        await runs.take_turn(tx)
        await schedules.make_due(tx, await runs.abort_dead(tx))
        declared = await schedules.declared(tx)
        if name is None:
            due = (
                spec for spec in in_order(own.spec for own in declared.values()) if declared[spec.name].is_due
            )
            if (first := next(due, None)) is None:
                return None
            name = first.name
        _require(name, declared)
        own = declared[name]
        if (run_id := await runs.start(tx, own.asset_id)) is None:
            return None
        await schedules.save(tx, own.spec, own.asset_id, scheduled_time(own.spec, own.now))
        return _Started(run_id, own)


async def _run(
    writer: Writer, started: _Started, execute: Execute, wakes_followers: bool = True
) -> ImportOutcome:
    spec = started.declared.spec
    async with keeping_alive(writer.database, started.run_id):
        try:
            async with asyncio.timeout(spec.timeout):
                outcome = await execute(spec)
        except TimeoutError:
            error = (
                f"It did not end within {spec.timeout:g} seconds. Check its source, or raise its `timeout`."
            )
            outcome = ImportOutcome(spec.name, error=error)
        except asyncio.CancelledError:
            await _end(writer, started, ImportOutcome(spec.name, error=runs.STOPPED), wakes_followers)
            raise
        await _end(writer, started, outcome, wakes_followers)
    return outcome


@retried
async def _end(writer: Writer, started: _Started, outcome: ImportOutcome, wakes_followers: bool) -> None:
    async with writer.database.transaction() as tx:
        await runs.take_turn(tx)
        await runs.end(tx, started.run_id, outcome)
        if outcome.error == runs.STOPPED:
            await schedules.make_due(tx, [started.declared.asset_id])
        elif wakes_followers and not outcome.error:
            declared = await schedules.declared(tx)
            next_ones = followers(outcome.name, (own.spec for own in declared.values()))
            await schedules.make_due(tx, [declared[name].asset_id for name in next_ones])
