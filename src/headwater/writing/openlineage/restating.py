"""Working out afresh what some reporters' stored events say, and storing how that differs from what is stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import orjson

from headwater.formats.openlineage.assertions import ASSERTIONS
from headwater.formats.openlineage.events import read_event
from headwater.formats.openlineage.facets import INPUT_FACETS
from headwater.formats.openlineage.shapes import items, mapping, name_in
from headwater.model.access.viewers import OWNER, Requester, Right, Viewer
from headwater.model.catalog.names import AssetName
from headwater.model.openlineage.events import Event, EventContent, EventKind, RunState
from headwater.model.openlineage.observations import LABEL_TOPICS, ObservationTopic
from headwater.model.syncs.tables import Json
from headwater.settings import Settings
from headwater.store.access import tokens
from headwater.store.catalog import asset_writes
from headwater.store.db.database import Transaction
from headwater.store.openlineage import events, labels, observations, stored_state
from headwater.store.openlineage.events import ReportedRun
from headwater.writing.openlineage.joining import join_paths
from headwater.writing.openlineage.replay import ReplayScope
from headwater.writing.openlineage.reporter_updates import observations_of_reporters
from headwater.writing.openlineage.storing import (
    asserted_in,
    named_in,
    save_use_changes,
    stored_observations,
    stored_uses,
)


@dataclass(slots=True)
class Restated:
    """What the events of some reporters hold."""

    events: int = 0
    targets: set[int] = field(default_factory=set)
    """The ids of the assets whose lineage they report."""
    same: set[tuple[AssetName, AssetName]] = field(default_factory=set)
    """The pairs of names that they join."""
    local: set[tuple[AssetName, AssetName]] = field(default_factory=set)
    """Each dataset with each of its symlinks that join nothing."""


@dataclass(slots=True)
class _Events:
    """Stored events, read again and added up."""

    count: int = 0
    states: dict[str, RunState] = field(default_factory=lambda: defaultdict(RunState))
    declared: dict[str, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))
    runs: dict[str, Event] = field(default_factory=dict)
    """One event of each run."""
    contents: dict[str, EventContent] = field(default_factory=dict)
    senders: dict[AssetName, str | None] = field(default_factory=dict)
    """The name of somebody who reported each asset."""
    written: set[AssetName] = field(default_factory=set)


async def restate(
    tx: Transaction, settings: Settings, reporters: Sequence[str], scope: ReplayScope, now: datetime
) -> Restated:
    """Replace the reporters' observations and runs with what their events say by today's rules and aliases.

    The caller holds the events lock and the graph lock, and replays `scope` afterwards.
    """
    read = await _read_again(tx, reporters)
    observed = await observations_of_reporters(
        read.states, read.declared, read.contents, settings.sql_seconds, settings.sql_memory_bytes
    )
    bodies, names = asserted_in(observed.values())
    await events.add_contents(
        tx, bodies | {digest: content.body for digest, content in read.contents.items()}
    )
    names |= read.senders.keys()
    await asset_writes.ensure(tx, sorted(names))
    viewers = await _present_rights(tx, set(read.senders.values()))
    await join_paths(tx, {name: viewers[sender] for name, sender in read.senders.items()}, read.written, now)
    await events.plan_freely(tx)
    assets = await asset_writes.find(tx, names)

    before = await stored_state.observations_of(tx, reporters)
    after = {row for reporter, own in observed.items() for row in stored_observations(own, reporter, assets)}
    if withdrawn := list(before - after):
        await observations.remove(tx, withdrawn)
        for topic in set(LABEL_TOPICS) - labels.TOPICS:
            await observations.forget_labels(tx, [old for old in withdrawn if old.topic is topic], topic)
    if new := list(after - before):
        await observations.add(tx, new)
    await labels.save_results(tx, withdrawn, new)
    for changed in (*withdrawn, *new):
        ends = changed.topic is ObservationTopic.SCHEMA and not changed.digest
        scope.observed(changed.asset_id, changed.topic, changed.at, ends)

    runs = [
        ReportedRun(reporter, assets[job].id, event.run_id or "", read.states[reporter])
        for reporter, event in read.runs.items()
        if (job := event.content.facts.job)
    ]
    ids = await events.save_runs(tx, runs)
    uses = [
        use for reporter, run_id in ids.items() for use in stored_uses(observed[reporter], run_id, assets)
    ]
    await save_use_changes(tx, await stored_state.uses_of(tx, ids.values()), uses, scope)

    facts = [content.facts for content in read.contents.values()]
    datasets = [dataset for own in facts for dataset in (*own.inputs, *own.outputs)]
    return Restated(
        read.count,
        {row.asset_id for row in after if row.topic is ObservationTopic.LINEAGE},
        {(one.name, other) for one in datasets for other in (*one.symlinks, one.previous_name) if other},
        {(one.name, other) for one in datasets for other in one.local_names},
    )


async def _read_again(tx: Transaction, reporters: Sequence[str]) -> _Events:
    read, stored_states = _Events(), await events.run_states(tx, reporters)
    described: dict[str, set[AssetName]] = {}
    rights: dict[str | None, Viewer] = {}
    async for batch in stored_state.events_of(tx, reporters):
        unseen = {stored.content for stored in batch} - described.keys()
        described |= {
            digest: _described(body) for digest, body in (await events.contents(tx, unseen)).items()
        }
        new_digests = {}
        rights |= await _present_rights(tx, {stored.sender for stored in batch} - rights.keys())
        for stored in batch:
            body = orjson.loads(stored.body)
            allowed = described[stored.content] | _only_checked_or_owned(body, rights[stored.sender])
            event = read_event(body, allowed.__contains__)
            digest, reporter = event.content.digest, stored.reporter
            read.count += 1
            if digest != stored.content:
                new_digests[stored.hash] = digest
            if read.contents.setdefault(digest, event.content) is event.content:
                written, inputs = named_in(event)
                read.written |= written
                read.senders |= dict.fromkeys(written | inputs, stored.sender)
            if event.kind is not EventKind.RUN:
                read.declared[reporter].append((event.at, digest))
                continue
            read.runs.setdefault(reporter, event)
            read.states[reporter].add(event)
            if renamer := stored_states[reporter].renamed_by.get(stored.content):
                read.states[reporter].renamed_by[digest] = renamer
        if new_digests:
            await stored_state.replace_contents(tx, new_digests)
    return read


def _described(content: bytes) -> set[AssetName]:
    """Return the inputs, with their symlinks, whose facets were accepted from the sender of a stored content."""
    accepted = [dataset for dataset in orjson.loads(content)["inputs"] if dataset["facets"]]
    links = [link for dataset in accepted for link in items(dataset, "facets", "symlinks", "identifiers")]
    return set(filter(None, map(name_in, (*accepted, *links))))


def _only_checked_or_owned(event: Json, sender: Viewer) -> set[AssetName]:
    """Return the inputs that the sender may describe, and that have no facets but those that earlier releases ignored.

    Their stored content does not show whether the sender was allowed to.
    """
    ignored = {ASSERTIONS, "ownership"}
    bare = (
        item for item in items(event, "inputs") if ignored >= mapping(item, "facets").keys() & INPUT_FACETS
    )
    return {name for name in map(name_in, bare) if name and sender.may(Right.INGEST, name)}


async def _present_rights(tx: Transaction, senders: set[str | None]) -> dict[str | None, Viewer]:
    if not senders:
        return {}
    administrators = {OWNER.name, *await stored_state.administrators(tx, senders)}
    return {
        name: await tokens.present_rights(tx, Requester(name, name in administrators)) for name in senders
    }
