"""Working out how a batch of events changes the observations of each reporter (see `Event.reporter`)."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

import orjson

from headwater.analysis.jobs import with_sql_lineage
from headwater.analysis.scripts.isolated import FOR_WRITES, run_analysis
from headwater.formats.openlineage.events import CONTENTS, read_content
from headwater.formats.openlineage.facets import added_up, read_facts
from headwater.model.access.viewers import Requester, Viewer
from headwater.model.lru import LruCache
from headwater.model.openlineage.events import Event, EventContent, EventFacts, EventKind, RunState
from headwater.model.openlineage.observations import (
    EventAssertions,
    ReporterObservations,
    assertions_of,
    observations_of_declarations,
    observations_of_run,
    steps_of_run,
)
from headwater.store.db.attempts import outside_transaction
from headwater.store.db.database import Transaction, dump_json
from headwater.store.openlineage import events
from headwater.writing.catalog.aliases import Alias, renaming, symlink

_RECENT_ASSERTIONS: LruCache[EventAssertions] = LruCache(2**25)


@dataclass(slots=True)
class ReporterUpdate:
    """One reporter's new events, with its observations before and after them."""

    events: list[Event] = field(default_factory=list)
    viewers: list[Viewer] = field(default_factory=list)
    """The sender of each of `events`."""
    state: RunState | None = None
    """The run's state after the new events. None if the reporter is not a run."""
    before: ReporterObservations = field(default_factory=ReporterObservations)
    after: ReporterObservations = field(default_factory=ReporterObservations)
    aliases: set[Alias] = field(default_factory=set)
    senders: dict[Alias, Viewer | Requester] = field(default_factory=dict)
    """Who asked for each alias: the sender of one of these events, or of an earlier one of the run."""

    def ask_for(self, alias: Alias, sender: Viewer | Requester) -> None:
        """Note that `sender` asked for an alias. The first sender to ask is the one kept."""
        self.aliases.add(alias)
        self.senders.setdefault(alias, sender)


class _MissingAssertionsError(Exception):
    """The assertions of some contents are not computed yet.

    Computing them may take long, so it is done outside the transaction.
    """

    def __init__(self, digests: tuple[str, ...]) -> None:
        self.digests = digests


async def reporter_updates(
    tx: Transaction, new: Sequence[tuple[Event, Viewer]], seconds: float, memory: int | None = None
) -> dict[str, ReporterUpdate]:
    """Return what new events change, by reporter.

    The events must be stored already. `seconds` and `memory` limit the analysis of their SQL.
    """
    updates: dict[str, ReporterUpdate] = defaultdict(ReporterUpdate)
    for event, viewer in new:
        updates[event.reporter].events.append(event)
        updates[event.reporter].viewers.append(viewer)
    runs, jobs = (
        {event.reporter for event, _ in new if event.kind is kind} for kind in (EventKind.RUN, EventKind.JOB)
    )
    states = await events.run_states(tx, runs) if runs else {}
    declared: dict[str, list[tuple[int, str]]] = defaultdict(list)
    hashes = {event.hash for event, _ in new}
    for reporter, event_hash, at, digest in await events.declarations(tx, jobs) if jobs else ():
        if event_hash not in hashes:
            declared[reporter].append((at, digest))

    contents = {event.content.digest: event.content for event, _ in new}
    earlier = {digest for state in states.values() for digest in state.contents}
    earlier.update(digest for job_events in declared.values() for _, digest in job_events)
    contents |= {digest: known for digest in earlier if (known := CONTENTS.get(digest))}
    for digest, body in (await events.contents(tx, earlier - contents.keys())).items():
        contents[digest] = read_content(body, digest)

    lookup = _AssertionLookup(contents)

    def fill_updates() -> set[tuple[str, ...]]:
        """Fill in the updates whose assertions are known, and return the digests of contents that lack them."""
        missing = set()
        for reporter, update in updates.items():
            try:
                if reporter in runs:
                    _update_run(update, states.get(reporter), lookup)
                else:
                    _update_declarations(update, declared[reporter], lookup)
            except _MissingAssertionsError as unknown:
                missing.add(unknown.digests)
        return missing

    async def work_out() -> dict[tuple[str, ...], EventAssertions]:
        while missing := fill_updates():
            await lookup.work_out(missing, seconds, memory)
        return lookup.known

    if fill_updates():
        inputs = (
            frozenset(hashes),
            dump_json(
                [
                    sorted(states.items()),
                    sorted((key, sorted(job_events)) for key, job_events in declared.items() if job_events),
                ]
            ),
        )
        lookup.known = await outside_transaction(inputs, work_out)
        missing = fill_updates()
        assert not missing, "the same events and states need the same assertions"
    return updates


