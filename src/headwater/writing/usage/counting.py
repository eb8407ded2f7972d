"""Counting the executions of a query history, each once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from headwater.model.passwords import name_without_password
from headwater.model.usage.history import History, Run, Shape
from headwater.store.usage import counts
from headwater.writing.writer import Writer, retried

_SHAPES_AT_ONCE = 500


class Span(NamedTuple):
    """What one file covers of one history."""

    history: History
    since: datetime | None
    until: datetime | None
    databases: tuple[str, ...]
    """Those that its statements ran in."""


@dataclass(slots=True)
class Counted:
    """How many executions and shapes were new."""

    runs: int = 0
    shapes: int = 0


@retried
async def count_runs(
    writer: Writer,
    namespace: str,
    spans: Sequence[Span],
    batches: Callable[[], Iterable[Sequence[Run]]],
    shape_of: Callable[[int], Shape],
    on_progress: Callable[[int], None],
    *,
    replace: bool,
) -> Counted:
    """Store executions and their shapes in one transaction, which holds up no other kind of write.

    Until `analyze_history` has run, a new shape counts as one that may read anything.
    """
    writer.viewer.require_admin("import query history")
    namespace, counted, done = name_without_password(namespace), Counted(), 0
    async with writer.database.transaction() as tx:
        await counts.lock_history(tx)
        if replace:
            await counts.forget(tx, namespace)
        ids = {
            span.history: await counts.add_period(tx, namespace, span.history, span[1:3], span.databases)
            for span in spans
        }
        for runs in batches():
            new = await counts.missing_shapes(tx, {run.shape_id for run in runs})
            for start in range(0, len(new), _SHAPES_AT_ONCE):
                part = new[start : start + _SHAPES_AT_ONCE]
                await counts.add_shapes(tx, namespace, {shape_id: shape_of(shape_id) for shape_id in part})
            counted.shapes += len(new)
            counted.runs += await counts.add_runs(tx, runs, ids)
            on_progress(done := done + sum(run.runs for run in runs))
    return counted
