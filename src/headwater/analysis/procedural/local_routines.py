"""Writes out cursors and local subprograms where they are used.

Both read the variables around them as those are at that moment, and are no pipelines of their own.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from headwater.analysis.dialects import Rules
from headwater.analysis.procedural.nesting import within
from headwater.analysis.procedural.pieces import Kind, Piece, calls_of
from headwater.analysis.tokens import Cursor

# Subprograms that call each other twice double the pieces at each level.
_MAX_PIECES = 20_000


class Parameter(NamedTuple):
    name: str
    is_out: bool = False


@dataclass(eq=False)
class Local:
    """A cursor or a local subprogram."""

    name: str
    start: int
    parameters: tuple[Parameter, ...]
    is_cursor: bool = False
    visible: int = 0
    end: int = 0
    """Where its name starts and stops being visible."""
    pieces: list[Piece] = field(default_factory=list)
    outer: frozenset[str] = frozenset()
    """The variables around it, whose values its own of the same name must not wipe out."""
    package: str = ""
    used: bool = False
    mark: Piece = field(init=False)
    """What holds its place among the pieces."""

    def __post_init__(self) -> None:
        self.mark = Piece(Kind.SKIPPED, "", self.start, (self.start, self.start))


def parameters_of(listed: Cursor | None) -> tuple[Parameter, ...]:
    items = listed.items() if listed else []
    return tuple(Parameter(item.column().casefold(), item.find("OUT") is not None) for item in items)


def write_out(pieces: list[Piece], declared: Sequence[Local], rules: Rules) -> list[Piece]:
    """Return the pieces with those of each local before every use of it, or in its own place if it has none."""
    if not declared:
        return pieces
    writer = _Writer(declared, rules)
    return list(writer.unused(list(writer.expanded(pieces, ()))))


class _Writer:
    def __init__(self, declared: Sequence[Local], rules: Rules) -> None:
        self._rules = rules
        self._marks = {id(local.mark): local for local in declared}
        self._named: dict[str, list[Local]] = {}
        for local in declared:
            self._named.setdefault(local.name, []).append(local)
        self._open: set[Local] = set()
        self._left = _MAX_PIECES

    def unused(self, pieces: list[Piece]) -> Iterator[Piece]:
        """Replace the mark of each local that nothing uses by its pieces."""
        for piece in pieces:
            if not (local := self._marks.get(id(piece))):
                yield piece
            elif not local.used:
                local.used = True
                if local.package and local.is_cursor:
                    yield from _as_function(local)
                    continue
                yield from (_declared(parameter.name, local, fresh=False) for parameter in local.parameters)
                yield from self.unused([_within(own, local) for own in self.expanded(local.pieces, (local,))])

    def expanded(self, pieces: Sequence[Piece], active: tuple[Local, ...]) -> Iterator[Piece]:
        for piece in pieces:
            if piece.kind in (Kind.HEADER, Kind.END):
                self._open.clear()
            if piece.kind in (Kind.STATEMENT, Kind.CONDITION, Kind.ASSIGNMENT) and any(
                word in self._named for word in re.findall(r"[\w$#]+", piece.text.casefold())
            ):
                yield from self._uses(piece, active)
            else:
                yield piece

    def _visible(self, name: str, at: int) -> list[Local]:
        """Return the innermost local of a name, or all its overloads."""
        near = [local for local in self._named.get(name, ()) if local.visible <= at < local.end]
        end = min((local.end for local in near), default=0)
        found = [local for local in near if local.end == end]
        return found[-1:] if found and found[-1].is_cursor else found

    def _uses(self, piece: Piece, active: tuple[Local, ...]) -> Iterator[Piece]:
        cursor = Cursor.over(piece.text, self._rules)
        keys = ["", "", *(token.key for token in cursor.tokens), "", ""]
        stands_alone = False
        called: set[Local] = set()
        # From right to left, so that an argument comes before the call that takes it.
        for index in reversed(range(len(cursor.tokens))):
            for local in self._visible(keys[index + 2].casefold(), piece.at[0]):
                qualified = keys[index + 1] == "."
                if qualified and keys[index].casefold() != local.package.rpartition(".")[2].casefold():
                    continue
                first = index - 2 * qualified
                opens = keys[first + 1] == "OPEN"
                fetches = bool(piece.into) and first == 1 and index == len(cursor.tokens) - 1
                if local.is_cursor and not (opens or (fetches and local not in self._open)):
                    continue
                stands_alone |= opens or (first == 0 and not local.is_cursor)
                self._open.add(local)
                if local not in active:
                    arguments = cursor.part(index + 1).group()
                    block = piece.block._replace(path=(*piece.block.path, -1 - piece.at[0]))
                    for own in self._call(local, arguments, piece, local in called, active):
                        yield within(block, own)
                    called.add(local)
        if not stands_alone:
            yield piece

    def _call(
        self, local: Local, listed: Cursor | None, piece: Piece, again: bool, active: tuple[Local, ...]
    ) -> Iterator[Piece]:
        self._left -= len(local.pieces) + 1
        if self._left < 0:
            yield replace(piece, kind=Kind.TOO_DEEP)
            return
        local.used = True
        given = dict(_matched(local.parameters, listed))
        for parameter in local.parameters:
            if argument := given.get(parameter):
                start = piece.shift + argument.offset
                text = f"SELECT {argument.rest()}"
                fresh = parameter.name not in local.outer
                at = (start, start + len(argument.rest()))
                yield Piece(Kind.ASSIGNMENT, text, start - len("SELECT "), at, (parameter.name,), fresh)
            else:
                yield _declared(parameter.name, local, fresh=False)
        if not local.is_cursor:
            yield _declared(local.name, local, fresh=not again)
            yield _declared(calls_of(local.name), local, fresh=False)
        for own in self.expanded(local.pieces, (*active, local)):
            yield _within(own, local)
        for parameter, argument in given.items():
            if parameter.is_out and (name := ".".join(argument.part(argument.index).name())):
                text = f"SELECT {parameter.name}"
                yield Piece(Kind.ASSIGNMENT, text, piece.at[0] - len("SELECT "), piece.at, (name,))


def _within(piece: Piece, local: Local) -> Piece:
    """Return a piece of a local as it counts in the body that uses it."""
    if piece.returns:
        into = (local.name,) if local.name else ()
        return replace(piece, kind=Kind.ASSIGNMENT, into=into, certain=False, returns=False)
    shared = any(name.partition(".")[0].casefold() in local.outer for name in piece.into)
    return replace(piece, certain=False) if shared and not local.is_cursor else piece


def _matched(parameters: tuple[Parameter, ...], listed: Cursor | None) -> Iterator[tuple[Parameter, Cursor]]:
    """Pair each argument with its parameter, by name or else by position."""
    for position, argument in enumerate(listed.items() if listed else ()):
        chosen = parameters[position : position + 1]
        named = 3 if (argument.peek(1), argument.peek(2)) == ("=", ">") else 2 * (argument.peek(1) == ":=")
        if named:
            chosen = tuple(one for one in parameters if one.name == argument.peek().casefold())
        if chosen and argument.peek(named):
            yield chosen[0], argument.part(named)


def _declared(name: str, local: Local, fresh: bool) -> Piece:
    return Piece(Kind.ASSIGNMENT, "", local.start, (local.start, local.start), (name,), fresh)


def _as_function(local: Local) -> Iterator[Piece]:
    """Yield a package's cursor that is opened elsewhere as a function of the package, which returns its rows."""
    listed = ", ".join(f"{parameter.name} NUMBER" for parameter in local.parameters)
    yield Piece(
        Kind.HEADER, f"FUNCTION {local.name} ({listed})", local.start, local.mark.at, (local.package,)
    )
    for piece in local.pieces:
        yield replace(piece, kind=Kind.STATEMENT, into=(), returns=True)
    end = local.pieces[-1].at[1]
    yield Piece(Kind.END, "", end, (end, end))
