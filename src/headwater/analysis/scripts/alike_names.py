"""Notices different tables whose dotted names are spelled alike, such as `"a.b".c` and `a."b.c"`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from headwater.analysis.binding.names import QUOTED, Bound, NameIndex, quoted_parts
from headwater.analysis.dialects import Rules
from headwater.analysis.effects import Outcome, Parts
from headwater.analysis.procedural.pieces import Piece
from headwater.model.catalog.names import last_word
from headwater.model.lineage.sql import Catalog


class AlikeNames:
    """Remembers how the scripts of one import cut each table's name into parts."""

    def __init__(self) -> None:
        self._cuts: dict[str, set[Parts]] = {}

    def check(self, pieces: Sequence[Piece], outcomes: Sequence[Outcome]) -> list[Outcome]:
        """Return a script's outcomes, with a fault for each name that is also cut in another way."""
        written = [_written_names(outcome) for outcome in outcomes]
        for parts in (parts for names in written for parts in names):
            self._cuts.setdefault(".".join(parts), set()).add(parts)
        checked = []
        for piece, outcome, names in zip(pieces, outcomes, written, strict=True):
            alike = sorted({name for name in map(".".join, names) if len(self._cuts[name]) > 1})
            faults = [(self._message(name), piece.at) for name in alike]
            checked.append(replace(outcome, faults=(*outcome.faults, *faults)) if faults else outcome)
        return checked

    def _message(self, name: str) -> str:
        cuts = sorted(self._cuts[name])
        tables = (".".join(quoted_parts(parts)) for parts in cuts)
        return (
            f"The tables {' and '.join(tables)} are both stored as {name}, so their lineage is mixed. "
            "Rename one, or import them into different namespaces."
        )


def names_to_quote(scripts: Iterable[tuple[Rules, Sequence[Outcome]]], catalog: Catalog) -> NameIndex:
    """Return the names that must keep their quotes to be told apart.

    A name that is stored already stays as it is, since other lineage may rest on it. So does one in a dialect
    where quotes may enclose a whole dotted name.
    """
    cuts: dict[str, set[Parts]] = {}
    for rules, outcomes in scripts:
        if rules.name and not rules.among("bigquery", "hive"):
            for parts, name in (pair for outcome in outcomes for pair in _bound_names(outcome)):
                if name not in catalog.datasets:
                    cuts.setdefault(".".join(parts), set()).add(parts)
    index: NameIndex = {}
    for parts in (parts for alike in cuts.values() if len(alike) > 1 for parts in alike):
        index.setdefault((QUOTED, last_word(parts[-1])), {})[".".join(quoted_parts(parts))] = None
    return index


def _written_names(outcome: Outcome) -> list[Parts]:
    """Return the table names that a statement writes, without those that kept their quotes."""
    return [parts for parts, name in _bound_names(outcome) if '"' not in name]


def _bound_names(outcome: Outcome) -> list[tuple[Parts, str]]:
    return [
        (question[1], answer.place.name)
        for question, answer in outcome.answers
        if question[0] == "table" and isinstance(answer, Bound) and isinstance(question[1], tuple)
    ]
