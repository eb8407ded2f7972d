"""Diagrams of object types and objects, and positions for the nodes of a lineage graph."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from headwater.model.drawing.diagram import Diagram, ProjectionInput, draw
from headwater.model.drawing.layout import Position, lay_out
from headwater.model.lineage.walks import GraphNode, Region
from headwater.model.objects.ontology import LinkType, Object, ObjectType, Projection
from headwater.model.records import as_full
from headwater.reading.loader_group import LoaderGroup, gathered


class Diagrams(LoaderGroup):
    @cached_property
    def _layouts(self) -> dict[Region, asyncio.Task[dict[int, Position]]]:
        return {}

    async def position(self, node: GraphNode) -> Position:
        if node.region not in self._layouts:
            task = self._layouts[node.region] = asyncio.create_task(self._lay_out(node.region))
            # Once a request has ended nobody looks, and asyncio would log the failure.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        # Shielded, since all the graph's nodes wait for this one task.
        return (await asyncio.shield(self._layouts[node.region]))[node.asset.id]

    async def _lay_out(self, region: Region) -> dict[int, Position]:
        # A walk is never brief when `position` is selected.
        assets = {asset.id: as_full(asset) for asset in region.assets}
        pairs = [(edge.source_id, edge.target_id) for edge in await self.reader.graphs.edges(region)]
        groups = {n: asset.credential_id for n, asset in assets.items() if asset.credential_id in assets}
        return await asyncio.to_thread(lay_out, list(assets), pairs, groups=groups)

    async def of_type(self, type_id: int) -> Diagram:
        object_type = await self.reader.ontology.of(type_id)
        feeds = await asyncio.gather(
            *(self._feed(each, len(each.columns), None) for each in object_type.projections)
        )
        hidden_types = await self.reader.ontology.hidden_neighbours(type_id)
        return await self._draw(object_type, feeds, object_type.link_types, hidden_types)

    async def of_object(self, subject: Object) -> Diagram | None:
        """Only the projections that have a row for it, each counting the values that it decides."""
        if self.viewer.shared:
            return None
        object_type = await self.reader.ontology.of(subject.type_id)
        versions = await self.reader.objects.source_versions(subject)
        decisions = (await self.reader.objects.explanation(subject)).decisions.values()
        won = Counter(winner.id for each in decisions if (winner := each.winner.source.projection))
        used = [each for each in object_type.projections if each.id in versions]
        feeds = await asyncio.gather(*(self._feed(each, won[each.id], versions[each.id]) for each in used))
        return await self._draw(object_type, feeds, (), 0)

    async def _feed(
        self, projection: Projection, property_count: int, version_id: int | None
    ) -> ProjectionInput:
        """With the sync that wrote the version, or without one, the latest."""
        reader = self.reader
        dataset = await reader.assets.by_id(projection.dataset_id)
        if dataset is None:
            return ProjectionInput(projection, property_count)
        credential = reader.assets.by_id(dataset.credential_id) if dataset.credential_id else None
        written = (
            reader.versions.by_id(version_id) if version_id else reader.versions.numbered((dataset.id, None))
        )
        column_count = await reader.columns.count(dataset.id)
        version = await written
        sync = await reader.runs.by_id(version.run_id) if version and version.run_id else None
        return ProjectionInput(
            projection, property_count, dataset, column_count, await credential if credential else None, sync
        )

    async def _draw(
        self,
        subject: ObjectType,
        feeds: Sequence[ProjectionInput],
        links: Sequence[LinkType],
        hidden_types: int,
    ) -> Diagram:
        ids = list({subject.id, *(end for link in links for end in (link.source_id, link.target_id))})
        assets, definitions = await asyncio.gather(
            gathered(map(self.reader.assets.by_id, ids)), gathered(map(self.reader.ontology.by_id, ids))
        )
        types = dict(zip(ids, zip(assets, definitions, strict=True), strict=True))
        hidden = {
            feed.dataset.credential_id if feed.dataset else feed.projection.dataset_id
            for feed in feeds
            if feed.credential is None
        }
        return draw(subject, types, feeds, links, hidden_types + len(hidden - {None}))