async def observations_of_reporters(
    states: Mapping[str, RunState],
    declared: Mapping[str, Sequence[tuple[int, str]]],
    contents: Mapping[str, EventContent],
    seconds: float,
    memory: int | None,
) -> dict[str, ReporterObservations]:
    """Return the observations of runs, given their states, and of other reporters, given their (time, content)s."""
    lookup = _AssertionLookup(contents)
    needed = {digests for state in states.values() for _, digests in steps_of_run(state, lookup.facts)}
    needed.update((digest,) for own in declared.values() for _, digest in own)
    lookup.known = {key: known for key in needed if (known := _RECENT_ASSERTIONS.get(key))}

    async def work_out() -> dict[tuple[str, ...], EventAssertions]:
        await lookup.work_out(needed - lookup.known.keys(), seconds, memory)
        return lookup.known

    if needed - lookup.known.keys():
        lookup.known = await outside_transaction(frozenset(needed), work_out)
    observed = {
        reporter: observations_of_run(state, lookup.facts, lookup) for reporter, state in states.items()
    }
    return observed | {
        reporter: observations_of_declarations(own, lookup) for reporter, own in declared.items()
    }


class _AssertionLookup:
    """An `AssertionsByContents` that gives only computed assertions, and raises for any others."""

    def __init__(self, contents: Mapping[str, EventContent]) -> None:
        self.facts = {digest: content.facts for digest, content in contents.items()}
        self.known: dict[tuple[str, ...], EventAssertions] = {}
        self._contents = contents

    def __call__(self, digests: Sequence[str]) -> EventAssertions:
        key = tuple(digests)
        if known := self.known.get(key) or _RECENT_ASSERTIONS.get(key):
            return self.known.setdefault(key, known)
        raise _MissingAssertionsError(key)

    async def work_out(
        self, missing: Collection[tuple[str, ...]], seconds: float, memory: int | None
    ) -> None:
        """Compute and cache the missing assertions: in a thread, or in isolation if there is SQL to analyse."""
        asked = [(self.facts[key[0]], [self._contents[digest].body for digest in key]) for key in missing]
        compute = partial(_compute_assertions, asked, seconds)
        if any(self.facts[digest].sql for key in missing for digest in key):
            found = await run_analysis(FOR_WRITES, compute, memory)
        else:
            found = await asyncio.to_thread(compute)
        for key, assertions in zip(missing, found, strict=True):
            self.known[key] = _RECENT_ASSERTIONS.put(
                key, assertions, 1000 + sum(map(len, assertions.bodies.values()))
            )


def _compute_assertions(
    asked: Sequence[tuple[EventFacts, list[bytes]]], seconds: float
) -> list[EventAssertions]:
    """Return the assertions of each sequence of contents.

    A sequence comes as the facts of its first content and the bodies of all. If they have a job, the bodies are
    added up.
    """
    whole = (
        read_facts(added_up(list(map(orjson.loads, bodies)))) if facts.job else facts
        for facts, bodies in asked
    )
    return [assertions_of(with_sql_lineage(facts, seconds)) for facts in whole]


def _update_run(update: ReporterUpdate, stored: RunState | None, lookup: _AssertionLookup) -> None:
    state = RunState()
    if stored:
        update.before = observations_of_run(stored, lookup.facts, lookup)
        state = replace(
            stored,
            contents=dict(stored.contents),
            latest=dict(stored.latest),
            renamed_by=dict(stored.renamed_by),
        )
    senders = {}
    for event, viewer in zip(update.events, update.viewers, strict=True):
        state.add(event)
        senders[event.content.digest] = viewer
        if any(output.previous_name for output in event.content.facts.outputs):
            state.renamed_by[event.content.digest] = asdict(viewer.requester)
    update.state, update.after = state, observations_of_run(state, lookup.facts, lookup)
    _note_symlinks(update)
    if state.completed or any(lookup.facts[digest].continuous for digest in state.contents):
        for digest, (_, last) in state.contents.items():
            # A state stored by an earlier release has no sender. The rights of the latest sender then count.
            kept = state.renamed_by.get(digest)
            earlier = Requester.from_json(kept) if kept else update.viewers[-1].requester
            _note_renames(update, lookup.facts[digest], last, senders.get(digest, earlier))


def _update_declarations(
    update: ReporterUpdate, earlier: list[tuple[int, str]], lookup: _AssertionLookup
) -> None:
    new = [(event.at, event.content.digest) for event in update.events]
    update.before = observations_of_declarations(earlier, lookup)
    update.after = observations_of_declarations(earlier + new, lookup)
    _note_symlinks(update)
    for event, viewer in zip(update.events, update.viewers, strict=True):
        _note_renames(update, event.content.facts, event.at, viewer)


def _note_symlinks(update: ReporterUpdate) -> None:
    for event, viewer in zip(update.events, update.viewers, strict=True):
        for dataset in (*event.content.facts.inputs, *event.content.facts.outputs):
            for other in dataset.symlinks:
                update.ask_for(symlink(dataset.name, other), viewer)


def _note_renames(update: ReporterUpdate, facts: EventFacts, at: int, sender: Viewer | Requester) -> None:
    for dataset in facts.outputs:
        if dataset.previous_name:
            update.ask_for(renaming(dataset.previous_name, dataset.name, at), sender)
