"""Lineage events, and how those of one run add up whatever their order."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import Capture, ColumnFlow, DatasetType, Problem, SchemaField
from headwater.model.records import RunStatus
from headwater.model.syncs.tables import Json


class EventKind(StrEnum):
    RUN = "RUN"
    JOB = "JOB"
    DATASET = "DATASET"


@dataclass(frozen=True, slots=True)
class Inputs:
    """What one target is made from."""

    assets: frozenset[AssetName] = frozenset()
    columns: tuple[ColumnFlow, ...] = ()
    columns_known: bool = False
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class DatasetFacts:
    name: AssetName
    schema: tuple[SchemaField, ...] | None = None
    inputs: Inputs | None = None
    description: str | None = None
    """Empty where it is taken back."""
    dataset_type: DatasetType | None = None
    symlinks: tuple[AssetName, ...] = ()
    previous_name: AssetName | None = None
    dropped: bool = False


@dataclass(frozen=True, slots=True)
class EventFacts:
    """What one event says, or several together, apart from times, ids and counts."""

    capture: Capture
    job: AssetName | None
    inputs: tuple[DatasetFacts, ...]
    outputs: tuple[DatasetFacts, ...]
    """A dataset event's dataset too."""
    entries: Mapping[AssetName, Inputs] | None = None
    """Lineage stated for each target, which leaves nothing to infer. A target without inputs has none."""
    description: str | None = None
    sql: str | None = None
    dialect: str | None = None
    continuous: bool = False
    """The job may never end."""
    stands_alone: bool = False
    """Each event is a snapshot, and does not add to those before."""
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class EventContent:
    """The part of an event that run after run repeats."""

    digest: str
    body: bytes
    told: EventFacts


class DatasetStatistics(NamedTuple):
    """What a run says of its own use of a dataset."""

    dataset: AssetName
    output: bool
    version: str | None
    row_count: int | None


@dataclass(frozen=True, slots=True)
class Event:
    hash: str
    body: bytes
    kind: EventKind
    at: int
    """In ticks."""
    content: EventContent
    reporter: str
    """Equal for the events of one run, and for the job events of one job."""
    event_type: str | None = None
    run_id: str | None = None
    parent_reporter: str | None = None
    error: str | None = None
    measures: tuple[DatasetStatistics, ...] = ()


_CLOSINGS = {"COMPLETE": 0, "ABORT": 1, "FAIL": 2}


@dataclass(slots=True)
class RunState:
    """Adding an event takes only minima and maxima, so that order and repetition make no difference."""

    contents: dict[str, list[int]] = field(default_factory=dict)
    """The first and the last time of each, by digest."""
    started: int | None = None
    completed: bool = False
    """Some event said so, though a later one may have taken it back."""
    latest: dict[str, list[Json]] = field(default_factory=dict)
    """The time and value of whatever the latest event decides."""
    renamed_by: dict[str, Json] = field(default_factory=dict)
    """The Requester of each content that renames a dataset, which waits for the run to complete."""

    def add(self, event: Event) -> None:
        first, last = self.contents.get(event.content.digest, (event.at, event.at))
        self.contents[event.content.digest] = [min(first, event.at), max(last, event.at)]
        if event.event_type == "START" and (self.started is None or event.at < self.started):
            self.started = event.at
        self.completed |= event.event_type == "COMPLETE"
        self._note("closing", event.at, _CLOSINGS.get(event.event_type or ""))
        self._note("error", event.at, event.error)
        self._note("parent", event.at, event.parent_reporter)
        for each in event.measures:
            self._note(_measured("version", each.dataset, each.output), event.at, each.version)
            self._note(_measured("rows", each.dataset, each.output), event.at, each.row_count)

    def _note(self, key: str, at: int, value: Json) -> None:
        if value is not None:
            self.latest[key] = max(self.latest.get(key, []), [at, value])

    def _value(self, key: str) -> Json:
        return self.latest[key][1] if key in self.latest else None

    def measure(self, dataset: AssetName, output: bool) -> DatasetStatistics:
        version, rows = (self._value(_measured(what, dataset, output)) for what in ("version", "rows"))
        return DatasetStatistics(dataset, output, version, rows)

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
    return f"{what} {'out' if output else 'in'} {len(dataset.namespace)} {dataset.namespace} {dataset.name}"
