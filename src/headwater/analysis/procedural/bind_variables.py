"""Passes values to the named placeholders of SQL that is run from a string, and takes those that it sets."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.procedural.splitter import Splitter
from headwater.analysis.tokens import STRING, Cursor, Token


class Binding(NamedTuple):
    name: str
    """The variable that stands for the placeholder."""
    value: Cursor
    is_output: bool = False


def named_bindings(out: Splitter, whole: Cursor, strings: Sequence[Token]) -> list[Binding]:
    """Return what the statement `whole` binds by name within the text that `strings` make up."""
    if out.tsql:
        return list(_parameters(whole))
    if (start := whole.find("USING")) is None:
        return []
    items = whole.part(start + 1).items()
    if out.rules.among("bigquery"):
        aliased = ((item, item.find("AS")) for item in items)
        return [Binding(f"@{item.part(at + 1).column()}", item.part(0, at)) for item, at in aliased if at]
    text = " ".join(out.text[token.start : token.end] for token in strings)
    if not out.oracle or not re.match(r"(?i)\w?\W*(BEGIN|DECLARE)\b", text):
        return []
    # In a block, each name takes one argument, however often it stands there.
    bindings = []
    for name, item in zip(dict.fromkeys(re.findall(r":(\w+)", text.upper())), items, strict=False):
        item.take("IN")
        is_output = item.take("OUT")
        bindings.append(Binding(name, item.part(item.index), is_output))
    return bindings


def _parameters(whole: Cursor) -> Iterator[Binding]:
    """Yield the arguments of `sp_executesql` that follow its text and its list of parameters."""
    listed, *arguments = whole.part(whole.index).items()[1:] or [whole]
    written = listed.part(2 if listed.peek(1) == "=" else 0)
    declared = re.findall(r"@\w+", written.rest()) if written.peek() == STRING else []
    for position, item in enumerate(arguments):
        named, is_output = item.peek(1) == "=", item.tokens[-1].key in ("OUT", "OUTPUT")
        for name in [item.peek()] if named else declared[position : position + 1]:
            yield Binding(name, item.part(2 * named, len(item.tokens) - is_output), is_output)


def pass_in(out: Splitter, bindings: Sequence[Binding]) -> None:
    for name, value, _ in bindings:
        if name.upper() != value.rest().upper():
            # A variable of the routine may have the same name, and keeps what it holds.
            shared = any(name.casefold() in body.names for body in out.bodies)
            out.value(Kind.ASSIGNMENT, value, (name + "." * shared,))


def take_out(out: Splitter, bindings: Sequence[Binding]) -> None:
    for name, value, is_output in bindings:
        if is_output and value.peek() and name.upper() != value.rest().upper():
            at = (value.offset, value.tokens[-1].end)
            text = f"SELECT {':' * out.oracle}{name}"
            out.pieces.append(
                Piece(Kind.ASSIGNMENT, text, at[0] - len("SELECT "), at, (".".join(value.part(0).name()),))
            )
