"""Bringing columns, derivations and versions into line with sightings, from the time at which those changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import orjson
from pydantic import TypeAdapter

from headwater.model.lineage.reports import SchemaField
from headwater.model.openlineage.observations import ObservationTopic, ObservedLineage
from headwater.model.openlineage.validity import (
    ColumnValidity,
    Observation,
    SchemaHistory,
    ValidityPeriod,
    before,
    lineage_periods,
    united,
)
from headwater.store.catalog import asset_writes, column_writes, curation
from headwater.store.catalog.texts import last_words_in
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations
from headwater.store.openlineage import events, observations, reported_versions, validity
from headwater.store.openlineage.observations import Since
from headwater.store.openlineage.validity import StoredSchemaHistory
from headwater.store.syncs import versions
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.binding import bind, index_columns

BEGINNING = datetime(1, 1, 2, tzinfo=UTC)

_COLUMN_TOPICS = (ObservationTopic.SCHEMA, ObservationTopic.WRITES, ObservationTopic.READS)
_LINEAGE = TypeAdapter(ObservedLineage)


@dataclass(slots=True)
class ReplayScope:
    """What may no longer follow from the sightings: by asset, the event time from which on."""

    columns: dict[int, datetime] = field(default_factory=dict)
    lineage: dict[int, datetime] = field(default_factory=dict)
    versions: dict[int, datetime] = field(default_factory=dict)
    facts: dict[ObservationTopic, set[int]] = field(default_factory=lambda: defaultdict(set))
    external_ids: dict[tuple[int, str], bool] = field(default_factory=dict)
    """Versions by their store's id, and whether their writer changed."""
    runs: set[int] = field(default_factory=set)
    reporters: dict[int, str | None] = field(default_factory=dict)
    """Who last told of each asset."""

    def sighted(self, asset_id: int, topic: ObservationTopic, at: datetime, ends: bool) -> None:
        if topic in (ObservationTopic.DESCRIPTION, ObservationTopic.TYPE):
            self.facts[topic].add(asset_id)
        if topic in _COLUMN_TOPICS:
            lower(self.columns, asset_id, at)
        if topic is ObservationTopic.SCHEMA:
            lower(self.versions, asset_id, at)
        if topic is ObservationTopic.LINEAGE or ends:
            lower(self.lineage, asset_id, at)

    async def joined(self, tx: Transaction, dataset_ids: Iterable[int]) -> None:
        """The histories of two names have become one."""
        ids = list(dataset_ids)
        self.versions |= dict.fromkeys(ids, BEGINNING)
        self.external_ids |= dict.fromkeys(await reported_versions.external_ids(tx, ids), True)
        for asset_id, first in (await observations.first_times(tx, ids)).items():
            for topic in ObservationTopic:
                self.sighted(asset_id, topic, first, False)


def lower(since: dict[int, datetime], asset_id: int, at: datetime) -> None:
    since[asset_id] = min(at, since.get(asset_id, at))


def _earliest(*several: Since) -> Since:
    since: dict[int, datetime] = {}
    for each in several:
        for asset_id, at in each.items():
            lower(since, asset_id, at)
    return since


async def replay_graph(tx: Transaction, stale: ReplayScope, now: datetime) -> tuple[set[int], list[int]]:
    """Under the graph lock that gave `now`. Returns the datasets whose columns changed, and new derivations."""
    for topic, asset_ids in stale.facts.items():
        await observations.describe(tx, asset_ids, topic)
    reshaped = await _replay_columns(tx, stale.columns, now) if stale.columns else set()
    opened = await _replay_lineage(tx, stale, now) if stale.lineage else []
    if changed := _earliest(stale.lineage, {each: stale.columns[each] for each in reshaped}):
        await validity.fit_column_edges(tx, changed)
        await refresh_markings(tx, list(changed))
    return reshaped, opened


async def replay_versions(tx: Transaction, stale: ReplayScope) -> None:
    """After `replay_graph`, whose derivations they are pinned to."""
    if named := [(*key, rewritten) for key, rewritten in stale.external_ids.items()]:
        for dataset_id, at in await reported_versions.settle_external(tx, named):
            lower(stale.versions, dataset_id, at)
    if stale.versions:
        await reported_versions.put_in_order(tx, stale.versions)
    if (since := _earliest(stale.versions, stale.lineage)) or stale.runs:
        await reported_versions.pin(tx, await reported_versions.resolve_reads(tx, since, stale.runs))


async def _replay_columns(tx: Transaction, since: Since, now: datetime) -> set[int]:
    seen = await observations.from_then_on(tx, since, _COLUMN_TOPICS)
    bodies = await events.contents(tx, {s.digest for each in seen for s in each if s.digest})
    listed = {
        digest: [SchemaField(f) if isinstance(f, str) else SchemaField(*f) for f in orjson.loads(body)]
        for digest, body in bodies.items()
    }
    lives: dict[tuple[int, str], ColumnValidity] = {}
    states = []
    for asset_id, stored, sighted in zip(
        since, await validity.schema_histories(tx, since), seen, strict=True
    ):
        shape = _shape(stored, since[asset_id], sighted, listed)
        lives |= {(asset_id, n): life for n, life in shape.columns.items() if life != stored.columns.get(n)}
        if (shape.known, shape.dropped_at) != (stored.columns_known, stored.dropped_at):
            states.append((asset_id, shape.known, shape.dropped_at))
    if states:
        await validity.save_datasets(tx, states)
    if dropped := {asset_id: at for asset_id, _, at in states if at}:
        await derivations.close(tx, await validity.outlived(tx, dropped), now)
    if lives:
        await validity.save_columns(tx, lives, now)
        await column_writes.follow_drops(tx, {asset_id for asset_id, _ in lives}, now)
    return {asset_id for asset_id, _ in lives} | {state[0] for state in states}


