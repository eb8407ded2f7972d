"""The `Store` that `connect` opens."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from datetime import date, datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from headwater.api.engine.execution import data_of
from headwater.calls.datasets import revert_dataset, sync_applied, sync_dataset, sync_records
from headwater.calls.finding import FoundObjects, conditions_of, find_objects
from headwater.calls.graphs import load_graph
from headwater.calls.history import load_history
from headwater.calls.imports import run_pending_imports
from headwater.calls.lineage import store_reports, store_script
from headwater.calls.object_results import ObjectExplanation, ObjectHistory
from headwater.calls.objects import explain_object, history_from
from headwater.calls.paging import load_page
from headwater.calls.queries import run_graphql
from headwater.formats.tables.python_rows import plain_records
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.drawing.graphs import LineageGraph
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.history.erasures import Erasure
from headwater.model.lineage.reports import Report
from headwater.model.lineage.sql import Script, SqlAnalysis
from headwater.model.records import RunStatus, SyncType
from headwater.model.review.results import Review
from headwater.notices import collecting_notices, notify
from headwater.public.results import ApplyResult, RecordResult, SyncResult
from headwater.public.review.paths import read_sides
from headwater.public.review.sides import AnyPath, GitRef, checked_inputs
from headwater.public.review.stored import review_with
from headwater.writing.erasure.erasing import erase_object
from headwater.writing.finding.rebuilding import Reindexed, reindex
from headwater.writing.lineage.external_reports import checked_report
from headwater.writing.syncs.running import Synced
from headwater.writing.workspace.applying import apply_definitions
from headwater.writing.writer import Backend, Writer


class Store:
    """An open Headwater store. Get one from `connect`. Its methods may run concurrently."""

    def __init__(self, backend: Backend) -> None:
        self._open: Backend | None = backend

    async def query(
        self, document: str, variables: Mapping[str, Any] | None = None, *, operation: str | None = None
    ) -> dict[str, Any]:
        """Run a GraphQL query or mutation, and return its `data`. Raises QueryError if the response has errors."""
        backend = self._backend()
        return data_of(await run_graphql(backend, document, _variables(document, variables), operation))

    async def nodes(
        self, document: str, variables: Mapping[str, Any] | None = None, *, operation: str | None = None
    ) -> AsyncIterator[Any]:
        """Yield every item of the connection that a query selects, asking for one page after another.

        Each page is read from a snapshot of its own. A notice tells if items are hidden, or the list is not complete.
        """
        async for page in self._pages(document, variables, operation):
            for item in page:
                yield item

    async def _pages(
        self, document: str, variables: Mapping[str, Any] | None, operation: str | None
    ) -> AsyncIterator[list[Any]]:
        given, after = _variables(document, variables), None
        while True:
            page, after = await load_page(self._backend(), document, given, operation, after)
            yield page
            if after is None:
                return

    async def graph(
        self,
        dataset: str,
        *,
        namespace: str | None = None,
        upstream: int = 3,
        downstream: int = 3,
        limit: int = 200,
    ) -> LineageGraph:
        """Give the assets within some hops of a dataset, `limit` of them at most. A notebook draws the result."""
        backend = self._backend()
        if not isinstance(dataset, str) or not all(
            type(number) is int for number in (upstream, downstream, limit)
        ):
            raise HeadwaterError(
                '`graph` takes a name and whole numbers, as in graph("shop.sales", upstream=2).'
            )
        return await load_graph(backend, dataset, namespace, upstream, downstream, limit)

    async def sync(
        self,
        dataset: str,
        rows: Iterable[Mapping[Any, Any]] | str | PathLike[str] | None = None,
        *,
        namespace: str | None = None,
        type: Literal["snapshot", "append", "update"] | None = None,
        encoding: str | None = None,
        allow_removal: bool = False,
    ) -> SyncResult:
        """Load a dataset's rows, and update the objects that are made from them.

        `rows` is a mapping for each row, or a file's path; either creates a dataset that does not exist. Without
        `rows`, the dataset's own source is read. `type` defaults to the dataset's `sync`, else snapshot.
        `allow_removal` lets it go past the dataset's `max_removed`.
        Raises DataError if the sync is aborted, and then nothing has changed.
        """
        backend = self._backend()
        if not isinstance(dataset, str):
            raise HeadwaterError("`dataset` must be a name, as text. Give its namespace in `namespace`.")
        if type is not None and str(type).upper() not in SyncType.__members__:
            raise HeadwaterError(f"{type!r} is not a type of sync. Use snapshot, append or update.")
        sync_type = None if type is None else SyncType[type.upper()]
        if rows is None or isinstance(rows, str | PathLike):
            files = [] if rows is None else [Path(rows)]
            if files and isinstance(backend, Writer):
                backend.viewer.require_admin("sync a file of the server's machine")
            synced = await sync_dataset(
                backend, dataset, namespace, sync_type, files, encoding=encoding, allow_removal=allow_removal
            )
        else:
            synced = await sync_records(
                backend, dataset, namespace, sync_type, plain_records(rows), allow_removal
            )
        _require_committed([synced])
        return _sync_result(synced)

    async def revert(
        self, dataset: str, version: int, *, namespace: str | None = None, allow_removal: bool = False
    ) -> SyncResult:
        """Make a new version of a dataset with the rows of an earlier one, given by its number.

        Raises DataError if those rows no longer fit the dataset or its object types, and then nothing has changed.
        """
        backend = self._backend()
        if not isinstance(dataset, str) or not isinstance(version, int) or isinstance(version, bool):
            raise HeadwaterError(
                '`revert` takes a name and a version\'s number, as in revert("shop.sales", 3).'
            )
        synced = await revert_dataset(backend, dataset, namespace, version, allow_removal=allow_removal)
        _require_committed([synced])
        return _sync_result(synced)

    async def erase(self, type: str, key: str, *, dry_run: bool = False) -> Erasure:
        """Remove for good an object's stored rows in every version, and its edits, links, points and history.

        It is for administrators. A dry run gives the same report, and changes nothing.
        """
        backend = self._backend()
        if not (isinstance(type, str) and isinstance(key, str)):
            raise HeadwaterError(
                '`erase` takes a type\'s name and a key as text, as in erase("Customer", "42").'
            )
        return await erase_object(backend, type, key, dry_run=dry_run)

    async def apply(
        self, path: str | PathLike[str], *, allow_drop: bool = False, encoding: str | None = None
    ) -> ApplyResult:
        """Store a workspace file's definitions, then run its imports and syncs whose sources changed.

        An issue in the definitions raises HeadwaterError, and nothing is applied. If an import or a sync fails
        the others still run, and DataError is raised at the end.
        """
        backend = self._backend()
        with collecting_notices() as notices:
            applied = await apply_definitions(
                backend,
                Path(path),
                allow_drop=allow_drop,
                encoding=encoding,
                drop_flag="allow_drop=True",
                run_imports=partial(run_pending_imports, backend),
            )
            syncs = [
                await sync_applied(backend, due.spec, due.source_digest, due.files) for due in applied.due
            ]
        _require_committed(syncs)
        if failed := [f"The import {own.name!r} failed. {own.error}" for own in applied.imports if own.error]:
            raise DataError("\n".join(failed))
        defined = applied.defined
        problems = (*defined.problems, *(problem for own in applied.imports for problem in own.problems))
        added, changed, dropped = (
            tuple(name for _, _, name in keys) for keys in (defined.added, defined.changed, defined.dropped)
        )
        results = tuple(map(_sync_result, syncs))
        return ApplyResult(added, changed, dropped, problems, results, tuple(notices))

    async def record(self, *reports: Report, refuse_mass_retraction: bool = False) -> RecordResult:
        """Store lineage, all of it or none. Each report replaces all that its origin said before.

        Retracting most of an origin's lineage gives a notice, or with `refuse_mass_retraction` a HeadwaterError.
        """
        backend = self._backend()
        with collecting_notices() as notices:
            # The call checks them. Only those of the right types can be sent to it at a server.
            sent = reports if isinstance(backend, Writer) else list(map(checked_report, reports))
            recorded = await store_reports(backend, sent, refuse_mass_retraction)
            for warning in recorded.warnings:
                notify(warning)
        return RecordResult(
            recorded.added, recorded.replaced, recorded.unchanged, recorded.retracted, tuple(notices)
        )

    async def import_sql(
        self,
        sql: str,
        origin: str,
        *,
        dialect: str | None = None,
        namespace: str | None = None,
        refuse_mass_retraction: bool = False,
    ) -> SqlAnalysis:
        """Analyse a SQL script against the stored datasets, and store its lineage, as `headwater import sql` does.

        It replaces the script of the same `origin`, and is analysed again when the columns that it depends on change.
        Retracting most of the origin's lineage gives a notice, or with `refuse_mass_retraction` a HeadwaterError.
        """
        if not (isinstance(sql, str) and isinstance(origin, str)):
            raise HeadwaterError(
                "`sql` and `origin` must be text. Read the file first, and name it in `origin`."
            )
        backend = self._backend()
        script = Script(origin, sql, dialect)
        analysis = await store_script(backend, script, namespace or DEFAULT_NAMESPACE, refuse_mass_retraction)
        for warning in analysis.notices:
            notify(warning)
        return analysis

    async def find(
        self,
        type: str | None = None,
        *,
        search: str | None = None,
        keys: Iterable[str | int] | None = None,
        where: Mapping[str, Any] | None = None,
        order_by: str | Iterable[str] = (),
        limit: int | None = None,
    ) -> FoundObjects:
        """Search for objects by key or title, or filter and sort those of one type by their values.

        `where` gives each property a value, a list of values, None, or comparisons such as `{"gte": 100}`.
        `order_by` names properties, each after a minus to descend. A search alone lists the best matches first.
        """
        backend = self._backend()
        if not (isinstance(type, str | None) and isinstance(search, str | None)):
            raise HeadwaterError('`type` and `search` must be text, as in find("Customer", search="acme").')
        if not isinstance(where, Mapping | None):
            raise HeadwaterError('`where` must be a mapping, as in {"status": "paid", "bags": {"gte": 2}}.')
        if (
            isinstance(keys, str)
            or not isinstance(keys, Iterable | None)
            or not isinstance(order_by, Iterable)
        ):
            raise HeadwaterError(
                '`keys` and `order_by` must be lists, as in keys=["42"], order_by=["-date"].'
            )
        _check_limit(limit, "objects")
        listed = None if keys is None else list(map(str, keys))
        names = [order_by] if isinstance(order_by, str) else list(map(str, order_by))
        return await find_objects(backend, type, search, listed, conditions_of(where or {}), names, limit)

    async def reindex(self, type: str | None = None) -> tuple[Reindexed, ...]:
        """Rebuild the index of values of one object type, or of all. It is for administrators."""
        backend = self._backend()
        if not isinstance(type, str | None):
            raise HeadwaterError("`type` must be the name of an object type, as text.")
        return tuple(await reindex(backend, type))

    async def history(
        self,
        type: str,
        key: str | int,
        property: str | None = None,
        *,
        incoming: bool = False,
        limit: int | None = None,
    ) -> ObjectHistory:
        """List an object's changes, newest first, also if it is deleted: all, or those of one property or link.

        `incoming` adds the links that lead to it. Check `complete` before you take the list as whole.
        """
        backend = self._backend()
        _check_object(type, key)
        if not isinstance(property, str | None):
            raise HeadwaterError("`property` must be the name of one property or link, as text.")
        _check_limit(limit, "changes")
        return history_from(
            await load_history(backend, type, str(key), property, incoming=bool(incoming), limit=limit)
        )

    async def explain(self, type: str, key: str | int, *, at: datetime | None = None) -> ObjectExplanation:
        """Give an object's values and where they come from, now or as they were `at` a time.

        Raises NotFoundError if it did not exist then, and UnknownPastError if that time was pruned or never recorded.
        """
        backend = self._backend()
        _check_object(type, key)
        if at is not None and (not isinstance(at, datetime) or at.utcoffset() is None):
            raise HeadwaterError(
                "`at` must be a datetime with a zone, as in datetime(2026, 4, 3, tzinfo=UTC)."
            )
        return await explain_object(backend, type, str(key), at)

    async def review_change(
        self,
        base: AnyPath | GitRef,
        head: AnyPath,
        *,
        dialect: str | None = None,
        namespace: str | None = None,
        encoding: str | None = None,
        base_catalog: AnyPath | None = None,
        head_catalog: AnyPath | None = None,
    ) -> Review:
        """Review a change as `headwater.review_change` does, and go on to what the store knows beyond it."""
        backend = self._backend()
        inputs = checked_inputs(base, head, dialect, namespace, encoding, base_catalog, head_catalog)
        sides = await asyncio.to_thread(read_sides, inputs)
        return (await review_with(backend, sides))[0]

    def _backend(self) -> Backend:
        if self._open is None:
            raise HeadwaterError(
                "The store is closed. Use it inside its `async with headwater.connect()` block."
            )
        return self._open

    def _close(self) -> None:
        self._open = None


def _variables(document: object, variables: object) -> dict[str, Any]:
    if not isinstance(document, str) or not isinstance(variables, Mapping | None):
        raise HeadwaterError('A query is GraphQL text and a mapping of variables, as in {"key": "42"}.')
    return {
        name: value.isoformat() if isinstance(value, date) else value
        for name, value in (variables or {}).items()
    }


def _check_object(type_name: object, key: object) -> None:
    if not isinstance(type_name, str) or not isinstance(key, str | int) or isinstance(key, bool):
        raise HeadwaterError('Name an object by its type and its primary key, as in ("Customer", "1001").')


def _check_limit(limit: object, items: str) -> None:
    if limit is not None and (not isinstance(limit, int) or isinstance(limit, bool) or limit < 0):
        raise HeadwaterError(f"`limit` must be a whole number, 0 or more. Leave it out for all {items}.")


def _require_committed(syncs: Iterable[Synced]) -> None:
    if aborted := [synced for synced in syncs if synced.run.status is RunStatus.ABORTED]:
        raise DataError("\n".join(synced.failure() for synced in aborted), cell=aborted[0].cell)


def _sync_result(synced: Synced) -> SyncResult:
    dataset, run = synced.dataset, synced.run
    counts = synced.counts[:3] if synced.counts else ()
    return SyncResult(
        dataset.name,
        dataset.namespace,
        run.row_count or 0,
        run.skipped_rows or 0,
        run.unchanged,
        tuple(run.notices),
        *counts,
    )
