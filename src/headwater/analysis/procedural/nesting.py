"""Keeps track of the branches and loops that are open, so that each piece knows which it stands in."""

import re
from collections.abc import Iterator
from dataclasses import replace

from headwater.analysis.effects import OUTERMOST, Block
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.tokens import Cursor

_NEXT_BRANCH = ("ELSE", "ELSIF", "ELSEIF", "WHEN", "EXCEPTION")
_WRITES = re.compile(r"(?i)(INSERT|UPDATE|DELETE|MERGE|REPLACE|CALL)\b")


def within(outer: Block, piece: Piece) -> Piece:
    """Return a piece as it counts inside a block."""
    if outer == OUTERMOST or piece.kind is Kind.SKIPPED:
        return piece
    return replace(piece, block=Block(outer.path + piece.block.path, outer.loops + piece.block.loops))


def _guard(block: int, pieces: list[Piece]) -> None:
    """Mark the statements of a block that has a handler as uncertain, since any may be the last to run."""
    for index in reversed(range(len(pieces))):
        piece = pieces[index]
        if piece.kind is Kind.HEADER:
            break
        if piece.text and piece.certain and block in piece.block.path:
            pieces[index] = replace(piece, certain=False)


class Nesting:
    """The open blocks of one text. `numbers` gives each a number that no other in the script has."""

    def __init__(self, numbers: Iterator[int], tsql: bool) -> None:
        self.numbers, self._tsql = numbers, tsql
        self._open: list[tuple[int, bool]] = []
        """The number of each open block, and whether it is a loop."""
        self._awaited: bool | None = None
        """After T-SQL's IF, ELSE or WHILE, or a handler: whether the next statement or block is a loop's."""
        self._labels: dict[str, int] = {}
        self._jumps: set[str] = set()
        self._closed = -1
        """The block that ended last."""
        self._handlers: list[tuple[int, int]] = []
        """For each DECLARE HANDLER: the block that it guards, and the number of pieces before it."""

    def passed(self, step: Cursor, begins: bool, pieces: list[Piece], first: int) -> None:
        """Take in the tokens of one step of the splitter, and place the pieces that it added from number `first` on.

        `begins` says that it was the BEGIN of a block.
        """
        key = step.peek()
        if any(piece.kind is Kind.HEADER for piece in pieces[first : first + 1]):
            self._open, self._awaited, self._labels, self._jumps = [], None, {}, set()
        if key == "EXCEPTION" and self._open:
            _guard(self._open[-1][0], pieces)
        elif key == "BEGIN" and step.peek(1) == "CATCH":
            _guard(self._closed, pieces)
        if key in _NEXT_BRANCH and self._open and not self._tsql:
            self._push(self._open.pop()[1])
        pieces[first:] = [self._placed(piece) for piece in pieces[first:]]
        if begins:
            self._push(bool(self._awaited))
        if key == "END":
            self._closed = self._open.pop()[0] if self._open else -1
            self._run_handlers(pieces, first)
        elif key == "GOTO":
            self._jump(step.peek(1), pieces)
        elif key == "<<" or (step.peek(1) == ":" and not step.peek(2)):
            self._labels[label := step.peek(key == "<<")] = len(pieces)
            self._jumps.discard(label)
        elif (self._tsql and key in ("IF", "ELSE", "WHILE")) or step.peek(2) == "HANDLER":
            self._awaited = bool(self._awaited) or key == "WHILE"
            if step.peek(2) == "HANDLER" and self._open:
                self._handlers.append((self._open[-1][0], len(pieces)))
            return
        elif key in ("IF", "CASE"):
            self._push(False)
        elif key in ("LOOP", "REPEAT") or (key in ("WHILE", "FOR") and step.tokens[-1].key == "DO"):
            self._push(True)
        self._awaited = None

    def _run_handlers(self, pieces: list[Piece], end: int) -> None:
        """Repeat the handlers of the block that has ended at its `end`, since they may see all that it assigns."""
        while self._handlers and self._handlers[-1][0] == self._closed:
            depth = len(self._open) + 1
            following = [p for p in pieces[self._handlers.pop()[1] : end] if p.kind is not Kind.SKIPPED]
            # A handler is a block of its own, directly within the one that it guards.
            own = following[0].block.path[: depth + 1] if following else ()
            handler = [p for p in following if len(own) > depth and p.block.path[: depth + 1] == own]
            if any(piece.kind is Kind.STATEMENT and _WRITES.match(piece.text) for piece in handler):
                _guard(self._closed, pieces)
                for piece in reversed(handler):
                    path = tuple(number for number in piece.block.path if number != self._closed)
                    block = piece.block._replace(path=path)
                    pieces.insert(end, replace(piece, block=block, certain=False))

    def _push(self, is_loop: bool) -> None:
        self._open.append((next(self.numbers), is_loop))

    def _placed(self, piece: Piece) -> Piece:
        blocks = list(self._open)
        if self._awaited is not None or self._jumps:
            blocks.append((next(self.numbers), bool(self._awaited)))
        # A GOTO may pass over all that stands before its label.
        piece = replace(piece, certain=False) if self._jumps and piece.text else piece
        path, loops = (number for number, _ in blocks), (number for number, is_loop in blocks if is_loop)
        return within(Block(tuple(path), tuple(loops)), piece)

    def _jump(self, label: str, pieces: list[Piece]) -> None:
        if label not in self._labels:
            self._jumps.add(label)
            return
        # A jump backwards makes a loop.
        loop = Block((), (next(self.numbers),))
        start = self._labels[label]
        pieces[start:] = [within(loop, replace(p, certain=False) if p.text else p) for p in pieces[start:]]
