"""OpenLineage events as Headwater holds them, and the state that the events of one run add up to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

from headwater.model.catalog.labels import Owner
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import (
    BlindSpot,
    Capture,
    ColumnFlow,
    ConstantColumn,
    CountedRows,
    DatasetType,
    Mention,
    Problem,
    SchemaField,
)
from headwater.model.records import RunStatus
from headwater.model.syncs.tables import Json
from headwater.model.trust.checks import CheckStatus


class EventKind(StrEnum):
    RUN = "RUN"
    JOB = "JOB"
    DATASET = "DATASET"


class RowLineage(IntEnum):
    """How much a facet says about the columns that filter and join a target's rows."""

    UNSTATED = 0
    """Nothing, since it has no transformations."""
    IMPLIED = 1
    """It says how each column is used, and none of them decides rows."""
    STATED = 2


class SchemaKind(StrEnum):
    """How far a reported schema can be trusted to be all of a dataset's columns."""

    WHOLE = "WHOLE"
    """Nothing speaks against that."""
    PARTIAL = "PARTIAL"
    """The columns exist, and there may be others."""
    CATALOGUED = "CATALOGUED"
    """They were all its columns at some earlier time, as in dbt's `catalog.json`."""
    DOCUMENTED = "DOCUMENTED"
    """They are the columns that somebody described."""


@dataclass(frozen=True, slots=True)
class Inputs:
    """The assets and columns that one target is made from."""

    assets: frozenset[AssetName] = frozenset()
    columns: tuple[ColumnFlow, ...] = ()
    columns_known: bool = False
    """Whether there is column lineage without a fault. `with_gaps` then checks that it leaves nothing out."""
    problems: tuple[Problem, ...] = ()
    references: tuple[Mention, ...] = ()
    blind_spots: tuple[BlindSpot, ...] = ()
    rows: RowLineage = RowLineage.UNSTATED
    constants: frozenset[str] = frozenset()
    """The target's columns that are known to come from no input column."""
    untraced: frozenset[str] = frozenset()
    """The target's columns that a facet names without giving their inputs."""
    analyzed: frozenset[AssetName] | None = None
    """The assets whose every use the job's SQL shows. None if there is no SQL that was understood in full."""
    sql_problems: tuple[Problem, ...] = ()
    """Why the SQL was not understood. That only matters if the facet leaves something out."""
    counted_rows: tuple[CountedRows, ...] = ()
    constant_columns: tuple[ConstantColumn, ...] = ()


@dataclass(frozen=True, slots=True)
class ReportedCheck:
    """How a check on a dataset came out. It is stored as JSON, by field name."""

    name: str
    column_name: str
    """Empty for a check on the whole dataset."""
    kind: str | None
    description: str | None
    status: CheckStatus
    variant: str = ""


@dataclass(frozen=True, slots=True)
class DatasetFacts:
    """What an event says about one of its input or output datasets."""

    name: AssetName
    schema: tuple[SchemaField, ...] | None = None
    inputs: Inputs | None = None
    """What the dataset is made from. None if the event does not say."""
    description: str | None = None
    """An empty string if the event deletes the description, and None if it gives none."""
    dataset_type: DatasetType | None = None
    symlinks: tuple[AssetName, ...] = ()
    previous_name: AssetName | None = None
    """The dataset's old name, if the event reports a rename."""
    dropped: bool = False
    local_names: tuple[AssetName, ...] = ()
    """The symlinks that mean this dataset only within the event, such as a folder that several tables share."""
    schema_kind: SchemaKind = SchemaKind.WHOLE
    schema_deleted: bool = False
    tags: tuple[str, ...] | None = None
    owners: tuple[Owner, ...] | None = None
    column_descriptions: Mapping[str, str] | None = None
    column_tags: Mapping[str, tuple[str, ...]] | None = None
    checks: tuple[ReportedCheck, ...] | None = None


@dataclass(frozen=True, slots=True)
class EventFacts:
    """What one event says, or several together, apart from times, ids and counts."""

    capture: Capture
    job: AssetName | None
    inputs: tuple[DatasetFacts, ...]
    outputs: tuple[DatasetFacts, ...]
    """The job's outputs, or the one dataset that a dataset event describes."""
    entries: Mapping[AssetName, Inputs] | None = None
    """The inputs of each target, as the job's `lineage` facet states them.

    If there are entries, nothing is inferred: an output that they leave out has no inputs.
    """
    description: str | None = None
    sql: str | None = None
    dialect: str | None = None
    continuous: bool = False
    """Whether the job may never end, as with a streaming job or a service."""
    stands_alone: bool = False
    """Whether each event is a complete snapshot, rather than an addition to the run's earlier events."""
    problems: tuple[Problem, ...] = ()
    tags: tuple[str, ...] | None = None
    url: str | None = None
    """Where the job's source code is. An empty string if the event deletes that."""
    lineage_deleted: bool = False
    """Whether the event deletes the job's `lineage` facet."""
    owners: tuple[Owner, ...] | None = None


