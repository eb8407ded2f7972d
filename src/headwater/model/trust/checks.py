"""Checks on a dataset's data, such as dbt tests, and their results."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from headwater.model.catalog.names import AssetName


class CheckStatus(StrEnum):
    """How a check came out."""

    PASSED = "PASSED"
    WARNED = "WARNED"
    """It found a fault that its settings call only a warning."""
    FAILED = "FAILED"
    """It found a fault, or it ended in an error."""
    NOT_RUN = "NOT_RUN"
    """It was skipped, or no result is known."""


WORST_FIRST = (CheckStatus.FAILED, CheckStatus.WARNED, CheckStatus.PASSED, CheckStatus.NOT_RUN)
"""Of several results with one time, the first in this order counts."""


def dbt_variant(unique_id: str) -> str:
    """Return the hash that ends the unique id of a generic dbt test, or "" for any other text."""
    found = re.fullmatch(r"test\..+\.([0-9a-f]{10})", unique_id)
    return found[1] if found else ""


@dataclass(frozen=True, slots=True)
class CheckResult:
    """How one run of a check came out."""

    at: datetime
    """When it ran. A check keeps one result for each time, so importing a result again changes nothing."""
    status: CheckStatus
    failures: int | None = None
    """How many rows failed."""
    message: str | None = None
    """The tool's own words. Only administrators see them, since they can quote any cell."""


@dataclass(frozen=True, slots=True)
class CheckFacts:
    """A check that a report lists for a dataset."""

    name: str
    """With the dataset and the column, it identifies the check from one import to the next."""
    column: str | None = None
    """None for a check on the whole dataset."""
    kind: str | None = None
    """Such as `not_null`. A failed `unique` also casts doubt on sums and counts of the dataset's other columns."""
    description: str | None = None
    results: tuple[CheckResult, ...] = ()
    """They are added to the check's history."""
    pipeline: AssetName | None = None
    """The asset that stands for the check in impacts, if the report has one."""
    also_reads: tuple[AssetName, ...] = ()
    """Other datasets of the report that it reads. Those who may not see one get the kind in place of the name."""
    variant: str = ""
    """Tells apart checks that have one name and column, as dbt's hash of a test's arguments does."""


class Check(NamedTuple):
    """A stored check, with its latest result that is not a skip."""

    id: int
    asset_id: int
    name: str
    column_name: str | None
    column_id: int | None
    """None too where the dataset is not known to have a column of that name."""
    kind: str | None
    description: str | None
    pipeline_id: int | None
    status: CheckStatus
    at: datetime | None
    failures: int | None
    message: str | None
    is_seen: bool
    """Whether the viewer sees its dataset."""
    read_ids: list[int]
    """The columns of its dataset that its pipeline names, as a test of `total = net + tax` names three."""

    @property
    def column_ids(self) -> list[int]:
        """The columns that it is about. Empty if that is the whole dataset."""
        return [self.column_id, *self.read_ids] if self.column_id else []

    @property
    def is_on_uniqueness(self) -> bool:
        return any(word in (self.kind or "").lower() for word in ("unique", "duplicate", "primary_key"))


@dataclass(frozen=True, slots=True)
class Build:
    """A run that made some datasets or failed to, of which nothing else is known."""

    pipeline: AssetName
    run_id: str
    started_at: datetime
    ended_at: datetime
    datasets: tuple[AssetName, ...]
    error: str | None = None
