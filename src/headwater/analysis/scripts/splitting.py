"""Cuts a script into statements."""

from itertools import chain

from headwater.analysis.dialects import Rules
from headwater.analysis.procedural.control_flow import step
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.procedural.splitter import Splitter
from headwater.analysis.scripts.notebooks import foreign_cells
from headwater.analysis.tokens import open_quote, sentences

__all__ = ["Kind", "Piece", "split"]


def split(text: str, rules: Rules) -> list[Piece]:
    splitter = Splitter(text, rules, step)
    splitter.read(client=True)
    if splitter.has_open_quote:
        quote = open_quote(text, chain.from_iterable(sentences(text, rules, client=True)))
        splitter = Splitter(text, rules, step)
        splitter.read(client=True, unclosed=-1 if quote is None else quote)
    cells = [Piece(Kind.CELL, text[start:end], start, (start, end)) for start, end in foreign_cells(text)]
    return [*splitter.pieces, *cells]
