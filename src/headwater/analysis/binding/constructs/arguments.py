"""Reads the arguments of a built-in function that is handed tables, their names, or the text of a query."""

import re
from dataclasses import dataclass

from sqlglot import exp

from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Relation
from headwater.analysis.dialects import rules_for
from headwater.analysis.effects import Parts
from headwater.analysis.parsing import parse
from headwater.analysis.tokens import Cursor

RUN_TIME_NAME = "This table's name is only known when the statement runs. Write it out."
_RUN_TIME_QUERY = "The text of this query is only known when the statement runs. Write it out."


def function_name(node: exp.Expr) -> str:
    node = node.expression if isinstance(node, exp.Dot | exp.ModelAttribute) else node
    return str(
        node.meta_get("function") or (node.name if isinstance(node, exp.Anonymous) else node.key)
    ).lower()


@dataclass(frozen=True)
class Call:
    """A call of a function. Its name and the names before it are in lower case."""

    node: exp.Expr
    name: str
    qualifier: Parts
    positional: list[exp.Expr]
    named: dict[str, exp.Expr]

    @classmethod
    def of(cls, node: exp.Expr) -> "Call":
        before: list[exp.Expr] = []
        if isinstance(node.parent, exp.Table):
            before = [
                part for key in ("catalog", "db") if isinstance(part := node.parent.args.get(key), exp.Expr)
            ]
        if isinstance(node, exp.Dot):
            *names, node = node.flatten(unnest=False)
            before += names
        called = node.expression if isinstance(node, exp.ModelAttribute) else node
        given = called.expressions if isinstance(called, exp.Anonymous) else list(called.iter_expressions())
        return cls(
            node,
            function_name(node),
            tuple(part.name.lower() for part in before),
            [item for item in given if not isinstance(item, exp.Kwarg)],
            {item.name.lower(): item.expression for item in given if isinstance(item, exp.Kwarg)},
        )

    @property
    def arguments(self) -> list[exp.Expr]:
        return [*self.positional, *self.named.values()]

    def argument(self, position: int, name: str = "") -> exp.Expr | None:
        return self.named.get(name) or next(iter(self.positional[position:]), None)


def constant_text(node: exp.Expr | None, binder: Binder) -> str | None:
    """Return the value of a string, or of strings that are joined, and note that it has been looked into."""
    while isinstance(node, exp.Paren | exp.National):
        node = (
            node.this if isinstance(node, exp.Paren) else exp.Literal.string(node.name).update_positions(node)
        )
    if isinstance(node, exp.DPipe | exp.Concat):
        pieces = [constant_text(piece, binder) for piece in node.iter_expressions()]
        return None if None in pieces else "".join(filter(None, pieces))
    if node is None or not (node.is_string or isinstance(node, exp.RawString | exp.Heredoc)):
        return None
    binder.strings_read.update(filter(None, [binder.where(node)]))
    return node.name


def is_safe_pattern(pattern: str) -> bool:
    """Whether a regular expression is valid and cannot backtrack for long, since Python cannot interrupt a match."""
    if re.search(r"\)[*+{]", pattern) or len(re.findall(r"[*+?{]", pattern)) > 6:
        return False
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True


def written_name(node: exp.Expr | None, binder: Binder) -> Parts:
    """Return the name of a table that is given as a string, or bare."""
    if isinstance(node, exp.Column | exp.Dot | exp.Identifier):
        parts = node.flatten(unnest=False) if isinstance(node, exp.Dot) else getattr(node, "parts", [node])
        return tuple(map(binder.name, parts))
    text = constant_text(node, binder)
    cursor = Cursor.over(text or "", binder.rules)
    name = cursor.name()
    if not name:
        raise Unreadable(RUN_TIME_NAME, binder.where(node) if node else None)
    return tuple((text or "").split(".")) if cursor.peek() else name


def named_table(node: exp.Expr | None, scope: Scope) -> Relation:
    """Return the table that an argument is, names or selects."""
    if node and (table := given_table(node, scope)):
        return table
    binder = scope.binder
    parts = written_name(node, binder)
    return scope.cte(parts) or relation_of(
        binder.table(parts, Role.INPUT, binder.where(node) if node else None)
    )


def given_table(node: exp.Expr, scope: Scope) -> Relation | None:
    """Return the rows of an argument that is plainly a table or a query, and None for any other."""
    if isinstance(node, exp.TableArgument | exp.Query):
        return scope.binder.query(node.this if isinstance(node, exp.TableArgument) else node, scope)
    name = function_name(node) if isinstance(node, exp.Anonymous) and node.expressions else ""
    if name == "system$reference" and len(node.expressions) > 1:
        return named_table(node.expressions[1], scope)
    if name == "system$query_reference":
        return quoted_query(node.expressions[0], scope)
    if name == "view" and isinstance(node.expressions[0], exp.Query):
        return scope.binder.query(node.expressions[0], scope)
    return None


def quoted_query(node: exp.Expr | None, scope: Scope, server: Parts = ()) -> Relation:
    """Return the rows of a query that is given as a string.

    If it runs on another `server`, its dialect is not known, and its tables get the server's name before theirs.
    """
    binder = scope.binder
    text = constant_text(node, binder)
    if node is None or text is None:
        raise Unreadable(_RUN_TIME_QUERY)
    start, end = binder.where(node) or binder.at
    return query_in_text(text, start + max(0, end - start - len(text)) // 2, binder, server)


def query_in_text(text: str, shift: int, binder: Binder, server: Parts = ()) -> Relation:
    """Bind a query whose text is apart from the statement's. It starts at offset `shift` of the script."""
    saved = binder.text, binder.shift, binder.rules, binder.server
    if server:
        binder.rules, binder.server = rules_for(None), server
    try:
        return binder.query(parse(text.rstrip("; \t\r\n"), shift, binder), Scope(binder))
    finally:
        binder.text, binder.shift, binder.rules, binder.server = saved
