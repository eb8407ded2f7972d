"""`headwater import database`."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from headwater.importers.context import ImportContext
from headwater.importers.database.exports import read_export
from headwater.importers.database.importing import import_lineage
from headwater.importers.database.objects import CheckedTables, check_tables, define_objects, sync_table
from headwater.importers.database.reading import read_database
from headwater.importers.database.schema import SourceDatabase
from headwater.importers.options import AllowDrop, Encoding, Namespace, Objects
from headwater.importers.steps import import_step
from headwater.importers.table_syncs import DefinedObjects, show_and_sync
from headwater.model.errors import HeadwaterError
from headwater.model.wording import listed, plural


async def database(
    context: ImportContext,
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="URL|PATH",
            help="A SQLAlchemy URL such as mysql://user:password@host/database, which is not stored. "
            "Or the files of an export of information_schema, or their folder.",
        ),
    ],
    schema: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Import only this schema, or MySQL database. Repeat it for more."),
    ] = None,
    dialect: Annotated[
        str | None,
        typer.Option(metavar="D", help="What an export is from, such as mysql, snowflake or tsql."),
    ] = None,
    namespace: Namespace = None,
    origin: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Names the database, in place of its address: a later import replaces it."
        ),
    ] = None,
    drop_missing: Annotated[
        bool,
        typer.Option("--drop-missing", help="Drop what an earlier import saw and this one cannot see."),
    ] = False,
    encoding: Encoding = None,
    objects: Objects = False,
    allow_drop: AllowDrop = False,
) -> None:
    """Store the tables, views and routines of any database with a SQLAlchemy driver. It is only read."""
    url = next((given for given in sources if "://" in given), None)
    if url and (len(sources) > 1 or dialect):
        raise HeadwaterError(
            "A URL is imported on its own, and without --dialect. That is for an export's files."
        )
    if not url and any("@" in given and not Path(given).exists() for given in sources):
        # It may hold a password, which the error for a missing file would quote.
        raise HeadwaterError("That is neither a file nor a URL. A URL begins as mysql:// does.")
    if objects and not url:
        raise HeadwaterError("An export holds no rows, so --objects needs the database's URL.")
    with context.progress("Reading"):
        if url:
            source = await asyncio.to_thread(read_database, url, schema or (), namespace, origin)
        else:
            paths = [Path(given) for given in sources]
            source, passed_over = await asyncio.to_thread(
                read_export, paths, dialect, schema or (), namespace, origin, encoding
            )
            context.show_problems(passed_over)
    checked = None
    if url and objects:
        with context.progress("Checking values") as show:
            checked = await check_tables(url, source, show)
    made = await import_database_catalog(context, source, drop_missing, checked, allow_drop)
    if url and made:
        await show_and_sync(context, made, partial(sync_table, await context.backend(), url))


@import_step
async def import_database_catalog(
    context: ImportContext,
    source: SourceDatabase,
    drop_missing: bool,
    checked: CheckedTables | None,
    allow_drop: bool,
) -> DefinedObjects | None:
    """Store the lineage, and define an object type for each table that is `checked`."""
    writer = await context.writer()
    with context.progress("Analysing") as show:
        source, recorded, problems = await import_lineage(
            writer, source, lambda done, total: show(done, total, ""), drop_missing=drop_missing
        )
    found = f"{plural(len(source.relations), 'relation')} and {plural(len(source.routines), 'routine')}"
    schemas = listed([own.prefix for own in source.schemas], 3) or "no schema"
    context.show_recorded(f"{found} of {schemas} in {source.namespace}", recorded, problems)
    return await define_objects(writer, source, checked, allow_drop=allow_drop) if checked else None
