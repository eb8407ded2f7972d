"""Notices different tables whose dotted names are spelled alike, such as `"a.b".c` and `a."b.c"`."""

from collections.abc import Sequence
from dataclasses import replace

from headwater.analysis.binding.names import Bound
from headwater.analysis.effects import Outcome, Parts
from headwater.analysis.procedural.pieces import Piece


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
        tables = (".".join(f'"{part}"' if "." in part else part for part in parts) for parts in cuts)
        return (
            f"The tables {' and '.join(tables)} are both stored as {name}, so their lineage is mixed. "
            "Rename one, or import them into different namespaces."
        )


def _written_names(outcome: Outcome) -> list[Parts]:
    return [
        question[1]
        for question, answer in outcome.answers
        if question[0] == "table" and isinstance(answer, Bound) and isinstance(question[1], tuple)
    ]
