"""Storing a batch of events in one transaction, in a number of statements that its size does not change."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from headwater.model.access.viewers import Requester, Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.errors import ForbiddenError
from headwater.model.openlineage.events import Event
from headwater.model.openlineage.observations import ObservationTopic, ReporterObservations
from headwater.model.paging import from_ticks
from headwater.model.records import Asset
from headwater.settings import Settings
from headwater.store.access import tokens
from headwater.store.catalog import asset_writes
from headwater.store.db import locks
from headwater.store.db.database import Database, Transaction
from headwater.store.openlineage import events as stored_events
from headwater.store.openlineage import observations, reported_versions
from headwater.store.openlineage.events import ReportedRun
from headwater.store.openlineage.observations import StoredObservation
from headwater.store.openlineage.reported_versions import StoredUse
from headwater.store.syncs import versions
from headwater.writing.catalog.aliases import join
from headwater.writing.lineage.reanalysis import analyze_again
from headwater.writing.lineage.recording import authorize
from headwater.writing.openlineage.replay import ReplayScope, lower, replay_graph, replay_versions
from headwater.writing.openlineage.reporter_updates import ReporterUpdate, reporter_updates

Assets = Mapping[AssetName, Asset]

_log = logging.getLogger("headwater")


def named_in(event: Event) -> tuple[set[AssetName], set[AssetName]]:
    """The assets that an event writes or describes, and those that it reads."""
    told = event.content.told
    written = {told.job, *(told.entries or ())}
    for each in told.outputs:
        written.update((each.name, each.previous_name, *each.symlinks))
    for each in told.inputs:
        if each.schema or each.symlinks or each.dataset_type or each.description is not None:
            written.update((each.name, *each.symlinks))
    stated = [*(told.entries or {}).values(), *(each.inputs for each in told.outputs if each.inputs)]
    read = {each.name for each in told.inputs}.union(*(each.assets for each in stated))
    return {name for name in written if name}, read


async def store_events(
    database: Database,
    settings: Settings,
    events: Sequence[tuple[Event, Viewer]],
    deadline: float | None = None,
) -> list[bool]:
    """All or none. Tells of each event whether it was new."""
    firsts = {event.hash: (event, viewer) for event, viewer in reversed(events)}

    async def store() -> set[str]:
        async with stored_events.batch_transaction(database) as tx:
            hashes = await stored_events.add(tx, [(event, viewer.name) for event, viewer in firsts.values()])
            if hashes:
                new = [firsts[each] for each in sorted(hashes)]
                await _store(
                    tx,
                    settings,
                    await reporter_updates(tx, new, settings.sql_seconds, settings.sql_memory_bytes),
                )
            return hashes

    hashes = await database.attempts.run(store, deadline)
    return [event.hash in hashes and firsts[event.hash][0] is event for event, _ in events]


async def _store(tx: Transaction, settings: Settings, revisions: Mapping[str, ReporterUpdate]) -> None:
    contents = {e.content.digest: e for each in revisions.values() for e in each.events}
    bodies = {digest: event.content.body for digest, event in contents.items()}
    named = {digest: named_in(event) for digest, event in contents.items()}
    names = {name for written, read in named.values() for name in written | read}
    accounts = {
        id(a): a for each in revisions.values() for a in (*each.before.accounts, *each.after.accounts)
    }
    for account in accounts.values():
        bodies |= account.bodies
        names.update(account.reads, account.writes, (claim.asset for claim in account.results))
    await stored_events.add_contents(tx, bodies)

    now = await locks.lock_graph(tx)
    assets: Assets = await asset_writes.ensure(tx, sorted(names))
    for revision in revisions.values():
        for event, viewer in zip(revision.events, revision.viewers, strict=True):
            if not viewer.admin:
                written, read = named[event.content.digest]
                found_in_sql = revision.after.accounts[-1].reads if revision.state else _reads(revision)
                authorize(viewer, Right.INGEST, written, read | found_in_sql, assets)
    reshaped, assets = await _join(tx, revisions.values(), assets, now)

    stale = ReplayScope()
    await _sight(tx, revisions, assets, stale)
    await _save_runs(tx, revisions, assets, stale)
    opened: list[int] = []
    if stale.facts or stale.columns or stale.lineage:
        await stored_events.plan_freely(tx)
        changed, opened = await replay_graph(tx, stale, now)
        reshaped |= changed
        await stored_events.plan_for_lookups(tx)
    await replay_versions(tx, stale)
    if opened or reshaped:
        await stored_events.plan_freely(tx)
        await versions.learn_lineage(tx, opened, [])
        await analyze_again(tx, now, settings, reshaped)


def _reads(revision: ReporterUpdate) -> set[AssetName]:
    earlier = {name for account in revision.before.accounts for name in account.reads}
    return {name for account in revision.after.accounts for name in account.reads} - earlier


async def _join(
    tx: Transaction, revisions: Iterable[ReporterUpdate], assets: Assets, now: datetime
) -> tuple[set[int], Assets]:
    """Returns the datasets that were joined, and the assets as they then are."""
    due = {
        alias: sender
        for revision in revisions
        for alias, sender in revision.senders.items()
        if not (alias.name in assets and alias.other in assets)
        or assets[alias.name].id != assets[alias.other].id
        or assets[alias.name].identity != alias.name
        or alias.renames
    }
    if not due:
        return set(), assets
    await stored_events.plan_freely(tx)
    joined: set[int] = set()
    for alias in sorted(due):
        sender = due[alias]
        viewer = await tokens.present_rights(tx, sender) if isinstance(sender, Requester) else sender
        try:
            joined |= await join(tx, alias, now, viewer, Right.INGEST)
        except ForbiddenError as error:
            if sender is viewer:
                raise
            # Refusing the event that completes the run would punish a sender who did not ask for this.
            _log.warning("A rename that %r reported was not carried out: %s", sender.name, error)
    await stored_events.plan_for_lookups(tx)
    return joined, await asset_writes.find(tx, assets)


def _sightings(testimony: ReporterObservations, reporter: str, assets: Assets) -> set[StoredObservation]:
    return {
        StoredObservation(
            assets[asset].id, from_ticks(at), assets[job].id if job else None, rank, topic, digest, reporter
        )
        for at, (asset, topic, rank, digest, job) in testimony.sightings
    }


async def _sight(
    tx: Transaction, revisions: Mapping[str, ReporterUpdate], assets: Assets, stale: ReplayScope
) -> None:
    withdrawn: list[StoredObservation] = []
    new: list[StoredObservation] = []
    for reporter, revision in revisions.items():
        before, after = (_sightings(each, reporter, assets) for each in (revision.before, revision.after))
        withdrawn += before - after
        new += after - before
    if withdrawn:
        await observations.remove(tx, withdrawn)
    news = await observations.add(tx, new) if new else []
    if dropped := {asset.id: asset for asset in assets.values() if asset.dropped_at}:
        news += [each for each in new if each.asset_id in dropped]
        if returned := set(_returned_jobs(new, dropped)):
            await asset_writes.revive(tx, returned)
    for each in (*withdrawn, *news):
        stale.sighted(
            each.asset_id, each.topic, each.at, each.topic is ObservationTopic.SCHEMA and not each.digest
        )
        stale.reporters[each.asset_id] = revisions[each.reporter].viewers[-1].name


def _returned_jobs(new: Iterable[StoredObservation], dropped: Mapping[int, Asset]) -> Iterator[int]:
    for each in new:
        job = dropped.get(each.pipeline_id or 0)
        if job and job.kind is AssetKind.PIPELINE and job.dropped_at and job.dropped_at < each.at:
            yield job.id


def _uses(testimony: ReporterObservations, run_id: int, assets: Assets) -> dict[tuple[bool, int], StoredUse]:
    """A run that uses two names of one dataset uses it once."""
    uses: dict[tuple[bool, int], StoredUse] = {}
    for (dataset, output, version, row_count), at, created, lineage in testimony.uses:
        times = (None if each is None else from_ticks(each) for each in (at, created))
        use = StoredUse(
            run_id, output, assets[dataset].id, next(times), next(times), version, row_count, lineage
        )
        if twin := uses.get((output, use.dataset_id)):
            both = ([each for each in pair if each is not None] for pair in zip(twin, use, strict=True))
            picks = (max, max, max, max, min, max, max, max)
            use = StoredUse._make(pick(each, default=None) for pick, each in zip(picks, both, strict=True))
        uses[output, use.dataset_id] = use
    return uses


async def _save_runs(
    tx: Transaction, revisions: Mapping[str, ReporterUpdate], assets: Assets, stale: ReplayScope
) -> None:
    runs = [
        ReportedRun(reporter, assets[job].id, each.events[0].run_id or "", each.state)
        for reporter, each in revisions.items()
        if each.state and (job := each.events[0].content.told.job)
    ]
    gone: list[StoredUse] = []
    changed: list[StoredUse] = []
    for reporter, run_id in (await stored_events.save_runs(tx, runs) if runs else {}).items():
        revision = revisions[reporter]
        before, after = _uses(revision.before, run_id, assets), _uses(revision.after, run_id, assets)
        for key in before.keys() | after.keys():
            old, new = before.get(key), after.get(key)
            if old == new:
                continue
            if old and (new is None or (old.created_at and not new.created_at)):
                gone.append(old)
            changed += [new] if new else []
            for use in filter(None, (old, new)):
                _note_use(use, stale)
    if gone:
        await reported_versions.forget_uses(tx, gone)
    if changed:
        await reported_versions.save_uses(tx, changed)


def _note_use(use: StoredUse, stale: ReplayScope) -> None:
    stale.runs.add(use.run_id)
    if use.created_at:
        lower(stale.versions, use.dataset_id, use.created_at)
    if use.external_id and use.at:
        key = use.dataset_id, use.external_id
        stale.external_ids[key] = use.output or stale.external_ids.get(key, False)
