"""Whether versions lag behind their inputs, and which inputs they cite no version of."""

from collections.abc import Collection, Sequence
from datetime import datetime

from headwater.model.catalog.health import Finding, FindingKind
from headwater.model.records import PRESENT, Asset
from headwater.model.syncs.freshness import Reason, out_of_date_reasons
from headwater.reading.batching import batched
from headwater.reading.lineage.origins import ColumnSet
from headwater.reading.loader_group import LoaderGroup, gathered
from headwater.reading.syncs.versions import VersionGraph
from headwater.store.db.database import Sql
from headwater.store.syncs import freshness


async def reasons_of(sql: Sql, version_ids: Sequence[int], patterns: list[str] | None) -> list[list[Reason]]:
    comparisons, hidden_ids = await freshness.compare(sql, version_ids, patterns)
    reasons = out_of_date_reasons(comparisons)
    # Hidden ones come last, and once for each kind, so that their order and number tell nothing.
    return [
        [reason for reason in reasons[version_id] if reason.dataset_id not in hidden_ids]
        + sorted(
            {Reason(reason.kind, None) for reason in reasons[version_id] if reason.dataset_id in hidden_ids}
        )
        for version_id in version_ids
    ]


async def out_of_date_findings(sql: Sql, patterns: list[str] | None) -> list[Finding]:
    """Find the datasets that the viewer sees and whose latest version is out of date."""
    latest = await freshness.latest_derived(sql, patterns)
    found = await reasons_of(sql, list(latest.values()), patterns)
    return [
        Finding(
            FindingKind.OUT_OF_DATE,
            dataset_id,
            sorted({reason.dataset_id for reason in reasons if reason.dataset_id}),
            since=min((reason.changed_at for reason in reasons if reason.changed_at), default=None),
        )
        for dataset_id, reasons in zip(latest, found, strict=True)
        if reasons
    ]


class Freshness(LoaderGroup):
    """The ids that these loaders take must be of versions that the viewer sees."""

    @batched
    async def reasons(self, version_ids: list[int]) -> Sequence[list[Reason]]:
        return await reasons_of(self.sql, version_ids, self.patterns)

    async def is_out_of_date(self, version_id: int) -> bool:
        return bool(await self.reasons(version_id))

    @batched
    async def confirmed_at(self, version_ids: list[int]) -> Sequence[datetime | None]:
        return await freshness.confirmed_at(self.sql, version_ids)

    async def misses_versions(self, graph: VersionGraph) -> bool:
        return graph.truncated or any(has_versions for _, has_versions in await self._left_out(graph))

    async def is_complete(self, graph: VersionGraph) -> bool:
        return not (graph.truncated or await self._left_out(graph))

    async def unversioned_inputs(self, graph: VersionGraph) -> list[Asset]:
        return await self._datasets({dataset_id for dataset_id, _ in await self._left_out(graph)})

    async def unversioned_on_the_way(self, origins: ColumnSet) -> list[Asset]:
        version_ids = list({version_id for _, version_id in origins.passed})
        found = await gathered(self._unversioned(version_id, origins.as_of) for version_id in version_ids)
        return await self._datasets(
            {
                dataset_id
                for version_id, inputs in zip(version_ids, found, strict=True)
                for dataset_id, _ in inputs
                if (dataset_id, version_id) in origins.passed
            }
        )

    async def _left_out(self, graph: VersionGraph) -> list[tuple[int, bool]]:
        reached = (*(node.version for node in graph.nodes), *graph.hidden)
        found = await gathered(self._unversioned(version.id, PRESENT) for version in reached)
        return [left_out for inputs in found for left_out in inputs]

    async def _datasets(self, ids: Collection[int]) -> list[Asset]:
        return sorted(
            await gathered(map(self.reader.assets.by_id, ids)), key=lambda dataset: dataset.identity
        )

    @batched
    async def _unversioned(self, version_ids: list[int], as_of: datetime) -> Sequence[list[tuple[int, bool]]]:
        return await freshness.unversioned_inputs(self.sql, version_ids, as_of)
