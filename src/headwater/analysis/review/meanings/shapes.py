"""What a review knows of a table or a query's result."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.binding.values import Offsets
from headwater.model.catalog.data_types import Family
from headwater.model.catalog.names import AssetName

CHANGED = " changed"
"""Follows a stored table's meaning in those of its rows and columns that the change touches."""
AROUND_QUERY = {"with_", "order", "limit", "offset"}
"""The arguments that any query can have."""


def digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(errors="backslashreplace"), digest_size=12).hexdigest()


class Term(NamedTuple):
    """A column or an expression or, with no name, a gap: a run of columns that are not known."""

    name: str | None
    meaning: str
    """Two terms of one meaning have the same value in each row, provided that their tables have the same rows."""
    family: Family | None = None
    lacks: frozenset[str] = frozenset()
    """Case-folded names that a gap is known not to hold."""
    old_name: str | None = None
    """What the change renamed it from."""
    is_new: bool = False
    """Whether the change added it."""
    old_family: Family | None = None
    """Its family before the change, if that was another."""
    may_be_keyed: bool = False
    """Whether it is of a table that may have a primary key, so that it need not be in GROUP BY itself."""

    primary_key: tuple[str, ...] = ()
    """The case-folded columns of that key, where they are known."""
    may_keep_family: bool = False
    """Whether `old_family` is set only because an expression was edited whose old type is not known."""

    def pick(self, name: str, family: Family | None = None) -> "Term":
        """Return the column of this name from within a gap."""
        return Term(name, f"{self.meaning}\0{name.casefold()}", family, may_be_keyed=self.may_be_keyed)

    def named(self, name: str) -> "Term":
        return self._replace(name=name, old_name=None)

    def under(self, prefix: str) -> "Term":
        """Return the term as it is seen through a join or a grouping. Picking from a gap may come before or after."""
        return Term(self.name, f"{prefix}>{self.meaning}", *self[2:])

    @property
    def whole(self) -> str:
        """The meaning, with what a gap leaves out."""
        return digest(self.meaning, sorted(self.lacks)) if self.lacks else self.meaning


class Shape(NamedTuple):
    """The meanings of a table's rows and of its columns, in order."""

    rows: str
    terms: tuple[Term, ...] = ()

    @property
    def gaps(self) -> list[Term]:
        return [term for term in self.terms if term.name is None]

    @property
    def whole(self) -> str:
        """One digest for the rows and all the columns."""
        return digest(self.rows, named_meanings(self.terms))

    def find(self, name: str) -> list[Term]:
        """Return the columns of this name, or else what it would be in each gap that may hold it."""
        return with_name(name, self.terms) or picked(name, self.terms)


class Flaw(NamedTuple):
    """A reason why a statement fails, or may."""

    message: str
    at: Offsets | None
    is_certain: bool = True
    name: str | None = None
    """The name that does not bind."""
    spares: frozenset[AssetName] = frozenset()
    """In a trigger's function, the keys of the tables for whose rows it does not arise."""


class Unsupported(Exception):
    """The query has a construct whose meaning is not worked out, so that it has to be compared by its words."""


def require(node: exp.Expr, known: set[str]) -> None:
    """Raise Unsupported if a node has any argument but these."""
    if any(value and key not in known for key, value in node.args.items()):
        raise Unsupported


def with_name(name: str, terms: Iterable[Term]) -> list[Term]:
    """Return the columns with exactly this name, else those that differ from it only in case."""
    folded = name.casefold()
    near = [term for term in terms if term.name is not None and term.name.casefold() == folded]
    return [term for term in near if term.name == name] or near


def picked(name: str, terms: Iterable[Term]) -> list[Term]:
    return [gap.pick(name) for gap in terms if gap.name is None and name.casefold() not in gap.lacks]


def named_meanings(terms: Iterable[Term]) -> list[tuple[str | None, str]]:
    return [(term.name, term.whole) for term in terms]


def one_of(terms: list[Term], name: str) -> Term:
    """Return a term for a name that may stand for any of these."""
    meanings = sorted({term.meaning for term in terms})
    return terms[0] if len(meanings) == 1 else Term(name, digest("one of", meanings), may_be_keyed=True)


def without(names: Iterable[str], terms: Iterable[Term]) -> list[Term]:
    """Return the columns other than the named ones. Each gap is marked as lacking those names."""
    folded = {name.casefold() for name in names}
    kept = (term for term in terms if term.name is None or term.name.casefold() not in folded)
    return [term if term.name else term._replace(lacks=term.lacks | folded) for term in kept]
