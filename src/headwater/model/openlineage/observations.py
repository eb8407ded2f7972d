"""Turning events into observations: dated assertions about an asset's lineage, columns, description or type.

Observations depend only on which events arrived, not on their order or repetition. The graph is computed from them.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum, StrEnum
from itertools import pairwise
from typing import NamedTuple

import orjson

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import ColumnFlow, Derivation
from headwater.model.openlineage.derivations import derivations_of
from headwater.model.openlineage.events import (
    DatasetFacts,
    DatasetStatistics,
    EventFacts,
    RunState,
    SchemaKind,
)
from headwater.model.openlineage.spellings import folders_around
from headwater.model.records import RunStatus


class ObservationTopic(StrEnum):
    """The aspect of an asset that an observation is about."""

    LINEAGE = "LINEAGE"
    SCHEMA = "SCHEMA"
    """All of a dataset's columns. Without a digest, it means that the dataset was dropped.

    An empty list (`NO_SCHEMA`) withdraws the schema: the columns stay, but there may be others.
    """
    LISTS = "LISTS"
    """Columns with their types, from a schema that may be partial. The dataset may have others."""
    CLEARS = "CLEARS"
    """Both the schema and the lineage were deleted. The columns end, unless other lineage may use them."""
    WRITES = "WRITES"
    """Columns that were written, and therefore exist. The dataset may have others."""
    READS = "READS"
    """Columns that were read, which exist unless a schema says otherwise. The dataset may have others."""
    DESCRIPTION = "DESCRIPTION"
    TYPE = "TYPE"
    TAGS = "TAGS"
    URL = "URL"
    LOCATION = "LOCATION"
    """The namespace and path of the folder that a table lies in."""
    OWNERS = "OWNERS"
    COLUMN_DESCRIPTIONS = "COLUMN_DESCRIPTIONS"
    COLUMN_TAGS = "COLUMN_TAGS"
    CHECKS = "CHECKS"
    """How some checks came out. Each such observation adds to their history."""


LABEL_TOPICS = (
    ObservationTopic.DESCRIPTION,
    ObservationTopic.TYPE,
    ObservationTopic.TAGS,
    ObservationTopic.URL,
    ObservationTopic.OWNERS,
    ObservationTopic.COLUMN_DESCRIPTIONS,
    ObservationTopic.COLUMN_TAGS,
)
"""The topics that have no history: only the latest observation counts."""
COLUMN_TOPICS = frozenset(ObservationTopic) - {
    ObservationTopic.LINEAGE,
    ObservationTopic.LOCATION,
    ObservationTopic.CHECKS,
    *LABEL_TOPICS,
}


def _digest(body: bytes) -> str:
    return hashlib.blake2b(body, digest_size=16).hexdigest()


NO_SCHEMA = _digest(b"[]")
"""The digest of the SCHEMA observation that withdraws a schema."""


def location_digest(folder: AssetName) -> str:
    """Return the digest of the LOCATION observations that name a folder."""
    return _digest(orjson.dumps([folder.namespace, folder.name]))


class ObservationRank(IntEnum):
    """The order in which observations with the same time apply, lowest first."""

    END = 0
    INPUT = 1
    OUTPUT = 2
    RETRACTION = 3


class Assertion(NamedTuple):
    """One statement about one topic of an asset. With a time, it is an observation."""

    asset: AssetName
    topic: ObservationTopic
    rank: ObservationRank
    digest: str | None
    """The digest of the asserted value. None says that the lineage or the schema ends."""
    pipeline: AssetName | None = None


@dataclass(frozen=True, slots=True)
class ObservedLineage:
    """The value of a LINEAGE assertion. It is stored as JSON, by field name."""

    derivation: Derivation
    mentions: tuple[AssetName, ...]
    """The assets that the derivation's SQL and problems may name."""

    def as_json(self) -> dict[str, object]:
        """Return the value to store. It leaves out empty fields that releases have added, to keep its digest."""
        derivation = _without_empty(self.derivation, after="problems")
        derivation["columns"] = [_without_empty(flow, after="expression") for flow in self.derivation.columns]
        return {"derivation": derivation, "mentions": self.mentions}


