"""Cuts a script into statements."""

from headwater.analysis.dialects import Rules
from headwater.analysis.procedural.control_flow import step
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.procedural.splitter import Splitter
from headwater.analysis.scripts.notebooks import foreign_cells

__all__ = ["Kind", "Piece", "split"]


def split(text: str, rules: Rules) -> list[Piece]:
    splitter = Splitter(text, rules, step)
    splitter.read(client=True)
    cells = [Piece(Kind.CELL, text[start:end], start, (start, end)) for start, end in foreign_cells(text)]
    return [*splitter.pieces, *cells]
