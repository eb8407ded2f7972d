"""The inputs and results of SQL analysis."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.lineage.reports import BlindSpot, Flow, Problem, Report, SchemaField, Span
from headwater.model.lineage.routines import RoutineSummary

SOUGHT_TABLE = " table"
"""Ends a word among a script's `calls` that it looked for as a table, and did not find."""


@dataclass(frozen=True, slots=True)
class Script:
    """A text of one or more SQL statements to analyse."""

    origin: str
    """The script's name, usually its path. Importing a script replaces what the same origin said before."""
    sql: str
    dialect: str | None = None
    """A SQLGlot dialect's name. None reads the text as PostgreSQL would, where that parses."""
    search_path: tuple[str, ...] = ()
    """Dotted prefixes that unqualified names are looked up in, as after USE. The first takes new tables."""


@dataclass(frozen=True, slots=True)
class Catalog:
    """The datasets and routines of one namespace that SQL is analysed against."""

    namespace: str = DEFAULT_NAMESPACE
    datasets: Mapping[str, tuple[SchemaField, ...] | None] = field(default_factory=dict)
    """Each dataset's columns, by the dataset's name. None if its columns are not known."""
    routines: frozenset[str] = frozenset()
    """Names of stored pipelines, so that a query which uses one as a function gets it as an input."""
    summaries: Mapping[str, tuple[RoutineSummary, ...]] = field(default_factory=dict)
    """The summaries of each routine's overloads. A routine with none is only known because something calls it.

    Values cannot be followed through one of `routines` that is not listed here.
    """
    is_later: bool = False
    """Whether the scripts to analyse have been imported before, so that it may hold later definitions than theirs."""
    triggers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The tables whose triggers run each function, by the function's name."""
    followers: Mapping[str, tuple[tuple[str, str], ...]] = field(default_factory=dict)
    """The datasets that take their columns from each table, and how: partition, inheritance, synonym or stream."""

    @property
    def key(self) -> Hashable:
        """A hashable value that is equal for catalogs against which any SQL gives the same analysis."""
        return (
            self.namespace,
            tuple(self.datasets.items()),
            self.routines,
            tuple(self.summaries.items()),
            tuple(self.triggers.items()),
            tuple(self.followers.items()),
        )


@dataclass(frozen=True, slots=True)
class SqlInput:
    """A column that a statement reads."""

    dataset: str
    """The name of the column's dataset."""
    column: str
    flows: frozenset[Flow]
    """All the ways in which the column is used."""
    spans: tuple[Span, ...] = ()
    """Where the script mentions the column."""
    conditions: tuple[str, ...] = ()
    """The conditions of filters and joins that it takes part in, as far as they are known."""


@dataclass(frozen=True, slots=True)
class SqlColumn:
    """A column that a statement returns or writes."""

    name: str
    inputs: tuple[SqlInput, ...]
    """The columns that its values come from."""
    function: str | None = None
    """The outermost function that computes it, such as `LOWER`."""
    expression: str | None = None
    """The SQL that computes it."""
    expressions: tuple[str, ...] = ()
    """That of every branch, with the columns of CTEs and subqueries written out. Empty for a plain copy."""
    counted: tuple[str, ...] = ()
    """The datasets whose rows it counts, as `count(*)` does."""
    constants: tuple[str, ...] = ()
    """The expressions that set it without reading any column, such as `0` or `now()`."""


@dataclass(frozen=True, slots=True)
class SqlStatement:
    """The lineage of one query, or of what one statement writes to one target."""

    target: str | None
    """The name of the dataset that it writes. None for a query."""
    inputs: tuple[str, ...]
    """The names of the datasets that it reads."""
    columns: tuple[SqlColumn, ...]
    """The columns of its result."""
    row_inputs: tuple[SqlInput, ...]
    """The columns that bear on the whole result: those that filter, join, group or sort its rows."""
    columns_known: bool = True
    """Whether its column lineage is complete."""
    span: Span | None = None
    """Where it is in the script."""
    routine: str | None = None
    """The name of the routine whose body it is in, if any."""
    calls: tuple[str, ...] = ()
    """The routines that it calls, or uses as functions."""
    references: tuple[SqlInput, ...] = ()
    """The columns that it names although nothing flows from them. They have no flows."""
    referenced_datasets: tuple[str, ...] = ()
    """The datasets that it names without reading them, as in a CTE that nothing uses."""
    blind_spots: tuple[BlindSpot, ...] = ()
    """The names in it that the analysis could not account for."""


@dataclass(frozen=True, slots=True)
class SqlAnalysis:
    """The result of analysing one `Script`."""

    statements: tuple[SqlStatement, ...]
    """The lineage of each statement, in the script's order."""
    problems: tuple[Problem, ...]
    """What could not be parsed or bound. The rest of the script is analysed all the same."""
    report: Report
    """The script's net effect on the graph, which is what importing it stores."""
    depends_on_columns: frozenset[str] = frozenset()
    """Datasets whose columns were unknown or were read through `*`: a change there changes the answer."""
    notices: tuple[str, ...] = ()
    """Warnings about importing the script, such as that this retracted most of its origin's lineage."""
    calls: frozenset[str] = frozenset()
    """The last words of the names that it calls: a routine of such a name changes the answer."""
    call_targets: frozenset[str] = frozenset()
    """The datasets that it writes through the routines that it calls."""


@dataclass(frozen=True, slots=True)
class CompiledSql:
    """A dbt model's compiled SQL, kept for later manifests that come without it."""

    sql: str
    fingerprint: str
    """A hash of the files and relations that the SQL was compiled from."""