def _without_empty(value: Derivation | ColumnFlow, after: str) -> dict[str, object]:
    """Return a value's fields by name, without the empty ones that follow the field `after`."""
    names = [part.name for part in fields(value)]
    last = names.index(after)
    return {
        name: getattr(value, name)
        for place, name in enumerate(names)
        if place <= last or getattr(value, name)
    }


@dataclass(slots=True)
class EventAssertions:
    """Everything that one `EventFacts` asserts, and the datasets that it reads and writes."""

    bodies: dict[str, bytes] = field(default_factory=dict)
    """The asserted values as JSON, by digest."""
    standing: list[Assertion] = field(default_factory=list)
    """The assertions that hold whether or not the run succeeds, such as descriptions and input schemas."""
    results: list[Assertion] = field(default_factory=list)
    """The assertions that hold only once the run's results count, such as lineage and output schemas."""
    reads: set[AssetName] = field(default_factory=set)
    writes: dict[AssetName, str | None] = field(default_factory=dict)
    """The digest of each output's lineage. None for an output that is dropped."""
    deletes_lineage: bool = False
    """Whether it withdraws what the job declared before, even if it declares nothing itself."""

    def make(
        self,
        asset: AssetName,
        topic: ObservationTopic,
        rank: ObservationRank,
        value: object,
        pipeline: AssetName | None = None,
    ) -> Assertion:
        """Return an assertion of `value`, and keep the value's JSON in `bodies`."""
        body = orjson.dumps(value, default=sorted)
        digest = _digest(body)
        self.bodies[digest] = body
        return Assertion(asset, topic, rank, digest, pipeline)


def assertions_of(facts: EventFacts) -> EventAssertions:
    assertions = EventAssertions(deletes_lineage=facts.lineage_deleted)
    derivations = derivations_of(facts)
    read = {dataset.name for dataset in facts.inputs}.union(
        *(derivation.inputs for derivation in derivations),
        (mention.dataset for derivation in derivations for mention in derivation.references),
    )
    outputs = {dataset.name: dataset for dataset in facts.outputs}
    assertions.reads = {name for name in read if name.kind is AssetKind.DATASET}
    assertions.writes = dict.fromkeys(outputs)
    has_texts = facts.sql or any(derivation.problems for derivation in derivations)
    mentions = tuple(sorted({*read, *outputs})) if has_texts else ()
    written: dict[AssetName, set[str]] = defaultdict(set)
    columns_read: dict[AssetName, set[str]] = defaultdict(set)
    for derivation in derivations:
        assertion = assertions.make(
            derivation.target,
            ObservationTopic.LINEAGE,
            ObservationRank.OUTPUT,
            ObservedLineage(derivation, mentions).as_json(),
            facts.job,
        )
        ends = facts.job is None and not derivation.inputs
        assertions.results.append(
            assertion._replace(rank=ObservationRank.END, digest=None) if ends else assertion
        )
        if derivation.target.kind is AssetKind.DATASET:
            assertions.writes[derivation.target] = assertion.digest
            outputs.setdefault(derivation.target, DatasetFacts(derivation.target))
        for flow in derivation.columns:
            columns_read[flow.source].add(flow.source_column)
            written[derivation.target].update([flow.target_column] if flow.target_column else ())
        written[derivation.target].update(rows.target_column for rows in derivation.counted_rows)
        for mention in derivation.references:
            columns_read[mention.dataset].update([mention.column] if mention.column else ())

    if facts.job:
        labels = facts.description, None, facts.tags, facts.url, facts.owners, None, None
        assertions.standing += _labels(assertions, facts.job, ObservationRank.OUTPUT, labels)
    for rank, datasets in ((ObservationRank.INPUT, facts.inputs), (ObservationRank.OUTPUT, outputs.values())):
        for dataset in datasets:
            values = dataset.description, dataset.dataset_type, dataset.tags, None, dataset.owners
            of_columns = dataset.column_descriptions, dataset.column_tags
            assertions.standing += _labels(assertions, dataset.name, rank, (*values, *of_columns))
            if dataset.checks:
                assertions.standing.append(
                    assertions.make(dataset.name, ObservationTopic.CHECKS, rank, dataset.checks)
                )
            assertions.standing += [
                assertions.make(
                    dataset.name, ObservationTopic.LOCATION, rank, [folder.namespace, folder.name]
                )
                for name in dataset.local_names
                for folder in folders_around(name)[:1]
            ]
    for dataset in facts.inputs:
        if dataset.schema:
            # Readers list what they read or know of, so an input's schema drops no column.
            is_current = dataset.schema_kind in (SchemaKind.WHOLE, SchemaKind.PARTIAL)
            topic = ObservationTopic.LISTS if is_current else ObservationTopic.READS
            listed = _columns(dataset, ())
            assertions.standing.append(assertions.make(dataset.name, topic, ObservationRank.INPUT, listed))
            if len(_columns(dataset, columns_read.get(dataset.name, ()))) == len(listed):
                columns_read.pop(dataset.name, None)
    for name, dataset in outputs.items():
        assertions.results += _output_columns(assertions, dataset, written[name], facts.job is not None)
    assertions.results += [
        assertions.make(name, ObservationTopic.READS, ObservationRank.INPUT, column_names)
        for name, column_names in columns_read.items()
    ]
    return assertions


