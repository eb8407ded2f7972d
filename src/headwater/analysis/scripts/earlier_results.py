"""Lets a Snowflake statement see those before it, whose results RESULT_SCAN and the `->>` operator read."""

import re
from dataclasses import replace

from headwater.analysis.dialects import Rules
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.tokens import Cursor

_READS_RESULT = re.compile(r"(?i)\bRESULT_SCAN\b|\b(FROM|JOIN)\s+\$\d")
_MAX_BACK = 10


def with_earlier_statements(pieces: list[Piece], rules: Rules) -> list[Piece]:
    """Cut each chain of `->>` into its statements, and give those that read a result the ones before them."""
    if not rules.among("snowflake"):
        return pieces
    found: list[Piece] = []
    earlier: list[tuple[str, int]] = []
    for piece in (link for whole in pieces for link in _links(whole, rules)):
        found.append(
            replace(piece, earlier=tuple(earlier[-_MAX_BACK:])) if _READS_RESULT.search(piece.text) else piece
        )
        if piece.kind is Kind.STATEMENT:
            earlier.append((piece.text, piece.shift))
        elif piece.text:
            # Past a branch or the like, the text no longer says what ran last.
            earlier.clear()
    return found


def _links(piece: Piece, rules: Rules) -> list[Piece]:
    if piece.kind is not Kind.STATEMENT or "->>" not in piece.text:
        return [piece]
    cursor = Cursor.over(piece.text, rules)
    arrows = [at for at in cursor.outermost() if piece.text.startswith("->>", cursor.tokens[at].start)]
    links = []
    for first, last in zip([0, *(at + 2 for at in arrows)], [*arrows, None], strict=True):
        if tokens := cursor.tokens[first:last]:
            start, end = tokens[0].start, tokens[-1].end
            at = (piece.shift + start, piece.shift + end)
            into = piece.into if last is None else ()
            links.append(replace(piece, text=piece.text[start:end], shift=at[0], at=at, into=into))
    return links if arrows else [piece]
