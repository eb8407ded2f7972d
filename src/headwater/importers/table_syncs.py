"""Defining the object types of a database's tables, and loading their rows: the work of `--objects`."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from headwater.importers.context import ImportContext
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Problem
from headwater.model.records import SyncTrigger, SyncType
from headwater.model.syncs.tables import Batch
from headwater.model.wording import plural
from headwater.model.workspace.definitions import DatasetSpec, Workspace
from headwater.remote.calls import served
from headwater.remote.client import Server
from headwater.remote.uploads import Batches
from headwater.store.catalog import asset_writes
from headwater.store.workspace import definitions
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.loading import SyncInput, snapshot_plan
from headwater.writing.syncs.running import Synced, run_sync
from headwater.writing.workspace.define import Defined, define
from headwater.writing.writer import Backend, Writer


@dataclass(frozen=True, slots=True)
class DefinedObjects:
    """The outcome of defining a database's object types."""

    defined: Defined
    tables: Sequence[DatasetSpec]
    """The datasets whose rows are to be synced."""
    problems: Sequence[Problem]


@dataclass(frozen=True, slots=True)
class StoredDefinitions:
    """The credentials, datasets and object types that are defined, as one import of a database sees them."""

    origin: str
    own: Workspace
    """What the last import of the same origin defined."""
    others: frozenset[tuple[str, str, str]]
    """The section, namespace and name of the rest."""

    @property
    def taken(self) -> list[str]:
        """The names of others' object types."""
        return [name for section, _, name in self.others if section == "object_types"]


async def stored_definitions(writer: Writer, origin: str) -> StoredDefinitions:
    sections = ["credentials", "datasets", "object_types"]
    async with writer.database.transaction() as tx:
        stored = await definitions.load(tx, sections)
    own = {
        section: [found.body for found in stored if (found.section, found.workspace) == (section, origin)]
        for section in sections
    }
    others = frozenset(definition.key for definition in stored if definition.workspace != origin)
    return StoredDefinitions(origin, Workspace.model_validate(own), others)


async def define_beside(
    writer: Writer, workspace: Workspace, stored: StoredDefinitions, *, allow_drop: bool
) -> Defined:
    """Replace the origin's definitions. What a workspace file or a mutation has defined is left as it is."""
    own = {
        "credentials": tuple(
            credential
            for credential in workspace.credentials
            if ("credentials", DEFAULT_NAMESPACE, credential.name) not in stored.others
        ),
        "datasets": tuple(
            dataset
            for dataset in workspace.datasets
            if ("datasets", dataset.namespace, dataset.name) not in stored.others
        ),
    }
    return await define(writer, workspace.model_copy(update=own), origin=stored.origin, allow_drop=allow_drop)


async def sync_snapshot(
    writer: Backend,
    table: DatasetSpec,
    read: Callable[[str, Sequence[str]], AsyncIterator[Batch]],
    on_rows: OnRows | None = None,
) -> Synced:
    """Load all the rows of a table into its dataset. `read` takes the table's name and the known column names."""
    if isinstance(writer, Server):
        # The source may be out of the server's reach, so its rows are read here.
        rows = read(table.table or table.name, await expected_columns(writer, table))
        return await sync_fetched(writer, table, rows, on_rows)
    writer.viewer.require_admin("import a database")
    async with writer.database.transaction() as tx:
        dataset = (await asset_writes.find(tx, [table.identity]))[table.identity]
        defined = await definitions.dataset(tx, dataset.id)
    # A dataset that someone else has defined may have another source, which these rows did not come from.
    own = defined is not None and (defined.credential, defined.table) == (table.credential, table.table)
    sync_input = SyncInput(
        lambda plan: read(table.table or table.name, plan.expected),
        remote=True,
        trigger=SyncTrigger.SOURCE if own else SyncTrigger.PUSH,
        credential=table.credential if own else None,
    )
    return await run_sync(writer, dataset, SyncType.SNAPSHOT, sync_input, on_rows)


@served(writes=True)
async def expected_columns(writer: Writer, table: DatasetSpec) -> Sequence[str]:
    """The column names that a sync of the table's dataset expects."""
    writer.viewer.require_admin("import a database")
    async with writer.database.transaction() as tx:
        dataset = (await asset_writes.find(tx, [table.identity]))[table.identity]
        return (await snapshot_plan(tx, dataset)).expected


@served(writes=True)
async def sync_fetched(writer: Writer, table: DatasetSpec, rows: Batches, on_rows: OnRows | None) -> Synced:
    return await sync_snapshot(writer, table, lambda *_: aiter(rows), on_rows)


async def show_and_sync(
    context: ImportContext, made: DefinedObjects, sync: Callable[[DatasetSpec, OnRows], Awaitable[Synced]]
) -> None:
    """Show what was defined, and sync every table, even if one fails."""
    context.show_problems(made.problems)
    context.show_defined(made.defined)
    committed = [await context.watch_sync(table.name, partial(sync, table)) for table in made.tables]
    if aborted := committed.count(False):
        raise HeadwaterError(f"{plural(aborted, 'table')} could not be synced. The rest is stored.")
