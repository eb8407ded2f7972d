"""The meaning of what a CREATE, INSERT, UPDATE or DELETE writes."""

import logging
from collections import Counter
from itertools import pairwise

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding.values import PlaceKind
from headwater.analysis.review.logic.surroundings import Surroundings
from headwater.analysis.review.meanings import types
from headwater.analysis.review.meanings.expressions import condition, term_of
from headwater.analysis.review.meanings.joins import FromClause, renamed
from headwater.analysis.review.meanings.queries import shape_of, with_ctes
from headwater.analysis.review.meanings.scopes import Context, Scope
from headwater.analysis.review.meanings.shapes import Flaw, Shape, Term, Unsupported, digest, require
from headwater.analysis.review.sides.lives import Step
from headwater.analysis.review.sides.wording import wording
from headwater.analysis.tokens import Cursor
from headwater.model.catalog.data_types import Family, family_of
from headwater.model.catalog.names import last_word, words

_log = logging.getLogger("headwater")

# Words around a definition's query that bear on what it gives.
_BESIDE_QUERY = {
    "POLICY",
    "MASK",
    "FILTER",
    "EXPECT",
    "ENGINE",
    "TTL",
    "NO",
    "RECURSIVE",
    "COLLATE",
    "DEFAULT",
}


def written_by(around: Surroundings, write: do.Write) -> Shape | None:
    """Return the shape of what a statement writes, or None if its meaning is not worked out."""
    step = around.step
    parsed, kinds = step.outcome.parsed, {ref.place.kind for ref in step.refs()}
    is_standing = not (step.is_past or step.outcome.failed or write.via)
    if not (parsed and parsed.is_exact and is_standing) or step.verb == "ALTER" or _has_no_query(step):
        return None
    # Variables have no meanings here. PostgreSQL lets none hide a column, so its statements can still be checked.
    has_variables = step.body or PlaceKind.VARIABLE in kinds
    if has_variables and not step.unit.rules.among("postgres"):
        return None
    many = {
        last_word(c.place.name)
        for c in around.callees
        if any(o.signature.many_rows for o in c.overloads or ())
    }
    context = Context(
        step.unit.rules,
        parsed,
        around.table,
        around.routine,
        shape_of,
        frozenset(many),
        around.inputs.is_edited(step),
    )
    tree = parsed.tree
    reader = (
        _insert
        if isinstance(tree, exp.Insert)
        else _change
        if isinstance(tree, exp.Update | exp.Delete)
        else _query
    )
    try:
        shape = reader(tree, write, Scope(context), around)
    except (Unsupported, RecursionError):
        return None
    except Exception:
        # SQLGlot builds trees of more shapes than can be listed, and any statement can be compared by its words.
        _log.exception("Unexpected error while reviewing %r", step.unit.file)
        return None
    finally:
        around.logic.findings += map(around.finding, context.flaws)
    if has_variables:
        return None
    # What the binder found to be read in a way that the tree does not show counts whole.
    unseen = () if PlaceKind.ROUTINE in kinds else sorted({ref.place for ref in write.rows} - around.asked)
    extras = [around.circumstances(), [around.table(place).whole for place in unseen], _options(step, parsed)]
    return shape._replace(rows=digest(shape.rows, extras)) if any(extras) else shape


def _has_no_query(step: Step) -> bool:
    """Whether it makes a semantic or metric view, which is bound as a query that only stands in for it."""
    return not {("SEMANTIC", "VIEW"), ("WITH", "METRICS")}.isdisjoint(pairwise(step.keys[:12]))


def _query(tree: exp.Expr, write: do.Write, scope: Scope, around: Surroundings) -> Shape:
    """A bare query, or that of a table or view. The binder has the names that the database gives its columns."""
    shape, names = shape_of(tree, scope), [column.name for column in write.columns]
    keys, own = around.step.keys, [term.name for term in shape.terms if term.name]
    lists_columns = around.step.verb == "CREATE" and "AS" in keys and "(" in keys[: keys.index("AS")]
    repeated = _repeated(own)
    if lists_columns:
        # The binder tells a repeated name apart by its position.
        numbered = (
            name
            for index, given in enumerate(names)
            for name in names[:index]
            if given
            and given == f"{name}_{index}"
            and given.casefold() not in words(around.step.piece.text)
            and given not in own
        )
        repeated = next(numbered, None)
    if (
        repeated
        and write.place
        and write.place.kind is not PlaceKind.VARIABLE
        and not scope.context.rules.among("duckdb", "sqlite")
    ):
        message = f"It has two columns called {repeated}. Rename one."
        scope.context.flaws.append(Flaw(message, around.where(repeated), name=repeated))
    if shape.gaps or None in names:
        if lists_columns and None not in names:
            raise Unsupported
        return shape
    if (
        len(names) > len(shape.terms)
        and lists_columns
        and not scope.context.rules.among("mysql", "clickhouse")
    ):
        scope.context.flaws.append(Flaw("It lists more names than its query has columns. Remove some.", None))
    if len(names) != len(shape.terms):
        raise Unsupported
    return renamed(shape, [name or "" for name in names])


