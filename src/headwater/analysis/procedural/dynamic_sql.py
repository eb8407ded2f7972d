"""Reads SQL that is run from a string, where the script shows what the string is."""

import re
from dataclasses import replace
from itertools import pairwise

from headwater.analysis.procedural.bind_variables import named_bindings, pass_in, take_out
from headwater.analysis.procedural.pieces import Kind
from headwater.analysis.procedural.splitter import Splitter
from headwater.analysis.tokens import STRING, Cursor, Token

_MAX_CHOICES = 20


def assign(out: Splitter, value: Cursor, names: tuple[str, ...]) -> None:
    """Emit an assignment, and note which literals its variable can hold from now on."""
    inner = value.part(value.index + 1, len(value.tokens) - 1) if value.peek() == "(" else value
    if inner.peek() == "EXECUTE":
        read_execute(out, inner, names)
        return
    out.value(Kind.ASSIGNMENT, value, names)
    texts = out.bodies[-1].texts
    for name in map(str.casefold, names):
        turn, before = texts.pop(name, (-1, None))
        if len(names) == 1 and _strings(value):
            replaces = out.certain or (turn == out.turn and not before)
            # Until the flow next branches or joins, the last literal is the only one.
            others = [] if replaces else [Cursor("", [], out.rules)] if before is None else before
            texts[name] = (out.turn, [*others, value.part(value.index)])


def forget_texts(out: Splitter, part: Cursor) -> None:
    """Stop trusting the variables that a statement names, since it may set them."""
    if (texts := out.bodies[-1].texts) and part.peek() not in ("PRINT", "RAISE", "DBMS_OUTPUT"):
        for token in part.tokens:
            texts.pop(token.key.casefold(), None)


def _strings(value: Cursor) -> list[Token]:
    """Return the strings of a value that is one literal, or several joined between words. Else return none."""
    tokens = value.tokens[value.index :]
    strings = [token for token in tokens if token.key == STRING]
    if any(token.key not in (STRING, "|", "+") for token in tokens):
        return []
    for left, right in pairwise(strings):
        joint = value.text[left.end - 2] + value.text[right.start : right.end].lstrip("nN")[1]
        if not re.search(r"[\s(),]", joint):
            return []
    return strings


def _choices(out: Splitter, source: Cursor) -> list[list[Token]]:
    """Return each text that an expression can be, or none if that is not known."""
    if strings := _strings(source):
        return [strings]
    source.take(":")
    if source.peek(1):
        return []
    turn, values = out.bodies[-1].texts.get(source.peek().casefold(), (-1, []))
    choices = [_strings(value) for value in (values[-1:] if turn == out.turn else values)]
    return choices if all(choices) and len(choices) <= _MAX_CHOICES else []


def read_execute(out: Splitter, part: Cursor, into: tuple[str, ...] = (), returns: bool = False) -> bool:
    """Read EXECUTE of a string or a prepared statement. Return False for the call of a procedure."""
    whole = part.part(part.index)
    part = whole.part(1)
    if out.tsql:
        named = part.part(2 if part.peek(1) == "=" else 0)
        if (named.name() or ("",))[-1].casefold() == "sp_executesql":
            source = (named.items() or [named])[0]
            source.index = 2 if source.peek(1) == "=" else 0
        elif (group := part.group()) and not part.peek():
            source = group
        else:
            return False
    elif part.peek().casefold() in out.prepared:
        out.pass_over(whole.part(0, 2))
        return True
    elif part.take("IMMEDIATE") or part.peek() == STRING or out.rules.among("postgres", "mysql"):
        source = part.part(part.index, part.find("INTO", "USING", "BULK", "RETURNING"))
        source = (
            ((not source.part(0).group() or source.find("|") is not None) and source)
            or source.group()
            or source
        )
    else:
        return False
    if (target := part.find("INTO")) is not None and not out.tsql:
        into = targets(part.part(target + 1))
    run_text(out, source, whole, into, returns)
    return True


def run_text(
    out: Splitter, source: Cursor, whole: Cursor, into: tuple[str, ...], returns: bool = False
) -> None:
    """Emit the SQL that `source` holds or, if that is not known, the statement `whole` that runs it."""
    choices = _choices(out, source)
    if not choices:
        prefix = "" if whole.peek() in ("EXECUTE", "EXEC") else "EXECUTE IMMEDIATE "
        out.emit(Kind.ASSIGNMENT if into else Kind.STATEMENT, whole, prefix, into)
        return
    bindings = named_bindings(out, whole, choices[0])
    using = () if bindings else _using(out, whole)
    pass_in(out, bindings)
    for strings in choices:
        first = len(out.pieces)
        out.run(strings)
        for index, piece in enumerate(out.pieces[first:], first):
            out.pieces[index] = replace(out.optional(piece) if choices[1:] else piece, using=using)
        last = out.pieces[-1]
        if out.pieces[first:] and last.kind is Kind.STATEMENT:
            kind = Kind.ASSIGNMENT if into else last.kind
            out.pieces[-1] = replace(last, kind=kind, into=into, returns=returns)
    take_out(out, bindings)
    for name in into:
        out.bodies[-1].texts.pop(name.casefold(), None)


def _using(out: Splitter, whole: Cursor) -> tuple[str, ...]:
    """Put each argument after USING into a variable, and return their names."""
    if (start := whole.find("USING")) is None:
        return ()
    rest = whole.part(start + 1)
    listed = rest.part(0, rest.find("INTO", "RETURNING", "RETURN"))
    names: list[str] = []
    for item in ((out.rules.among("snowflake") and listed.group()) or listed).items():
        _ = item.take("IN"), item.take("OUT")
        names.append(f"using {len(names) + 1}")
        if item.peek():
            out.value(Kind.ASSIGNMENT, item, (names[-1],))
            out.pieces[-1] = replace(out.pieces[-1], certain=True)
    return tuple(names)


def read_prepare(out: Splitter, part: Cursor) -> Cursor | None:
    """Read PREPARE, and return the statement that it holds if that is written out, as in PostgreSQL."""
    name = part.peek(1).casefold()
    start = part.find("AS", "FROM")
    if start is None:
        return None
    out.pass_over(part.part(0, start + 1))
    rest = part.part(start + 1)
    if rest.peek() != STRING and not out.rules.among("mysql"):
        out.prepared.add(name)
        return rest
    choices = _choices(out, rest.part(0))
    if re.search(rf"(?i)\bEXECUTE\s+{re.escape(name)}\b", out.text):
        # MySQL's EXECUTE gives the arguments, so the text is read there.
        out.bodies[-1].texts[name] = (-1, [Cursor(out.text, strings, out.rules) for strings in choices])
    else:
        run_text(out, rest, rest.part(0), ())
    return None


def targets(cursor: Cursor) -> tuple[str, ...]:
    """Pass a list of variables, and return their names without subscripts: `rows(i).total` is `rows.total`."""
    names: list[str] = []
    cursor.take("STRICT")
    while not names or cursor.take(","):
        cursor.take(":")
        parts = list(cursor.name())
        while cursor.peek() in ("(", "[") and cursor.peek(1) != "SELECT":
            outside = cursor.outermost()
            next(outside)
            cursor.index = next(outside, len(cursor.tokens))
            # An element is one of many values, so it never replaces what the variable holds.
            parts += cursor.name() if cursor.take(".") else [""]
        names.append(".".join([parts[0], ".".join(filter(None, parts[1:]))] if parts[1:] else parts))
    return tuple(names)
