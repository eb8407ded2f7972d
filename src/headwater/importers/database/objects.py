"""`headwater import database --objects`: objects of the tables with primary keys, and links of the foreign keys."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from headwater.importers.database.property_types import property_types
from headwater.importers.database.schema import Relation, RelationKind, SourceDatabase
from headwater.importers.table_objects import (
    NO_PRIMARY_KEY,
    KeyedTable,
    LinkTarget,
    credential_for,
    workspace_of,
)
from headwater.importers.table_syncs import (
    DefinedObjects,
    define_beside,
    stored_definitions,
    sync_snapshot,
)
from headwater.model.errors import DataError
from headwater.model.lineage.reports import Problem
from headwater.model.syncs.tables import PropertyType
from headwater.model.workspace.definitions import CredentialSpec, DatasetSpec, Workspace
from headwater.sources.database_client import Interrupter, connected
from headwater.sources.database_dialects import Dialect, dialect_of
from headwater.sources.database_errors import is_denied
from headwater.sources.database_rows import table_batches
from headwater.sources.database_tables import find_table
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.running import Synced
from headwater.writing.writer import Backend, Writer


class CheckedTable(NamedTuple):
    """What only the source can tell of a table that gets an object type."""

    place: int
    """Its index among the database's relations."""
    quoted: str
    types: Mapping[str, PropertyType]


@dataclass(frozen=True, slots=True)
class CheckedTables:
    tables: Sequence[CheckedTable]
    problems: Sequence[Problem]
    """Why the other tables get no object type."""


async def check_tables(
    url: str, database: SourceDatabase, on_progress: Callable[[int, int, str], None] = lambda *_: None
) -> CheckedTables:
    """Find the readable tables that have a primary key, and a type for each column that all its values fit."""
    interrupter = Interrupter()
    try:
        return await asyncio.to_thread(_check_tables, url, database, on_progress, interrupter)
    except asyncio.CancelledError:
        await asyncio.to_thread(interrupter.interrupt)
        raise


async def define_objects(
    writer: Writer, database: SourceDatabase, checked: CheckedTables, *, allow_drop: bool = False
) -> DefinedObjects:
    """Define datasets and object types for the checked tables of a database whose lineage is stored.

    Those of the server's other schemas, which an earlier import made, are kept.
    """
    writer.viewer.require_admin("import a database")
    tables = [_keyed_table(database, table) for table in checked.tables]
    stored = await stored_definitions(writer, database.origin)
    kept = _outside(stored.own, database)
    # An object type keeps its name, whichever schema the next URL starts in.
    names = {made.projections[0].dataset: made.name for made in stored.own.object_types}
    tables = [replace(table, type_name=names.get(table.name, table.type_name)) for table in tables]
    tables.sort(key=lambda table: table.name not in names)
    others = {
        rows.dataset: LinkTarget(made.name, rows.dataset.rpartition(".")[2], rows.key_column)
        for made in kept.object_types
        for rows in made.projections
    }
    taken = [*stored.taken, *(made.name for made in kept.object_types)]
    credential = _credential(database)
    new, unlinked = workspace_of(credential, database.namespace, tables, taken, others)
    whole = Workspace(
        credentials=tuple({spec.name: spec for spec in (*kept.credentials, *new.credentials)}.values()),
        datasets=(*kept.datasets, *new.datasets),
        object_types=(*kept.object_types, *new.object_types),
    )
    defined = await define_beside(writer, whole, stored, allow_drop=allow_drop)
    return DefinedObjects(defined, new.datasets, [*checked.problems, *unlinked])


async def sync_table(writer: Backend, url: str, table: DatasetSpec, on_rows: OnRows | None = None) -> Synced:
    """Load all the rows of a table into its dataset, as a snapshot."""
    return await sync_snapshot(writer, table, partial(table_batches, url), on_rows)


def _credential(database: SourceDatabase) -> CredentialSpec:
    place = database.place
    address = database.origin.partition("://")[2] or database.origin
    # One server may have a user for each of its databases.
    if place.kind not in ("duckdb", "sqlite") and (own := place.database or place.schema):
        address += f"/{own}"
    return credential_for(place.kind, address)


def _outside(defined: Workspace, database: SourceDatabase) -> Workspace:
    """Return the definitions that belong to schemas which this import did not read."""
    # A dataset's name may have the letter case in which another tool stored it first.
    fold = str if database.place.kind in ("mysql", "bigquery") else str.casefold
    read = tuple(fold(f"{schema.prefix}.") for schema in database.schemas)
    datasets = tuple(dataset for dataset in defined.datasets if not fold(dataset.name).startswith(read))
    used = {dataset.credential for dataset in datasets}
    return Workspace(
        credentials=tuple(credential for credential in defined.credentials if credential.name in used),
        datasets=datasets,
        object_types=tuple(
            made for made in defined.object_types if not fold(made.projections[0].dataset).startswith(read)
        ),
    )


def _check_tables(
    url: str, database: SourceDatabase, on_progress: Callable[[int, int, str], None], interrupter: Interrupter
) -> CheckedTables:
    relations = {place: own for place, own in enumerate(database.relations) if own.kind is RelationKind.TABLE}
    problems = [
        Problem(NO_PRIMARY_KEY, file=table.name) for table in relations.values() if not table.primary_key
    ]
    keyed = [(place, relation) for place, relation in relations.items() if relation.primary_key]
    tables = []
    with connected(url, reads_rows=True) as connection:
        interrupter.watch(connection)
        dialect = dialect_of(connection)
        for done, (place, relation) in enumerate(keyed):
            on_progress(done, len(keyed), relation.name)
            try:
                tables.append(_check_table(dialect, database, place))
            except DataError as error:
                problems.append(Problem(f"It gets no object type. {error}", file=relation.name))
            except Exception as error:
                if not is_denied(error):
                    raise
                problems.append(
                    Problem("It gets no object type. Grant the user SELECT on it.", file=relation.name)
                )
            # This ends the table's snapshot, and its lock against changes of the definition.
            connection.rollback()
    return CheckedTables(tables, problems)


def _is_elsewhere(database: SourceDatabase, relation: Relation) -> bool:
    """Whether it lies in another database than the one that the URL names."""
    own = relation.schema.database
    return bool(own and own.casefold() != (database.place.database or "").casefold())


def _check_table(dialect: Dialect, database: SourceDatabase, place: int) -> CheckedTable:
    relation = database.relations[place]
    outer = [relation.schema.database or ""] if _is_elsewhere(database, relation) else []
    table = find_table(dialect, dialect.written([*outer, relation.schema.name, relation.table]))
    # It fails unless the user may read every column.
    dialect.run(f"SELECT * FROM {table.quoted} WHERE 1 = 0").all()
    return CheckedTable(
        place, table.name, property_types(dialect, table, [column.name for column in relation.columns])
    )


def _keyed_table(database: SourceDatabase, checked: CheckedTable) -> KeyedTable:
    relation = database.relations[checked.place]
    schema, first = relation.schema, database.place.schema or "public"
    usual = not _is_elsewhere(database, relation) and schema.name.casefold() == first.casefold()
    return KeyedTable(
        relation.name,
        relation.table,
        relation.table if usual else f"{schema.name}.{relation.table}",
        checked.quoted,
        relation.comment,
        checked.types,
        relation.primary_key,
        relation.unique_keys,
        relation.foreign_keys,
    )
