"""Finds the term that a column's name stands for. Where that is not certain, it stands for all that it could be."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from sqlglot import exp

from headwater.analysis.binding.operands import DATE_PART
from headwater.analysis.binding.scopes import BUILT_IN
from headwater.analysis.binding.values import Offsets, Place
from headwater.analysis.dialects import Rules
from headwater.analysis.effects import Parsed, Parts
from headwater.analysis.review.meanings.shapes import (
    Flaw,
    Shape,
    Term,
    digest,
    named_meanings,
    one_of,
    picked,
    with_name,
)


@dataclass
class Context:
    """What all the query levels of one statement share."""

    rules: Rules
    parsed: Parsed
    table: Callable[[Place], Shape]
    routine: Callable[[str], str | None]
    """Gives the meaning of the routines of a name, if there are any."""
    query: Callable[[exp.Expr, "Scope"], Shape]
    row_functions: frozenset[str]
    """The case-folded names of the user's functions that return many rows."""
    is_edited: bool
    flaws: list[Flaw] = field(default_factory=list)
    draws: Iterator[int] = field(default_factory=count)
    """Numbers the calls whose value is new each time."""
    untyped: set[str] = field(default_factory=set)
    """The meanings of the outputs that are NULL or a string, and so take whatever type is needed."""

    def name(self, node: exp.Expr) -> str:
        while isinstance(node, exp.Column | exp.ColumnDef):
            node = node.this
        return self.rules.fold(node.name, bool(node.args.get("quoted")) or node.is_string)

    def where(self, node: exp.Expr) -> Offsets | None:
        """Return the position in the script of the words and values within a node."""
        placed = [part.meta for part in node.walk() if part.meta_get("end") is not None]
        if not placed:
            return None
        start, end = min(meta["start"] for meta in placed), max(meta["end"] for meta in placed)
        return self.parsed.shift + start, self.parsed.shift + end + 1

    def flaw(self, message: str, node: exp.Expr, is_certain: bool = True, name: str | None = None) -> None:
        self.flaws.append(Flaw(message, self.where(node), is_certain, name))


class Scope:
    """The tables, columns and CTEs that one query level can name. What it lacks is sought in its parent."""

    def __init__(self, context: Context, parent: "Scope | None" = None) -> None:
        self.context, self.parent = context, parent
        self.level: int = parent.level + 1 if parent else 0
        self.ctes: dict[str, Shape] = parent.ctes if parent else {}
        self.tables: list[tuple[Parts, Sequence[Term]]] = []
        self.columns: list[Term] = []
        """What `*` stands for."""
        self.implied: list[Term] = []
        """Gaps that a name can reach but `*` leaves out, such as the fields of an array's elements."""
        self.outputs: Sequence[Term] = ()
        """The select list so far, where the clause being read may name it."""
        self.outputs_compete = False
        """Whether dialects differ on what a name means here if both an output and a column have it."""
        self.windows: dict[str, exp.Expr] = {}
        self.rows = ""
        """The meaning of the rows that aggregates and windows go over."""
        self.aggregates = False
        self.terms: dict[int, Term] = {}
        """The term of each expression at this level, by the `id` of its node."""

    def with_ctes(self, ctes: dict[str, Shape]) -> "Scope":
        """Return a scope that only adds CTEs, and is no level of its own."""
        scope = Scope(self.context, self)
        scope.level, scope.ctes = self.level, ctes
        return scope

    def _chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def _seen_from_here(self, term: Term, owner: "Scope") -> Term:
        return term if owner is self else term.under(f"level {owner.level}")

    def table(self, names: Parts) -> list[Term] | None:
        """Return the columns of the table that has this alias, or whose name ends so."""
        folded = tuple(name.casefold() for name in names)
        for scope in self._chain():
            if near := [terms for own, terms in scope.tables if own[-len(folded) :] == folded]:
                return [self._seen_from_here(term, scope) for terms in near for term in terms]
        return None

    def everything(self) -> str:
        """Return one meaning for all that could be named here."""
        seen = [
            named_meanings([*scope.columns, *scope.implied, *(t for _, own in scope.tables for t in own)])
            for scope in self._chain()
        ]
        return digest([level for level in seen if level], named_meanings(self.outputs))

    def has_column(self, name: str) -> bool:
        return any(with_name(name, scope.columns) for scope in self._chain())

    def resolve(self, parts: Parts, node: exp.Expr) -> Term:
        for length in range(len(parts) - 1, 0, -1):
            if (terms := self.table(parts[:length])) is not None:
                name, rest = parts[length], parts[length + 1 :]
                found = self.among(name, terms, node) or picked(name, self.implied)
                # `unnest(items) AS item` names both the table and its one column.
                found = found or [Term(name, digest(name, named_meanings(terms)))]
                break
        else:
            name, rest = parts[0], parts[1:]
            found = self._unqualified(name, node)
        term = one_of(found, name)
        if not rest:
            return term
        # BigQuery's paths into JSON look like those into structs, and their letter case counts.
        written = (
            [part.name for part in node.find_all(exp.Identifier, bfs=False)]
            if self.context.rules.among("bigquery")
            else []
        )
        spelled = sorted(name for name in written if name.casefold() in rest)
        return Term(rest[-1], digest("field", term.meaning, rest, spelled))

    def among(self, name: str, terms: Sequence[Term], node: exp.Expr, is_meant: bool = True) -> list[Term]:
        """Return what a name may mean among some columns, and note if it no longer binds there."""
        context, known = self.context, with_name(name, terms)
        guessed = picked(name, terms)
        # In BigQuery the alias of an UNNEST comes before a column.
        is_alias = context.rules.among("bigquery") and any(
            own == (name.casefold(),) for own, _ in self.tables
        )
        if len(known) > 1 and not is_alias and not context.rules.among("duckdb", "sqlite", "clickhouse"):
            context.flaw(f"Column {name} is ambiguous. Qualify it.", node, is_meant, name)
        elif known and known[0].old_name == name != known[0].name:
            context.flaw(
                f'Column {name} is now spelled "{known[0].name}". Rename it here.', node, is_meant, name
            )
        elif known and known[0].is_new and guessed and not context.is_edited:
            message = f"Column {name} is new, and may be ambiguous with one that is not known. Qualify it."
            context.flaw(message, node, False, name)
        elif not known and not with_name(name, self.outputs) and _is_lost(name, terms):
            context.flaw(
                f"Column {name} is gone. Remove it here, or keep it.", node, is_meant and not guessed, name
            )
        return known or guessed

    def _unqualified(self, name: str, node: exp.Expr) -> list[Term]:
        found: list[Term] = []
        for scope in self._chain():
            is_known = bool(with_name(name, scope.columns))
            outputs = with_name(name, scope.outputs)[-1:] if scope.outputs_compete or not is_known else []
            # Behind a table that may have the name, it is not certain that an outer one is meant.
            here = [*scope.among(name, scope.columns, node, is_meant=not found), *outputs]
            found += (self._seen_from_here(term, scope) for term in here or picked(name, scope.implied))
            if is_known or outputs:
                return found
        if (row := self.table((name,))) is not None:
            found.append(Term(name, digest("row", named_meanings(row))))
        if cte := self.ctes.get(name.casefold()):
            found += [] if found else [Term(name, cte.whole)]
        is_word = name.casefold() in BUILT_IN or DATE_PART.fullmatch(name)
        return found or [Term(name, digest("word", name.casefold(), None if is_word else self.everything()))]


def _is_lost(name: str, terms: Sequence[Term]) -> bool:
    return any(name.casefold() in term.lacks for term in terms)
