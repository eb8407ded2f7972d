"""Keeps track of the branches and loops that are open, so that each piece knows which it stands in."""

from collections.abc import Iterator
from dataclasses import replace

from headwater.analysis.effects import OUTERMOST, Block
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.tokens import Cursor

_NEXT_BRANCH = ("ELSE", "ELSIF", "ELSEIF", "WHEN", "EXCEPTION")


def within(outer: Block, piece: Piece) -> Piece:
    """Return a piece as it counts inside a block."""
    if outer == OUTERMOST or piece.kind is Kind.SKIPPED:
        return piece
    return replace(piece, block=Block(outer.path + piece.block.path, outer.loops + piece.block.loops))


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

    def passed(self, step: Cursor, begins: bool, pieces: list[Piece], first: int) -> None:
        """Take in the tokens of one step of the splitter, and place the pieces that it added from number `first` on.

        `begins` says that it was the BEGIN of a block.
        """
        key = step.peek()
        if any(piece.kind is Kind.HEADER for piece in pieces[first : first + 1]):
            self._open, self._awaited, self._labels, self._jumps = [], None, {}, set()
        if key in _NEXT_BRANCH and self._open and not self._tsql:
            self._push(self._open.pop()[1])
        pieces[first:] = [self._placed(piece) for piece in pieces[first:]]
        if begins:
            self._push(bool(self._awaited))
        if key == "END":
            del self._open[-1:]
        elif key == "GOTO":
            self._jump(step.peek(1), pieces)
        elif key == "<<" or (step.peek(1) == ":" and not step.peek(2)):
            self._labels[label := step.peek(key == "<<")] = len(pieces)
            self._jumps.discard(label)
        elif (self._tsql and key in ("IF", "ELSE", "WHILE")) or step.peek(2) == "HANDLER":
            self._awaited = bool(self._awaited) or key == "WHILE"
            return
        elif key in ("IF", "CASE"):
            self._push(False)
        elif key in ("LOOP", "REPEAT") or (key in ("WHILE", "FOR") and step.tokens[-1].key == "DO"):
            self._push(True)
        self._awaited = None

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
