"""What goes into SQL analysis, and what comes out."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.lineage.reports import Flow, Problem, Report, SchemaField, Span


@dataclass(frozen=True, slots=True)
class Script:
    origin: str
    sql: str
    dialect: str | None = None
    """A SQLGlot dialect's name. None reads the text as PostgreSQL would, where that parses."""
    search_path: tuple[str, ...] = ()
    """Dotted prefixes that unqualified names are looked up in, as after USE. The first takes new tables."""


@dataclass(frozen=True, slots=True)
class Catalog:
    """The stored datasets of one namespace that some SQL may refer to."""

    namespace: str = DEFAULT_NAMESPACE
    datasets: Mapping[str, tuple[SchemaField, ...] | None] = field(default_factory=dict)
    """Columns by dataset name; None where they are not known."""
    routines: frozenset[str] = frozenset()
    """Names of stored pipelines, so that a query which uses one as a function gets it as an input."""

    @property
    def key(self) -> Hashable:
        """Equal for catalogs against which any SQL gives the same analysis."""
        return self.namespace, tuple(self.datasets.items()), self.routines


@dataclass(frozen=True, slots=True)
class SqlInput:
    dataset: str
    column: str
    flows: frozenset[Flow]
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class SqlColumn:
    name: str
    inputs: tuple[SqlInput, ...]
    function: str | None = None
    expression: str | None = None


@dataclass(frozen=True, slots=True)
class SqlStatement:
    """A query (`target` None), or what one statement writes to one target."""

    target: str | None
    inputs: tuple[str, ...]
    columns: tuple[SqlColumn, ...]
    row_inputs: tuple[SqlInput, ...]
    columns_known: bool = True
    span: Span | None = None
    routine: str | None = None
    """The one whose body it is in."""
    calls: tuple[str, ...] = ()
    """The routines that it calls, or uses as functions."""


@dataclass(frozen=True, slots=True)
class SqlAnalysis:
    statements: tuple[SqlStatement, ...]
    problems: tuple[Problem, ...]
    report: Report
    """What importing the script stores."""
    depends_on_columns: frozenset[str] = frozenset()
    """Datasets whose columns were unknown or were read through `*`: a change there changes the answer."""


@dataclass(frozen=True, slots=True)
class CompiledSql:
    """A dbt model's compiled SQL, kept for later manifests that come without it."""

    sql: str
    fingerprint: str
    """A hash of the files and relations that the SQL was compiled from."""
