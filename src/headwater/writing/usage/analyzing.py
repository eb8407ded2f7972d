"""Analysing the stored shapes of a query history, and storing what they read and write."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from headwater.analysis.binding.binder import BuiltAtRunTime
from headwater.analysis.usage.binding import ShapeBinder
from headwater.analysis.usage.reads import analyze_shape
from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.reports import Problem, Report
from headwater.model.passwords import name_without_password
from headwater.model.usage.history import Doubt, ShapeAnalysis, Touch, origin_of, short_digest
from headwater.model.wording import cut, printable
from headwater.store.catalog import asset_writes
from headwater.store.db import locks
from headwater.store.db.database import READ_ONLY, Transaction
from headwater.store.lineage import routines
from headwater.store.usage import counts, shapes
from headwater.store.usage.shapes import StoredShape
from headwater.writing.lineage.binding import column_ids, index_columns
from headwater.writing.lineage.recording import Recorded, record
from headwater.writing.lineage.sql import SQL_CAPTURES
from headwater.writing.usage.replaying import harmless
from headwater.writing.writer import Writer, retried

_SHAPES_AT_ONCE = 250
_MAX_PROBLEMS = 1000


@dataclass(slots=True)
class Analyzed:
    """What analysing shapes changed, and the first of their problems."""

    shapes: int = 0
    recorded: Recorded = field(default_factory=Recorded)
    problems: list[Problem] = field(default_factory=list)


async def analyze_history(
    writer: Writer, namespace: str, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Analyzed:
    """Analyse the shapes that are new, and those whose tables or routines have changed since they were analysed.

    Each batch is a transaction of its own, so other writers wait for one batch at most.
    """
    writer.viewer.require_admin("import query history")
    namespace, result, done, last_id = name_without_password(namespace), Analyzed(), 0, None
    while True:
        async with writer.database.transaction(READ_ONLY) as tx:
            total = await shapes.count(tx, namespace)
            if not (batch := await shapes.after(tx, namespace, last_id, _SHAPES_AT_ONCE)):
                break
            texts = [stored.shape.script for stored in batch]
            catalog = await routines.catalog(tx, namespace, texts, None)
            dropped = await shapes.dropped_names(tx, namespace, texts)
            dynamic = await shapes.dynamic_names(tx, namespace, str(BuiltAtRunTime()))
        on_progress(done, total)
        binder = ShapeBinder(catalog, writer.settings.sql_seconds, dropped, dynamic)
        digests = {
            stored.id: short_digest(binder.catalog_digest(stored.shape), stored.has_run) for stored in batch
        }
        if outdated := [stored for stored in batch if digests[stored.id] != stored.catalog_digest]:
            analyses = await asyncio.to_thread(_analyze, outdated, binder)
            _add(result, await _store(writer, namespace, analyses, digests), outdated, analyses)
        done, last_id = done + len(batch), batch[-1].id
    if likelier := await _finish(writer, namespace):
        result.recorded.warnings.append(
            f"The namespace {namespace!r} defines no table that this history reads, while {likelier!r} does. "
            f"If the history is about those, import it with --namespace {printable(likelier)}"
        )
    return result


def _analyze(batch: Sequence[StoredShape], binder: ShapeBinder) -> dict[int, ShapeAnalysis]:
    analyses = {stored.id: ShapeAnalysis(Report(origin_of(stored.id))) for stored in batch}
    for stored in (stored for stored in batch if stored.has_run is not None):
        found = analyze_shape(stored.id, stored.shape, binder)
        if not stored.has_run:
            # Its executions are counted under other shapes, as a script's are. It only keeps what it reads in use.
            known = frozenset(touch for touch in found.touches if touch[0] in binder.catalog.datasets)
            others = {Doubt(name) for name, _, touch in found.touches - known if touch is Touch.READ}
            found = replace(analyses[stored.id], touches=known, doubts=found.doubts | others)
        analyses[stored.id] = found
    return analyses


def _add(
    result: Analyzed, recorded: Recorded, batch: Sequence[StoredShape], analyses: Mapping[int, ShapeAnalysis]
) -> None:
    result.shapes += len(batch)
    for count in ("added", "replaced", "unchanged", "retracted"):
        setattr(result.recorded, count, getattr(result.recorded, count) + getattr(recorded, count))
    result.problems += (
        replace(problem, span=None, file=printable(cut(stored.shape.sql)))
        for stored in batch
        for problem in analyses[stored.id].problems
    )
    del result.problems[_MAX_PROBLEMS:]


@retried
async def _store(
    writer: Writer, namespace: str, analyses: Mapping[int, ShapeAnalysis], digests: Mapping[int, int]
) -> Recorded:
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        reports = await harmless(tx, [analysis.report for analysis in analyses.values()])
        recorded = await record(tx, reports, at, writer.viewer, retract=SQL_CAPTURES)
        await shapes.save(tx, analyses, digests, await _bind_touches(tx, namespace, analyses, at))
        return recorded


async def _bind_touches(
    tx: Transaction, namespace: str, analyses: Mapping[int, ShapeAnalysis], at: datetime
) -> list[tuple[int, int, int | None, Touch]]:
    """Turn the names that shapes touch into ids. Datasets are added, and so are columns where none are declared."""
    touches = [
        (shape_id, *touch)
        for shape_id, analysis in analyses.items()
        for touch in (
            *sorted(analysis.touches, key=str),
            *((name, None, Touch.WRITE) for name, _ in analysis.created),
        )
    ]
    names = {name: dataset_name(name, namespace) for _, name, _, _ in touches}
    stored = await asset_writes.ensure(tx, names.values())
    assets = {name: stored[full] for name, full in names.items()}
    ids = {asset.id for asset in assets.values()}
    standing, renamed = await shapes.standing(tx, ids), await shapes.renamed_columns(tx, ids)
    created = [
        (name, column.name) for found in analyses.values() for name, own in found.created for column in own
    ]
    undeclared = [
        (asset.id, column)
        for name, column in (*created, *((name, column) for _, name, column, _ in touches if column))
        if not standing[(asset := assets[name]).id].columns_known
        and not asset.dropped_at
        and (asset.id, column.casefold()) not in renamed
    ]
    await column_ids(tx, dict.fromkeys(undeclared, False), at)
    indexes = await index_columns(tx, ids)
    bound: set[tuple[int, int, int | None, Touch]] = set()
    for shape_id, name, column, touch in touches:
        asset_id = assets[name].id
        found = indexes[asset_id].find(column) if column else None
        # The history does not say which column had a name when a statement ran, so it counts for both.
        meant = [found and found.id, renamed.get((asset_id, column.casefold()))] if column else []
        bound |= {(shape_id, asset_id, column_id, touch) for column_id in meant if column_id}
        if not any(meant):
            bound.add((shape_id, asset_id, None, Touch.ANY_COLUMN if column else touch))
    return list(bound)


@retried
async def _finish(writer: Writer, namespace: str) -> str | None:
    async with writer.database.transaction() as tx:
        await counts.lock_history(tx)
        await shapes.delete_forgotten(tx, namespace)
        await shapes.extend_coverage(tx, namespace)
        return await shapes.likelier_namespace(tx, namespace)
