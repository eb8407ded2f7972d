"""Adding to a review the people that it concerns: owners, and those whose queries read what changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from headwater.model.catalog.names import AssetName
from headwater.model.records import PRESENT, Asset
from headwater.model.review.results import Change, ChangeKind, Review
from headwater.model.wording import plural
from headwater.store.catalog import columns, owners
from headwater.store.db.database import Sql
from headwater.store.usage import usage

_BREAKING = (ChangeKind.DROP, ChangeKind.RENAME)


async def with_owners(sql: Sql, reviews: Sequence[Review]) -> list[Review]:
    ids = list({found.asset.id for review in reviews for found in review.consequences if found.asset})
    by_id = dict(zip(ids, map(tuple, await owners.of_assets(sql, ids)), strict=True))
    return [
        replace(
            review,
            consequences=tuple(
                replace(found, owners=by_id[found.asset.id]) if found.asset else found
                for found in review.consequences
            ),
        )
        for review in reviews
    ]


async def with_reads(sql: Sql, reviews: Sequence[Review], stored: Mapping[AssetName, Asset]) -> list[Review]:
    """Add a notice for each dropped or renamed dataset or column that the query history reads.

    `stored` has the assets that the viewer sees.
    """
    changes = {c for review in reviews for c in review.changes if c.kind in _BREAKING and c.subject in stored}
    if not changes:
        return list(reviews)
    found = await columns.of_assets(sql, list({stored[change.subject].id for change in changes}), PRESENT)
    ids = {(column.asset_id, column.name.casefold()): column.id for own in found for column in own}
    keys: dict[Change, tuple[int, int | None]] = {}
    for change in changes:
        asset_id = stored[change.subject].id
        column_id = ids.get((asset_id, (change.column or "").casefold()))
        if column_id or change.column is None:
            keys[change] = asset_id, column_id
    counted = zip(keys, await usage.reads(sql, list(keys.values()), with_readers=False), strict=True)
    notices = {change: _notice(change, reads) for change, reads in counted if reads and reads.direct_reads}
    return [
        replace(review, notices=(*review.notices, *(notices[c] for c in review.changes if c in notices)))
        for review in reviews
    ]


def _notice(change: Change, reads: usage.Reads) -> str:
    name = ".".join(filter(None, (change.dataset, change.column)))
    last = f", last on {reads.last_read_at:%Y-%m-%d}" if reads.last_read_at else ""
    return (
        f"The query history has {plural(reads.direct_reads, 'read')} of {name}{last}. "
        "Those statements may fail if they run again. The verdict does not count them."
    )
