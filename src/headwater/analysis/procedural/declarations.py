"""Reads the declarations of variables, cursors and types."""

from dataclasses import replace

from headwater.analysis.procedural.dynamic_sql import assign
from headwater.analysis.procedural.local_routines import Local, parameters_of
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.procedural.splitter import Splitter
from headwater.analysis.tokens import Cursor


def read_declaration(out: Splitter, part: Cursor) -> None:
    whole = part.part(part.index)
    if part.peek() == "PRAGMA" or part.peek(1) in ("EXCEPTION", "CONDITION"):
        out.pass_over(whole)
    elif out.oracle and part.peek() in ("TYPE", "SUBTYPE") and part.peek(2) in ("IS", "AS"):
        _type(out, whole)
    elif (word := whole.find("CURSOR")) is not None and word < 4 and whole.peek(word + 1) not in ("", ";"):
        _cursor(out, whole)
    else:
        _variables(out, whole)


def _variables(out: Splitter, part: Cursor) -> None:
    _ = part.take("OR", "REPLACE"), out.rules.among("spark") and (part.take("VARIABLE") or part.take("VAR"))
    names = [part.column()]
    while part.take(","):
        names.append(part.column())
    out.bodies[-1].names.update(name.casefold() for name in names)
    if part.peek() == "TABLE" or (part.peek(), part.peek(1)) == ("AS", "TABLE"):
        part.index += 1 + (part.peek() == "AS")
        out.emit(Kind.STATEMENT, part, f"CREATE TABLE {names[0]} ")
        return
    part.take("CONSTANT")
    value = part.find(":=", "=", "DEFAULT")
    written = part.part(part.index, value)
    if out.oracle or (value is None and out.rules.among("tsql", "postgres")):
        out.pass_over(part.part(0, value))
    shape = _shape(out, written)
    if value is None or shape or out.oracle:
        out.declare(tuple(names), part.offset, shape or written.rest())
    out.bodies[-1].texts.update({name.casefold(): (out.turn, []) for name in names})
    if value is not None:
        assign(out, part.part(value + 1), tuple(names))


def _shape(out: Splitter, written: Cursor) -> str:
    """Return `RECORD (fields)` or `name%ROWTYPE` for the type of a record or a collection of them, else ""."""
    if written.find("ROWTYPE") is not None:
        return written.rest()
    return out.types.get((written.part(written.index).name() or ("",))[-1].casefold(), "")


def _type(out: Splitter, part: Cursor) -> None:
    out.pass_over(part)
    if out.bodies[-1].package and part.peek() == "TYPE":
        # The headers of routines may name it.
        out.pieces.append(Piece(Kind.STATEMENT, part.rest(), part.offset, (part.offset, part.offset)))
    name = part.part(1).column().casefold()
    part.index = 3
    if part.take("RECORD") and (fields := part.group()):
        out.types[name] = f"RECORD ({', '.join(item.part(0, 1).rest() for item in fields.items())})"
    else:
        element = part.find("OF")
        out.types[name] = _shape(
            out, part.part(3 if element is None else element + 1, part.find("INDEX", "NOT"))
        )


def _cursor(out: Splitter, part: Cursor) -> None:
    """Read a cursor. Except in T-SQL, its query runs when it is opened."""
    start, first = part.offset, len(out.pieces)
    part.take("CURSOR")
    name = part.column()
    part.index = (part.find("CURSOR") or part.index - 1) + 1
    parameters = parameters_of(part.group())
    query = part.find("FOR", "IS")
    out.pass_over(part.part(0, query))
    if query is None:
        out.declare((name,), start)
        return
    out.value(Kind.ASSIGNMENT, part.part(query + 1), (name,))
    if out.pieces[first:] and not out.tsql:
        out.pieces[-1] = replace(out.pieces[-1], certain=True)
        out.keep(Local(name.casefold(), start, parameters, is_cursor=True), first)
