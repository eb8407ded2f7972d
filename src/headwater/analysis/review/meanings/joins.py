"""The meaning of a FROM clause."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sqlglot import exp

from headwater.analysis.binding.values import Relation
from headwater.analysis.effects import Parts
from headwater.analysis.review.meanings import types
from headwater.analysis.review.meanings.expressions import all_hold, condition, equality, term_of
from headwater.analysis.review.meanings.leaves import leaves
from headwater.analysis.review.meanings.scopes import Scope
from headwater.analysis.review.meanings.shapes import (
    Shape,
    Term,
    Unsupported,
    digest,
    named_meanings,
    one_of,
    with_name,
    without,
)

# The arguments of an item of FROM that say which table it is and what it is called, or that only tune the plan.
_NAMING = ("this", "db", "catalog", "alias", "joins", "hints")


def aliased(shape: Shape, node: exp.Expr, scope: Scope) -> Shape:
    """Rename the columns to those that the node's alias lists."""
    alias = node.args.get("alias")
    names = [scope.context.name(name) for name in alias.columns] if isinstance(alias, exp.TableAlias) else []
    if len(names) > len(shape.terms) and not shape.gaps and not scope.context.rules.among("duckdb"):
        scope.context.flaw("This lists more names than there are columns. Remove some.", node.args["alias"])
    return renamed(shape, names)


def renamed(shape: Shape, names: Sequence[str]) -> Shape:
    """Rename the first columns. From a gap on, a name could be any of the columns that are left."""
    terms = shape.terms
    sure = next((index for index, term in enumerate(terms) if term.name is None), len(terms))
    named = [term.named(name) for term, name in zip(terms[:sure], names, strict=False)]
    if len(names) <= sure or not shape.gaps:
        return Shape(shape.rows, (*named, *terms[len(names) :]))
    rest = digest(named_meanings(terms[sure:]))
    unsure = (Term(name, digest(rest, position)) for position, name in enumerate(names[sure:]))
    return Shape(shape.rows, (*named, *unsure, Term(None, rest)))


