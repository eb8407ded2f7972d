"""The meaning of an expression: its tree, with each name replaced by what it stands for."""

import re
from collections.abc import Sequence

from sqlglot import exp

from headwater.analysis.grammar.base import DROPPED
from headwater.analysis.review.meanings import types
from headwater.analysis.review.meanings.scopes import Scope
from headwater.analysis.review.meanings.shapes import Term, Unsupported, digest, named_meanings

_COMMUTES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ)
_AROUND_CALL = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)
# Any other function is told apart by its written name too, since SQLGlot has one node for several that differ.
_SAME_BY_ANY_NAME = (exp.Cast, exp.Coalesce, exp.Case, exp.Substring)
_BY_POSITION = (exp.PositionalColumn, exp.Parameter, exp.DynamicIdentifier)
_VOLATILE = (exp.Rand, exp.Randn, exp.Uuid, exp.NextValueFor)
_VOLATILE_NAME = re.compile("random|uuid|nextval|newid|clock_timestamp")
_ROW_FUNCTION = re.compile(
    r"unnest|unlist|generate_(series|subscripts)|(pos|variant_)?explode\w*|inline(_outer)?|stack|arrayjoin|\w+_to_table"
    r"|regexp_matches|jsonb?_(each|array_elements|object_keys|path_query|\w+_recordset|tuple)(_text)?|\w+_tuple"
)


def term_of(node: exp.Expr, scope: Scope) -> Term:
    """Return an expression's term. Its name is empty unless the expression is a column."""
    inner = node
    while isinstance(inner, exp.Paren):
        inner = inner.this
    term = scope.terms[id(node)] = scope.terms[id(inner)] = _term(inner, scope)
    return term


def condition(node: exp.Expr | None, scope: Scope) -> str | None:
    if node is None:
        return None
    types.check_condition(term := term_of(node, scope), node, scope.context)
    return term.meaning


def all_hold(meanings: list[str]) -> str:
    """Return the meaning of conditions that are joined by AND."""
    return meanings[0] if len(meanings) == 1 else digest("and", sorted(meanings))


def equality(first: Term, second: Term) -> str:
    return digest("eq", sorted((first.meaning, second.meaning)))


def _term(node: exp.Expr, scope: Scope) -> Term:
    context = scope.context
    if isinstance(node, exp.Columns | exp.Table | exp.DML):
        raise Unsupported
    if isinstance(node, exp.Column) and isinstance(node.this, exp.Identifier):
        return scope.resolve(tuple(map(context.name, node.parts)), node)
    if isinstance(node, exp.Column) and node.is_star and not any(node.this.args.values()):
        row = scope.table(tuple(map(context.name, node.parts[:-1])))
        return Term("", digest("row", scope.everything() if row is None else named_meanings(row)))
    if isinstance(node, exp.Dot) and all(isinstance(p, exp.Identifier) for p in node.flatten(unnest=False)):
        return scope.resolve(tuple(map(context.name, node.flatten(unnest=False))), node)
    if isinstance(node, exp.Query):
        return _subquery(node, scope)
    if isinstance(node, exp.Connector | exp.Predicate) and isinstance(node, (exp.And, exp.Or, *_COMMUTES)):
        children = node.flatten() if isinstance(node, exp.Connector) else node.iter_expressions()
        operands = [(child, term_of(child, scope)) for child in children]
        meaning = digest(node.key, sorted(term.meaning for _, term in operands))
        return Term("", meaning, types.family(node, operands, context))
    operands = []
    arguments = []
    for key, value in sorted(node.args.items()):
        listed = [
            item for item in (value if isinstance(value, list) else [value]) if item not in (None, False)
        ]
        terms = [(item, term_of(item, scope)) for item in listed if isinstance(item, exp.Expr)]
        plain = [_plain(item, node, scope) for item in listed if not isinstance(item, exp.Expr)]
        if listed and key != "quoted" and not (isinstance(node, exp.Window) and key == "alias"):
            arguments.append((key, [term.meaning for _, term in terms], plain))
            operands += terms
    meaning = digest(node.key, arguments, _beyond_arguments(node, scope))
    family = types.family(node, operands, context)
    kept = next((term for _, term in operands if term.old_family and term.family is family), None)
    if kept and not isinstance(node, exp.Cast | exp.Count):
        return kept._replace(meaning=meaning, old_name=None, name="")
    return Term("", meaning, family)


def _plain(value: object, node: exp.Expr, scope: Scope) -> object:
    if isinstance(node, exp.Identifier) and isinstance(value, str):
        # The letter case of a path into JSON counts, even without quotes.
        return value if isinstance(node.parent, exp.Dot | exp.PropertyEQ) else scope.context.name(node)
    is_keyword = isinstance(node, exp.Var | exp.Anonymous | exp.WindowSpec | exp.Window)
    return value.upper() if is_keyword and isinstance(value, str) else value


