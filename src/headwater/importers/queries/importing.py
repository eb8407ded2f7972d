"""Importing files of query history."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, lru_cache, partial
from pathlib import Path

from headwater.analysis.dialects import check_dialect, rules_for
from headwater.analysis.usage.literals import split_statements
from headwater.analysis.usage.sessions import what_is_prepared, what_runs
from headwater.analysis.usage.shapes import Shaper
from headwater.formats.query_history.files import HistoryFile, HistoryFormat, open_history
from headwater.importers.queries.spool import Spool
from headwater.model.catalog.names import DEFAULT_NAMESPACE, MAX_NAMESPACE_BYTES, check_name
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.usage.history import Execution, History, HistorySource, Run, Shape, short_digest
from headwater.model.wording import plural
from headwater.notices import notify
from headwater.writing.usage.analyzing import Analyzed, analyze_history
from headwater.writing.usage.counting import Counted, Span, count_runs
from headwater.writing.writer import Writer

OnProgress = Callable[[int, int | None, str], None]

_PROGRESS_ROWS = 5000
_NOTHING = (
    "No statement was found. Check the export. PostgreSQL logs them with log_min_duration_statement = 0 or "
    "log_statement = all, and lc_messages must be English."
)


@dataclass(slots=True)
class ImportedHistory:
    """What an import of query history found and stored."""

    statements: int = 0
    """Those in the files that succeeded, with repeats and those that move no data."""
    failed: int = 0
    spans: list[Span] = field(default_factory=list)
    counted: Counted = field(default_factory=Counted)
    analyzed: Analyzed = field(default_factory=Analyzed)


async def import_queries(
    writer: Writer,
    paths: Sequence[Path],
    dialect: str | None = None,
    namespace: str = DEFAULT_NAMESPACE,
    *,
    form: HistoryFormat | None = None,
    database: str | None = None,
    encoding: str | None = None,
    replace: bool = False,
    on_progress: OnProgress = lambda done, total, note: None,
) -> ImportedHistory:
    """Count the statements in the files, and analyse the namespace's shapes that are new or out of date.

    Nothing is stored unless every file can be read. `database` is that of the statements whose rows name none.
    With `replace`, the namespace's earlier history and its lineage are forgotten.
    """
    writer.viewer.require_admin("import query history")
    check_name(namespace, "namespace", MAX_NAMESPACE_BYTES)
    dialect = check_dialect(dialect)
    if replace and writer.refuse_mass_retraction:
        raise HeadwaterError(
            "--replace retracts what the earlier history said. Leave out --refuse-mass-retraction."
        )
    total, done = sum(path.stat().st_size for path in paths if path.is_file()), 0

    def reading(at: int, note: str) -> None:
        on_progress(done + at, total, note)

    with closing(Spool(namespace)) as spool:
        intake = _Intake(spool, namespace, dialect, database or "")
        for number, path in enumerate(paths):
            with open_history(
                path, form, encoding, partial(split_statements, rules=rules_for(dialect))
            ) as file:
                await intake.read(file, number, path, reading)
            done += path.stat().st_size
        result = intake.result
        if not result.statements and not result.failed:
            raise DataError(_NOTHING)
        on_progress(0, None, "following sessions")
        spool.follow_sessions()

        def counting(count: int) -> None:
            on_progress(count, result.statements, "counting")

        result.counted = await count_runs(
            writer, namespace, result.spans, spool.runs, spool.shape, counting, replace=replace
        )
    result.analyzed = await analyze_history(
        writer,
        namespace,
        lambda count, shapes: on_progress(count, shapes, f"analysing {plural(shapes, 'shape')}"),
    )
    return result


class _Intake:
    """Shapes the statements of files, and hands them to the spool."""

    def __init__(self, spool: Spool, namespace: str, dialect: str | None, database: str) -> None:
        self._spool, self._namespace, self._dialect, self._database = spool, namespace, dialect, database
        self._shaper = cache(lambda name: Shaper(rules_for(name)))
        self._shape_id = lru_cache(10_000)(self._find_shape)
        self.result = ImportedHistory()

    async def read(
        self, file: HistoryFile, number: int, path: Path, show: Callable[[int, str], None]
    ) -> None:
        source, result = file.source, self.result
        shaper = self._shaper(self._dialect or source.dialect)
        is_snapshot = source is HistorySource.PG_STAT_STATEMENTS
        histories: dict[str, History] = {}
        first = last = None
        for count, row in enumerate(file.rows):
            if not count % _PROGRESS_ROWS:
                show(file.bytes_read(), plural(result.statements, "statement"))
                # This lets Ctrl-C through.
                await asyncio.sleep(0)
            if not isinstance(row, Execution):
                result.failed += row is not None
                continue
            database = row.database or self._database
            history = histories.get(database) or histories.setdefault(
                database, History(source, database if source.is_per_database else "")
            )
            first = _earlier(first, row.counted_since if is_snapshot else row.at)
            last = row.at if row.at and (not last or row.at > last) else last
            at = row.at.timestamp() if row.at and not is_snapshot else None
            session = short_digest(source, row.session) if row.session else None
            for part, sql in enumerate(shaper.shapes(row.sql, row.is_cut)):
                shape_id = self._shape_id(source, sql, database, row.schema, row.tables)
                digest = short_digest(self._namespace, source, row.identity, part)
                self._spool.add(
                    Run(digest, shape_id, history, row.user, at, row.runs), number, session, row.adds_up
                )
                result.statements += row.runs
        result.spans += (
            Span(
                history, first, last, tuple(name for name in histories if name and histories[name] == history)
            )
            for history in set(histories.values())
        )
        if not histories:
            notify(f"{path} holds no statement that succeeded.")

    def _find_shape(
        self, source: HistorySource, sql: str, database: str, schema: str, tables: tuple[str, ...]
    ) -> int:
        dialect = self._dialect or source.dialect
        sql = what_runs(what_is_prepared(sql) if source is HistorySource.PG_STAT_STATEMENTS else sql)
        if schema:
            path = tuple(
                dict.fromkeys(".".join(filter(None, (database, name))) for name in (schema, "PUBLIC"))
            )
        else:
            path = (f"{database}.{'public' if dialect == 'postgres' else ''}",) if database else ()
        return self._spool.id_of(Shape(sql, dialect, path, bool(schema), (), (), tables, source.lists_nested))


def _earlier(first: datetime | None, second: datetime | None) -> datetime | None:
    return second if second and (not first or second < first) else first
