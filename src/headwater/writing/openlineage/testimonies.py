"""What a batch of events changes in what each run or job has said."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import orjson

from headwater.analysis.jobs import with_sql_lineage
from headwater.formats.openlineage.events import CONTENTS, read_content
from headwater.formats.openlineage.facets import added_up, read_told
from headwater.model.access import Viewer
from headwater.model.lineage_events import Content, Event, EventKind, RunState
from headwater.model.recent import Recent
from headwater.model.sightings import (
    Account,
    Testimony,
    account_of,
    testimony_of_declarations,
    testimony_of_run,
)
from headwater.store import lineage_events
from headwater.store.database import Transaction
from headwater.writing.aliases import Alias, renaming, symlink

_ACCOUNTS: Recent[Account] = Recent(2**25)


@dataclass(slots=True)
class Revision:
    """One reporter's new events, with what it had said before them and what it says now."""

    events: list[Event] = field(default_factory=list)
    viewers: list[Viewer] = field(default_factory=list)
    state: RunState | None = None
    before: Testimony = field(default_factory=Testimony)
    after: Testimony = field(default_factory=Testimony)
    aliases: set[Alias] = field(default_factory=set)


class _UnknownAccountError(Exception):
    """Working it out may take long, and is left to a thread."""


async def revise(tx: Transaction, new: Sequence[tuple[Event, Viewer]], seconds: float) -> dict[str, Revision]:
    """By reporter. The events are stored already."""
    revisions: dict[str, Revision] = defaultdict(Revision)
    for event, viewer in new:
        revisions[event.reporter].events.append(event)
        revisions[event.reporter].viewers.append(viewer)
    runs, jobs = ({e.reporter for e, _ in new if e.kind is kind} for kind in (EventKind.RUN, EventKind.JOB))
    states = await lineage_events.run_states(tx, runs) if runs else {}
    declared: dict[str, list[tuple[int, str]]] = defaultdict(list)
    hashes = {event.hash for event, _ in new}
    for reporter, hashed, at, digest in await lineage_events.declarations(tx, jobs) if jobs else ():
        if hashed not in hashes:
            declared[reporter].append((at, digest))

    contents = {event.content.digest: event.content for event, _ in new}
    earlier = {digest for state in states.values() for digest in state.contents}
    earlier.update(digest for events in declared.values() for _, digest in events)
    contents |= {digest: known for digest in earlier if (known := CONTENTS.get(digest))}
    for digest, body in (await lineage_events.contents(tx, earlier - contents.keys())).items():
        contents[digest] = read_content(body, digest)

    def testify(may_analyze: bool) -> None:
        accounts = _Accounts(contents, seconds if may_analyze else None)
        for reporter, revision in revisions.items():
            if reporter in runs:
                _revise_run(revision, states.get(reporter), accounts)
            else:
                _revise_declarations(revision, declared[reporter], accounts)

    try:
        testify(may_analyze=False)
    except _UnknownAccountError:
        await asyncio.to_thread(testify, may_analyze=True)
    return revisions


class _Accounts:
    def __init__(self, contents: Mapping[str, Content], seconds: float | None) -> None:
        self.told = {digest: content.told for digest, content in contents.items()}
        self._contents, self._seconds = contents, seconds

    def __call__(self, digests: Sequence[str]) -> Account:
        if known := _ACCOUNTS.get(tuple(digests)):
            return known
        if self._seconds is None:
            raise _UnknownAccountError
        told = self.told[digests[0]]
        if told.job:
            told = read_told(added_up([orjson.loads(self._contents[digest].body) for digest in digests]))
        account = account_of(with_sql_lineage(told, self._seconds))
        return _ACCOUNTS.put(tuple(digests), account, 1000 + sum(map(len, account.bodies.values())))


def _revise_run(revision: Revision, stored: RunState | None, accounts: _Accounts) -> None:
    state = RunState()
    if stored:
        revision.before = testimony_of_run(stored, accounts.told, accounts)
        state = RunState(dict(stored.contents), stored.started, stored.completed, dict(stored.latest))
    for event in revision.events:
        state.add(event)
    revision.state, revision.after = state, testimony_of_run(state, accounts.told, accounts)
    _note_symlinks(revision)
    if state.completed or any(accounts.told[digest].continuous for digest in state.contents):
        for digest, (_, last) in state.contents.items():
            _note_renames(revision, accounts, digest, last)


def _revise_declarations(revision: Revision, earlier: list[tuple[int, str]], accounts: _Accounts) -> None:
    new = [(event.at, event.content.digest) for event in revision.events]
    revision.before = testimony_of_declarations(earlier, accounts)
    revision.after = testimony_of_declarations(earlier + new, accounts)
    _note_symlinks(revision)
    for at, digest in new:
        _note_renames(revision, accounts, digest, at)


def _note_symlinks(revision: Revision) -> None:
    for event in revision.events:
        for dataset in (*event.content.told.inputs, *event.content.told.outputs):
            revision.aliases.update(symlink(dataset.name, other) for other in dataset.symlinks)


def _note_renames(revision: Revision, accounts: _Accounts, digest: str, at: int) -> None:
    for dataset in accounts.told[digest].outputs:
        if dataset.previous_name:
            revision.aliases.add(renaming(dataset.previous_name, dataset.name, at))