def _repeated(names: list[str]) -> str | None:
    return next((name for name, times in Counter(names).items() if times > 1), None)


def _insert(tree: exp.Expr, write: do.Write, scope: Scope, around: Surroundings) -> Shape:
    require(tree, {"this", "expression", "with_", "hint"})
    if not tree.expression or tree.this.find(exp.Partition):
        raise Unsupported
    context, names = scope.context, [column.name or "" for column in write.columns]
    shape = shape_of(tree.expression, with_ctes(tree, scope))
    listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else ()
    if repeated := _repeated([context.name(column) for column in listed]):
        context.flaw(f"It lists the column {repeated} twice. Remove one.", tree.this, name=repeated)
    room = len(listed or around.life.columns or shape.terms)
    # Some databases fill the last columns themselves, and others skip generated ones, as SQL that ran shows.
    needs_all = listed or not (context.is_edited or context.rules.among("postgres", "tsql", "hive"))
    if not shape.gaps and (len(shape.terms) > room or (needs_all and len(shape.terms) < room)):
        message = (
            f"{len(shape.terms)} values go into {room} columns of {around.life.name.name}. Make them as many."
        )
        context.flaw(message, tree.this)
    if shape.gaps or "" in names or len(names) != len(shape.terms):
        raise Unsupported
    shape = renamed(shape, names)
    for term in shape.terms:
        _check_stored(term, tree.expression, context, around)
    return shape


def _check_stored(term: Term, node: exp.Expr, context: Context, around: Surroundings) -> None:
    column = next((column for column in around.life.columns or () if column.name == term.name), None)
    stored = Term(term.name, "", family_of(column.data_type if column else None))
    # Anything can be stored as text.
    if stored.family not in (Family.TEXT, term.family) and not types.check_alike(
        [term, stored], node, context
    ):
        types.check_retyped(term, node, context)


def _change(tree: exp.Expr, write: do.Write, outer: Scope, around: Surroundings) -> Shape:
    """UPDATE and DELETE, where they name their table first and plainly."""
    require(tree, {"this", "expressions", "where", "from_", "using", "with_", "hint"})
    require(tree.this, {"this", "db", "catalog", "alias"})
    context, target = outer.context, tree.this
    others = [tree.args["from_"].this] if tree.args.get("from_") else tree.args.get("using") or []
    if (
        not isinstance(target, exp.Table)
        or not write.place
        or (others and context.rules.among("tsql", "mysql", "teradata", "redshift"))
    ):
        raise Unsupported
    scope, table = Scope(context, with_ctes(tree, outer)), around.table(write.place)
    scope.columns = [term.under("target") for term in table.terms]
    names = (target.alias,) if target.alias else tuple(write.place.name.split("."))
    scope.tables = [(tuple(name.casefold() for name in names), scope.columns)]
    tables = FromClause(scope, "")
    for other in others:
        tables.add(other)
    where = tree.args["where"].this if tree.args.get("where") else None
    scope.rows = digest(tree.key, table.rows, tables.steps, condition(where, scope))
    is_plain = all(
        isinstance(a, exp.EQ) and isinstance(a.this, exp.Column) and not a.this.table
        for a in tree.expressions
    )
    if not is_plain or len(tree.expressions) != len(write.columns):
        raise Unsupported
    terms = [
        term_of(assignment.expression, scope).named(column.name or "")
        for assignment, column in zip(tree.expressions, write.columns, strict=True)
    ]
    for term, assignment in zip(terms, tree.expressions, strict=True):
        _check_stored(term, assignment, context, around)
    return Shape(scope.rows, tuple(terms))


def _options(step: Step, parsed: do.Parsed) -> str | None:
    """Return the wording of a definition's options, if any of them bears on what it gives."""
    cursor, start = step.cursor, parsed.shift - step.piece.shift
    around = [token for token in cursor.tokens if token.start < start]
    around += cursor.tokens[-2:] if step.keys[-2:] == ["NO", "DATA"] else []
    if step.verb != "CREATE" or _BESIDE_QUERY.isdisjoint(token.key for token in around):
        return None
    return wording(Cursor(cursor.text, around, cursor.rules))