def _beyond_arguments(node: exp.Expr, scope: Scope) -> object:
    """Return what a node's value depends on although its arguments do not say so."""
    if isinstance(node, exp.Star):
        return None if _counts_rows(node) else scope.everything()
    if isinstance(node, _BY_POSITION):
        return scope.everything()
    if isinstance(node, exp.Identifier | exp.Var) and not isinstance(node.parent, exp.Extract | exp.Interval):
        return scope.resolve((node.name,), node).meaning if scope.has_column(node.name) else None
    if isinstance(node, exp.Window):
        base = scope.windows.get(node.text("alias").casefold())
        parts = (
            [term_of(part, scope).meaning for part in base.iter_expressions() if part.arg_key != "this"]
            if base
            else []
        )
        return scope.rows, parts, base and _beyond_arguments(base, scope)
    if not isinstance(node, exp.Func):
        return None
    name = written_name(node)
    scope.aggregates |= is_aggregate(node)
    return (
        None if isinstance(node, _SAME_BY_ANY_NAME) else name,
        scope.rows if isinstance(node, exp.AggFunc | exp.Anonymous) else None,
        scope.context.routine(name) if name else None,
        node.meta_get("strings"),
        # Two calls of `random()` give two values.
        next(scope.context.draws) if isinstance(node, _VOLATILE) or _VOLATILE_NAME.search(name) else None,
        # A field without a name of its own takes that of its column.
        [field.name for field in node.expressions if isinstance(field, exp.Column)]
        if "struct" in node.key + name
        else None,
        [term_of(column, scope).meaning for column in node.meta_get(DROPPED) or ()],
    )


def _counts_rows(star: exp.Star) -> bool:
    return isinstance(star.parent, exp.Count) or (
        isinstance(star.parent, exp.Anonymous) and star.parent.name.lower() == "count_big"
    )


def _subquery(node: exp.Query, scope: Scope) -> Term:
    shape = scope.context.query(node, scope)
    if isinstance(node.parent, exp.Exists):
        return Term("", digest("rows", shape.rows))
    is_struct = len(shape.terms) > 1 and not isinstance(node.parent, exp.In | exp.Any | exp.All)
    columns = named_meanings(shape.terms) if is_struct else [term.whole for term in shape.terms]
    meaning = digest("query", shape.rows, columns)
    if len(shape.terms) == 1 and shape.terms[0].name is not None:
        return shape.terms[0]._replace(meaning=meaning, old_name=None)
    if not shape.gaps and _needs_one_column(node):
        scope.context.flaw("This subquery gives more than one column. Select only one.", node)
    return Term("", meaning)


def _needs_one_column(query: exp.Query) -> bool:
    """Whether a subquery stands for a value, and is not compared with a row."""
    holder = query.parent
    holder = holder.parent if isinstance(holder, exp.Any | exp.All | exp.Paren) else holder
    if isinstance(holder, exp.In | exp.Binary):
        others = (other.unnest() for other in holder.iter_expressions() if not other.find(exp.Query))
        return any(not isinstance(other, exp.Tuple | exp.Struct | exp.Anonymous) for other in others)
    return isinstance(holder, exp.Alias | exp.Select | exp.Coalesce | exp.If | exp.Case | exp.Cast)


def written_name(call: exp.Expr) -> str:
    """Return the name of a function as the text has it, case-folded, or "" for an operator."""
    name: str = call.meta_get("function") or (call.name if isinstance(call, exp.Anonymous) else "")
    return name.casefold()


def is_aggregate(call: exp.Expr) -> bool:
    """Whether a call merges the rows of a group, unlike one that is computed over a window."""
    holder = call
    while isinstance(holder.parent, _AROUND_CALL) and holder.arg_key == "this":
        holder = holder.parent
    if isinstance(holder.parent, exp.Window) and holder.arg_key == "this":
        return False
    return isinstance(call, exp.AggFunc) or holder is not call or written_name(call).endswith("agg")


def may_aggregate(items: Sequence[exp.Expr]) -> bool:
    """Whether a select list reads columns only within functions that are not known, which may be aggregates."""
    closed = exp.Anonymous | exp.Query | exp.Window
    nodes = [node for item in items for node in item.walk(prune=lambda node: isinstance(node, closed))]
    calls = any(isinstance(node, exp.Anonymous) and node.expressions for node in nodes)
    return calls and not any(isinstance(node, exp.Column | exp.Star | exp.Window) for node in nodes)


def makes_rows(item: exp.Expr, scope: Scope) -> bool:
    """Whether an item of the select list can turn one row into several, or none."""
    calls = (
        node
        for node in item.walk(prune=lambda node: isinstance(node, exp.Query))
        if isinstance(node, exp.Func)
    )
    return any(
        isinstance(call, exp.Explode | exp.Unnest | exp.Inline)
        or _ROW_FUNCTION.fullmatch(name := written_name(call))
        or name in scope.context.row_functions
        for call in calls
    )
