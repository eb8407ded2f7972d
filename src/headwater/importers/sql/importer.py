"""`headwater import sql`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from headwater.analysis.dialects import check_dialect
from headwater.importers.context import ImportContext
from headwater.importers.options import Encoding, Namespace
from headwater.importers.steps import import_step
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.sql import Script
from headwater.model.wording import plural
from headwater.sources.files import origin_of, read_scripts
from headwater.writing.lineage.sql import import_sql


async def sql(
    context: ImportContext,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="SQL files, or folders of them.")],
    dialect: Annotated[
        str | None, typer.Option(metavar="D", help="Such as postgres, snowflake or tsql.")
    ] = None,
    namespace: Namespace = None,
    origin: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Names one PATH, in place of its location: a later import replaces it."
        ),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Store the column lineage of SQL files. The SQL is analysed, not run."""
    check_dialect(dialect)
    if origin and len(paths) > 1:
        raise HeadwaterError("--origin names one file or folder. Import the paths one at a time.")
    scripts = {
        script.origin: script for path in paths for script in read_scripts(path, dialect, origin, encoding)
    }
    folders = [origin or origin_of(path) for path in paths if path.is_dir()]
    await import_scripts(context, list(scripts.values()), namespace or DEFAULT_NAMESPACE, folders)


@import_step
async def import_scripts(
    context: ImportContext, scripts: Sequence[Script], namespace: str, folders: Sequence[str]
) -> None:
    with context.progress("Analysing") as show:

        def on_progress(done: int, total: int) -> None:
            storing = done == total
            show(done, None if storing else total, plural(done, "statement") + ", storing" * storing)

        imported = await import_sql(
            await context.writer(), scripts, namespace, folders=folders, on_progress=on_progress
        )
    problems = [problem for analysis in imported.analyses for problem in analysis.problems]
    context.show_recorded(plural(len(scripts), "file"), imported.recorded, problems)
