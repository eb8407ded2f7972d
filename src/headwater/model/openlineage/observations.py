"""What events say, as dated sightings. They are a function of the set of events, and all else is one of them."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from itertools import pairwise
from typing import NamedTuple

import orjson

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import Derivation
from headwater.model.openlineage.derivations import derivations_of
from headwater.model.openlineage.events import DatasetFacts, DatasetStatistics, EventFacts, RunState
from headwater.model.records import RunStatus


class ObservationTopic(StrEnum):
    LINEAGE = "LINEAGE"
    SCHEMA = "SCHEMA"
    """All of the columns. Its end is the dataset's."""
    WRITES = "WRITES"
    """Some of the columns, which therefore exist."""
    READS = "READS"
    """Some of the columns, which exist unless a schema says otherwise."""
    DESCRIPTION = "DESCRIPTION"
    TYPE = "TYPE"


class ObservationRank(IntEnum):
    """The order of sightings at one instant."""

    END = 0
    INPUT = 1
    OUTPUT = 2
    RETRACTION = 3


class Assertion(NamedTuple):
    asset: AssetName
    topic: ObservationTopic
    rank: ObservationRank
    digest: str | None
    pipeline: AssetName | None = None


@dataclass(frozen=True, slots=True)
class ObservedLineage:
    derivation: Derivation
    mentions: tuple[AssetName, ...]
    """What its texts may name."""


@dataclass(slots=True)
class EventAssertions:
    """What a `EventFacts` claims."""

    bodies: dict[str, bytes] = field(default_factory=dict)
    """By digest."""
    standing: list[Assertion] = field(default_factory=list)
    """These hold whether or not the run succeeds."""
    results: list[Assertion] = field(default_factory=list)
    reads: set[AssetName] = field(default_factory=set)
    writes: dict[AssetName, str | None] = field(default_factory=dict)
    """Each with the digest of its lineage. None where it is dropped."""

    def claim(
        self,
        asset: AssetName,
        topic: ObservationTopic,
        rank: ObservationRank,
        value: object,
        pipeline: AssetName | None = None,
    ) -> Assertion:
        body = orjson.dumps(value, default=sorted)
        digest = hashlib.blake2b(body, digest_size=16).hexdigest()
        self.bodies[digest] = body
        return Assertion(asset, topic, rank, digest, pipeline)


def assertions_of(told: EventFacts) -> EventAssertions:
    account = EventAssertions()
    derivations = derivations_of(told)
    read = {each.name for each in told.inputs}.union(*(each.inputs for each in derivations))
    outputs = {each.name: each for each in told.outputs}
    account.reads = {name for name in read if name.kind is AssetKind.DATASET}
    account.writes = dict.fromkeys(outputs)
    mentions = tuple(sorted({*read, *outputs})) if told.sql or told.problems else ()
    written: dict[AssetName, set[str]] = defaultdict(set)
    columns_read: dict[AssetName, set[str]] = defaultdict(set)
    for each in derivations:
        claim = account.claim(
            each.target,
            ObservationTopic.LINEAGE,
            ObservationRank.OUTPUT,
            ObservedLineage(each, mentions),
            told.job,
        )
        ends = told.job is None and not each.inputs
        account.results.append(claim._replace(rank=ObservationRank.END, digest=None) if ends else claim)
        if each.target.kind is AssetKind.DATASET:
            account.writes[each.target] = claim.digest
            outputs.setdefault(each.target, DatasetFacts(each.target))
        for flow in each.columns:
            columns_read[flow.source].add(flow.source_column)
            written[each.target].update([flow.target_column] if flow.target_column else ())

    if told.job and told.description is not None:
        account.standing.append(
            account.claim(told.job, ObservationTopic.DESCRIPTION, ObservationRank.OUTPUT, told.description)
        )
    for dataset in told.inputs:
        account.standing += _facts(account, dataset, ObservationRank.INPUT)
        if dataset.schema:
            account.standing.append(_schema(account, dataset, ObservationRank.INPUT, ()))
            columns_read.pop(dataset.name, None)
    for name, dataset in outputs.items():
        account.standing += _facts(account, dataset, ObservationRank.OUTPUT)
        if dataset.dropped:
            account.results.append(Assertion(name, ObservationTopic.SCHEMA, ObservationRank.END, None))
        elif dataset.schema:
            account.results.append(_schema(account, dataset, ObservationRank.OUTPUT, written[name]))
        elif told.job or written[name]:
            account.results.append(
                account.claim(name, ObservationTopic.WRITES, ObservationRank.OUTPUT, written[name])
            )
    account.results += [
        account.claim(name, ObservationTopic.READS, ObservationRank.INPUT, each)
        for name, each in columns_read.items()
    ]
    return account