@dataclass(frozen=True, slots=True)
class EventContent:
    """The part of an event that repeats from run to run: its job, datasets and facets, without times or ids."""

    digest: str
    body: bytes
    facts: EventFacts


class DatasetStatistics(NamedTuple):
    """The version and row count that a run reports for a dataset that it read or wrote."""

    dataset: AssetName
    output: bool
    version: str | None
    row_count: int | None
    """How many rows the dataset has afterwards."""
    rows_written: int | None = None


@dataclass(frozen=True, slots=True)
class Event:
    """One OpenLineage event, checked and ready to store."""

    hash: str
    """The digest of `body`. It identifies the event, since OpenLineage events have no id."""
    body: bytes
    """The whole event as canonical JSON, without passwords."""
    kind: EventKind
    at: int
    """The `eventTime`, in ticks (see `to_ticks`)."""
    content: EventContent
    reporter: str
    """The key of the run or job that the event belongs to.

    The events of one run share it, as do the job events of one job. A dataset event is its own reporter.
    """
    event_type: str | None = None
    run_id: str | None = None
    parent_reporter: str | None = None
    """The `reporter` of the parent run."""
    error: str | None = None
    measures: tuple[DatasetStatistics, ...] = ()


_CLOSINGS = {"COMPLETE": 0, "ABORT": 1, "FAIL": 2}
# The stored names of a `DatasetStatistics`' version, row count and rows written.
_MEASURES = ("version", "size", "rows")


@dataclass(slots=True)
class RunState:
    """What the events of one run add up to. It is stored as JSON, by field name.

    Adding an event takes only minima and maxima, so that order and repetition make no difference.
    """

    contents: dict[str, list[int]] = field(default_factory=dict)
    """The times of the first and the last event with each content, by the content's digest."""
    started: int | None = None
    completed: bool = False
    """Whether a COMPLETE event has arrived, even if a later FAIL or ABORT overrules it."""
    latest: dict[str, list[Json]] = field(default_factory=dict)
    """`[time, value]` for everything that the latest event decides, such as the outcome and the row counts."""
    renamed_by: dict[str, Json] = field(default_factory=dict)
    """The `Requester` who sent each content that renames a dataset, by digest.

    The rename waits for the run to complete, and is then carried out with that sender's rights.
    """

    def add(self, event: Event) -> None:
        first, last = self.contents.get(event.content.digest, (event.at, event.at))
        self.contents[event.content.digest] = [min(first, event.at), max(last, event.at)]
        if event.event_type == "START" and (self.started is None or event.at < self.started):
            self.started = event.at
        self.completed |= event.event_type == "COMPLETE"
        self._note("closing", event.at, _CLOSINGS.get(event.event_type or ""))
        self._note("error", event.at, event.error)
        self._note("parent", event.at, event.parent_reporter)
        for statistics in event.measures:
            for what, value in zip(_MEASURES, statistics[2:], strict=True):
                self._note(_measured(what, statistics.dataset, statistics.output), event.at, value)

    def _note(self, key: str, at: int, value: Json) -> None:
        if value is not None:
            self.latest[key] = max(self.latest.get(key, []), [at, value])

    def _value(self, key: str) -> Json:
        return self.latest[key][1] if key in self.latest else None

    def measure(self, dataset: AssetName, output: bool) -> DatasetStatistics:
        """Return the latest version and row count that the run reported for one input or output."""
        version, rows, written = (self._value(_measured(what, dataset, output)) for what in _MEASURES)
        return DatasetStatistics(dataset, output, version, rows, written)

    @property
    def ended(self) -> int | None:
        return self.latest["closing"][0] if "closing" in self.latest else None

    @property
    def status(self) -> RunStatus:
        if self.ended is None:
            return RunStatus.IN_PROGRESS
        return RunStatus.ABORTED if self._value("closing") else RunStatus.COMMITTED

    @property
    def error(self) -> str | None:
        if self.status is not RunStatus.ABORTED:
            return None
        failed = self._value("closing") == _CLOSINGS["FAIL"]
        return str(self._value("error") or f"The job {'failed' if failed else 'was stopped'}. See its logs.")

    @property
    def parent_reporter(self) -> str | None:
        return self._value("parent") or None


def _measured(what: str, dataset: AssetName, output: bool) -> str:
    """Return the key in `RunState.latest` of one statistic of a dataset."""
    return f"{what} {'out' if output else 'in'} {len(dataset.namespace)} {dataset.namespace} {dataset.name}"
