"""Declassifying: the one way to stop a marking."""

from headwater.model.catalog.names import AssetKind
from headwater.model.errors import NotFoundError, suggest
from headwater.remote.calls import served
from headwater.store.access import markings
from headwater.store.catalog import assets, columns
from headwater.store.db import locks
from headwater.writing.access.markings import refresh_markings
from headwater.writing.writer import Writer, retried


@served(writes=True)
@retried
async def unmark(
    writer: Writer,
    marking: str,
    name: str,
    column: str | None = None,
    *,
    kind: AssetKind = AssetKind.DATASET,
    namespace: str | None = None,
    undo: bool = False,
) -> int:
    """Stop a marking at a column, or at all columns of an asset, in every version. Returns the asset's id."""
    writer.viewer.require_admin("unmark")
    async with writer.database.transaction() as tx:
        await locks.lock_graph(tx)
        asset = await assets.named(tx, kind, name, namespace)
        if asset is None:
            known = await assets.some_names(tx, kind, name)
            raise NotFoundError(f"There is no {kind.label} {name!r}. {suggest(name, known)}")
        stored = {found.name: found for found in (await columns.of_assets(tx, [asset.id], None))[0]}
        if column is not None and column not in stored:
            raise NotFoundError(f"{name!r} has no column {column!r}. {suggest(column, stored)}")
        holder, what = (-asset.id, name) if column is None else (stored[column].id, f"{name}.{column}")
        chosen = stored.values() if column is None else [stored[column]]
        held = {mark for found in chosen for mark in (*found.markings, *(found.lapsed_markings or ()))}
        changed = await markings.set_unmarked(tx, holder, marking, not undo)
        if undo and not changed:
            raise NotFoundError(
                f"{marking!r} was not unmarked at {what}. Name the place as it was named then."
            )
        if changed and not undo and marking not in held:
            raise NotFoundError(f"{what} has no marking {marking!r}. {suggest(marking, held)}")
        await refresh_markings(tx, [asset.id])
        return asset.id
