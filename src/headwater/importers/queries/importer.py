"""`headwater import queries`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.analysis.dialects import check_dialect
from headwater.formats.query_history.files import HistoryFormat
from headwater.importers.context import ImportContext
from headwater.importers.options import Encoding, Namespace
from headwater.importers.queries.importing import import_queries
from headwater.importers.steps import import_step
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.usage.usage import describe_period
from headwater.model.wording import plural
from headwater.remote.uploads import Files


async def queries(
    context: ImportContext,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE", help="Exports, logs, or files of SQL.")],
    dialect: Annotated[
        str | None,
        typer.Option(metavar="D", help="Such as mysql, for plain SQL. Other formats imply theirs."),
    ] = None,
    namespace: Namespace = None,
    form: Annotated[
        HistoryFormat | None,
        typer.Option(
            "--format", case_sensitive=False, help="By default it is told from each file's content."
        ),
    ] = None,
    database: Annotated[
        str | None, typer.Option(metavar="NAME", help="The database of the statements whose rows name none.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Forget the namespace's earlier history, with its lineage.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Count the reads in a query history, and store the lineage of its writes. No literal is kept."""
    check_dialect(dialect)
    await import_history_files(context, paths, dialect, namespace, form, database, replace, encoding)


@import_step
async def import_history_files(
    context: ImportContext,
    paths: Files,
    dialect: str | None,
    namespace: str | None,
    form: HistoryFormat | None,
    database: str | None,
    replace: bool,
    encoding: str | None,
) -> None:
    writer = await context.writer()
    with context.progress("Importing") as show:
        found = await import_queries(
            *(writer, paths, dialect, namespace or DEFAULT_NAMESPACE),
            form=form,
            database=database,
            encoding=encoding,
            replace=replace,
            on_progress=show,
        )
    counted, analyzed = found.counted, found.analyzed
    what = f"{plural(counted.runs, 'new statement')} and {plural(counted.shapes, 'new shape')}"
    context.show_recorded(what, analyzed.recorded, analyzed.problems)
    since = min(filter(None, (span.since for span in found.spans)), default=None)
    until = max(filter(None, (span.until for span in found.spans)), default=None)
    context.say(
        f"Read {plural(found.statements, 'statement')} in {plural(len(paths), 'file')}, "
        f"{describe_period(since, until)}. Skipped: {found.statements - counted.runs:,} that were counted before or "
        f"move no data, and {found.failed:,} that failed or had not finished."
    )