def _facts(account: EventAssertions, dataset: DatasetFacts, rank: ObservationRank) -> list[Assertion]:
    facts = {ObservationTopic.DESCRIPTION: dataset.description, ObservationTopic.TYPE: dataset.dataset_type}
    return [
        account.claim(dataset.name, topic, rank, fact) for topic, fact in facts.items() if fact is not None
    ]


def _schema(
    account: EventAssertions, dataset: DatasetFacts, rank: ObservationRank, written: Iterable[str]
) -> Assertion:
    """A column that is written exists, though a schema that lists only the documented ones lacks it."""
    fields = {each.name: each.data_type for each in dataset.schema or ()}
    listed = {name.casefold() for name in fields}
    fields |= dict.fromkeys(sorted(name for name in written if name.casefold() not in listed))
    return account.claim(dataset.name, ObservationTopic.SCHEMA, rank, list(fields.items()))


class DatasetUse(NamedTuple):
    """A run's read or write of a dataset. Times are in ticks."""

    measure: DatasetStatistics
    at: int | None
    """When it was read, or when its lineage was last sighted. None for a write that made no version."""
    created: int | None = None
    lineage: str | None = None


@dataclass(slots=True)
class ReporterObservations:
    """All that one reporter's events come to."""

    sightings: set[tuple[int, Assertion]] = field(default_factory=set)
    uses: list[DatasetUse] = field(default_factory=list)
    accounts: list[EventAssertions] = field(default_factory=list)


AssertionsByContents = Callable[[Sequence[str]], EventAssertions]
"""The account of some contents added up, given their digests, oldest first."""


def steps_of_run(state: RunState, told: Mapping[str, EventFacts]) -> list[tuple[int | None, tuple[str, ...]]]:
    """When the run's results count, and the contents that hold then. The last step has all of them."""
    by_first = sorted(state.contents, key=lambda digest: (state.contents[digest][0], digest))
    by_last = tuple(sorted(state.contents, key=lambda digest: (state.contents[digest][1], digest)))
    if not any(told[digest].continuous for digest in by_first):
        return [(state.ended if state.status is RunStatus.COMMITTED else None, by_last)]
    # Such a job may never end, so its lineage counts at once, and stays when it fails.
    if any(told[digest].stands_alone for digest in by_first):
        alone = sorted({(at, (digest,)) for digest, times in state.contents.items() for at in times})
        return [*alone, (None, by_last)]
    held = {state.contents[each][0]: tuple(by_first[:count]) for count, each in enumerate(by_first, 1)}
    return list((held | {state.contents[by_last[-1]][1]: by_last}).items())


def observations_of_run(
    state: RunState, told: Mapping[str, EventFacts], accounts: AssertionsByContents
) -> ReporterObservations:
    testimony = ReporterObservations()
    steps = [(at, accounts(digests)) for at, digests in steps_of_run(state, told)]
    whole = steps[-1][1]
    made: dict[AssetName, tuple[int, int, str]] = {}
    for at, account in steps:
        testimony.accounts.append(account)
        if at is not None:
            testimony.sightings.update((at, claim) for claim in account.results)
            for name, lineage in account.writes.items():
                if lineage:
                    made[name] = at, made[name][1] if name in made else at, lineage
    # The run saw its inputs when it began, and one that it outlasted may have changed them since.
    began = min(first for first, _ in state.contents.values())
    ranked = {claim[:3]: claim for claim in whole.standing}
    testimony.sightings.update((began, claim) for claim in ranked.values())
    testimony.uses += [DatasetUse(state.measure(name, False), began) for name in whole.reads]
    for name in whole.writes.keys() | made.keys():
        attempt = DatasetUse(DatasetStatistics(name, True, None, None), None)
        testimony.uses.append(DatasetUse(state.measure(name, True), *made[name]) if name in made else attempt)
    return testimony


def observations_of_declarations(
    events: Iterable[tuple[int, str]], accounts: AssertionsByContents
) -> ReporterObservations:
    """Of job events or a dataset event, as (time, digest). One that declares lineage replaces the last that did."""
    declared = [(at, accounts([digest])) for at, digest in sorted(events)]
    testimony = ReporterObservations(accounts=[account for _, account in declared])
    for at, account in declared:
        testimony.sightings.update((at, claim) for claim in (*account.standing, *account.results))
    lineage = [(at, claims) for at, account in declared if (claims := set(_endings(account)))]
    for (_, before), (at, after) in pairwise(lineage):
        testimony.sightings.update((at, claim) for claim in before - after)
    return testimony


def _endings(account: EventAssertions) -> Iterator[Assertion]:
    for claim in account.results:
        if claim.topic is ObservationTopic.LINEAGE:
            yield claim._replace(rank=ObservationRank.END, digest=None)
