"""Loading all that decides the past of links."""

from collections.abc import Sequence
from typing import NamedTuple

from headwater.model.access.viewers import Viewer
from headwater.model.history.clearance import Clearance
from headwater.model.history.links import LinkTimeline
from headwater.model.history.moments import BEGINNING, FOREVER, Moment, Span, TypePast
from headwater.model.objects.ontology import LinkType, Object
from headwater.reading.history.clearances import clearance_for
from headwater.store.db.database import Sql
from headwater.store.history import moments, timelines


class LinkPasts(NamedTuple):
    timelines: list[LinkTimeline]
    pasts: dict[int, TypePast]
    """Those of the types at both ends, by id."""
    moments: dict[int, Moment]
    clearance: Clearance


async def link_pasts(
    sql: Sql, viewer: Viewer, keys: Sequence[tuple[Object, LinkType, str | None]], incoming: bool
) -> LinkPasts:
    """Load a timeline for each (object, link type, key). With a key, it is only about the link to that object."""
    found = await timelines.of_links(sql, keys, incoming)
    ends = {end for _, link_type, _ in keys for end in (link_type.source_id, link_type.target_id)}
    pasts = await moments.type_pasts(sql, [Span(end, BEGINNING, FOREVER) for end in ends])
    ids = {
        moment_id
        for timeline in found
        for moment_id in timeline.moment_ids(pasts[timeline.link_type.source_id])
    }
    return LinkPasts(found, pasts, await moments.by_ids(sql, ids), await clearance_for(sql, viewer, pasts))
