"""The state of cutting up one script: the pieces so far, and the routines and blocks that are open."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from headwater.analysis.completeness.coverage import uncovered
from headwater.analysis.dialects import Rules
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.tokens import BATCH, COMMAND, Cursor, Token, sentences


@dataclass
class Body:
    """The splitter's state within one routine, one package, or the script's top level."""

    depth: int = 0
    branches: int = 0
    declaring: bool = False
    package: str = ""
    until_batch: bool = False
    result: str = ""
    """The table variable that a T-SQL function returns."""


class Splitter:
    """Gathers the pieces of one text. `step` reads the next of them from a cursor."""

    def __init__(self, text: str, rules: Rules, step: Callable[["Splitter", Cursor], None]) -> None:
        self.text, self.rules, self._step = text, rules, step
        self.pieces: list[Piece] = []
        self.bodies = [Body()]
        self.tsql = rules.among("tsql")

    def read(self, client: bool = False) -> None:
        for tokens in sentences(self.text, self.rules, client):
            if tokens[0].key == COMMAND:
                continue
            cursor = Cursor(self.text, tokens, self.rules)
            if tokens[0].key == BATCH:
                self.close_all(tokens[0].start)
                continue
            first = len(self.pieces)
            while cursor.peek():
                self._step(self, cursor)
            self._add_skipped(tokens, first)
        self.close_all(len(self.text))

    def _add_skipped(self, tokens: list[Token], first: int) -> None:
        """Add the tokens of a sentence that are in none of the pieces from number `first` on."""
        covered = [piece.at for piece in self.pieces[first:]]
        for start, end in uncovered(tokens, covered, self.rules):
            place = len(self.pieces)
            while place > first and (
                self.pieces[place - 1].at[0] >= end or self.pieces[place - 1].kind is Kind.END
            ):
                place -= 1
            self.pieces.insert(place, Piece(Kind.SKIPPED, self.text[start:end], start, (start, end)))

    @property
    def certain(self) -> bool:
        return not self.bodies[-1].branches

    def close_all(self, at: int) -> None:
        while len(self.bodies) > 1:
            self.close(at)

    def close(self, at: int) -> None:
        body = self.bodies.pop()
        if body.result:
            query = f"SELECT * FROM {body.result}"
            self.pieces.append(Piece(Kind.STATEMENT, query, at - len(query), (at, at), returns=True))
        if not body.package:
            self.pieces.append(Piece(Kind.END, "", at, (at, at)))

    def emit(self, kind: Kind, part: Cursor, prefix: str = "", into: tuple[str, ...] = ()) -> None:
        if text := part.rest():
            at = (part.offset, part.offset + len(text))
            self.pieces.append(Piece(kind, prefix + text, at[0] - len(prefix), at, into, self.certain))

    def value(self, kind: Kind, part: Cursor, into: tuple[str, ...] = ()) -> None:
        self.emit(kind, part, "" if part.peek() in ("SELECT", "WITH") else "SELECT ", into)

    def _result(self, part: Cursor) -> None:
        """Emit the expression or query that a routine returns."""
        if part.peek():
            self.value(Kind.STATEMENT if part.find("FROM") else Kind.CONDITION, part)
            self.pieces[-1] = replace(self.pieces[-1], returns=True)

    def embedded(self, cursor: Cursor) -> None:
        """Read the string at the cursor as a script."""
        token = cursor.tokens[cursor.index]
        raw = self.text[token.start : token.end]
        opening = re.match(r"\$\w*\$|\w?('''|\"\"\"|['\"])", raw)
        start, end = (opening.end(), len(raw) - len(opening[1] or opening[0])) if opening else (0, 0)
        # Doubled quotes are undone in the same width, so that positions stay true.
        inner = re.sub(r"''(.*?)''", r" '\1' ", raw[start:end]) if raw[-1] == "'" else raw[start:end]
        shift = token.start + start
        splitter = Splitter(inner, self.rules, self._step)
        splitter.bodies[0].depth = 1
        splitter.read()
        for piece in splitter.pieces:
            self.pieces.append(
                replace(
                    piece,
                    shift=piece.shift + shift,
                    at=(piece.at[0] + shift, piece.at[1] + shift),
                    certain=piece.certain and self.certain,
                )
            )
