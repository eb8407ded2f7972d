"""What a batch of events changes in what each run or job has said."""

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
)
from headwater.store.db.attempts import outside_transaction
from headwater.store.db.database import Transaction, dump_json
from headwater.store.openlineage import events
from headwater.writing.catalog.aliases import Alias, renaming, symlink

_ACCOUNTS: LruCache[EventAssertions] = LruCache(2**25)


@dataclass(slots=True)
class ReporterUpdate:
    """One reporter's new events, with what it had said before them and what it says now."""

    events: list[Event] = field(default_factory=list)
    viewers: list[Viewer] = field(default_factory=list)
    state: RunState | None = None
    before: ReporterObservations = field(default_factory=ReporterObservations)
    after: ReporterObservations = field(default_factory=ReporterObservations)
    aliases: set[Alias] = field(default_factory=set)
    senders: dict[Alias, Viewer | Requester] = field(default_factory=dict)
    """Who asked for each alias: the sender of one of these events, or of an earlier one of the run."""

    def ask_for(self, alias: Alias, sender: Viewer | Requester) -> None:
        self.aliases.add(alias)
        self.senders.setdefault(alias, sender)


class _UnknownAccountError(Exception):
    """Working it out may take long, and is done outside the transaction."""

    def __init__(self, digests: tuple[str, ...]) -> None:
        self.digests = digests


async def reporter_updates(
    tx: Transaction, new: Sequence[tuple[Event, Viewer]], seconds: float, memory: int | None = None
) -> dict[str, ReporterUpdate]:
    """By reporter. The events are stored already. `seconds` and `memory` limit the analysis of their SQL."""
    revisions: dict[str, ReporterUpdate] = defaultdict(ReporterUpdate)
    for event, viewer in new:
        revisions[event.reporter].events.append(event)
        revisions[event.reporter].viewers.append(viewer)
    runs, jobs = ({e.reporter for e, _ in new if e.kind is kind} for kind in (EventKind.RUN, EventKind.JOB))
    states = await events.run_states(tx, runs) if runs else {}
    declared: dict[str, list[tuple[int, str]]] = defaultdict(list)
    hashes = {event.hash for event, _ in new}
    for reporter, hashed, at, digest in await events.declarations(tx, jobs) if jobs else ():
        if hashed not in hashes:
            declared[reporter].append((at, digest))

    contents = {event.content.digest: event.content for event, _ in new}
    earlier = {digest for state in states.values() for digest in state.contents}
    earlier.update(digest for events in declared.values() for _, digest in events)
    contents |= {digest: known for digest in earlier if (known := CONTENTS.get(digest))}
    for digest, body in (await events.contents(tx, earlier - contents.keys())).items():
        contents[digest] = read_content(body, digest)

    accounts = _Accounts(contents)

    def testify() -> set[tuple[str, ...]]:
        """Returns the contents whose accounts are missing."""
        missing = set()
        for reporter, revision in revisions.items():
            try:
                if reporter in runs:
                    _revise_run(revision, states.get(reporter), accounts)
                else:
                    _revise_declarations(revision, declared[reporter], accounts)
            except _UnknownAccountError as unknown:
                missing.add(unknown.digests)
        return missing

    async def work_out() -> dict[tuple[str, ...], EventAssertions]:
        while missing := testify():
            await accounts.work_out(missing, seconds, memory)
        return accounts.known

    if testify():
        inputs = (
            frozenset(hashes),
            dump_json(
                [
                    sorted(states.items()),
                    sorted((key, sorted(each)) for key, each in declared.items() if each),
                ]
            ),
        )
        accounts.known = await outside_transaction(inputs, work_out)
        missing = testify()
        assert not missing, "the same events and states need the same accounts"
    return revisions


class _Accounts:
    def __init__(self, contents: Mapping[str, EventContent]) -> None:
        self.told = {digest: content.told for digest, content in contents.items()}
        self.known: dict[tuple[str, ...], EventAssertions] = {}
        self._contents = contents

    def __call__(self, digests: Sequence[str]) -> EventAssertions:
        key = tuple(digests)
        if known := self.known.get(key) or _ACCOUNTS.get(key):
            return self.known.setdefault(key, known)
        raise _UnknownAccountError(key)

    async def work_out(
        self, missing: Collection[tuple[str, ...]], seconds: float, memory: int | None
    ) -> None:
        asked = [(self.told[key[0]], [self._contents[digest].body for digest in key]) for key in missing]
        compute = partial(_accounts_of, asked, seconds)
        if any(self.told[digest].sql for key in missing for digest in key):
            found = await run_analysis(FOR_WRITES, compute, memory)
        else:
            found = await asyncio.to_thread(compute)
        for key, account in zip(missing, found, strict=True):
            self.known[key] = _ACCOUNTS.put(key, account, 1000 + sum(map(len, account.bodies.values())))


def _accounts_of(asked: Sequence[tuple[EventFacts, list[bytes]]], seconds: float) -> list[EventAssertions]:
    """Each comes as what its first content tells, and the bodies of all. Those of a job are added up."""
    whole = (
        read_facts(added_up(list(map(orjson.loads, bodies)))) if told.job else told for told, bodies in asked
    )
    return [assertions_of(with_sql_lineage(told, seconds)) for told in whole]


def _revise_run(revision: ReporterUpdate, stored: RunState | None, accounts: _Accounts) -> None:
    state = RunState()
    if stored:
        revision.before = observations_of_run(stored, accounts.told, accounts)
        state = replace(
            stored,
            contents=dict(stored.contents),
            latest=dict(stored.latest),
            renamed_by=dict(stored.renamed_by),
        )
    senders = {}
    for event, viewer in zip(revision.events, revision.viewers, strict=True):
        state.add(event)
        senders[event.content.digest] = viewer
        if any(output.previous_name for output in event.content.told.outputs):
            state.renamed_by[event.content.digest] = asdict(viewer.requester)
    revision.state, revision.after = state, observations_of_run(state, accounts.told, accounts)
    _note_symlinks(revision)
    if state.completed or any(accounts.told[digest].continuous for digest in state.contents):
        for digest, (_, last) in state.contents.items():
            # An earlier release kept no sender, and then the rights of the latest one count.
            kept = state.renamed_by.get(digest)
            earlier = Requester.from_json(kept) if kept else revision.viewers[-1].requester
            _note_renames(revision, accounts.told[digest], last, senders.get(digest, earlier))


def _revise_declarations(
    revision: ReporterUpdate, earlier: list[tuple[int, str]], accounts: _Accounts
) -> None:
    new = [(event.at, event.content.digest) for event in revision.events]
    revision.before = observations_of_declarations(earlier, accounts)
    revision.after = observations_of_declarations(earlier + new, accounts)
    _note_symlinks(revision)
    for event, viewer in zip(revision.events, revision.viewers, strict=True):
        _note_renames(revision, event.content.told, event.at, viewer)


def _note_symlinks(revision: ReporterUpdate) -> None:
    for event, viewer in zip(revision.events, revision.viewers, strict=True):
        for dataset in (*event.content.told.inputs, *event.content.told.outputs):
            for other in dataset.symlinks:
                revision.ask_for(symlink(dataset.name, other), viewer)


def _note_renames(revision: ReporterUpdate, told: EventFacts, at: int, sender: Viewer | Requester) -> None:
    for dataset in told.outputs:
        if dataset.previous_name:
            revision.ask_for(renaming(dataset.previous_name, dataset.name, at), sender)
