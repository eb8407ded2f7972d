"""The meanings of GROUP BY, ORDER BY and DISTINCT ON, whose keys may name or number an output."""

from collections.abc import Sequence

from sqlglot import exp

from headwater.analysis.review.meanings.expressions import is_aggregate, term_of
from headwater.analysis.review.meanings.scopes import Scope
from headwater.analysis.review.meanings.shapes import CHANGED, Term, digest, named_meanings, picked, with_name

_GROUPING_SETS = (exp.Rollup, exp.Cube, exp.GroupingSets)
_KEY_LISTS = (exp.Tuple, *_GROUPING_SETS)


class Keys:
    """Reads the keys of one clause. `terms` gathers all that they may stand for."""

    def __init__(self, outputs: Sequence[Term], scope: Scope, outputs_first: bool) -> None:
        self._outputs, self._scope, self._outputs_first = outputs, scope, outputs_first
        self.terms: list[Term] = []
        self.numbered: list[str] = []
        """The meanings of the outputs that keys give by number."""

    def meaning(self, key: exp.Expr) -> str:
        key = key.unnest() if isinstance(key, exp.Paren) else key
        if isinstance(key, exp.Ordered):
            how = [(name, str(value)) for name, value in sorted(key.args.items()) if value and name != "this"]
            return digest(self.meaning(key.this), how)
        if isinstance(key, _KEY_LISTS):
            return digest(key.key, [self.meaning(inner) for inner in key.expressions])
        terms = self._terms(key)
        self.terms += terms
        meanings = list(dict.fromkeys(term.whole for term in terms))
        return meanings[0] if len(meanings) == 1 else digest(meanings)

    def _terms(self, key: exp.Expr) -> Sequence[Term]:
        outputs, scope = self._outputs, self._scope
        if isinstance(key, exp.Literal) and key.is_int:
            number = int(key.name)
            if any(term.name is None for term in outputs[:number]):
                return [Term("", digest(number, named_meanings(outputs)))]
            if number > len(outputs):
                scope.context.flaw(f"The select list has no column number {number}. Count again.", key)
            self.numbered += (term.meaning for term in outputs[number - 1 : number])
            return outputs[number - 1 : number]
        if key.is_string and scope.context.rules.name == "postgres":
            scope.context.flaw("A string is no key here. Name or number a column.", key)
        if isinstance(key, exp.Var | exp.Column) and key.name.upper() == "ALL" and not key.text("table"):
            return outputs
        if not isinstance(key, exp.Column) or key.table:
            return [term_of(key, scope)]
        name = scope.context.name(key)
        named = with_name(name, outputs)
        if named and self._outputs_first:
            if len({term.meaning for term in named}) > 1:
                scope.context.flaw(f"Column {name} is ambiguous. Qualify it.", key, name=name)
            return named
        found = [term_of(key, scope)]
        # Where the table's columns are not known, the name may be one of them or the output.
        return found if with_name(name, scope.columns) else [*found, *named, *picked(name, scope.columns)]


def grouping(
    node: exp.Select, items: Sequence[tuple[exp.Expr, list[Term]]], scope: Scope
) -> tuple[object, set[str]]:
    """Return the meaning of GROUP BY, and those of its keys."""
    group = node.args["group"]
    outputs = [term for _, terms in items for term in terms]
    keys = Keys(outputs, scope, scope.context.rules.among("bigquery", "clickhouse"))
    meanings = [keys.meaning(key) for key in group.iter_expressions()]
    merging = {term.meaning for item, terms in items if _merges_rows(item) for term in terms}
    if merging.intersection(keys.numbered):
        scope.context.flaw(
            "GROUP BY has an aggregate or a window among its keys. Check their numbers.", group
        )
    if group.args.get("all") and not group.expressions:
        plain = [terms for item, terms in items if not _merges_rows(item)]
        keys.terms += (term for terms in plain for term in terms)
        meanings += (term.whole for terms in plain for term in terms)
    flags = [name for name, value in group.args.items() if value is True and name != "all"]
    sets = grouping_sets(node)
    # The order of the keys counts only in MySQL's `WITH ROLLUP`. A repeated set multiplies the rows.
    is_ordered = any(isinstance(key, exp.Rollup) and not key.expressions for key in sets)
    listed = meanings if is_ordered else sorted(meanings if sets else set(meanings))
    return (listed, flags), {term.meaning for term in keys.terms}


def grouping_sets(node: exp.Select) -> list[exp.Expr]:
    group = node.args.get("group")
    return [key for key in group.iter_expressions() if isinstance(key, _GROUPING_SETS)] if group else []


def _merges_rows(item: exp.Expr) -> bool:
    nodes = item.walk(prune=lambda node: isinstance(node, exp.Query))
    return any(
        isinstance(node, exp.Window) or (isinstance(node, exp.Func) and is_aggregate(node)) for node in nodes
    )


def check_grouped(items: Sequence[tuple[exp.Expr, list[Term]]], keys: set[str], scope: Scope) -> None:
    """Note the columns of a grouped query that are in neither a key nor an aggregate."""
    context = scope.context
    if context.rules.among("mysql", "sqlite"):
        return
    own = {term.meaning for _, terms in scope.tables for term in terms} | {t.meaning for t in scope.columns}

    def is_covered(node: exp.Expr) -> bool:
        term = scope.terms.get(id(node))
        # A function that is not known may be an aggregate.
        is_call = isinstance(node, exp.Anonymous | exp.Filter | exp.WithinGroup | exp.Grouping | exp.Query)
        return (
            is_call
            or bool(term and term.meaning in keys)
            or (isinstance(node, exp.Func) and is_aggregate(node))
        )

    for item, terms in items:
        columns = (node for node in item.walk(prune=is_covered) if isinstance(node, exp.Column))
        used = (
            [(item, term) for term in terms]
            if item.is_star
            else [(c, scope.terms.get(id(c))) for c in columns]
        )
        for node, term in used:
            if not term or not term.name or term.meaning in keys:
                continue
            table = term.meaning.rpartition("\0")[0]
            # PostgreSQL lets a table's primary key stand for all its columns.
            may_follow = term.may_be_keyed and context.rules.among("postgres") and bool(keys)
            follows = (
                may_follow
                and term.primary_key
                and all(f"{table.removesuffix(CHANGED)}\0{name}" in keys for name in term.primary_key)
            )
            if (term.meaning in own or table in own) and not follows:
                message = f"Column {term.name} is in neither GROUP BY nor an aggregate. Add it to one."
                context.flaw(message, node, term.meaning in own and not may_follow, term.name)
