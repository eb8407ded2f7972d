"""What every way in (SQL, dbt, OpenLineage, a catalog, a manual edge) reports about the graph."""

from dataclasses import dataclass
from enum import StrEnum

from headwater.model.catalog.names import AssetName


class Capture(StrEnum):
    MANUAL = "MANUAL"
    VIEW = "VIEW"
    QUERY = "QUERY"
    PIPELINE = "PIPELINE"
    DASHBOARD = "DASHBOARD"
    DBT = "DBT"
    SPARK = "SPARK"
    OPEN_LINEAGE = "OPEN_LINEAGE"
    EXTERNAL_TABLE = "EXTERNAL_TABLE"
    CROSS_DATABASE = "CROSS_DATABASE"
    CHILD_ASSETS = "CHILD_ASSETS"
    SYNC = "SYNC"
    PROJECTION = "PROJECTION"


class Flow(StrEnum):
    IDENTITY = "IDENTITY"
    TRANSFORMATION = "TRANSFORMATION"
    AGGREGATION = "AGGREGATION"
    CONDITIONAL = "CONDITIONAL"
    WINDOW = "WINDOW"
    UNSPECIFIED = "UNSPECIFIED"
    JOIN = "JOIN"
    FILTER = "FILTER"
    GROUP_BY = "GROUP_BY"
    SORT = "SORT"


# These decide which rows an asset has; the others go into one column.
ROW_FLOWS = frozenset({Flow.JOIN, Flow.FILTER, Flow.GROUP_BY, Flow.SORT})


def flow_of_function(function: str | None) -> Flow:
    """For a mapping of which nothing but its function's name is known."""
    if not function:
        return Flow.UNSPECIFIED
    return Flow.IDENTITY if function.upper() in ("DIRECT", "IDENTITY") else Flow.TRANSFORMATION


class DatasetType(StrEnum):
    TABLE = "TABLE"
    VIEW = "VIEW"
    FILE = "FILE"
    STREAM = "STREAM"
    TIME_SERIES = "TIME_SERIES"


class Direction(StrEnum):
    UPSTREAM = "UPSTREAM"
    DOWNSTREAM = "DOWNSTREAM"


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A place in a text. Lines and columns count from 1, and the end is the last character."""

    line: int
    column: int
    end_line: int
    end_column: int


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that could not be analysed or verified."""

    message: str
    span: Span | None = None
    file: str | None = None


@dataclass(frozen=True, slots=True)
class SchemaField:
    name: str
    data_type: str | None = None


@dataclass(frozen=True, slots=True)
class ColumnFlow:
    """One input column's way into a column of the target, or (`target_column` None) into all of it."""

    source: AssetName
    source_column: str
    target_column: str | None
    flows: frozenset[Flow]
    function: str | None = None
    expression: str | None = None


@dataclass(frozen=True, slots=True)
class Derivation:
    """One party's account of how `target` is made.

    A later one with the same capture, origin, target and pipeline replaces it. The pipeline is part of
    the key because one script can define several routines that write one table.
    """

    capture: Capture
    origin: str
    target: AssetName
    inputs: tuple[AssetName, ...]
    columns: tuple[ColumnFlow, ...] = ()
    columns_known: bool = False
    pipeline: AssetName | None = None
    sql: str | None = None
    description: str | None = None
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class AssetFacts:
    """What a report knows of one asset. None leaves the stored value alone."""

    name: AssetName
    dataset_type: DatasetType | None = None
    columns: tuple[SchemaField, ...] | None = None
    """All of its columns, in order: a stored one that is missing here counts as dropped."""
    description: str | None = None
    tags: tuple[str, ...] | None = None
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Report:
    """All that one origin says. Storing it retracts what the origin said before and no longer does."""

    origin: str
    assets: tuple[AssetFacts, ...] = ()
    derivations: tuple[Derivation, ...] = ()
    renames: tuple[tuple[AssetName, AssetName], ...] = ()
    """(old, new) pairs, stored before the rest: both then name one dataset."""
    drops: tuple[AssetName, ...] = ()
    """Assets that no longer exist when the origin has run."""
    column_renames: tuple[tuple[AssetName, str, str], ...] = ()
    """(dataset, old, new) of stored columns, which keep their edges. Only SQL reports these."""
