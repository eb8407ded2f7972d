"""Recomputing columns, derivations and versions from observations, from the time at which those changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import orjson
from pydantic import TypeAdapter

from headwater.model.lineage.reports import SchemaField
from headwater.model.openlineage.observations import (
    COLUMN_TOPICS,
    LABEL_TOPICS,
    ObservationTopic,
    ObservedLineage,
)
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
from headwater.writing.openlineage.column_types import replay_types
from headwater.writing.openlineage.labelling import relabel

BEGINNING = datetime(1, 1, 2, tzinfo=UTC)

_LINEAGE = TypeAdapter(ObservedLineage)


@dataclass(slots=True)
class ReplayScope:
    """What must be recomputed because observations or runs changed.

    `columns`, `lineage` and `versions` map an asset's id to the event time from which to replay.
    """

    columns: dict[int, datetime] = field(default_factory=dict)
    lineage: dict[int, datetime] = field(default_factory=dict)
    versions: dict[int, datetime] = field(default_factory=dict)
    facts: dict[ObservationTopic, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The ids of the assets whose labels, such as the description or the owners, may have changed, by topic."""
    external_ids: dict[tuple[int, str], bool] = field(default_factory=dict)
    """For each affected (dataset id, external id of a version), whether the version's writer changed."""
    runs: set[int] = field(default_factory=set)
    """The ids of the runs whose reads or writes changed."""
    reporters: dict[int, str | None] = field(default_factory=dict)
    """The name of the sender who last reported each asset. New derivations are credited to them."""

    def observed(self, asset_id: int, topic: ObservationTopic, at: datetime, ends: bool) -> None:
        """Add what a new or withdrawn observation affects. `ends` says that it drops the dataset."""
        if topic in LABEL_TOPICS:
            self.facts[topic].add(asset_id)
        if topic in COLUMN_TOPICS:
            lower(self.columns, asset_id, at)
        if topic in (ObservationTopic.SCHEMA, ObservationTopic.LISTS):
            lower(self.versions, asset_id, at)
        if topic is ObservationTopic.LINEAGE or ends:
            lower(self.lineage, asset_id, at)

    async def all_versions(self, tx: Transaction, dataset_ids: Sequence[int]) -> None:
        """Add every version of these datasets."""
        self.versions |= dict.fromkeys(dataset_ids, BEGINNING)
        self.external_ids |= dict.fromkeys(await reported_versions.external_ids(tx, dataset_ids), True)

    async def joined(self, tx: Transaction, dataset_ids: Iterable[int]) -> None:
        """Add the whole history of datasets that have each just been joined with another."""
        ids = list(dataset_ids)
        await self.all_versions(tx, ids)
        for asset_id, first in (await observations.first_times(tx, ids)).items():
            for topic in ObservationTopic:
                self.observed(asset_id, topic, first, False)


def lower(since: dict[int, datetime], asset_id: int, at: datetime) -> None:
    """Move an asset's time in `since` back to `at`, unless it is earlier already."""
    since[asset_id] = min(at, since.get(asset_id, at))


def _earliest(*several: Since) -> Since:
    since: dict[int, datetime] = {}
    for times in several:
        for asset_id, at in times.items():
            lower(since, asset_id, at)
    return since


async def replay_graph(tx: Transaction, scope: ReplayScope, now: datetime) -> tuple[set[int], list[int]]:
    """Recompute the descriptions, types, columns and derivations in `scope`, under the graph lock that gave `now`.

    Returns the ids of the datasets whose columns changed, and the ids of the new derivations.
    """
    await relabel(tx, scope.facts)
    reshaped = await _replay_columns(tx, scope.columns, now) if scope.columns else set()
    opened = await _replay_lineage(tx, scope, now) if scope.lineage else []
    if changed := _earliest(scope.lineage, {asset_id: scope.columns[asset_id] for asset_id in reshaped}):
        await validity.fit_column_edges(tx, changed)
        await refresh_markings(tx, list(changed))
    return reshaped, opened


