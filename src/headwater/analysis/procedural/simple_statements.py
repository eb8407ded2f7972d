"""Reads the statements that hold no others: assignments, queries, RETURN, FETCH and the like."""

import re
from itertools import pairwise

from headwater.analysis.procedural.boundaries import DML
from headwater.analysis.procedural.declarations import read_declaration
from headwater.analysis.procedural.dynamic_sql import (
    assign,
    forget_texts,
    read_execute,
    read_prepare,
    run_text,
    targets,
)
from headwater.analysis.procedural.pieces import Kind, keys_of
from headwater.analysis.procedural.splitter import Splitter
from headwater.analysis.tokens import STRING, Cursor

_COLLECTION_METHODS = ("EXTEND", "TRIM", "DELETE")
_NOT_VARIABLES = ("SEARCH_PATH", "LOCAL", "SESSION", "GLOBAL", "PERSIST", "TRANSACTION")


def read_statement(out: Splitter, part: Cursor) -> None:
    key = part.peek()
    if out.tsql and _is_bare_call(part):
        out.emit(Kind.STATEMENT, part, "EXEC ")
        return
    if key == "SET" and _set(out, part):
        return
    if key not in ("SET", "DECLARE", "LET", "GET") and _assignment(out, part):
        return
    if key in ("EXECUTE", "EXEC") and read_execute(out, part):
        return
    if not ((reader := _READERS.get(key)) and reader(out, part.part(0))):
        forget_texts(out, part)
        _query(out, part)


def _is_bare_call(part: Cursor) -> bool:
    """Whether a T-SQL statement calls a procedure without EXEC, as the first of a batch may."""
    name = part.part(0).name()
    return len(name) > 1 or (bool(name) and name[0].casefold().startswith(("sp_", "xp_", "usp")))


def _assignment(out: Splitter, part: Cursor) -> bool:
    """Read `name := value`, where the name may have fields and subscripts."""
    target = part.part(1 if out.oracle and part.peek() in ("EXEC", "EXECUTE") else 0)
    if part.peek() in DML or len(names := targets(target)) != 1 or not names[0]:
        return False
    if not (target.take(":=") or (out.inside and out.rules.among("postgres") and target.take("="))):
        return False
    if out.oracle:
        out.pass_over(target.part(0, target.index))
        holder = part.part(0)
        if holder.column() and (subscript := holder.group()):
            out.value(Kind.ASSIGNMENT, subscript, (keys_of(names[0].partition(".")[0]) + ".",))
    assign(out, target.part(target.index), names)
    return True


def _set(out: Splitter, part: Cursor) -> bool:
    """Read SET, if it assigns to variables rather than changing a setting."""
    rules, rest = out.rules, part.part(1)
    declared = rules.among("spark") and (rest.take("VARIABLE") or rest.take("VAR"))
    session = rules.among("snowflake") and not out.inside
    if rest.peek() in _NOT_VARIABLES and not rules.among("mysql"):
        return False
    found = False
    for item in rest.items() if rules.among("mysql") or declared else [rest]:
        sign = item.find("=", ":=")
        if not sign or not (
            out.inside or declared or session or rules.among("bigquery") or re.match("@[^@]", item.rest())
        ):
            continue
        found, whole, value = True, item.part(item.index), item.part(sign + 1)
        item.take(":")
        listed = item.group() or item.part(item.index, sign)
        names = tuple("@" * session + ".".join(name.name()) for name in listed.items())
        if out.tsql and item.tokens[sign - 1].key in "+-*/%&|^":
            out.emit(Kind.ASSIGNMENT, whole, "SELECT ", names, whole.rest().replace("=", " ", 1))
            forget_texts(out, whole)
        elif out.tsql and value.peek() == "CURSOR" and (query := value.find("FOR")):
            out.value(Kind.ASSIGNMENT, value.part(query + 1), names)
        elif len(names) > 1 and value.peek(1) not in ("SELECT", "WITH") and (values := value.part(0).group()):
            for name, own in zip(names, values.items(), strict=False):
                assign(out, own, (name,))
        else:
            assign(out, value, names)
    return found


def _declare(out: Splitter, part: Cursor) -> bool:
    part.index += 1
    for item in part.items() if part.find("CURSOR") is None else [part]:
        read_declaration(out, item)
    return True


def _perform(out: Splitter, part: Cursor) -> bool:
    part.index += 1
    out.value(Kind.STATEMENT, part)
    return True


def _pipe(out: Splitter, part: Cursor) -> bool:
    if piped := part.take("PIPE", "ROW"):
        out.result(part.group() or part)
    return piped


def _return(out: Splitter, part: Cursor) -> bool:
    part.index += 1
    _ = part.take("QUERY") or part.take("NEXT")
    if part.peek() == "EXECUTE":
        read_execute(out, part, returns=True)
    elif part.peek(1) == "(" and part.take("TABLE"):
        out.result(part.group() or part)
    elif part.peek() not in ("NEW", "OLD", "NULL", "TABLE") or part.peek(1) not in ("", "("):
        out.result(part)
    return True


def _leave(out: Splitter, part: Cursor) -> bool:
    """Read EXIT or CONTINUE, with its label and condition."""
    when = part.find("WHEN")
    out.pass_over(part.part(0, when))
    if when is not None:
        out.value(Kind.CONDITION, part.part(when + 1))
    return True


