"""Loading the markings that decide what a viewer may see of the past."""

from collections.abc import Mapping

from headwater.model.access.viewers import Viewer
from headwater.model.history.clearance import Clearance
from headwater.model.history.moments import TypePast
from headwater.store.access import markings
from headwater.store.catalog import columns, former_names
from headwater.store.db.database import Sql


async def clearance_for(sql: Sql, viewer: Viewer, pasts: Mapping[int, TypePast]) -> Clearance:
    if viewer.admin:
        return Clearance(viewer)
    dataset_ids = list(
        {
            projection.dataset_id
            for past in pasts.values()
            for _, defined in past.definitions
            for projection in defined.projections
        }
    )
    held = await columns.of_assets(sql, dataset_ids, None)
    former = await former_names.of_datasets(sql, dataset_ids)
    by_dataset = dict(zip(dataset_ids, zip(held, former, strict=True), strict=True))
    return Clearance(viewer, await markings.holders(sql, list(pasts)), by_dataset)
