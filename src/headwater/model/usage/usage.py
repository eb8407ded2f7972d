"""How much datasets and columns are read, and which of them are not."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from headwater.model.usage.history import HistorySource

MAX_INT = 2**31 - 1
# One log ends at its last statement, and the next starts at its first.
_NO_GAP = timedelta(hours=1)
_UNKNOWN = datetime.min.replace(tzinfo=UTC)


class Period(NamedTuple):
    """A stretch of time that a query history covers. An end is None where its export does not give it."""

    namespace: str
    database: str | None
    source: HistorySource
    since: datetime | None
    until: datetime | None


def merged_periods(periods: Iterable[Period]) -> list[Period]:
    """Return the periods in order, with those of one database joined where they overlap or nearly touch."""
    merged: list[Period] = []
    for period in sorted(set(periods), key=_order):
        last = merged[-1] if merged and merged[-1][:3] == period[:3] else None
        if last and (last.since == period.since or _reaches(last.until, period.since)):
            merged[-1] = last._replace(until=max(filter(None, (last.until, period.until)), default=None))
        else:
            merged.append(period)
    return merged


def _order(period: Period) -> tuple[str, str, str, datetime]:
    return period.namespace, period.database or "", period.source, period.since or _UNKNOWN


def _reaches(end: datetime | None, start: datetime | None) -> bool:
    return end is not None and start is not None and start - end <= _NO_GAP


def describe_period(since: datetime | None, until: datetime | None) -> str:
    """Return a period in words, as in "from 2026-04-01 09:30 to 2026-04-03 18:00 UTC"."""
    if not since and not until:
        return "of an unknown period"
    start, end = (
        f"{at.astimezone(UTC):%Y-%m-%d %H:%M}" if at else "an unknown time" for at in (since, until)
    )
    return f"from {start} to {end}{' UTC' if until else ' (UTC)'}"


class UserReads(NamedTuple):
    name: str
    reads: int
    last_read_at: datetime | None


@dataclass(frozen=True, slots=True)
class Usage:
    """The reads of a dataset or a column in all the history that is imported."""

    all_reads: int
    direct_reads: int
    readers: int
    last_read_at: datetime | None
    complete: bool
    periods: list[Period]
    top_readers: list[UserReads] | None
    """None for a viewer who may not know them."""

    @property
    def reads(self) -> int:
        return min(self.all_reads, MAX_INT)


class Omission(StrEnum):
    """Why something that no statement is known to read is not listed as unused."""

    NOT_COVERED = "NOT_COVERED"
    HAS_DEPENDENTS = "HAS_DEPENDENTS"
    BLIND_SPOT = "BLIND_SPOT"
    COLUMNS_UNKNOWN = "COLUMNS_UNKNOWN"
    UNCLEAR_STATEMENT = "UNCLEAR_STATEMENT"
    UNREADABLE_STATEMENT = "UNREADABLE_STATEMENT"


class LeftOut(NamedTuple):
    reason: Omission
    datasets: int
    columns: int


class UnusedItem(NamedTuple):
    """A dataset that nothing reads or, with `column_id`, such a column of a dataset that is read."""

    name: str
    dataset_id: int
    column_id: int | None

    @property
    def place(self) -> tuple[str, int, int]:
        return self.name, self.dataset_id, self.column_id or 0


class UnreadableStatement(NamedTuple):
    namespace: str
    sql: str
    last_run_at: datetime | None
