"""Cuts a script into statements. Control flow becomes plain queries: `IF c THEN` is read as `SELECT c`."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from headwater.analysis.binding.values import Offsets
from headwater.analysis.completeness.coverage import uncovered
from headwater.analysis.dialects import Rules
from headwater.analysis.scripts.notebooks import foreign_cells
from headwater.analysis.tokens import BATCH, COMMAND, STRING, Cursor, Token, sentences


class Kind(Enum):
    """The part that a piece plays in its script."""

    STATEMENT = auto()
    CONDITION = auto()
    ASSIGNMENT = auto()
    HEADER = auto()
    """The start of a routine, up to its body."""
    END = auto()
    """The end of a routine's body."""
    OPAQUE = auto()
    """A body that is not SQL. The piece's text is the name of its language."""
    SKIPPED = auto()
    """Text that is in no other piece, such as the type of a variable. Only its names are checked."""
    CELL = auto()
    """A notebook's cell in another language."""


@dataclass(frozen=True, slots=True)
class Piece:
    """A part of a script that is analysed on its own, such as a statement, a condition or an assignment."""

    kind: Kind
    text: str
    shift: int
    """Where `text` would start in the script."""
    at: Offsets
    into: tuple[str, ...] = ()
    """The variables that take the result. On a header, the package that holds the routine."""
    certain: bool = False
    """Whether the piece stands outside every branch and loop."""
    rebuilt: bool = False
    """Whether it defines a model that is built anew from its text, rather than a view that the database stores."""
    returns: bool = False
    """Whether its value is the routine's result, as after RETURN, RETURN QUERY, RETURN NEXT and PIPE ROW."""
    data_type: str = ""
    """The type that a declaration gives its variables, as written."""
    using: tuple[str, ...] = ()
    """The variables that stand for its placeholders, if it is a string that is run with USING."""


@dataclass
class _Body:
    """The splitter's state within one routine, one package, or the script's top level."""

    depth: int = 0
    branches: int = 0
    declaring: bool = False
    package: str = ""
    until_batch: bool = False
    result: str = ""
    """The table variable that a T-SQL function returns."""


_ROUTINES = ("PROCEDURE", "PROC", "FUNCTION", "TRIGGER", "PACKAGE", "TASK", "EVENT")
_DML = ("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE")
_TSQL_STARTS = {
    *_DML,
    *(
        "WITH",
        "CREATE",
        "ALTER",
        "DROP",
        "TRUNCATE",
        "DECLARE",
        "SET",
        "EXEC",
        "EXECUTE",
        "IF",
        "ELSE",
        "USE",
    ),
    *("WHILE", "BEGIN", "END", "RETURN", "PRINT", "COMMIT", "ROLLBACK", "OPEN", "CLOSE", "FETCH", "THROW"),
    *("BULK", "DEALLOCATE", "RAISERROR", "GRANT", "BREAK", "CONTINUE", "GOTO", "WAITFOR"),
}
_BEFORE_NAME = (".", "RETURN", "RETURNS", "SETOF", *_ROUTINES)
_OBJECTS = {"TABLE", "VIEW", "INDEX", *_ROUTINES}
_LABELLED = ("BEGIN", "LOOP", "WHILE", "REPEAT", "FOR")
_TRANSACTION = ("TRAN", "TRANSACTION", "WORK", "ISOLATION", "READ", "DEFERRED", "IMMEDIATE", "EXCLUSIVE")


def split(text: str, rules: Rules) -> list[Piece]:
    splitter = _Splitter(text, rules)
    splitter.read(client=True)
    cells = [Piece(Kind.CELL, text[start:end], start, (start, end)) for start, end in foreign_cells(text)]
    return [*splitter.pieces, *cells]


