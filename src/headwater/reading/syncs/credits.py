"""Who is credited with a version's rows: what its syncs recorded, never the dataset's present credential."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.lineage.graphs import reach
from headwater.model.objects.values import CandidateValue
from headwater.model.records import Asset, Version
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup, gathered
from headwater.store.lineage import origins
from headwater.store.lineage.origins import Node
from headwater.store.syncs import credits


class Credits(LoaderGroup):
    """A version that is passed in, or its id, must be one that the viewer sees."""

    async def credential(self, version: Version) -> Asset | None:
        credential_id = await self.credential_id(version.id)
        return await self.reader.assets.by_id(credential_id) if credential_id else None

    async def credential_restricted(self, version: Version) -> bool:
        return await self.credential_id(version.id) is not None and await self.credential(version) is None

    @batched
    async def credential_id(self, version_ids: list[int]) -> Sequence[int | None]:
        """Load the id of a version's credential, also of a hidden one, so that it can be counted."""
        return await credits.credential_ids(self.sql, version_ids)

    @batched
    async def loaded_in(self, version_ids: list[int]) -> Sequence[list[Version]]:
        return await credits.loaded_in(self.sql, version_ids)

    @batched
    async def arrivals(self, dataset_ids: list[int]) -> Sequence[list[Version]]:
        """Load a version for each way in which a dataset's present rows came. The viewer must see the dataset."""
        return await credits.arrivals(self.sql, dataset_ids)

    async def input_versions(self, candidate: CandidateValue) -> list[Version]:
        """The upstream versions that hold the columns from which a projected value was computed."""
        source = candidate.source
        if source.projection is None or source.version_id is None or candidate.column is None:
            return []
        column_id = await self.reader.columns.id_read_by(source, candidate.column)
        if column_id is None:
            return []
        upstream = await self._upstream((column_id, source.version_id), source.as_of)
        versions = await gathered(self.reader.versions.by_id(version_id) for version_id, _ in upstream)
        # The walk stays in the reader's version where a dataset has none of its own, as a view has none.
        return [
            version
            for version in {version.id: version for version in versions}.values()
            if (version.id, version.dataset_id) in upstream and version.id != source.version_id
        ]

    @batched
    async def _upstream(self, starts: list[Node], as_of: datetime) -> Sequence[list[tuple[int, int]]]:
        """Load (version id, dataset id) for every column upstream of a column in a version, latest version first."""
        steps = await origins.column_ancestry(self.sql, starts, as_of)
        sources = {node: step.sources for node, step in steps.items()}
        return [
            sorted({(node[1], steps[node].column.asset_id) for node in reach(start, sources)}, reverse=True)
            for start in starts
        ]
