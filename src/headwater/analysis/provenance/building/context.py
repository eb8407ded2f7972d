"""What the parts of one dataset's SQL are built with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from headwater.analysis.dialects import Rules
from headwater.analysis.provenance.building.scopes import Frame, Result
from headwater.analysis.provenance.relations import Namer
from headwater.model.provenance.graphs import UntraceableError

_CLAUSES = {"conflict": "ON CONFLICT", "pivots": "PIVOT", "sample": "TABLESAMPLE", "connect": "CONNECT BY"}


@dataclass(frozen=True)
class Context:
    table: int
    """The place in the graph of the dataset that the SQL writes."""
    rules: Rules
    namer: Namer
    dataset: Callable[[exp.Table], Result]
    """Binds the name of a table that is no CTE."""
    query: Callable[[exp.Expr, "Context"], Result]
    ctes: Mapping[str, Callable[[], Result]] = field(default_factory=dict)
    """Each is built when it is first read, so one that nothing reads cannot fail."""
    outer: Frame | None = None


def refuse_others(node: exp.Expr, understood: str) -> None:
    """Refuse a node with any clause but those named, so that one which nobody foresaw is not passed over."""
    for clause in node.args.keys() - understood.split():
        if node.args[clause]:
            name = _CLAUSES.get(clause, clause.strip("_").upper())
            raise UntraceableError(f"has a clause that is not followed ({name})")