def _open(out: Splitter, part: Cursor) -> bool:
    """Read `OPEN cursor FOR query`. Its rows go to the caller, and to whatever fetches from it here."""
    if (start := part.find("FOR")) is None:
        return False
    name = targets(part.part(1))
    query = part.part(start + 1)
    own = re.escape(name[0])
    fetched = re.search(
        rf"(?i)\b(FETCH\s+(\w+\s+){{0,2}}|RETURN\s+|OUT\s+){own}\b|\b{own}\s+(IN\s+)?OUT\b", out.text
    )
    if query.peek() == "EXECUTE":
        read_execute(out, query, name if fetched else ())
    elif query.peek() in ("SELECT", "WITH") or (
        query.peek() == "(" and query.peek(1) in ("SELECT", "WITH", "(")
    ):
        out.value(Kind.STATEMENT, query)
        if fetched:
            out.value(Kind.ASSIGNMENT, query, name)
    else:
        run_text(out, query.part(0, query.find("USING")), query, name if fetched else ())
    return True


def _fetch(out: Splitter, part: Cursor) -> bool:
    if not (into := part.find("INTO")):
        return False
    end = into - 2 * (part.tokens[into - 1].key == "COLLECT")
    start = end - 3 if end > 3 and part.tokens[end - 2].key == "." else end - 1
    forget_texts(out, part)
    out.value(Kind.ASSIGNMENT, part.part(start, end), targets(part.part(into + 1)))
    return True


def _do(out: Splitter, part: Cursor) -> bool:
    """Read PostgreSQL's DO of a block, or MySQL's DO of an expression."""
    if out.rules.among("mysql"):
        return _perform(out, part)
    part.index += 1
    part.take("LANGUAGE", "PLPGSQL")
    if quoted := part.peek() == STRING:
        out.embedded(part)
    return quoted


def _prepare(out: Splitter, part: Cursor) -> bool:
    if part.peek(1) == "TRANSACTION":
        out.pass_over(part)
    elif statement := read_prepare(out, part):
        _query(out, statement)
    return True


def _get_diagnostics(out: Splitter, part: Cursor) -> bool:
    if found := part.find("DIAGNOSTICS") is not None:
        out.pass_over(part)
    return found


_READERS = {
    "DECLARE": _declare,
    "LET": _declare,
    "PERFORM": _perform,
    "PIPE": _pipe,
    "RETURN": _return,
    **dict.fromkeys(("EXIT", "CONTINUE", "LEAVE", "ITERATE", "GOTO"), _leave),
    "OPEN": _open,
    "FETCH": _fetch,
    "DO": _do,
    "PREPARE": _prepare,
    "GET": _get_diagnostics,
}


def _query(out: Splitter, part: Cursor) -> None:
    """Emit a statement, first taking out `INTO variables`, which few of SQLGlot's dialects parse."""
    if out.oracle and _changes_size(out, part):
        return
    if out.rules.among("mysql"):
        _declare_assigned(out, part)
    first = part.find("SELECT", "RETURNING", "RETURN") if part.peek() in ("WITH", *DML) else None
    tail = part.part(first or 0)
    into = tail.find("INTO") if first is not None and not out.tsql else None
    if into is not None and tail.peek(into + 1) in ("OUTFILE", "DUMPFILE") and tail.peek(into + 2) == STRING:
        _to_file(out, part, tail.part(into))
        return
    if into is None or not (out.inside or out.oracle or tail.peek(into + 1).startswith("@")):
        out.emit(Kind.STATEMENT, part)
        return
    tail.index = into + 1
    names = targets(tail)
    start, end = part.offset, part.tokens[-1].end
    bulk = 2 * (tail.tokens[into - 1].key == "COLLECT")
    cut, resume = tail.tokens[into - bulk].start, tail.tokens[min(tail.index, len(tail.tokens)) - 1].end
    text = out.text[start:cut] + " " * (resume - cut) + out.text[resume:end]
    if tail.tokens[0].key == "RETURN":
        at = tail.tokens[0].start - start
        text = f"{text[:at]}RETURNING{text[at + len('RETURN') : cut - start]}{text[cut - start + 3 :]}"
    out.emit(Kind.ASSIGNMENT, part, into=names, text=text)


def _changes_size(out: Splitter, part: Cursor) -> bool:
    """Pass a statement such as `rows.EXTEND`, which moves no value."""
    call = part.part(0)
    name = targets(call)[0].rstrip(".")
    holder, _, method = name.upper().rpartition(".")
    known = any(holder.partition(".")[0].casefold() in body.names for body in out.bodies)
    if (
        found := bool(holder)
        and not call.peek()
        and (method == "EXTEND" or (known and method in _COLLECTION_METHODS))
    ):
        out.pass_over(part)
    return found


def _declare_assigned(out: Splitter, part: Cursor) -> None:
    """Declare the variables that a MySQL query assigns with `@name := value`, which it may read further left."""
    pairs = pairwise(part.tokens)
    if names := tuple(dict.fromkeys(a.key for a, b in pairs if b.key == ":=" and a.key.startswith("@"))):
        out.declare(names, part.offset, fresh=False)


def _to_file(out: Splitter, part: Cursor, clause: Cursor) -> None:
    """Emit MySQL's `SELECT ... INTO OUTFILE 'path'` as a write to that location."""
    path = clause.part(2, 3).rest()
    following = clause.find("FROM")
    cut, end = clause.offset, part.tokens[-1].end
    resume = end if following is None else clause.tokens[following].start
    text = out.text[part.offset : cut] + " " * (resume - cut) + out.text[resume:end]
    out.emit(Kind.STATEMENT, part, f"INSERT OVERWRITE DIRECTORY {path} ", text=text)
