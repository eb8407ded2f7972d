"""Adding the stored markings to the surroundings of a change."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from headwater.model.access.markings import Holder
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.review.stored import Spot, Surroundings
from headwater.store.access import markings
from headwater.store.db.database import Sql
from headwater.store.lineage.ways import ways_into
from headwater.store.review.assets import Described


async def with_markings(
    sql: Sql,
    around: Surroundings,
    described: Mapping[int, Described],
    names: Mapping[int, AssetName],
    walked: Collection[int],
) -> Surroundings:
    """Add the markings of the `described` assets, and the ways by which they reach the `walked` object types."""
    if not any(own.is_marked for own in described.values()):
        return around
    spots: dict[Holder, Spot] = {}
    spellings: dict[Spot, str] = {}
    for asset_id, own in described.items():
        spots[-asset_id] = names[asset_id], None
        for column_id, column in own.columns.items():
            spots[column_id] = names[asset_id], column.name.casefold()
            spellings[spots[column_id]] = column.name
    stored = await markings.holders(sql, described)
    types = [asset_id for asset_id in walked if names[asset_id].kind is AssetKind.OBJECT_TYPE]
    ways = await ways_into(sql, types)
    return replace(
        around,
        markings={spots[holder]: state for holder, state in stored.items() if holder in spots},
        spellings=spellings,
        projected=tuple(
            (spots[way.source], spots[way.target], way.carries_values)
            for way in ways
            if way.source in spots and way.target in spots
        ),
        values_only=await markings.values_only(sql),
    )