class FromClause:
    """Fills a scope with the tables of a FROM clause, and gathers in `steps` what decides its rows."""

    def __init__(self, scope: Scope, prefix: str | None, numbers_copies: bool = False) -> None:
        """Columns get the `prefix` and their table's position, unless they pass through a query untouched."""
        self._scope, self._prefix, self._numbers_copies = scope, prefix, numbers_copies
        self.steps: list[object] = []
        # USING looks no further left than the last comma.
        self._group = 0

    def add(self, node: exp.Expr) -> None:
        """Add a table or subquery, as if it followed a comma."""
        self._group = len(self._scope.columns)
        self._scope.columns = [*self._scope.columns, *self._item(node)]

    def extend(self, node: exp.Expr) -> None:
        for join in node.args.get("joins") or ():
            self._join(join)
        for lateral in node.args.get("laterals") or ():
            self.add(lateral)

    def _item(self, node: exp.Expr) -> list[Term]:
        scope = self._scope
        relation = scope.context.parsed.relations.get(id(node))
        if relation is None or node.args.get("pivots") or node.args.get("joins"):
            raise Unsupported
        names, shape = self._shape(node, relation)
        shape = aliased(shape, node, scope)
        position = f"{self._prefix}{len(scope.tables)}"
        own = _copies_numbered(shape.terms) if self._numbers_copies else shape.terms
        terms = [term if self._prefix is None else term.under(position) for term in own]
        alias = node.alias or (node.this.alias if isinstance(node.this, exp.Subquery) else "")
        if isinstance(node, exp.Unnest) and scope.context.rules.among("bigquery"):
            alias = next(iter(node.alias_column_names), alias)
        scope.tables.append(((alias.casefold(),) if alias else names, terms))
        self.steps.append(shape.rows)
        return terms

    def _shape(self, node: exp.Expr, relation: Relation) -> tuple[Parts, Shape]:
        scope, context = self._scope, self._scope.context
        inside = node.this if isinstance(node, exp.Lateral) else node
        is_named = isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier | exp.Dot)
        names = tuple(part.name.casefold() for part in node.parts) if is_named else ()  # type: ignore[attr-defined]
        if is_named and relation.place:
            full = tuple(relation.place.name.casefold().split("."))
            names, shape = max(names, full, key=len), context.table(relation.place)
        elif len(names) == 1 and names[0] in scope.ctes:
            shape = scope.ctes[names[0]]
        elif isinstance(inside, exp.Subquery | exp.Values):
            is_lateral = isinstance(node, exp.Lateral) or context.rules.among("duckdb")
            outer = scope if is_lateral or scope.parent is None else scope.parent
            shape = context.query(inside.this if isinstance(inside, exp.Subquery) else inside, outer)
            shape = shape if inside is node else aliased(shape, inside, scope)
        else:
            return names[-1:], self._function(node, relation)
        choices = _others(node, scope, (*_NAMING, "expressions"))
        return names, Shape(digest(shape.rows, choices), shape.terms) if choices else shape

    def _function(self, node: exp.Expr, relation: Relation) -> Shape:
        """UNNEST, FLATTEN and the like. All that they are given may decide their rows, and so each column."""
        scope = self._scope
        refs = relation.rows.union(*(column.refs for column in relation.columns))
        # `FROM orders o, o.items` walks an array whose name looks like a table's.
        walked = (
            scope.everything()
            if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier)
            else None
        )
        unseen = leaves((ref for ref in refs if ref.at is None and walked is None), scope.context.table)
        every = leaves(refs, scope.context.table) if walked else unseen
        rows = digest(node.key, _others(node, scope, ("alias",)), every, walked)
        scope.implied.append(Term(None, rows, may_be_keyed=True))
        terms = (
            Term(column.name, digest(rows, position), may_be_keyed=True)
            for position, column in enumerate(relation.columns)
        )
        # A function can have more columns than its alias was taken to name.
        return Shape(rows, tuple(terms) or (Term(None, rows),))

    def _join(self, join: exp.Join) -> None:
        scope, args = self._scope, join.args
        if join.kind == "ARRAY" or args.get("pivots") or join.expressions:
            raise Unsupported
        if not any(args.get(key) for key in ("on", "using", "method", "kind", "side")):
            self.add(join.this)
            return
        before, left = scope.columns[: self._group], scope.columns[self._group :]
        right = self._item(join.this)
        scope.columns = [*before, *left, *right]
        conditions = [found] if (found := condition(args.get("on"), scope)) else []
        if join.method == "NATURAL":
            shared = [(term.name, join.this) for term in left if term.name and with_name(term.name, right)]
            if any(term.name is None for term in (*left, *right)):
                conditions.append(digest(named_meanings([*left, *right])))
        else:
            shared = [(scope.context.name(key), key) for key in args.get("using") or ()]
        if shared:
            if not all(Shape("", tuple(left)).find(name) for name, _ in shared):
                before, left = [], [*before, *left]
            merged = [self._merge(name, key, left, right, join.side, conditions) for name, key in shared]
            names = [name for name, _ in shared]
            if len(set(names)) < len(names) and types.is_strict(scope.context):
                scope.context.flaw("This join has one key twice. Remove one.", join)
            scope.columns = [*before, *merged, *_named_only(names, left), *_named_only(names, right)]
        if join.kind in ("SEMI", "ANTI"):
            scope.columns = [*before, *(right if join.side == "RIGHT" else left)]
        kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
        method = "" if join.method == "NATURAL" else join.method
        others = _others(join, scope, ("this", "on", "using", "kind", "side", "method", "hint"))
        if conditions or join.side or kind or method or others:
            self.steps.append((join.side, kind, method, conditions and all_hold(conditions), others))

    def _merge(
        self, name: str, key: exp.Expr, left: list[Term], right: list[Term], side: str, conditions: list[str]
    ) -> Term:
        """Return the one column that USING makes of two, and add their equality to `conditions`."""
        first, second = (
            one_of(self._scope.among(name, terms, key) or [Term(name, "missing")], name)
            for terms in (left, right)
        )
        conditions.append(equality(first, second))
        if not types.check_alike([first, second], key, self._scope.context):
            types.check_retyped(first if first.old_family else second, key, self._scope.context)
        if side == "FULL":
            return first._replace(meaning=digest("either", first.meaning, second.meaning), may_be_keyed=True)
        return (second if side == "RIGHT" else first)._replace(may_be_keyed=True)


def _copies_numbered(terms: Sequence[Term]) -> Iterator[Term]:
    seen: Counter[str] = Counter()
    for term in terms:
        yield term.under(f"copy {seen[term.meaning]}") if seen[term.meaning] else term
        seen[term.meaning] += 1


def _named_only(names: Sequence[str], terms: Sequence[Term]) -> list[Term]:
    """Return the columns other than the named ones. Gaps stay as they are, since no name is lost."""
    return [kept for term in terms for kept in (without(names, [term]) if term.name else [term])]


def _others(node: exp.Expr, scope: Scope, known: Sequence[str]) -> list[object]:
    """Return the meanings of a node's arguments other than the known ones, such as a sample or a time to read at."""
    return [
        (key, term_of(item, scope).meaning if isinstance(item, exp.Expr) else item)
        for key, value in sorted(node.args.items())
        for item in (value if isinstance(value, list) else [value])
        if key not in known and (item or key == "cross_apply")
    ]