def _labels(
    assertions: EventAssertions, asset: AssetName, rank: ObservationRank, values: Sequence[object]
) -> list[Assertion]:
    """Return the assertions of an asset's values for the `LABEL_TOPICS`."""
    return [
        assertions.make(asset, topic, rank, value)
        for topic, value in zip(LABEL_TOPICS, values, strict=True)
        if value is not None
    ]


def _output_columns(
    assertions: EventAssertions, dataset: DatasetFacts, written: set[str], by_job: bool
) -> Iterator[Assertion]:
    """Yield what an event asserts about the columns of an output, given those that its lineage writes."""

    def asserting(topic: ObservationTopic, value: object) -> Assertion:
        return assertions.make(dataset.name, topic, ObservationRank.OUTPUT, value)

    if dataset.dropped:
        yield Assertion(dataset.name, ObservationTopic.SCHEMA, ObservationRank.END, None)
    elif dataset.schema:
        columns = _columns(dataset, written)
        # A schema that lacks a written column is not the whole.
        is_whole = dataset.schema_kind is SchemaKind.WHOLE and len(columns) == len(_columns(dataset, ()))
        yield asserting(ObservationTopic.SCHEMA if is_whole else ObservationTopic.LISTS, columns)
    else:
        if dataset.schema_deleted:
            yield asserting(ObservationTopic.SCHEMA, [])
        if by_job or written:
            yield asserting(ObservationTopic.WRITES, written)
        elif dataset.schema_deleted and dataset.inputs and not dataset.inputs.assets:
            yield asserting(ObservationTopic.CLEARS, [])


def _columns(dataset: DatasetFacts, used: Iterable[str]) -> list[tuple[str, str | None]]:
    """Return the (name, type) of each column in a dataset's schema, and then of the `used` ones that it lacks."""
    columns = {column.name: column.data_type for column in dataset.schema or ()}
    listed = {name.casefold() for name in columns}
    columns |= dict.fromkeys(sorted(name for name in used if name.casefold() not in listed))
    return list(columns.items())


class DatasetUse(NamedTuple):
    """A run's read or write of a dataset. Times are in ticks."""

    measure: DatasetStatistics
    at: int | None
    """When the dataset was read, or when its lineage was last observed. None for a write that made no version."""
    created: int | None = None
    """When the write made its version."""
    lineage: str | None = None
    """The digest of the lineage that made the version."""


@dataclass(slots=True)
class ReporterObservations:
    """Everything that follows from the events of one reporter (see `Event.reporter`)."""

    observations: set[tuple[int, Assertion]] = field(default_factory=set)
    """(time in ticks, assertion) pairs."""
    uses: list[DatasetUse] = field(default_factory=list)
    assertions: list[EventAssertions] = field(default_factory=list)
    """What the observations were made from, oldest first. For a run, the last covers all of its events."""


