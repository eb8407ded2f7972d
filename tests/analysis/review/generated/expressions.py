"""Random values and conditions. Each gives the same answer in whatever order its rows arrive."""

import itertools
import random
from dataclasses import dataclass

from tests.analysis.review.generated.pieces import bracketed, call, listing, sql

NUMBER, TEXT = "number", "text"
# Few names, so that tables share them: bare names become ambiguous, and NATURAL finds something to join by.
NAMES = {NUMBER: ["id", "k", "qty", "price", "fee", "score", "total"], TEXT: ["city", "tag", "note"]}
CONSTANTS = {NUMBER: ["1", "0", "2", "3"], TEXT: ["'a'", "'A'", "'b'", "'a '", "''"]}


def kind_of(name):
    """A column's name tells its type, until a mutation says otherwise."""
    return TEXT if name.split("_")[0] in NAMES[TEXT] else NUMBER


@dataclass(frozen=True)
class Scope:
    """What an expression can read."""

    sources: dict
    """The names of each alias's columns."""
    visible: tuple
    """What a star gives. A name that is here once needs no alias."""
    outer: "Scope | None" = None


class Expressions:
    """Needs `source` and `query`, which `Queries` adds."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.numbers = itertools.count(1)
        self.functions = []

    def chance(self, share):
        return self.random.random() < share

    def fresh(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def one_of(self, role, *options):
        chosen = self.pick(options)
        others = [option for option in options if option != chosen]
        return sql(chosen, role=role, redraw=lambda: self.pick(others), simplest=options[0])

    def maybe(self, role, share, make):
        """A clause that a mutation can add or remove."""
        if self.chance(share):
            return sql(make(), role=role, redraw=lambda: "", simplest="")
        return sql(role=role, redraw=make)

    def constant(self, kind):
        return self.one_of("constant", *CONSTANTS[kind])

    def column(self, scope, kind):
        level = scope.outer if scope.outer and self.chance(0.2) else scope
        found = [(alias, n) for alias, names in level.sources.items() for n in names if kind_of(n) == kind]
        if not found:
            return sql(f"CAST({CONSTANTS[kind][0]} AS {'text' if kind == TEXT else 'int'})")
        alias, name = self.pick(found)
        is_plain = level.visible.count(name) == 1 and (level is scope or name not in scope.visible)
        text = name if is_plain and self.chance(0.55) else f"{alias}.{name}"
        return sql(text, role="column", name=name, redraw=lambda: self.column(scope, kind))

    def value(self, scope, kind, depth=1):
        if depth < 0 or self.chance(0.35):
            return self.column(scope, kind)
        form = self.pick(self._numbers(scope, depth) if kind == NUMBER else self._texts(scope, depth))
        if self.chance(0.35):
            form = self.pick(self._of_any_kind(scope, kind, depth))
        return sql(
            form(), role="value", redraw=lambda: self.value(scope, kind, 0), simplest=CONSTANTS[kind][0]
        )

    def _numbers(self, scope, depth):
        def number():
            return self.value(scope, NUMBER, depth - 1)

        def grouped():
            total = sql(number(), "+", number())
            return sql(sql(bracketed(total), role="brackets", redraw=lambda: total), "* 2")

        forms = [
            lambda: sql(number(), self.one_of("operator", "+", "-", "*"), number()),
            lambda: sql(number(), self.one_of("operator", "+", "/", "%"), self.one_of("constant", "2", "3")),
            lambda: call("CAST", sql(number(), "AS", self.one_of("type", "int", "bigint", "numeric(9,1)"))),
            lambda: call("length", self.value(scope, TEXT, depth - 1)),
            grouped,
        ]
        if self.functions:
            forms += [lambda: call(self.pick(self.functions), number(), number())] * 2
        return forms

    def _texts(self, scope, depth):
        def text():
            return self.value(scope, TEXT, depth - 1)

        row = self.pick(list(scope.sources))
        whole_rows = [
            f"{row}::text",
            f"to_jsonb({row})::text",
            f"ROW({row}.*)::text",
            f"row_to_json({row}.*)::text",
        ]
        return [
            lambda: call(self.one_of("function", "lower", "upper", "trim"), text()),
            lambda: sql(text(), "||", self.constant(TEXT)),
            lambda: call("concat", text(), self.column(scope, NUMBER)),
            lambda: sql(self.column(scope, NUMBER), "::text", separator=""),
            lambda: self.pick(whole_rows),
        ]

    def _of_any_kind(self, scope, kind, depth):
        def same():
            return self.value(scope, kind, depth - 1)

        def case():
            otherwise = self.maybe("else", 0.7, lambda: sql("ELSE", self.constant(kind)))
            return sql("CASE WHEN", self.condition(scope, depth - 1), "THEN", same(), otherwise, "END")

        def scalar():
            inner, rest = self._subquery(scope)
            if self.chance(0.7):
                return bracketed("SELECT", self.aggregate(Scope(inner.sources, inner.visible), kind), rest)
            return bracketed(
                "SELECT", self.column(inner, kind), rest, "ORDER BY 1", self.direction(), "LIMIT 1"
            )

        function = self.one_of("function", "coalesce", "greatest", "least", "nullif")
        return [lambda: call(function, same(), same()), case, *([scalar] if depth > 0 else [])]

    def _subquery(self, outer):
        """The scope and the FROM and WHERE of a subquery, which is mostly correlated."""
        source, alias, names = self.source(0)
        scope = Scope({alias: names}, tuple(names), outer)
        around = Scope(outer.sources, tuple(name for name in outer.visible if name not in names))
        link = sql("WHERE", self.column(scope, NUMBER), self.comparison(), self.column(around, NUMBER))
        return scope, sql("FROM", source, self.maybe("filter", 0.8, lambda: link))

    def comparison(self):
        return self.one_of("operator", "=", "<>", "<=", ">=", "IS DISTINCT FROM")

    def direction(self):
        return self.one_of("direction", "", "DESC", "ASC NULLS FIRST", "DESC NULLS LAST")

    def condition(self, scope, depth=1):
        kind = self.pick([NUMBER, NUMBER, TEXT])
        negation = self.one_of("negation", "", "NOT")

        def column():
            return self.column(scope, kind)

        def exists():
            inner, rest = self._subquery(scope)
            return sql(
                negation, "EXISTS", bracketed("SELECT", self.pick(["1", "*", self.column(inner, kind)]), rest)
            )

        def among():
            test = self.one_of("operator", "IN", "= ANY", "NOT IN", ">= ALL", "<> ANY")
            return sql(column(), test, bracketed(self.query(0, [kind], scope)[0]))

        def both():
            first, second = (self.condition(scope, depth - 1) for _ in range(2))
            return bracketed(first, self.one_of("operator", "OR", "AND"), second)

        forms = [
            lambda: sql(self.value(scope, kind, depth - 1), self.comparison(), self.constant(kind)),
            lambda: sql(column(), self.comparison(), column()),
            lambda: sql(column(), "IS", negation, "NULL"),
            lambda: sql(column(), negation, "IN", bracketed(listing("list", map(self.constant, [kind] * 2)))),
            lambda: sql(self.column(scope, NUMBER), negation, "BETWEEN 1 AND", self.constant(NUMBER)),
            lambda: sql(self.column(scope, TEXT), negation, self.one_of("operator", "LIKE", "ILIKE"), "'a%'"),
        ]
        if self.chance(0.2):
            forms.append(lambda: sql(self.pick(list(scope.sources)), "IS NOT NULL"))
        if depth > 0:
            forms += [exists, among, both]
        return sql(
            self.pick(forms)(), role="condition", redraw=lambda: self.condition(scope, 0), simplest="true"
        )

    def aggregate(self, scope, kind):
        value = self.value(scope, kind, 0)
        if kind == TEXT and self.chance(0.5):
            value = self.column(scope, TEXT)
            order = sql("ORDER BY", self.column(scope, NUMBER), self.direction(), ",", value)
            made = call("string_agg", sql(value, ", ','", order))
        elif kind == TEXT:
            made = call(self.one_of("function", "max", "min"), value)
        elif self.chance(0.25):
            made = self.one_of("function", "count(*)", f"count(DISTINCT {self.pick(list(scope.sources))}.*)")
        else:
            function = self.one_of("function", "sum", "max", "min", "count")
            made = call(function, sql(self.maybe("distinct", 0.2, lambda: "DISTINCT"), value))
        return sql(
            made, self.maybe("filter", 0.2, lambda: call("FILTER ", sql("WHERE", self.condition(scope, 0))))
        )

    def window(self, scope):
        # No frame counts rows, since that would depend on the order of ties.
        frames = ["", "RANGE CURRENT ROW", "GROUPS 1 PRECEDING", "RANGE UNBOUNDED PRECEDING EXCLUDE GROUP"]
        partition = self.maybe(
            "window", 0.6, lambda: sql("PARTITION BY", self.column(scope, self.pick([*NAMES])))
        )
        order = sql("ORDER BY", self.column(scope, NUMBER), self.direction())
        return bracketed(partition, order, self.one_of("window", *frames))

    def windowed(self, scope, kind, window_name):
        function = self.aggregate(scope, kind) if self.chance(0.3) else call("max", self.column(scope, kind))
        if kind == NUMBER and self.chance(0.5):
            function = self.one_of("function", "rank()", "dense_rank()", "count(*)")
        return sql(function, "OVER", window_name or self.window(scope))
