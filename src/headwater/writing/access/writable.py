"""Picking the assets that a viewer may write, where a report takes back what its origin said before."""

from collections.abc import Iterable

from headwater.model.access.viewers import Right, Viewer
from headwater.store.catalog import assets
from headwater.store.db.database import Transaction


async def writable(tx: Transaction, viewer: Viewer, asset_ids: Iterable[int]) -> set[int]:
    """Return those of the ids on whose assets the viewer has the `write` grant. An id may be an alias's."""
    ids = list(set(asset_ids))
    if viewer.admin or not ids:
        return set(ids)
    found = zip(ids, await assets.by_ids(tx, ids), strict=True)
    return {asset_id for asset_id, asset in found if asset and viewer.may(Right.WRITE, asset)}
