"""Reads the units that only PL/SQL has: local subprograms, type bodies, compound triggers and Java sources."""

import re

from headwater.analysis.procedural.local_routines import Local, parameters_of
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.procedural.splitter import Body, Splitter
from headwater.analysis.tokens import Cursor

_CREATE = r"CREATE (OR REPLACE )?((NON)?EDITIONABLE )?"
_TYPE_BODY = re.compile(rf"({_CREATE})?TYPE BODY ")
_JAVA = re.compile(rf"{_CREATE}(AND \w+ )?(NOFORCE )?JAVA ")
_METHOD = re.compile(
    r"((NOT|FINAL|OVERRIDING|INSTANTIABLE|MAP|ORDER|MEMBER|STATIC|CONSTRUCTOR) )+(?=FUNCTION|PROCEDURE)"
)
_SECTION = re.compile(r"(BEFORE|AFTER|INSTEAD OF) (STATEMENT|EACH ROW) IS ")
_SUBPROGRAMS = ("FUNCTION", "PROCEDURE")


def read_plsql_unit(out: Splitter, cursor: Cursor) -> bool:
    """Read the start of one of these units. Return False if the cursor is at none."""
    body = out.bodies[-1]
    words = "".join(f"{cursor.peek(ahead)} " for ahead in range(9))
    if found := _TYPE_BODY.match(words):
        out.close_all(cursor.offset)
        cursor.index += found[0].count(" ")
        out.bodies.append(Body(declaring=True, package=".".join(cursor.name()) or "type"))
        cursor.index = (cursor.find("AS", "IS") or cursor.index) + 1
    elif _JAVA.match(words):
        at = (cursor.offset, cursor.tokens[-1].end)
        out.pieces.append(Piece(Kind.OPAQUE, "java", at[0], at))
        cursor.index, out.foreign = len(cursor.tokens), True
    elif body.package and (found := _METHOD.match(words)):
        out.pass_over(cursor.until(cursor.index + found[0].count(" ")))
    elif body.declaring and (found := _SECTION.match(words)):
        cursor.index += found[0].count(" ")
        out.bodies.append(Body(declaring=True, nested=True, branches=1, start=cursor.offset))
    elif body.declaring and not body.package and cursor.peek() in _SUBPROGRAMS:
        read_local_subprogram(out, cursor)
    else:
        return False
    return True


def read_local_subprogram(out: Splitter, cursor: Cursor, called: bool = True) -> None:
    """Read the header of a subprogram that is declared within a block, or in a WITH clause if not `called`."""
    first, start = cursor.index, cursor.offset
    cursor.index += 1
    name = cursor.column().casefold()
    parameters = parameters_of(cursor.group())
    body = cursor.find("IS", "AS")
    cursor.index = first
    out.pass_over(cursor.until(len(cursor.tokens) if body is None else body + 1))
    if body is not None:
        local = Local(name if called else "", start, parameters)
        names = {parameter.name for parameter in parameters}
        out.bodies.append(Body(declaring=True, start=start, first=len(out.pieces), local=local, names=names))