AssertionsByContents = Callable[[Sequence[str]], EventAssertions]
"""A function that adds up event contents, given by digest and oldest first, and returns what they assert."""


def steps_of_run(
    state: RunState, facts_by_digest: Mapping[str, EventFacts]
) -> list[tuple[int | None, tuple[str, ...]]]:
    """Return each time at which a run's results count, with the digests of the contents that hold then.

    The last step has all of the run's contents. The results of a step whose time is None do not count.
    """
    by_first = sorted(state.contents, key=lambda digest: (state.contents[digest][0], digest))
    by_last = tuple(sorted(state.contents, key=lambda digest: (state.contents[digest][1], digest)))
    if not any(facts_by_digest[digest].continuous for digest in by_first):
        return [(state.ended if state.status is RunStatus.COMMITTED else None, by_last)]
    # A continuous job may never end, so its lineage counts at once, and stays when it fails.
    if any(facts_by_digest[digest].stands_alone for digest in by_first):
        alone = sorted({(at, (digest,)) for digest, times in state.contents.items() for at in times})
        return [*alone, (None, by_last)]
    held = {state.contents[digest][0]: tuple(by_first[:count]) for count, digest in enumerate(by_first, 1)}
    return list((held | {state.contents[by_last[-1]][1]: by_last}).items())


def observations_of_run(
    state: RunState, facts_by_digest: Mapping[str, EventFacts], assertions_for: AssertionsByContents
) -> ReporterObservations:
    """Return the observations of one run, and its reads and writes of datasets."""
    observed = ReporterObservations()
    steps = [(at, assertions_for(digests)) for at, digests in steps_of_run(state, facts_by_digest)]
    whole = steps[-1][1]
    made: dict[AssetName, tuple[int, int, str]] = {}
    for at, assertions in steps:
        observed.assertions.append(assertions)
        if at is not None:
            observed.observations.update((at, assertion) for assertion in assertions.results)
            for name, lineage in assertions.writes.items():
                if lineage:
                    made[name] = at, made[name][1] if name in made else at, lineage
    # These date from the run's start, when it saw its inputs: a shorter run may have changed them before it ended.
    began = min(first for first, _ in state.contents.values())
    ranked = {assertion[:3]: assertion for assertion in whole.standing}
    # A check's result is only known at the end.
    last_heard = max(last for _, last in state.contents.values())
    observed.observations.update(
        (last_heard if assertion.topic is ObservationTopic.CHECKS else began, assertion)
        for assertion in ranked.values()
    )
    observed.uses += [DatasetUse(state.measure(name, False), began) for name in whole.reads]
    for name in whole.writes.keys() | made.keys():
        attempt = DatasetUse(DatasetStatistics(name, True, None, None), None)
        observed.uses.append(DatasetUse(state.measure(name, True), *made[name]) if name in made else attempt)
    return observed


def observations_of_declarations(
    events: Iterable[tuple[int, str]], assertions_for: AssertionsByContents
) -> ReporterObservations:
    """Return the observations of one job's job events, or of one dataset event.

    `events` are (time, content digest) pairs. An event that declares lineage replaces the last one that did.
    """
    declared = [(at, assertions_for([digest])) for at, digest in sorted(events)]
    observed = ReporterObservations(assertions=[assertions for _, assertions in declared])
    for at, assertions in declared:
        observed.observations.update(
            (at, assertion) for assertion in (*assertions.standing, *assertions.results)
        )
    lineage = [
        (at, endings)
        for at, assertions in declared
        if (endings := set(_endings(assertions))) or assertions.deletes_lineage
    ]
    for (_, before), (at, after) in pairwise(lineage):
        observed.observations.update((at, assertion) for assertion in before - after)
    return observed


def _endings(assertions: EventAssertions) -> Iterator[Assertion]:
    """Yield the assertions that would end each piece of lineage in `assertions`."""
    for assertion in assertions.results:
        if assertion.topic is ObservationTopic.LINEAGE:
            yield assertion._replace(rank=ObservationRank.END, digest=None)
