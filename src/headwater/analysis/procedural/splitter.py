"""The state of cutting up one script: the pieces so far, and the routines and blocks that are open."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from headwater.analysis.binding.values import Offsets
from headwater.analysis.completeness.coverage import uncovered
from headwater.analysis.dialects import Rules
from headwater.analysis.effects import Block
from headwater.analysis.procedural.local_routines import Local, write_out
from headwater.analysis.procedural.nesting import Nesting, within
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.tokens import BATCH, COMMAND, Cursor, Token, conditional_parts, sentences

_OPENING = re.compile(r"[nN]?[qQ]'.|\$\w*\$|\w?('''(?!')|\"\"\"|['\"])", re.S)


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
    nested: bool = False
    """Whether it is part of the body around it, as a local subprogram or a section of a compound trigger is."""
    start: int = 0
    """Where its declarations start."""
    first: int = 0
    """The number of pieces before it."""
    local: Local | None = None
    """The local subprogram that it is the body of."""
    locals: list[Local] = field(default_factory=list)
    """The cursors and subprograms that it declares."""
    names: set[str] = field(default_factory=set)
    """Its variables and parameters, case-folded."""
    texts: dict[str, tuple[int, list[Cursor]]] = field(default_factory=dict)
    """For each variable that can only hold literals: the turn of its last assignment, and those literals."""


class Splitter:
    """Gathers the pieces of one text. `step` reads the next of them from a cursor."""

    def __init__(self, text: str, rules: Rules, step: Callable[["Splitter", Cursor], None]) -> None:
        self.text, self.rules, self._step = text, rules, step
        self.pieces: list[Piece] = []
        self.bodies = [Body()]
        self.tsql = rules.among("tsql")
        self.oracle = rules.among("oracle")
        self.locals: list[Local] = []
        self.types: dict[str, str] = {}
        """What a record, or each element of a collection, consists of, by the name of its declared type."""
        self.prepared: set[str] = set()
        self.turn = 0
        """How often control flow has branched or joined so far."""
        self.guarded = False
        """Whether the next statement is a whole branch, as after T-SQL's IF without BEGIN."""
        self.foreign = False
        """Whether the rest of the batch is not SQL."""
        self.has_open_quote = False
        self._passed: list[Offsets] = []
        self._nesting = Nesting(count(), self.tsql)

    def read(self, client: bool = False, unclosed: int = -1) -> None:
        """Cut up the text. The arguments are those of `sentences`."""
        for tokens in sentences(self.text, self.rules, client=client, unclosed=unclosed):
            self.has_open_quote |= any(token.key == "'" for token in tokens)
            if tokens[0].key == BATCH:
                self._end_batch(tokens[0].start)
            elif tokens[0].key != COMMAND and not self.foreign:
                cursor = Cursor(self.text, tokens, self.rules)
                before, self._passed = len(self.pieces), []
                while cursor.peek():
                    self._advance(cursor)
                self._add_skipped(tokens, min(before, len(self.pieces)))
        self._end_batch(len(self.text))
        self.pieces = write_out(self.pieces, self.locals, self.rules)
        for start, end in conditional_parts(self.text, self.rules):
            self.pieces = [self.optional(p) if start <= p.at[0] < end else p for p in self.pieces]

    def optional(self, piece: Piece) -> Piece:
        """Return a piece as one that may not run, whichever others do."""
        return within(Block((next(self._nesting.numbers),), ()), replace(piece, certain=False))

    def _advance(self, cursor: Cursor) -> None:
        start, first, body = cursor.index, len(self.pieces), self.bodies[-1]
        depth = body.depth
        self._step(self, cursor)
        self._nesting.passed(cursor.part(start, cursor.index), body.depth > depth, self.pieces, first)

    def _add_skipped(self, tokens: list[Token], first: int) -> None:
        """Add the tokens of a sentence that are in none of the pieces from number `first` on."""
        covered = [*self._passed, *(piece.at for piece in self.pieces[first:])]
        for start, end in uncovered(tokens, covered, self.rules):
            place = len(self.pieces)
            while place > first and (
                self.pieces[place - 1].at[0] >= end or self.pieces[place - 1].kind is Kind.END
            ):
                place -= 1
            self.pieces.insert(place, Piece(Kind.SKIPPED, self.text[start:end], start, (start, end)))

    def pass_over(self, part: Cursor) -> None:
        """Note that these tokens name no table or column, except in a type such as `orders.total%TYPE`."""
        tokens = part.tokens
        kept: set[int] = set()
        for index, token in enumerate(tokens):
            if token.key == "%" and index:
                first = index - 1
                while first > 1 and tokens[first - 1].key == ".":
                    first -= 2
                kept.update(range(first, index + 2))
        self._passed += ((token.start, token.end) for index, token in enumerate(tokens) if index not in kept)

    @property
    def certain(self) -> bool:
        return not self.bodies[-1].branches

    @property
    def inside(self) -> bool:
        """Whether a routine or a block is open."""
        return len(self.bodies) > 1 or self.bodies[0].depth > 0

    def _end_batch(self, at: int) -> None:
        self.close_all(at)
        self.end_scope(at)
        self.foreign = False
        if self.oracle or self.tsql:
            self.bodies[0] = Body()

    def close_all(self, at: int) -> None:
        while len(self.bodies) > 1:
            self.close(at)

    def end_scope(self, at: int) -> None:
        """End the reach of the cursors and subprograms that the current body declares."""
        body = self.bodies[-1]
        for local in body.locals:
            local.end = len(self.text) if body.package else at
        body.locals = []

    def close(self, at: int) -> None:
        self.end_scope(at)
        body = self.bodies.pop()
        if body.result:
            query = f"SELECT * FROM {body.result}"
            self.pieces.append(Piece(Kind.STATEMENT, query, at - len(query), (at, at), returns=True))
        if body.local:
            self.keep(body.local, body.first)
        elif not (body.package or body.nested):
            self.pieces.append(Piece(Kind.END, "", at, (at, at)))

    def keep(self, local: Local, first: int) -> None:
        """Set the pieces from number `first` on aside as those of a cursor or subprogram, until it is used."""
        local.pieces = self.pieces[first:]
        local.outer = frozenset(name for body in self.bodies for name in body.names)
        # A subprogram may be used ahead of its body.
        local.visible = local.start if local.is_cursor else self.bodies[-1].start
        local.package = self.bodies[-1].package
        self._passed += (piece.at for piece in local.pieces)
        self.pieces[first:] = [local.mark]
        self.locals.append(local)
        self.bodies[-1].locals.append(local)

    def emit(
        self, kind: Kind, part: Cursor, prefix: str = "", into: tuple[str, ...] = (), text: str | None = None
    ) -> None:
        """Add the rest of `part` as a piece. `text` stands in for it, and has the same length."""
        if text := part.rest() if text is None else text:
            at = (part.offset, part.offset + len(text))
            self.pieces.append(Piece(kind, prefix + text, at[0] - len(prefix), at, into, self.certain))

    def value(self, kind: Kind, part: Cursor, into: tuple[str, ...] = ()) -> None:
        combined = (
            part.peek() == "(" and part.find("UNION", "MINUS", "EXCEPT", "INTERSECT", "ORDER") is not None
        )
        is_query = part.peek() in ("SELECT", "WITH") or (combined and part.find("MULTISET") is None)
        self.emit(kind, part, "" if is_query else "SELECT ", into)

    def result(self, part: Cursor) -> None:
        """Emit the expression or query that a routine returns."""
        if part.peek():
            self.value(Kind.STATEMENT if part.find("FROM") else Kind.CONDITION, part)
            self.pieces[-1] = replace(self.pieces[-1], returns=True)

    def declare(self, names: tuple[str, ...], at: int, data_type: str = "", fresh: bool = True) -> None:
        """Emit variables that have no value yet. Unless they are `fresh`, one that exists keeps its value."""
        declared = Piece(Kind.ASSIGNMENT, "", at, (at, at), names, fresh, data_type=data_type)
        body = self.bodies[-1]
        self.pieces.append(replace(declared, package=body.package) if body.declaring else declared)

    def embedded(self, cursor: Cursor) -> None:
        """Read the string at the cursor as a script."""
        self.run([cursor.tokens[cursor.index]])

    def embedded_result(self, cursor: Cursor) -> None:
        """Read the string at the cursor as a function's body: one expression or query, or else a block."""
        token = cursor.tokens[cursor.index]
        inner = Cursor.over(_unquoted(self.text[token.start : token.end]), self.rules)
        if inner.peek() in ("BEGIN", "DECLARE", ""):
            self.embedded(cursor)
            return
        prefix, start = "" if inner.peek() in ("SELECT", "WITH") else "SELECT ", token.start + inner.offset
        at = (start, start + len(inner.rest()))
        self.pieces.append(
            Piece(Kind.STATEMENT, prefix + inner.rest(), start - len(prefix), at, returns=True)
        )

    def run(self, strings: Sequence[Token]) -> None:
        """Read strings, one after the other, as a script."""
        shift, inner = strings[0].start, ""
        for token in strings:
            inner = inner.ljust(token.start - shift) + _unquoted(self.text[token.start : token.end])
        splitter = Splitter(inner, self.rules, self._step)
        splitter.bodies[0].depth = 1
        splitter._nesting.numbers = self._nesting.numbers
        splitter.read()
        self._passed.append((shift, strings[-1].end))
        for piece in splitter.pieces:
            self.pieces.append(
                replace(
                    piece,
                    shift=piece.shift + shift,
                    at=(piece.at[0] + shift, piece.at[1] + shift),
                    certain=piece.certain and (self.certain or not piece.text),
                )
            )


def _unquoted(raw: str) -> str:
    """Return the content of a string, with blanks in place of its quotes, so that positions stay true."""
    if not (opening := _OPENING.match(raw)):
        return ""
    verbatim = opening[1] is None
    inner = raw[opening.end() : -(2 if verbatim and raw[-1] == "'" else len(opening[1] or opening[0]))]
    if not verbatim:
        quote = raw[-1]
        inner = re.sub(rf"(?s)[\\{quote}]{quote}(.*?)[\\{quote}]{quote}", rf" {quote}\1{quote} ", inner)
    return " " * opening.end() + inner
