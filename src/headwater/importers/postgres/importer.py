"""`headwater import postgres`."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import typer

from headwater.importers.context import ImportContext
from headwater.importers.options import AllowDrop, Namespace, Objects
from headwater.importers.postgres.catalog import read_database, unfit_columns
from headwater.importers.postgres.importing import define_checked, import_lineage, sync_table
from headwater.importers.postgres.schema import SourceDatabase
from headwater.importers.postgres.table_objects import keyed_tables
from headwater.importers.steps import import_step
from headwater.importers.table_syncs import DefinedObjects, show_and_sync
from headwater.model.wording import plural


async def postgres(
    context: ImportContext,
    url: Annotated[
        str, typer.Argument(help="postgresql://user:password@host:5432/database. It is not stored.")
    ],
    objects: Objects = False,
    namespace: Namespace = None,
    allow_drop: AllowDrop = False,
) -> None:
    """Store the tables, views and routines of a PostgreSQL database. It is only read."""
    with context.progress("Reading"):
        database = await read_database(url, namespace)
        unfit = list(await unfit_columns(url, keyed_tables(database)[0])) if objects else None
    if made := await import_postgres_catalog(context, database, unfit, allow_drop):
        await show_and_sync(context, made, partial(sync_table, await context.backend(), url))


@import_step
async def import_postgres_catalog(
    context: ImportContext,
    database: SourceDatabase,
    unfit: Sequence[tuple[str, str]] | None,
    allow_drop: bool,
) -> DefinedObjects | None:
    """Store the lineage. With the columns that are `unfit` for their types, define the object types too."""
    writer = await context.writer()
    with context.progress("Analysing") as show:
        recorded, problems = await import_lineage(writer, database, lambda done, total: show(done, total, ""))
    found = f"{plural(len(database.relations), 'relation')} and {plural(len(database.routines), 'routine')}"
    context.show_recorded(f"{found} of {database.origin}", recorded, problems)
    return (
        None if unfit is None else await define_checked(writer, database, set(unfit), allow_drop=allow_drop)
    )
