"""Reads blocks, branches and loops. A condition becomes a plain query: `IF c THEN` is read as `SELECT c`."""

import re
from dataclasses import replace

from headwater.analysis.procedural.boundaries import tsql_end
from headwater.analysis.procedural.declarations import read_declaration
from headwater.analysis.procedural.headers import read_routine
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.procedural.simple_statements import read_statement
from headwater.analysis.procedural.splitter import Body, Splitter
from headwater.analysis.tokens import Cursor

_LABELLED = ("BEGIN", "LOOP", "WHILE", "REPEAT", "FOR")
_TRANSACTION = ("TRAN", "TRANSACTION", "WORK", "ISOLATION", "READ", "DEFERRED", "IMMEDIATE", "EXCLUSIVE")


def step(out: Splitter, cursor: Cursor) -> None:
    body, key = out.bodies[-1], cursor.peek()
    # T-SQL's branches have no closing word, so nothing after the first is certain.
    body.branches += key in ("IF", "CASE", "LOOP", "REPEAT", "EXCEPTION") or (key == "WHILE" and out.tsql)
    if key == "<<":
        cursor.index += 3
    elif cursor.peek(1) == ":" and (out.tsql or cursor.peek(2) in _LABELLED):
        cursor.index += 2
    elif key == "BEGIN" and cursor.peek(1) and cursor.peek(1) not in _TRANSACTION:
        cursor.index += 1
        body.depth, body.declaring = body.depth + 1, False
        _ = (
            cursor.take("TRY")
            or cursor.take("CATCH")
            or cursor.take("ATOMIC")
            or cursor.take("NOT", "ATOMIC")
        )
    elif key == "END":
        _end(out, cursor, body)
    elif key in ("ELSE", "LOOP", "REPEAT", "EXCEPTION"):
        cursor.index += 1
    elif key in ("IF", "ELSIF", "ELSEIF", "WHEN", "WHILE", "CASE", "FOR", "FOREACH", "UNTIL"):
        _condition(out, cursor)
    elif key == "DECLARE" and not out.tsql:
        cursor.index += 1
        body.declaring = out.rules.among("postgres", "oracle", "snowflake") and (
            body.depth > 0 or not cursor.find("CURSOR") or out.rules.among("oracle")
        )
        if not body.declaring:
            read_declaration(out, cursor.until(len(cursor.tokens)))
    elif not read_routine(out, cursor):
        part = cursor.until(tsql_end(cursor) if out.tsql else len(cursor.tokens))
        if body.declaring:
            read_declaration(out, part)
        else:
            read_statement(out, part)
            if len(out.bodies) > 1 and not body.depth and not body.until_batch:
                out.close(part.tokens[-1].end)


def _end(out: Splitter, cursor: Cursor, body: Body) -> None:
    cursor.index += 1
    closes = cursor.peek() not in ("IF", "LOOP", "WHILE", "CASE", "REPEAT", "FOR") or out.tsql
    if not out.tsql:
        cursor.index = len(cursor.tokens)
    _ = cursor.take("TRY") or cursor.take("CATCH")
    body.depth = max(0, body.depth - closes)
    body.branches = max(0, body.branches - (not closes))
    if closes and not body.depth and len(out.bodies) > 1 and not body.until_batch:
        out.close(cursor.tokens[min(cursor.index, len(cursor.tokens)) - 1].end)


def _condition(out: Splitter, cursor: Cursor) -> None:
    key = cursor.peek()
    cursor.index += 1
    end = tsql_end(cursor, True) if out.tsql else cursor.find("THEN", "LOOP", "DO", "WHEN", "END")
    part = cursor.until(len(cursor.tokens) if end is None else end)
    cursor.take("THEN")
    out.bodies[-1].branches += cursor.take("DO")
    if key in ("FOR", "FOREACH") and (source := part.find("IN")) is not None:
        names = tuple(item.column() for item in part.part(0, source).items())
        part.index = source + 1
        part = (part.peek(1) in ("SELECT", "WITH") and part.group()) or part
        part.take("ARRAY")
        if part.peek() == "EXECUTE":
            out.pieces.append(Piece(Kind.ASSIGNMENT, "", part.offset, (part.offset,) * 2, names))
            read_statement(out, part.part(part.index))
            out.pieces[-1] = replace(out.pieces[-1], kind=Kind.ASSIGNMENT, into=names)
        elif re.search(r"\.\.", part.rest()) and part.peek() != "SELECT":
            out.pieces.append(Piece(Kind.ASSIGNMENT, "SELECT 0", part.offset, (part.offset,) * 2, names))
        else:
            out.value(Kind.ASSIGNMENT, part, names)
    elif key != "WHEN" or part.find("(", "=", "<", ">"):
        out.value(Kind.CONDITION, part)
