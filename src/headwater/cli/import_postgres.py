"""`import postgres`."""

from functools import partial
from typing import Annotated

import typer

from headwater.cli.imports import print_recorded
from headwater.cli.running import Namespace, plural, progress, run
from headwater.cli.workspace import print_defined, print_problems, watch_sync
from headwater.writing.writer import Writer


def postgres(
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
    from headwater.importers.postgres.catalog import read_database
    from headwater.importers.postgres.importing import define_objects, import_lineage, sync_table

    async def work(writer: Writer) -> bool:
        with progress("Analysing") as show:
            database = await read_database(url, namespace)
            recorded, problems = await import_lineage(writer, database, lambda done, of: show(done, of, ""))
        print_problems(problems)
        found = (
            f"{plural(len(database.relations), 'relation')} and {plural(len(database.routines), 'routine')}"
        )
        print_recorded(f"{found} of {database.origin}", recorded, len(problems))
        if not objects:
            return True
        made = await define_objects(writer, url, database, allow_drop=allow_drop)
        print_problems(made.problems)
        print_defined(made.defined)
        outcomes = [
            await watch_sync(table.name, None, partial(sync_table, writer, url, table))
            for table in made.tables
        ]
        return all(outcomes)

    if not run(work):
        raise typer.Exit(1)
