"""Describing and tagging a column by hand."""

from collections.abc import Collection, Sequence

from headwater.model.access.viewers import Right
from headwater.model.catalog.labels import ColumnFacts, LabelSource
from headwater.model.errors import NotFoundError
from headwater.store.catalog import column_labels, columns
from headwater.store.db import locks
from headwater.writing.access.markings import refresh_markings
from headwater.writing.catalog.curation import checked_tags
from headwater.writing.catalog.labels import labels, release_markings
from headwater.writing.writer import Writer, retried


@retried
async def describe_column(
    writer: Writer,
    column_id: int,
    description: str | None,
    add_tags: Sequence[str] = (),
    remove_tags: Collection[str] = (),
) -> int:
    """Change a column's description and tags, and return its id.

    None leaves the description alone. An empty one takes back what was given by hand.
    """
    viewer = writer.viewer
    viewer.require_some(Right.WRITE)
    async with writer.database.transaction() as tx:
        await locks.lock_graph(tx)
        (column,) = await columns.by_ids(tx, [column_id])
        if column is None or column.is_property or not viewer.sees(column.asset):
            raise NotFoundError("There is no column with that id. Pass a column's `id`.")
        viewer.require(Right.WRITE, column.asset)
        await column_labels.remove_tags(tx, column.id, remove_tags)
        before, tags = await column_labels.take_edit(tx, column.id)
        facts = ColumnFacts(
            column.name, before if description is None else description, await checked_tags(add_tags, tags)
        )
        await column_labels.change(tx, (), labels(column.asset_id, LabelSource.MUTATION, "", [facts]))
        await release_markings(tx, viewer, [column.asset_id] if remove_tags else [])
        await refresh_markings(tx, [column.asset_id])
        return column.id