async def replay_versions(tx: Transaction, scope: ReplayScope) -> None:
    """Renumber the versions in `scope`, and work out again what each was made from.

    Call it after `replay_graph`, since versions are pinned to the derivations that it stores.
    """
    if named := [(*key, rewritten) for key, rewritten in scope.external_ids.items()]:
        for dataset_id, at in await reported_versions.settle_external(tx, named):
            lower(scope.versions, dataset_id, at)
    if scope.versions:
        await reported_versions.put_in_order(tx, scope.versions)
        await reported_versions.count_rows(tx, scope.versions)
    if (since := _earliest(scope.versions, scope.lineage)) or scope.runs:
        await reported_versions.pin(tx, await reported_versions.resolve_reads(tx, since, scope.runs))


async def _replay_columns(tx: Transaction, since: Since, now: datetime) -> set[int]:
    """Recompute the columns of these datasets, and return the ids of those that changed."""
    seen = await observations.from_then_on(tx, since, COLUMN_TOPICS)
    bodies = await events.contents(
        tx, {observation.digest for observed in seen for observation in observed if observation.digest}
    )
    listed = {
        digest: [
            SchemaField(entry) if isinstance(entry, str) else SchemaField(*entry)
            for entry in orjson.loads(body)
        ]
        for digest, body in bodies.items()
    }
    cleared = {
        asset_id
        for asset_id, observed in zip(since, seen, strict=True)
        if any(observation.topic is ObservationTopic.CLEARS for observation in observed)
    }
    unused = cleared - await validity.in_use(tx, cleared) if cleared else set()
    changed_columns: dict[tuple[int, str], ColumnValidity] = {}
    states = []
    for asset_id, stored, observed in zip(
        since, await validity.schema_histories(tx, since), seen, strict=True
    ):
        history = _replayed_history(stored, since[asset_id], observed, listed, asset_id not in unused)
        changed_columns |= {
            (asset_id, name): column
            for name, column in history.columns.items()
            if column != stored.columns.get(name)
        }
        if (history.known, history.dropped_at) != (stored.columns_known, stored.dropped_at):
            states.append((asset_id, history.known, history.dropped_at))
    if states:
        await validity.save_datasets(tx, states)
    if dropped := {asset_id: at for asset_id, _, at in states if at}:
        await derivations.close(tx, await validity.outlived(tx, dropped), now)
    if changed_columns:
        await validity.save_columns(tx, changed_columns, now)
        await column_writes.follow_drops(tx, {asset_id for asset_id, _ in changed_columns}, now)
    await replay_types(tx, since, seen, listed)
    return {asset_id for asset_id, _ in changed_columns} | {state[0] for state in states}


def _replayed_history(
    stored: StoredSchemaHistory,
    since: datetime,
    observed: Sequence[Observation],
    listed: Mapping[str, list[SchemaField]],
    in_use: bool,
) -> SchemaHistory:
    """Return a dataset's schema history: as stored before `since`, and replayed from then on.

    Columns that syncs and imports found count as observations too, at the time when they were found.
    """
    columns = {
        name: replace(column, spans=before(column.spans, since)) for name, column in stored.columns.items()
    }
    declared, schema_at = stored.declared_at, stored.schema_at
    ended, withdrawn = stored.schema_ended, stored.schema_withdrawn
    dropped_elsewhere = declared is not None and stored.dropped_at == declared
    if declared and declared < since and (schema_at is None or schema_at < declared):
        schema_at, ended, withdrawn = declared, dropped_elsewhere, False
    revived = schema_at and stored.written_at and stored.written_at >= schema_at
    history = SchemaHistory(
        columns,
        schema_at is not None and not ended and not withdrawn,
        schema_at if ended and not revived else None,
        in_use,
    )

    steps = [
        (observation.at, observation.topic, listed[observation.digest] if observation.digest else None)
        for observation in observed
    ]
    if declared and declared >= since:
        held = [(name, column) for name, column in stored.columns.items() if _exists(column, declared)]
        held.sort(key=lambda pair: (pair[1].position is None, pair[1].position or 0))
        fields = [SchemaField(name, column.data_type) for name, column in held]
        steps.append((declared, ObservationTopic.SCHEMA, None if dropped_elsewhere else fields))
    for name in stored.foreign:
        column = stored.columns[name]
        if (
            column.spans
            and column.spans[-1][0] >= since
            and not (declared and column.spans[-1][0] <= declared)
        ):
            steps.append((column.spans[-1][0], ObservationTopic.WRITES, [SchemaField(name)]))
    for step in sorted(steps, key=lambda step: step[0]):
        history.see(*step)
    if declared:
        for name in stored.foreign:
            earlier = [
                (start, end or declared) for start, end in before(stored.columns[name].spans, declared)
            ]
            columns[name].spans = united([*columns[name].spans, *earlier])
    return history


