"""Reads the declarations of variables and cursors."""

from dataclasses import replace

from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.procedural.splitter import Splitter
from headwater.analysis.tokens import Cursor


def read_declaration(out: Splitter, part: Cursor) -> None:
    if (handler := part.find("HANDLER")) is not None:
        out.bodies[-1].depth += part.find("BEGIN") is not None
        part.index = handler
        return
    part.take("CURSOR")
    names = [part.column()]
    while part.take(","):
        names.append(part.column())
    if part.peek() == "TABLE" or (part.peek(), part.peek(1)) == ("AS", "TABLE"):
        part.index += 1 + (part.peek() == "AS")
        out.emit(Kind.STATEMENT, part, f"CREATE TABLE {names[0]} ")
    elif (value := part.find(":=", "=", "DEFAULT", "SELECT", "WITH")) is not None:
        part.index = value + (part.tokens[value].key not in ("SELECT", "WITH"))
        out.value(Kind.ASSIGNMENT, part, tuple(names))
    else:
        declared = Piece(Kind.ASSIGNMENT, "", part.offset, (part.offset,) * 2, tuple(names))
        out.pieces.append(replace(declared, data_type=part.rest()))
