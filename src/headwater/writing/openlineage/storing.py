"""Storing a batch of events in one transaction. The number of statements does not grow with the batch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.openlineage.events import Event
from headwater.model.openlineage.observations import ObservationTopic, ReporterObservations
from headwater.model.paging import from_ticks
from headwater.model.records import Asset
from headwater.settings import Settings
from headwater.store.catalog import asset_writes
from headwater.store.db import locks
from headwater.store.db.database import Database, Transaction
from headwater.store.openlineage import events as stored_events
from headwater.store.openlineage import labels, observations, reported_versions
from headwater.store.openlineage.events import ReportedRun
from headwater.store.openlineage.observations import StoredObservation
from headwater.store.openlineage.reported_versions import StoredUse
from headwater.store.syncs import versions
from headwater.writing.lineage.reanalysis import analyze_again
from headwater.writing.lineage.recording import authorize
from headwater.writing.openlineage.joining import Assets, join_paths, join_reported
from headwater.writing.openlineage.replay import ReplayScope, lower, replay_graph, replay_versions
from headwater.writing.openlineage.reporter_updates import ReporterUpdate, reporter_updates


def named_in(event: Event) -> tuple[set[AssetName], set[AssetName]]:
    """Return the assets that an event writes or describes, and those that it reads."""
    facts = event.content.facts
    written = {facts.job, *(facts.entries or ())}
    for dataset in facts.outputs:
        written.update((dataset.name, dataset.previous_name, *dataset.symlinks))
    for dataset in facts.inputs:
        said = dataset.dataset_type, dataset.description, dataset.tags, dataset.owners, dataset.checks
        if (
            dataset.schema
            or dataset.symlinks
            or any(label is not None for label in (*said, dataset.column_descriptions))
        ):
            written.update((dataset.name, *dataset.symlinks))
    stated = [
        *(facts.entries or {}).values(),
        *(dataset.inputs for dataset in facts.outputs if dataset.inputs),
    ]
    read = {dataset.name for dataset in facts.inputs}.union(*(inputs.assets for inputs in stated))
    return {name for name in written if name}, read


def asserted_in(observed: Iterable[ReporterObservations]) -> tuple[dict[str, bytes], set[AssetName]]:
    """Return the values that some reporters assert, by digest, and the assets that they name."""
    bodies: dict[str, bytes] = {}
    names: set[AssetName] = set()
    for assertions in {
        id(assertions): assertions for own in observed for assertions in own.assertions
    }.values():
        bodies |= assertions.bodies
        names.update(
            assertions.reads, assertions.writes, (assertion.asset for assertion in assertions.results)
        )
    return bodies, names


async def store_events(
    database: Database,
    settings: Settings,
    events: Sequence[tuple[Event, Viewer]],
    deadline: float | None = None,
) -> list[bool]:
    """Store all the events in one transaction, and return for each whether it was new."""
    firsts = {event.hash: (event, viewer) for event, viewer in reversed(events)}

    async def store() -> set[str]:
        async with stored_events.batch_transaction(database) as tx:
            hashes = await stored_events.add(tx, [(event, viewer.name) for event, viewer in firsts.values()])
            if hashes:
                new = [firsts[event_hash] for event_hash in sorted(hashes)]
                await _store(
                    tx,
                    settings,
                    await reporter_updates(tx, new, settings.sql_seconds, settings.sql_memory_bytes),
                )
            return hashes

    hashes = await database.attempts.run(store, deadline)
    return [event.hash in hashes and firsts[event.hash][0] is event for event, _ in events]


async def _store(tx: Transaction, settings: Settings, updates: Mapping[str, ReporterUpdate]) -> None:
    """Check the senders' grants, save the observations and runs of new events, and replay what they affect."""
    contents = {event.content.digest: event for update in updates.values() for event in update.events}
    bodies = {digest: event.content.body for digest, event in contents.items()}
    named = {digest: named_in(event) for digest, event in contents.items()}
    names = {name for written, read in named.values() for name in written | read}
    values, asserted = asserted_in(
        own for update in updates.values() for own in (update.before, update.after)
    )
    bodies, names = bodies | values, names | asserted
    await stored_events.add_contents(tx, bodies)

    now = await locks.lock_graph(tx)
    assets: Assets = await asset_writes.ensure(tx, sorted(names))
    senders: dict[str, Viewer] = {}
    for update in updates.values():
        for event, viewer in zip(update.events, update.viewers, strict=True):
            senders[event.content.digest] = viewer
            if not viewer.admin:
                written, read = named[event.content.digest]
                found_in_sql = update.after.assertions[-1].reads if update.state else _new_reads(update)
                authorize(viewer, Right.INGEST, written, read | found_in_sql, assets)
    reshaped, assets = await join_reported(tx, updates.values(), assets, now)
    by_name = {name: senders[digest] for digest, (written, read) in named.items() for name in written | read}
    if joined := await join_paths(
        tx, by_name, {name for written, _ in named.values() for name in written}, now
    ):
        reshaped, assets = reshaped | joined, await asset_writes.find(tx, assets)

    scope = ReplayScope()
    await _save_observations(tx, updates, assets, scope)
    await _save_runs(tx, updates, assets, scope)
    opened: list[int] = []
    if scope.facts or scope.columns or scope.lineage:
        await stored_events.plan_freely(tx)
        changed, opened = await replay_graph(tx, scope, now)
        reshaped |= changed
        await stored_events.plan_for_lookups(tx)
    await replay_versions(tx, scope)
    if opened or reshaped:
        await stored_events.plan_freely(tx)
        await versions.learn_lineage(tx, opened, [])
        await analyze_again(tx, now, settings, reshaped)