def _exists(column: ColumnValidity, at: datetime) -> bool:
    return any(since <= at and (until is None or at < until) for since, until in column.spans)


async def _replay_lineage(tx: Transaction, scope: ReplayScope, now: datetime) -> list[int]:
    """Recompute the derivations of the targets in `scope`, and return the ids of the new ones.

    Stored derivations are reused where possible, so that their ids and the versions pinned to them last.
    """
    since = scope.lineage
    seen = await observations.from_then_on(tx, since, [ObservationTopic.LINEAGE])
    changed, spare_ids, new = [], [], []
    for target_id, stored, observed in zip(since, await validity.periods(tx, since), seen, strict=True):
        start, carried = since[target_id], []
        spare: dict[str, list[int | None]] = defaultdict(list)
        for period in stored:
            if period.valid_from >= start:
                spare[period.digest].append(period.derivation_id)
            else:
                last_seen = (
                    period.last_seen_at if period.last_seen_at and period.last_seen_at < start else None
                )
                carried.append(replace(period, valid_to=None, last_seen_at=last_seen))
        was = {period.derivation_id: period for period in stored}
        for period in lineage_periods(carried, observed):
            if period.derivation_id is None and spare[period.digest]:
                period.derivation_id = spare[period.digest].pop(0)
            if period.derivation_id is None:
                new.append((period, scope.reporters.get(target_id)))
            elif period != was[period.derivation_id]:
                changed.append(period)
        spare_ids += [derivation_id for ids in spare.values() for derivation_id in ids if derivation_id]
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
    """Store a derivation for each (period, sender's name), and return their ids."""
    bodies = await events.contents(tx, {period.digest for period, _ in new})
    observed = {digest: _LINEAGE.validate_json(body) for digest, body in bodies.items()}
    unbound = [lineage.derivation for lineage in observed.values()]
    names = {
        name
        for derivation in unbound
        for name in (derivation.target, *derivation.inputs, derivation.pipeline or derivation.target)
    } | {mention.dataset for derivation in unbound for mention in derivation.references}
    assets = await asset_writes.ensure(tx, names.union(*(lineage.mentions for lineage in observed.values())))

    # Every column that ever existed is stored by now, so a missing one starts out dropped.
    flows = [(assets[derivation.target].id, flow) for derivation in unbound for flow in derivation.columns]
    named = {(assets[flow.source].id, flow.source_column) for _, flow in flows}
    named |= {(target_id, flow.target_column) for target_id, flow in flows if flow.target_column}
    indexes = await index_columns(tx, (asset_id for asset_id, _ in named))
    if missing := sorted(key for key in named if not indexes[key[0]].find(key[1])):
        await validity.save_columns(tx, dict.fromkeys(missing, ColumnValidity()), now)

    bound = {
        digest: replace(
            bound_derivation,
            mentions=tuple(
                {*bound_derivation.mentions, *(assets[name].id for name in observed[digest].mentions)}
            ),
        )
        for digest, bound_derivation in zip(observed, await bind(tx, unbound, assets, now), strict=True)
    }
    periods = [replace(bound[period.digest], period=period, by=by) for period, by in new]
    ids = await derivations.insert(tx, [(dated, None) for dated in periods], now, None)
    by_texts: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for derivation_id, dated in zip(ids, periods, strict=True):
        if texts := [problem.message for problem in dated.derivation.problems]:
            by_texts[dated.derivation.sql or "", *texts].append(derivation_id)
    for shared, sharing in by_texts.items():
        await curation.mention(tx, sharing, await last_words_in(tx, list(shared)))
    return ids
