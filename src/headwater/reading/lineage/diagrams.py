"""Diagrams of object types and objects, and positions for the nodes of a lineage graph."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

from headwater.model.drawing.diagram import Diagram, EditInput, ProjectionInput, draw
from headwater.model.drawing.layout import Position, lay_out
from headwater.model.lineage.walks import GraphNode, Region
from headwater.model.objects.ontology import LinkType, Object, ObjectType, Projection
from headwater.model.records import Version, as_full
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup, gathered
from headwater.store.objects import edited

# How many objects are explained to count a type's edits, where a newer row can beat one.
_MOST_CONTESTED = 500


class Diagrams(LoaderGroup):
    @cached_property
    def _layouts(self) -> dict[Region, asyncio.Task[dict[int, Position]]]:
        return {}

    async def position(self, node: GraphNode) -> Position:
        if node.region not in self._layouts:
            task = self._layouts[node.region] = asyncio.create_task(self._lay_out(node.region))
            # Retrieve any failure: once a request has ended nobody awaits the task, and asyncio would log it.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        # Shielded, since all the graph's nodes wait for this one task.
        return (await asyncio.shield(self._layouts[node.region]))[node.asset.id]

    async def _lay_out(self, region: Region) -> dict[int, Position]:
        # A walk is never brief when `position` is selected.
        assets = {asset.id: as_full(asset) for asset in region.assets}
        pairs = [(edge.source_id, edge.target_id) for edge in await self.reader.graphs.edges(region)]
        groups = {
            asset_id: asset.credential_id
            for asset_id, asset in assets.items()
            if asset.credential_id in assets
        }
        return await asyncio.to_thread(lay_out, list(assets), pairs, groups=groups)

    async def of_type(self, type_id: int, *, edits: bool = False) -> Diagram:
        object_type = await self.reader.ontology.of(type_id)
        inputs = await asyncio.gather(
            *(self._inputs(projection, len(projection.columns), ()) for projection in object_type.projections)
        )
        hidden = await self.reader.ontology.hidden_neighbours(type_id)
        hidden += await self.reader.ontology.hidden_projections(type_id)
        in_force = await self._edits_of_type(object_type) if edits else ()
        return await self._draw(object_type, inputs, object_type.link_types, hidden, in_force)

    async def of_object(self, subject: Object, *, edits: bool = False) -> Diagram | None:
        """Draw an object's diagram: the projections that have a row for it, each counting the values it decides."""
        if self.viewer.shared or not subject.present:
            return None
        object_type = await self.reader.ontology.of(subject.type_id)
        versions = await self.reader.objects.source_versions(subject)
        explanation = await self.reader.objects.explanation(subject)
        decisions = explanation.decisions.values()
        won = Counter(winner.id for decision in decisions if (winner := decision.winner.source.projection))
        used = [
            projection
            for projection in object_type.projections
            if projection.id in versions and self.reader.objects.may_know_of_row(object_type, projection)
        ]
        # After a partial update, the cells of one row can come from several versions.
        cited = {projection_id: {version_id} for projection_id, version_id in versions.items() if version_id}
        for decision in decisions:
            source = decision.winner.source
            if source.projection and source.version_id:
                cited.setdefault(source.projection.id, set()).add(source.version_id)
        inputs = await asyncio.gather(
            *(
                self._inputs(projection, won[projection.id], cited.get(projection.id, ()))
                for projection in used
            )
        )
        decided = explanation.edits_in_force if edits else {}
        commits = await gathered(map(self.reader.objects.commit, sorted(decided)))
        in_force = [EditInput(commit, decided[commit.id]) for commit in commits]
        return await self._draw(object_type, inputs, (), 0, in_force)

    async def _edits_of_type(self, object_type: ObjectType) -> list[EditInput]:
        """One input if an object of the type has edits in force, or if too many have edits to rule that out."""
        if self.viewer.shared or not self.viewer.cleared(object_type.primary_key.markings):
            return []
        certain, contested = await self._edited(object_type.id)
        if len(contested) > _MOST_CONTESTED:
            return [EditInput()]
        explanations = await asyncio.gather(*map(self.reader.objects.explanation, contested))
        count = certain + sum(bool(explanation.edits_in_force) for explanation in explanations)
        return [EditInput(object_count=count)] if count else []

    @batched
    async def _edited(self, type_ids: list[int]) -> Sequence[edited.Edited]:
        types = filter(None, map(self.reader.ontology.loaded, type_ids))
        cleared = [
            prop.id
            for found in types
            for prop in found.properties.values()
            if self.viewer.cleared(prop.markings)
        ]
        return await edited.of_types(self.sql, type_ids, cleared, _MOST_CONTESTED + 1)

    async def _inputs(
        self, projection: Projection, property_count: int, version_ids: Collection[int]
    ) -> list[ProjectionInput]:
        """Load a projection's dataset, with the sync and credential of each version.

        Without `version_ids`, the versions are those that brought the rows that the dataset has now.
        """
        reader = self.reader
        dataset = await reader.assets.by_id(projection.dataset_id)
        if dataset is None:
            return [ProjectionInput(projection, property_count, hidden_id=projection.dataset_id)]
        versions = await gathered(map(reader.versions.by_id, sorted(version_ids, reverse=True)))
        if not version_ids and (latest := await reader.versions.numbered((dataset.id, None))):
            versions = await reader.credits.arrivals(dataset.id) or [latest]
        column_count = await reader.columns.count(dataset.id)

        async def of_version(version: Version | None) -> ProjectionInput:
            # Before the first sync there is nothing to credit, and the diagram shows what is set up.
            credential_id = (
                await reader.credits.credential_id(version.id) if version else dataset.credential_id
            )
            credential = await reader.assets.by_id(credential_id) if credential_id else None
            sync = await reader.runs.by_id(version.run_id) if version and version.run_id else None
            return ProjectionInput(
                projection,
                property_count,
                dataset,
                column_count,
                credential,
                sync,
                version_id=version.id if version else None,
                hidden_id=None if credential else credential_id,
            )

        return await asyncio.gather(*map(of_version, versions)) if versions else [await of_version(None)]

    async def _draw(
        self,
        subject: ObjectType,
        by_projection: Sequence[Sequence[ProjectionInput]],
        links: Sequence[LinkType],
        left_out: int,
        edits: Sequence[EditInput],
    ) -> Diagram:
        ids = list({subject.id, *(end for link in links for end in (link.source_id, link.target_id))})
        assets, definitions = await asyncio.gather(
            gathered(map(self.reader.assets.by_id, ids)), gathered(map(self.reader.ontology.by_id, ids))
        )
        types = dict(zip(ids, zip(assets, definitions, strict=True), strict=True))
        inputs = [source for sources in by_projection for source in sources]
        hidden = {source.hidden_id for source in inputs}
        return draw(subject, types, inputs, links, left_out + len(hidden - {None}), edits)
