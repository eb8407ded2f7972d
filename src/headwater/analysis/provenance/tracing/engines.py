"""What differs between the places where the rewritten queries run."""

from typing import Protocol

from sqlglot import exp

from headwater.analysis.provenance.relations import Scan


class Engine(Protocol):
    has_row_ids: bool
    """Whether a row's identity is never null, so that it also shows whether an outer join found the row."""
    uses_apply: bool
    """Whether a lateral join is written CROSS APPLY."""

    def table(self, scan: Scan) -> exp.Table: ...

    def column(self, scan: Scan, name: str, alias: str) -> exp.Expr: ...

    def identity(self, scan: Scan) -> list[str]:
        """The names of the columns that tell a table's rows apart."""

    def same(self, first: exp.Expr, second: exp.Expr, *, of_one_type: bool = True) -> exp.Expr:
        """The condition that two values are equal, or both null."""
