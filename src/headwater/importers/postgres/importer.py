"""`headwater import postgres`."""

from functools import partial
from typing import Annotated

import typer

from headwater.importers.context import ImportContext
from headwater.importers.options import Namespace
from headwater.importers.postgres.catalog import read_database
from headwater.importers.postgres.importing import define_objects, import_lineage, sync_table
from headwater.model.errors import HeadwaterError
from headwater.model.wording import plural


async def postgres(
    context: ImportContext,
    url: Annotated[
        str, typer.Argument(help="postgresql://user:password@host:5432/database. It is not stored.")
    ],
    objects: Annotated[
        bool, typer.Option("--objects", help="Also make objects of the rows, and links of the foreign keys.")
    ] = False,
    namespace: Namespace = None,
    allow_drop: Annotated[
        bool,
        typer.Option("--allow-drop", help="Drop the objects and values of tables and columns that are gone."),
    ] = False,
) -> None:
    """Store the tables, views and routines of a PostgreSQL database. It is only read."""
    with context.progress("Analysing") as show:
        database = await read_database(url, namespace)
        writer = await context.writer()
        recorded, problems = await import_lineage(writer, database, lambda done, total: show(done, total, ""))
    found = f"{plural(len(database.relations), 'relation')} and {plural(len(database.routines), 'routine')}"
    context.show_recorded(f"{found} of {database.origin}", recorded, problems)
    if not objects:
        return
    made = await define_objects(writer, url, database, allow_drop=allow_drop)
    context.show_problems(made.problems)
    context.show_defined(made.defined)
    committed = [
        await context.watch_sync(table.name, partial(sync_table, writer, url, table)) for table in made.tables
    ]
    if aborted := committed.count(False):
        raise HeadwaterError(f"{plural(aborted, 'table')} could not be synced. The rest is stored.")