def _shape(
    stored: StoredSchemaHistory,
    since: datetime,
    sighted: Sequence[Observation],
    listed: Mapping[str, list[SchemaField]],
) -> SchemaHistory:
    """What syncs and imports found takes its place among the sightings, at the time when they found it."""
    columns = {name: replace(life, spans=before(life.spans, since)) for name, life in stored.columns.items()}
    declared, schema_at = stored.declared_at, stored.schema_at
    ended = stored.schema_ended
    dropped_elsewhere = declared is not None and stored.dropped_at == declared
    if declared and declared < since and (schema_at is None or schema_at < declared):
        schema_at, ended = declared, dropped_elsewhere
    revived = schema_at and stored.written_at and stored.written_at >= schema_at
    shape = SchemaHistory(
        columns, schema_at is not None and not ended, schema_at if ended and not revived else None
    )

    steps = [(each.at, each.topic, listed[each.digest] if each.digest else None) for each in sighted]
    if declared and declared >= since:
        held = [(name, life) for name, life in stored.columns.items() if _exists(life, declared)]
        held.sort(key=lambda pair: (pair[1].position is None, pair[1].position or 0))
        fields = [SchemaField(name, life.data_type) for name, life in held]
        steps.append((declared, ObservationTopic.SCHEMA, None if dropped_elsewhere else fields))
    for name in stored.foreign:
        life = stored.columns[name]
        if life.alive and life.spans[-1][0] >= since and not (declared and life.spans[-1][0] <= declared):
            steps.append((life.spans[-1][0], ObservationTopic.WRITES, [SchemaField(name)]))
    for step in sorted(steps, key=lambda step: step[0]):
        shape.see(*step)
    if declared:
        for name in stored.foreign:
            earlier = [(a, b or declared) for a, b in before(stored.columns[name].spans, declared)]
            columns[name].spans = united([*columns[name].spans, *earlier])
    return shape


def _exists(life: ColumnValidity, at: datetime) -> bool:
    return any(since <= at and (until is None or at < until) for since, until in life.spans)


async def _replay_lineage(tx: Transaction, stale: ReplayScope, now: datetime) -> list[int]:
    """Stored derivations are used again where they can be, so that their ids and their pins last."""
    since = stale.lineage
    seen = await observations.from_then_on(tx, since, [ObservationTopic.LINEAGE])
    changed, spare_ids, new = [], [], []
    for target_id, stored, sighted in zip(since, await validity.periods(tx, since), seen, strict=True):
        start, carried = since[target_id], []
        spare: dict[str, list[int | None]] = defaultdict(list)
        for each in stored:
            if each.valid_from >= start:
                spare[each.digest].append(each.derivation_id)
            else:
                last_seen = each.last_seen_at if each.last_seen_at and each.last_seen_at < start else None
                carried.append(replace(each, valid_to=None, last_seen_at=last_seen))
        was = {each.derivation_id: each for each in stored}
        for period in lineage_periods(carried, sighted):
            if period.derivation_id is None and spare[period.digest]:
                period.derivation_id = spare[period.digest].pop(0)
            if period.derivation_id is None:
                new.append((period, stale.reporters.get(target_id)))
            elif period != was[period.derivation_id]:
                changed.append(period)
        spare_ids += [each for ids in spare.values() for each in ids if each]
    if changed:
        await validity.retime(tx, changed)
    unpinned = await validity.erase(tx, spare_ids) if spare_ids else []
    opened = await _open(tx, new, now) if new else []
    if unpinned:
        await versions.pin(tx, unpinned)
    return opened


async def _open(
    tx: Transaction, new: Sequence[tuple[ValidityPeriod, str | None]], now: datetime
) -> list[int]:
    bodies = await events.contents(tx, {period.digest for period, _ in new})
    told = {digest: _LINEAGE.validate_json(body) for digest, body in bodies.items()}
    plain = [each.derivation for each in told.values()]
    names = {name for each in plain for name in (each.target, *each.inputs, each.pipeline or each.target)}
    assets = await asset_writes.ensure(tx, names.union(*(each.mentions for each in told.values())))

    # Every column that ever existed is stored by now, so a missing one starts out dropped.
    flows = [(assets[each.target].id, flow) for each in plain for flow in each.columns]
    named = {(assets[flow.source].id, flow.source_column) for _, flow in flows}
    named |= {(target_id, flow.target_column) for target_id, flow in flows if flow.target_column}
    indexes = await index_columns(tx, (asset_id for asset_id, _ in named))
    if missing := sorted(key for key in named if not indexes[key[0]].find(key[1])):
        await validity.save_columns(tx, dict.fromkeys(missing, ColumnValidity()), now)

    bound = {
        digest: replace(
            each, mentions=tuple({*each.mentions, *(assets[n].id for n in told[digest].mentions)})
        )
        for digest, each in zip(told, await bind(tx, plain, assets, now), strict=True)
    }
    periods = [replace(bound[period.digest], period=period, by=by) for period, by in new]
    ids = await derivations.insert(tx, [(each, None) for each in periods], now, None)
    for derivation_id, each in zip(ids, periods, strict=True):
        if texts := [problem.message for problem in each.derivation.problems]:
            words = await last_words_in(tx, [each.derivation.sql or "", *texts])
            await curation.mention(tx, [derivation_id], words)
    return ids