def _tsql_end(cursor: Cursor, condition: bool = False) -> int:
    """Return the index at which a T-SQL statement ends.

    T-SQL needs no semicolons, so that is the first keyword that cannot continue the statement.
    """
    tokens, verb = cursor.tokens, "" if condition else cursor.peek()
    for index in cursor.outermost():
        key, before = tokens[index].key, tokens[index - 1].key
        after = [token.key for token in tokens[index + 1 : index + 4]]
        if verb == "INSERT" and key == "VALUES":
            verb = "SELECT"
        if key not in _TSQL_STARTS or index == cursor.index:
            continue
        if (verb == "WITH" and key in _DML) or (verb == "INSERT" and key in ("SELECT", "EXEC", "EXECUTE")):
            verb = key
        elif verb == "UPDATE" and key == "SET":
            verb = "SELECT"
        elif not (
            (key == "WITH" and (after[1:] != ["AS", "("] or verb == "CREATE"))
            or before in ("UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "FOR", "THEN", "ROWS", ".", ",", "OR")
            or (key == "SET" and before in ("UPDATE", "DELETE"))
            or (key, before) == ("INSERT", "BULK")
            or (key == "UPDATE" and after[:1] == ["("])
            or (key == "IF" and verb in ("DROP", "ALTER") and after[:1] == ["EXISTS"] and after[1:2] != ["("])
            or (
                verb in ("ALTER", "GRANT")
                and key in ("DROP", "ALTER", *_DML)
                and not _OBJECTS.intersection(after[:1])
            )
        ):
            return index
    return len(tokens)


class _Splitter:
    def __init__(self, text: str, rules: Rules) -> None:
        self.text, self.rules = text, rules
        self.pieces: list[Piece] = []
        self.bodies = [_Body()]
        self.tsql = rules.among("tsql")

    def read(self, client: bool = False) -> None:
        for tokens in sentences(self.text, self.rules, client):
            if tokens[0].key == COMMAND:
                continue
            cursor = Cursor(self.text, tokens, self.rules)
            if tokens[0].key == BATCH:
                self._close_all(tokens[0].start)
                continue
            first = len(self.pieces)
            while cursor.peek():
                self._step(cursor)
            self._add_skipped(tokens, first)
        self._close_all(len(self.text))

    def _add_skipped(self, tokens: list[Token], first: int) -> None:
        """Add the tokens of a sentence that are in none of the pieces from number `first` on."""
        covered = [piece.at for piece in self.pieces[first:]]
        for start, end in uncovered(tokens, covered, self.rules):
            place = len(self.pieces)
            while place > first and (
                self.pieces[place - 1].at[0] >= end or self.pieces[place - 1].kind is Kind.END
            ):
                place -= 1
            self.pieces.insert(place, Piece(Kind.SKIPPED, self.text[start:end], start, (start, end)))

    @property
    def _certain(self) -> bool:
        return not self.bodies[-1].branches

    def _close_all(self, at: int) -> None:
        while len(self.bodies) > 1:
            self._close(at)

    def _close(self, at: int) -> None:
        body = self.bodies.pop()
        if body.result:
            query = f"SELECT * FROM {body.result}"
            self.pieces.append(Piece(Kind.STATEMENT, query, at - len(query), (at, at), returns=True))
        if not body.package:
            self.pieces.append(Piece(Kind.END, "", at, (at, at)))

    def _emit(self, kind: Kind, part: Cursor, prefix: str = "", into: tuple[str, ...] = ()) -> None:
        if text := part.rest():
            at = (part.offset, part.offset + len(text))
            self.pieces.append(Piece(kind, prefix + text, at[0] - len(prefix), at, into, self._certain))

    def _value(self, kind: Kind, part: Cursor, into: tuple[str, ...] = ()) -> None:
        self._emit(kind, part, "" if part.peek() in ("SELECT", "WITH") else "SELECT ", into)

    def _result(self, part: Cursor) -> None:
        """Emit the expression or query that a routine returns."""
        if part.peek():
            self._value(Kind.STATEMENT if part.find("FROM") else Kind.CONDITION, part)
            self.pieces[-1] = replace(self.pieces[-1], returns=True)

    def _embedded(self, cursor: Cursor) -> None:
        """Read the string at the cursor as a script."""
        token = cursor.tokens[cursor.index]
        raw = self.text[token.start : token.end]
        opening = re.match(r"\$\w*\$|\w?('''|\"\"\"|['\"])", raw)
        start, end = (opening.end(), len(raw) - len(opening[1] or opening[0])) if opening else (0, 0)
        # Doubled quotes are undone in the same width, so that positions stay true.
        inner = re.sub(r"''(.*?)''", r" '\1' ", raw[start:end]) if raw[-1] == "'" else raw[start:end]
        shift = token.start + start
        splitter = _Splitter(inner, self.rules)
        splitter.bodies[0].depth = 1
        splitter.read()
        for piece in splitter.pieces:
            self.pieces.append(
                replace(
                    piece,
                    shift=piece.shift + shift,
                    at=(piece.at[0] + shift, piece.at[1] + shift),
                    certain=piece.certain and self._certain,
                )
            )

    def _step(self, cursor: Cursor) -> None:
        body, key = self.bodies[-1], cursor.peek()
        # T-SQL's branches have no closing word, so nothing after the first is certain.
        body.branches += key in ("IF", "CASE", "LOOP", "REPEAT", "EXCEPTION") or (
            key == "WHILE" and self.tsql
        )
        if key == "<<":
            cursor.index += 3
        elif cursor.peek(1) == ":" and (self.tsql or cursor.peek(2) in _LABELLED):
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
            self._end(cursor, body)
        elif key in ("ELSE", "LOOP", "REPEAT", "EXCEPTION"):
            cursor.index += 1
        elif key in ("IF", "ELSIF", "ELSEIF", "WHEN", "WHILE", "CASE", "FOR", "FOREACH", "UNTIL"):
            self._condition(cursor)
        elif key == "DECLARE" and not self.tsql:
            cursor.index += 1
            body.declaring = self.rules.among("postgres", "oracle", "snowflake") and (
                body.depth > 0 or not cursor.find("CURSOR") or self.rules.among("oracle")
            )
            if not body.declaring:
                self._declaration(self._until(cursor, len(cursor.tokens)))
        elif not self._routine(cursor):
            part = self._until(cursor, _tsql_end(cursor) if self.tsql else len(cursor.tokens))
            if body.declaring:
                self._declaration(part)
            else:
                self._statement(part)
                if len(self.bodies) > 1 and not body.depth and not body.until_batch:
                    self._close(part.tokens[-1].end)

    def _until(self, cursor: Cursor, end: int) -> Cursor:
        part = cursor.part(cursor.index, end)
        cursor.index = end
        return part

    def _end(self, cursor: Cursor, body: _Body) -> None:
        cursor.index += 1
        closes = cursor.peek() not in ("IF", "LOOP", "WHILE", "CASE", "REPEAT", "FOR") or self.tsql
        if not self.tsql:
            cursor.index = len(cursor.tokens)
        _ = cursor.take("TRY") or cursor.take("CATCH")
        body.depth = max(0, body.depth - closes)
        body.branches = max(0, body.branches - (not closes))
        if closes and not body.depth and len(self.bodies) > 1 and not body.until_batch:
            self._close(cursor.tokens[min(cursor.index, len(cursor.tokens)) - 1].end)

    def _condition(self, cursor: Cursor) -> None:
        key = cursor.peek()
        cursor.index += 1
        end = _tsql_end(cursor, True) if self.tsql else cursor.find("THEN", "LOOP", "DO", "WHEN", "END")
        part = self._until(cursor, len(cursor.tokens) if end is None else end)
        cursor.take("THEN")
        self.bodies[-1].branches += cursor.take("DO")
        if key in ("FOR", "FOREACH") and (source := part.find("IN")) is not None:
            names = tuple(item.column() for item in part.part(0, source).items())
            part.index = source + 1
            part = (part.peek(1) in ("SELECT", "WITH") and part.group()) or part
            part.take("ARRAY")
            if part.peek() == "EXECUTE":
                self.pieces.append(Piece(Kind.ASSIGNMENT, "", part.offset, (part.offset,) * 2, names))
                self._statement(part.part(part.index))
                self.pieces[-1] = replace(self.pieces[-1], kind=Kind.ASSIGNMENT, into=names)
            elif re.search(r"\.\.", part.rest()) and part.peek() != "SELECT":
                self.pieces.append(Piece(Kind.ASSIGNMENT, "SELECT 0", part.offset, (part.offset,) * 2, names))
            else:
                self._value(Kind.ASSIGNMENT, part, names)
        elif key != "WHEN" or part.find("(", "=", "<", ">"):
            self._value(Kind.CONDITION, part)

    def _declaration(self, part: Cursor) -> None:
        if (handler := part.find("HANDLER")) is not None:
            self.bodies[-1].depth += part.find("BEGIN") is not None
            part.index = handler
            return
        part.take("CURSOR")
        names = [part.column()]
        while part.take(","):
            names.append(part.column())
        if part.peek() == "TABLE" or (part.peek(), part.peek(1)) == ("AS", "TABLE"):
            part.index += 1 + (part.peek() == "AS")
            self._emit(Kind.STATEMENT, part, f"CREATE TABLE {names[0]} ")
        elif (value := part.find(":=", "=", "DEFAULT", "SELECT", "WITH")) is not None:
            part.index = value + (part.tokens[value].key not in ("SELECT", "WITH"))
            self._value(Kind.ASSIGNMENT, part, tuple(names))
        else:
            declared = Piece(Kind.ASSIGNMENT, "", part.offset, (part.offset,) * 2, tuple(names))
            self.pieces.append(replace(declared, data_type=part.rest()))

    def _statement(self, part: Cursor) -> None:
        key, inside = part.peek(), len(self.bodies) > 1 or self.bodies[0].depth > 0
        assigns = part.find(":=") if key not in _DML else None
        sign = 3 if part.peek(1) == "." else 1
        if inside and self.rules.among("postgres") and part.peek(sign) == "=":
            assigns = sign
        if key in ("DECLARE", "LET"):
            part.index += 1
            for item in part.items() if part.find("CURSOR") is None else [part]:
                self._declaration(item)
        elif key == "SET" and self.rules.among("mysql") and len(items := list(part.part(1).items())) > 1:
            for item in items:
                if (at := item.find("=", ":=")) and (inside or re.match("@[^@]", item.rest())):
                    self._value(Kind.ASSIGNMENT, item.part(at + 1), (".".join(item.name()),))
        elif assigns or (
            key == "SET"
            and (assigns := part.find("="))
            and (inside or part.peek(1).startswith("@") or self.rules.among("bigquery"))
            and part.peek(1) not in ("SEARCH_PATH", "LOCAL")
        ):
            part.take("SET")
            part.take(":")
            names = tuple(
                ".".join(item.name()) for item in (part.group() or part.part(part.index, assigns)).items()
            )
            self._value(Kind.ASSIGNMENT, part.part(assigns + 1), names)
        elif part.take("PERFORM"):
            self._value(Kind.STATEMENT if part.find("FROM") else Kind.CONDITION, part)
        elif part.take("PIPE", "ROW"):
            self._result(part.group() or part)
        elif part.take("RETURN"):
            _ = part.take("QUERY") or part.take("NEXT")
            if part.peek() == "EXECUTE":
                self._statement(part.part(part.index))
            elif part.peek() not in ("NEW", "OLD", "NULL", "TABLE") or part.peek(1) == ".":
                self._result(part)
        elif key == "OPEN" and (query := part.find("SELECT", "WITH")):
            self._value(Kind.STATEMENT, part.part(query))
        elif key == "FETCH" and (into := part.find("INTO")):
            names = tuple(item.column() for item in part.part(into + 1).items())
            self._value(Kind.ASSIGNMENT, part.part(into - 1, into), names)
        elif key in ("DO", "EXECUTE", "EXEC") and (text := _only_string(part)) is not None:
            part.index = text
            self._embedded(part)
        else:
            self._query(part, inside)

    def _query(self, part: Cursor, inside: bool) -> None:
        """Emit a statement, first taking out `INTO variables`, which few of SQLGlot's dialects parse."""
        first = part.find("SELECT", "RETURNING") if part.peek() in ("WITH", *_DML) else None
        tail = part.part(first or 0)
        into = tail.find("INTO") if first is not None and not self.tsql else None
        if into is None or not (inside or tail.peek(into + 1).startswith("@")):
            self._emit(Kind.STATEMENT, part)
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
        text = self.text[start:cut] + " " * (resume - cut) + self.text[resume:end]
        self.pieces.append(Piece(Kind.ASSIGNMENT, text, start, (start, end), tuple(names), self._certain))

    def _routine(self, cursor: Cursor) -> bool:
        """Read the start of a routine or package. Return False if the cursor is at neither."""
        package = self.bodies[-1].package
        if cursor.peek() not in ("CREATE", "ALTER") and not (package and cursor.peek() in _ROUTINES):
            return False
        keys = [token.key for token in cursor.tokens[cursor.index : cursor.index + 16]]
        kind = next((k for k in keys if k in (*_ROUTINES, "TABLE", "VIEW", "INDEX", "ON", "AS", "(")), "")
        if keys[1:2] == ["PARTITION"]:
            return False
        if kind == "TABLE" and "FUNCTION" in keys[: keys.index(kind) + 2]:
            kind = "FUNCTION"
        if kind not in _ROUTINES or (keys[0] == "ALTER" and not self.tsql):
            return False
        if self.tsql:
            self._close_all(cursor.offset)
        rest = cursor.part(cursor.index)
        named = rest.index = keys.index(kind) + 1
        if kind == "PACKAGE":
            rest.take("BODY")
            self.bodies.append(_Body(declaring=True, package=".".join(rest.name()) or "package"))
            cursor.index += (rest.find("AS", "IS") or rest.index) + 1
            return True
        start = _body_start(rest, kind, self.tsql)
        if start is None and package:
            return False
        header = rest.part(named - 1, start)
        at = (cursor.offset, header.tokens[-1].end)
        self.pieces.append(
            Piece(Kind.HEADER, header.rest(), header.offset, at, (package,) if package else ())
        )
        declaring = self.rules.among("oracle") and kind != "TRIGGER"
        self.bodies.append(_Body(declaring=declaring, until_batch=self.tsql))
        returns = header.find("RETURNS")
        if returns and header.peek(returns + 1).startswith("@"):
            self.bodies[-1].result = header.part(returns + 1).column()
            self._declaration(header.part(returns + 1))
        language = "sql" if kind == "TRIGGER" else _language(rest, start)
        rest.index = len(rest.tokens) if start is None else start
        _ = rest.take("AS") or rest.take("IS") or rest.take("DO")
        if language not in ("sql", "plpgsql"):
            if language not in ("c", "internal"):
                self.pieces.append(Piece(Kind.OPAQUE, language, header.offset, self.pieces[-1].at))
        elif rest.peek() == STRING:
            self._embedded(rest)
        elif rest.peek():
            cursor.index += rest.index
            return True
        cursor.index = len(cursor.tokens)
        self._close(cursor.tokens[-1].end)
        return True


def _language(routine: Cursor, body: int | None) -> str:
    """Return the language that a routine is written in.

    LANGUAGE follows the body only where that is a string. Elsewhere it may name a table or a column.
    """
    tokens = routine.tokens
    quoted = body is None or any(token.key == STRING for token in tokens[body + 1 : body + 2])
    for index in routine.outermost():
        if body is not None and index > body + 1 and not quoted:
            break
        if tokens[index].key == "LANGUAGE" and tokens[index - 1].key not in _BEFORE_NAME:
            return routine.part(index + 1).column().lower()
    return "sql"


def _only_string(part: Cursor) -> int | None:
    """Return the index of the text that DO or EXECUTE runs, if that is one literal."""
    ahead = 1
    while part.peek(ahead) in ("IMMEDIATE", "(", "LANGUAGE", "PLPGSQL", "SP_EXECUTESQL"):
        ahead += 1
    return ahead if part.peek(ahead) == STRING and part.peek(ahead + 1) not in ("|", "+") else None


def _body_start(header: Cursor, kind: str, tsql: bool) -> int | None:
    tokens = header.tokens
    for index in header.outermost():
        key, before = tokens[index].key, tokens[index - 1].key
        if key in ("AS", "IS"):
            if before not in ("EXECUTE", "EXEC", "NEW", "OLD", "TABLE") and not before.startswith("@"):
                return index
            if before == "TABLE" and kind != "TRIGGER":
                return index
        elif tsql:
            continue
        elif (
            key in ("BEGIN", "DECLARE", "DO")
            or (key == "RETURN" and not header.rules.among("oracle"))
            or (key in (*_DML, "SET", "CALL") and (before == "ROW" if kind == "TRIGGER" else key != "SET"))
        ):
            return index
    return None
