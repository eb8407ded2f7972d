"""Gathering the failed checks, failed runs and out-of-date datasets upstream of an asset or a value."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from headwater.isolation import in_thread_if
from headwater.model.lineage.graphs import reach
from headwater.model.objects.ontology import ConflictRule, ProjectionRole
from headwater.model.objects.values import Decision
from headwater.model.records import Asset, Column
from headwater.model.trust.checks import Check, CheckStatus
from headwater.model.trust.troubles import (
    Subject,
    Trouble,
    TroubleKind,
    Trust,
    Upstream,
    UpstreamAsset,
    troubled_region,
)
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup, gathered
from headwater.reading.trust import causes
from headwater.store.lineage.ways import ways_into
from headwater.store.trust import checks, upstream

_LONG_WALK = 20_000


class Trusts(LoaderGroup):
    async def of(self, start: Asset | Column) -> Trust:
        """The trust of an asset or a column that the viewer sees."""
        if self.viewer.shared:
            return Trust(restricted=1, complete=False)
        return await self._of(
            Subject(start.asset_id, (start.id,)) if isinstance(start, Column) else Subject(start.id)
        )

    async def of_value(self, decision: Decision) -> Trust:
        """The trust of the column that a value is read from. An entered value has nothing upstream."""
        source, column = decision.winner.source, decision.winner.column
        if (projection := source.projection) is None:
            return Trust()
        is_timed = (
            projection.role is ProjectionRole.TELEMETRY or projection.conflicts is ConflictRule.MOST_RECENT
        )
        choosing = [*projection.key_columns, *filter(None, [projection.time_column] if is_timed else [])]
        read_by = partial(self.reader.columns.id_read_by, source)
        ids = await gathered(map(read_by, choosing))
        column_id = await read_by(column) if column else None
        # Where the column cannot be found, any of its dataset's may be the one.
        return await self._of(
            Subject(projection.dataset_id, (column_id,) if column_id else None, tuple(ids), True)
        )

    @batched
    async def _of(self, subjects: list[Subject]) -> Sequence[Trust]:
        start_ids = {subject.asset_id for subject in subjects}
        assets, writes = await upstream.assets(self.sql, start_ids, self.patterns)
        found = await checks.of_assets(self.sql, assets, self.patterns)
        seen = {asset_id: asset.is_seen for asset_id, asset in assets.items()}
        troubles = [
            *causes.check_troubles(found, seen, await self._inlined(found)),
            *await causes.late_troubles(self.sql, seen, writes),
            *await causes.run_troubles(self.sql, seen, self.patterns),
        ]
        load_graph, size = await self._graph(start_ids, assets, troubles)

        def answer() -> list[Trust]:
            graph = load_graph()
            visible: dict[int, list[Check]] = defaultdict(list)
            for check in found:
                visible[check.asset_id] += [check] if check.is_seen else []
            return [_trust(subject, graph, assets, visible) for subject in subjects]

        return await in_thread_if(len(subjects) * size > _LONG_WALK, answer)

    async def related_checks(self, trust: Trust) -> list[Check]:
        """The checks that failed elsewhere on data from the same columns, and are not among a trust's troubles."""
        own = {trouble.check.id for trouble in trust.troubles if trouble.check}
        return (
            [check for check in await self._related(trust.subject) if check.id not in own]
            if trust.subject
            else []
        )

    @batched
    async def _related(self, subjects: list[Subject]) -> Sequence[list[Check]]:
        if not (failing := await checks.failing(self.sql, self.patterns)):
            return [[] for _ in subjects]
        start_ids = {subject.asset_id for subject in subjects}
        assets, _ = await upstream.assets(self.sql, start_ids, self.patterns)
        troubles = [
            Trouble(TroubleKind.FAILED_CHECK, asset_id, True, check, column_ids=[column_id])
            for check, fed_by in zip(failing, await upstream.feeding(self.sql, failing), strict=True)
            for asset_id, column_id in fed_by
            if asset_id in assets
        ]
        load_graph, size = await self._graph(start_ids, assets, troubles)

        def answer() -> list[list[Check]]:
            graph = load_graph()
            bearing = (graph.bearing_on(subject, by_column_only=True) for subject in subjects)
            return [list({t.check.id: t.check for t in found if t.check}.values()) for found in bearing]

        return await in_thread_if(len(subjects) * size > _LONG_WALK, answer)

    async def _graph(
        self, start_ids: Collection[int], assets: Mapping[int, UpstreamAsset], troubles: Sequence[Trouble]
    ) -> tuple[Callable[[], Upstream], int]:
        """Fetch the ways that can carry these troubles. Return a function that builds the graph, and its size."""
        ways, aggregating = [], set()
        if region := troubled_region(assets, {trouble.asset_id for trouble in troubles}):
            ways = await ways_into(self.sql, region) + await upstream.ways_into_readers(self.sql, start_ids)
            aggregating = await upstream.aggregating(self.sql, region)
        return partial(Upstream, assets, troubles, ways, aggregating), len(assets) + len(ways)

    async def _inlined(self, found: Sequence[Check]) -> set[int]:
        ids = {check.asset_id for check in found if check.status in causes.CHECK_KINDS}
        return await upstream.inlined(self.sql, ids) if ids else set()


def _trust(
    subject: Subject,
    graph: Upstream,
    assets: Mapping[int, UpstreamAsset],
    visible: Mapping[int, list[Check]],
) -> Trust:
    bearing = list(graph.bearing_on(subject))
    passed = reach(subject.asset_id, graph.sources)
    # A test that compares several datasets is a check on each of them, and is counted once.
    statuses = {
        -check.pipeline_id if check.pipeline_id else check.id: check.status
        for asset_id in passed
        for check in visible.get(asset_id, ())
    }
    tally = Counter(statuses.values())
    hidden = {
        (trouble.kind, trouble.cause_id)
        for trouble in bearing
        if not trouble.is_seen and trouble.kind is not TroubleKind.WARNED_CHECK
    }
    return Trust(
        [trouble for trouble in bearing if trouble.is_seen],
        len(hidden),
        not any(assets[asset_id].has_blind_spot for asset_id in passed),
        tally[CheckStatus.PASSED],
        tally[CheckStatus.NOT_RUN],
        subject,
    )
