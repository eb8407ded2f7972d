"""Reads the statements that hold no others: assignments, queries, RETURN, FETCH and the like."""

import re

from headwater.analysis.procedural.boundaries import DML
from headwater.analysis.procedural.declarations import read_declaration
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.procedural.splitter import Splitter
from headwater.analysis.tokens import STRING, Cursor


def read_statement(out: Splitter, part: Cursor) -> None:
    key, inside = part.peek(), len(out.bodies) > 1 or out.bodies[0].depth > 0
    assigns = part.find(":=") if key not in DML else None
    sign = 3 if part.peek(1) == "." else 1
    if inside and out.rules.among("postgres") and part.peek(sign) == "=":
        assigns = sign
    if key in ("DECLARE", "LET"):
        part.index += 1
        for item in part.items() if part.find("CURSOR") is None else [part]:
            read_declaration(out, item)
    elif key == "SET" and out.rules.among("mysql") and len(items := list(part.part(1).items())) > 1:
        for item in items:
            if (at := item.find("=", ":=")) and (inside or re.match("@[^@]", item.rest())):
                out.value(Kind.ASSIGNMENT, item.part(at + 1), (".".join(item.name()),))
    elif assigns or (
        key == "SET"
        and (assigns := part.find("="))
        and (inside or part.peek(1).startswith("@") or out.rules.among("bigquery"))
        and part.peek(1) not in ("SEARCH_PATH", "LOCAL")
    ):
        part.take("SET")
        part.take(":")
        names = tuple(
            ".".join(item.name()) for item in (part.group() or part.part(part.index, assigns)).items()
        )
        out.value(Kind.ASSIGNMENT, part.part(assigns + 1), names)
    elif part.take("PERFORM"):
        out.value(Kind.STATEMENT if part.find("FROM") else Kind.CONDITION, part)
    elif part.take("PIPE", "ROW"):
        out._result(part.group() or part)
    elif part.take("RETURN"):
        _ = part.take("QUERY") or part.take("NEXT")
        if part.peek() == "EXECUTE":
            read_statement(out, part.part(part.index))
        elif part.peek() not in ("NEW", "OLD", "NULL", "TABLE") or part.peek(1) == ".":
            out._result(part)
    elif key == "OPEN" and (query := part.find("SELECT", "WITH")):
        out.value(Kind.STATEMENT, part.part(query))
    elif key == "FETCH" and (into := part.find("INTO")):
        names = tuple(item.column() for item in part.part(into + 1).items())
        out.value(Kind.ASSIGNMENT, part.part(into - 1, into), names)
    elif key in ("DO", "EXECUTE", "EXEC") and (text := _only_string(part)) is not None:
        part.index = text
        out.embedded(part)
    else:
        _query(out, part, inside)


def _query(out: Splitter, part: Cursor, inside: bool) -> None:
    """Emit a statement, first taking out `INTO variables`, which few of SQLGlot's dialects parse."""
    first = part.find("SELECT", "RETURNING") if part.peek() in ("WITH", *DML) else None
    tail = part.part(first or 0)
    into = tail.find("INTO") if first is not None and not out.tsql else None
    if into is None or not (inside or tail.peek(into + 1).startswith("@")):
        out.emit(Kind.STATEMENT, part)
        return
    tail.index = into + 1
    tail.take("STRICT")
    names: list[str] = []
    while not names or tail.take(","):
        tail.take(":")
        names.append(".".join(tail.name()))
    start, end = part.offset, part.tokens[-1].end
    bulk = 2 * (tail.tokens[into - 1].key == "COLLECT")
    cut, resume = tail.tokens[into - bulk].start, tail.tokens[tail.index - 1].end
    text = out.text[start:cut] + " " * (resume - cut) + out.text[resume:end]
    out.pieces.append(Piece(Kind.ASSIGNMENT, text, start, (start, end), tuple(names), out.certain))


def _only_string(part: Cursor) -> int | None:
    """Return the index of the text that DO or EXECUTE runs, if that is one literal."""
    ahead = 1
    while part.peek(ahead) in ("IMMEDIATE", "(", "LANGUAGE", "PLPGSQL", "SP_EXECUTESQL"):
        ahead += 1
    return ahead if part.peek(ahead) == STRING and part.peek(ahead + 1) not in ("|", "+") else None
