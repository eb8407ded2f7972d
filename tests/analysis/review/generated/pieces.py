"""SQL as a tree that holds both sides of a change, so that it can be edited and shrunk anywhere."""

from collections.abc import Callable
from dataclasses import dataclass

BASE, HEAD = "base", "head"


@dataclass(eq=False)
class Piece:
    """A stretch of SQL. Its parts are texts and pieces."""

    role: str
    parts: list
    separator: str = " "
    redraw: Callable | None = None
    """Gives other SQL that would fit in its place."""
    simplest: str | None = None
    """What shrinking tries in its place. Empty if it can be left out."""
    name: str | None = None
    """The column that it reads or gives."""
    edit: "Piece | str | None" = None
    """What the head has in its place."""


def sql(*parts, role="text", **fields):
    return Piece(role, list(parts), **fields)


def listing(role, parts):
    return Piece(role, list(parts), ", ")


def bracketed(*parts):
    return sql("(", sql(*parts), ")", separator="")


def call(function, *arguments):
    return sql(function, bracketed(listing("arguments", arguments)), separator="")


def unedited(piece):
    """A piece with the same parts, to use within the edit of the original."""
    return Piece(piece.role, piece.parts, piece.separator, simplest=piece.simplest, name=piece.name)


def render(piece, side):
    if isinstance(piece, str):
        return piece
    if side == HEAD and piece.edit is not None:
        return render(piece.edit, side)
    return piece.separator.join(filter(None, (render(part, side) for part in piece.parts)))


def walk(piece, edits=False):
    """The piece and all within it, the outermost first."""
    if isinstance(piece, Piece):
        yield piece
        for part in [*piece.parts, piece.edit if edits else None]:
            yield from walk(part, edits)