def _new_reads(update: ReporterUpdate) -> set[AssetName]:
    """Return the datasets that the reporter reads after its new events and did not read before."""
    earlier = {name for assertions in update.before.assertions for name in assertions.reads}
    return {name for assertions in update.after.assertions for name in assertions.reads} - earlier


def stored_observations(
    observed: ReporterObservations, reporter: str, assets: Assets
) -> set[StoredObservation]:
    return {
        StoredObservation(
            assets[asset].id, from_ticks(at), assets[job].id if job else None, rank, topic, digest, reporter
        )
        for at, (asset, topic, rank, digest, job) in observed.observations
    }


async def _save_observations(
    tx: Transaction, updates: Mapping[str, ReporterUpdate], assets: Assets, scope: ReplayScope
) -> None:
    """Store the difference between each reporter's old and new observations, and add what it affects to `scope`."""
    withdrawn: list[StoredObservation] = []
    new: list[StoredObservation] = []
    for reporter, update in updates.items():
        before, after = (
            stored_observations(observed, reporter, assets) for observed in (update.before, update.after)
        )
        withdrawn += before - after
        new += after - before
    if withdrawn:
        await observations.remove(tx, withdrawn)
    effective = await observations.add(tx, new) if new else []
    await labels.save_results(tx, withdrawn, new)
    if dropped := {asset.id: asset for asset in assets.values() if asset.dropped_at}:
        effective += [observation for observation in new if observation.asset_id in dropped]
        if returned := set(_returned_jobs(new, dropped)):
            await asset_writes.revive(tx, returned)
    for observation in (*withdrawn, *effective):
        scope.observed(
            observation.asset_id,
            observation.topic,
            observation.at,
            observation.topic is ObservationTopic.SCHEMA and not observation.digest,
        )
        scope.reporters[observation.asset_id] = updates[observation.reporter].viewers[-1].name


def _returned_jobs(new: Iterable[StoredObservation], dropped: Mapping[int, Asset]) -> Iterator[int]:
    """Yield the ids of dropped pipelines that were observed after their drop."""
    for observation in new:
        job = dropped.get(observation.pipeline_id or 0)
        if job and job.kind is AssetKind.PIPELINE and job.dropped_at and job.dropped_at < observation.at:
            yield job.id


def stored_uses(observed: ReporterObservations, run_id: int, assets: Assets) -> list[StoredUse]:
    """Return a run's reads and writes. Uses of one dataset under two names are merged."""
    uses: dict[tuple[bool, int], StoredUse] = {}
    for (dataset, output, version, row_count, written), at, created, lineage in observed.uses:
        times = (None if ticks is None else from_ticks(ticks) for ticks in (at, created))
        use = StoredUse(
            run_id, output, assets[dataset].id, next(times), next(times), version, row_count, lineage, written
        )
        if twin := uses.get((output, use.dataset_id)):
            both = ([value for value in pair if value is not None] for pair in zip(twin, use, strict=True))
            # One for each field: the version dates from the earlier write, and otherwise the greater value wins.
            picks = (max, max, max, max, min, max, max, max, max)
            use = StoredUse._make(
                pick(values, default=None) for pick, values in zip(picks, both, strict=True)
            )
        uses[output, use.dataset_id] = use
    return list(uses.values())


async def _save_runs(
    tx: Transaction, updates: Mapping[str, ReporterUpdate], assets: Assets, scope: ReplayScope
) -> None:
    """Store the runs and the changes in their reads and writes, and add what those affect to `scope`."""
    runs = [
        ReportedRun(reporter, assets[job].id, update.events[0].run_id or "", update.state)
        for reporter, update in updates.items()
        if update.state and (job := update.events[0].content.facts.job)
    ]
    before: list[StoredUse] = []
    after: list[StoredUse] = []
    for reporter, run_id in (await stored_events.save_runs(tx, runs) if runs else {}).items():
        before += stored_uses(updates[reporter].before, run_id, assets)
        after += stored_uses(updates[reporter].after, run_id, assets)
    await save_use_changes(tx, before, after, scope)


async def save_use_changes(
    tx: Transaction, before: Iterable[StoredUse], after: Iterable[StoredUse], scope: ReplayScope
) -> None:
    """Store how some runs' reads and writes have changed, and add what that affects to `scope`."""
    olds, news = ({use[:3]: use for use in uses} for uses in (before, after))
    gone: list[StoredUse] = []
    changed: list[StoredUse] = []
    for key in olds | news:
        old, new = olds.get(key), news.get(key)
        if old == new:
            continue
        if old and (new is None or (old.created_at and not new.created_at)):
            gone.append(old)
        changed += [new] if new else []
        for use in filter(None, (old, new)):
            _note_use(use, scope)
    if gone:
        await reported_versions.forget_uses(tx, gone)
    if changed:
        await reported_versions.save_uses(tx, changed)


def _note_use(use: StoredUse, scope: ReplayScope) -> None:
    scope.runs.add(use.run_id)
    if use.created_at:
        lower(scope.versions, use.dataset_id, use.created_at)
    if use.external_id and use.at:
        key = use.dataset_id, use.external_id
        scope.external_ids[key] = use.output or scope.external_ids.get(key, False)
