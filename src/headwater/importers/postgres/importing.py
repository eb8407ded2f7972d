"""Importing a PostgreSQL database: its lineage and, if asked, its rows as objects."""

import asyncio
from collections.abc import Collection, Sequence
from functools import partial

from headwater.importers.catalogs import store_catalog
from headwater.importers.namespaces import namespace_warnings
from headwater.importers.postgres.catalog import unfit_columns
from headwater.importers.postgres.lineage import analyze_database
from headwater.importers.postgres.schema import SourceDatabase
from headwater.importers.postgres.table_objects import keyed_tables, workspace_for
from headwater.importers.table_syncs import DefinedObjects, define_beside, stored_definitions, sync_snapshot
from headwater.model.lineage.reports import Problem
from headwater.model.workspace.definitions import DatasetSpec
from headwater.sources.postgres_rows import table_batches
from headwater.writing.lineage.recording import Recorded
from headwater.writing.lineage.sql import OnProgress
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.running import Synced
from headwater.writing.writer import Backend, Writer


async def import_lineage(
    writer: Writer, database: SourceDatabase, on_progress: OnProgress | None = None
) -> tuple[Recorded, Sequence[Problem]]:
    """Analyze a database and store its lineage, replacing what its origin reported before."""
    writer.viewer.require_admin("import a database")
    seconds = writer.settings.sql_seconds
    report, problems = await asyncio.to_thread(analyze_database, database, seconds, on_progress)
    warnings = await namespace_warnings(writer, [report], database.namespace)
    recorded = await store_catalog(writer, report, "postgres")
    recorded.warnings += warnings
    return recorded, problems


async def define_objects(
    writer: Writer, url: str, database: SourceDatabase, *, allow_drop: bool = False
) -> DefinedObjects:
    """Define datasets and object types for the database's readable tables that have a primary key.

    Call it after `import_lineage`. What a workspace or a mutation has defined is left as it is.
    """
    writer.viewer.require_admin("import a database")
    unfit = await unfit_columns(url, keyed_tables(database)[0])
    return await define_checked(writer, database, unfit, allow_drop=allow_drop)


async def define_checked(
    writer: Writer, database: SourceDatabase, unfit: Collection[tuple[str, str]], *, allow_drop: bool
) -> DefinedObjects:
    """Do what `define_objects` does, once the source has told which columns are `unfit` for their types."""
    tables, problems = keyed_tables(database)
    stored = await stored_definitions(writer, database.origin)
    workspace, unlinked = workspace_for(database, tables, stored.taken, unfit)
    defined = await define_beside(writer, workspace, stored, allow_drop=allow_drop)
    return DefinedObjects(defined, workspace.datasets, [*problems, *unlinked])


async def sync_table(writer: Backend, url: str, table: DatasetSpec, on_rows: OnRows | None = None) -> Synced:
    """Load all the rows of a table into its dataset, as a snapshot."""
    return await sync_snapshot(writer, table, partial(table_batches, url), on_rows)
