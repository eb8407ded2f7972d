"""Random queries. Each method returns the SQL with the names of its columns."""

from tests.analysis.review.generated.expressions import NAMES, NUMBER, TEXT, Expressions, Scope, kind_of
from tests.analysis.review.generated.pieces import bracketed, call, listing, sql


class Queries(Expressions):
    def __init__(self, seed):
        super().__init__(seed)
        self.tables = {}
        """The columns of all that can be read. The latest are read most."""
        self.declares_sources = self.chance(0.85)

    def new_name(self, kind, taken):
        free = [name for name in NAMES[kind] if name not in taken]
        return self.pick(free) if free and self.chance(0.7) else self.fresh(f"{self.pick(NAMES[kind])}_")

    def new_names(self, kinds):
        names = []
        for kind in kinds:
            names.append(self.new_name(kind, names))
        return names

    def column_list(self, names, share):
        """Sometimes gives the first columns other names by their position."""
        if not self.chance(share):
            return "", names
        count = self.pick([len(names), self.random.randint(1, len(names))])
        if not self.declares_sources:
            # A known limit: over a star whose columns are unknown, a review takes a list to name them all.
            count = len(names)
        given = []
        for name in names[:count]:
            given.append(self.new_name(kind_of(name), given + names[count:]))
        return bracketed(self.name_list(given)), given + names[count:]

    def name_list(self, names):
        return listing("names", (sql(name, role="name", name=name, simplest="") for name in names))

    def query(self, depth, kinds=None, outer=None):
        """`kinds` are the types that its columns must have."""
        tables = dict(self.tables)
        ctes = [self._cte(depth - 1) for _ in range(self.pick([0, 0, 1, 1, 2, 3]) if depth > 0 else 0)]
        body, names = (self._set_operation if self.chance(0.15) else self._select)(depth, kinds, outer)
        self.tables = tables
        if ctes:
            keyword = "WITH RECURSIVE" if any(cte.role == "recursion" for cte in ctes) else "WITH"
            body = sql(sql(keyword, listing("ctes", ctes), simplest=""), body)
        return body, names

    def _cte(self, depth):
        name = self.fresh("cte")
        if self.chance(0.1):
            return self._recursion(name)
        if self.chance(0.08):
            # It hides a table of the same name.
            name = self.pick(list(self.tables))
        body, names = self.query(depth)
        column_list, self.tables[name] = self.column_list(names, 0.15)
        return sql(
            name, column_list, "AS", self.pick(["", "", "", "MATERIALIZED"]), bracketed(body), simplest=""
        )

    def _recursion(self, name):
        start, _ = self._select(0, [NUMBER, NUMBER], None)
        a, b = self.new_names([NUMBER, NUMBER])
        self.tables[name] = [a, b, "step"]
        scope = Scope({name: [a, b]}, (a, b))
        first = sql("SELECT x::numeric, y::numeric, 0 FROM", bracketed(start), "AS start (x, y)")
        # Values move from one column to the other, so that a change takes several rounds to show.
        values = [sql(self.column(scope, NUMBER), "+", self.constant(NUMBER)), self.column(scope, NUMBER)]
        again = sql("SELECT", listing("list", [*values, "step + 1"]), f"FROM {name} WHERE step <")
        body = bracketed(
            first, self.one_of("set", "UNION ALL", "UNION"), again, self.one_of("constant", "2", "1")
        )
        return sql(f"{name} ({a}, {b}, step) AS", body, role="recursion", simplest="")

    def _set_operation(self, depth, kinds, outer):
        left, names = self._select(depth - 1, kinds, outer)
        right, _ = self._select(depth - 1, [kind_of(name) for name in names], outer)
        operator = self.one_of("set", "UNION ALL", "UNION ALL", "UNION", "EXCEPT", "INTERSECT", "EXCEPT ALL")
        rest = sql(
            operator, bracketed(right), self.maybe("limit", 0.1, lambda: self._limit(names)), simplest=""
        )
        return sql(bracketed(left), rest), names

    def source(self, depth, outer=None, table=None):
        """One thing in a FROM, its alias and its columns."""
        alias = self.fresh("r")
        if depth > 0 and not table and self.chance(0.25):
            body, names = self.query(depth - 1, None, outer)
            read = sql("LATERAL" if outer else "", bracketed(body))
        else:
            tables = dict(self.tables)
            table = table or self.pick([*tables, *list(tables)[-2:] * 2, *list(tables)[-1:] * 3])
            names = tables[table]
            alike = [other for other in tables if len(set(tables[other]) & set(names)) > 1]
            read = sql(table, role="table", redraw=lambda: self.pick(alike or [table]))
        column_list, names = self.column_list(names, 0.08)
        return sql(read, self.pick(["", "AS"]), alias, column_list), alias, names

    def _from(self, depth, outer):
        first, alias, names = self.source(depth)
        parts, scope = [first], Scope({alias: names}, tuple(names), outer)
        for _ in range(self.pick([0, 0, 0, 1, 1, 2] if depth >= 0 else [0, 0, 0, 1])):
            join, scope = self._join(depth, scope)
            parts.append(sql(join, simplest=""))
        return sql("FROM", *parts), scope

    def _join(self, depth, left):
        def scope(merged=()):
            rest = [name for name in [*left.visible, *names] if name not in merged]
            return Scope(left.sources | {alias: names}, (*merged, *rest), left.outer)

        if self.chance(0.1):
            alias, names = self.fresh("r"), [self.new_name(NUMBER, left.visible)]
            return sql("CROSS JOIN LATERAL", self._set_of_numbers(left), f"AS {alias} ({names[0]})"), scope()
        is_lateral = depth > 0 and self.chance(0.25)
        right, alias, names = self.source(depth, left if is_lateral else None)
        kind = self.one_of("join", "JOIN", "LEFT JOIN", *([] if is_lateral else ["RIGHT JOIN", "FULL JOIN"]))
        shared = [name for name in left.visible if name in names]
        form = self.pick(["on"] * 5 + ["cross"] + (["using", "using", "using", "natural"] if shared else []))
        if form == "cross":
            return sql(self.pick(["CROSS JOIN", ","]), right), scope()
        if form == "natural":
            return sql("NATURAL", kind, right), scope(shared)
        if form == "using":
            keys = self.random.sample(shared, min(len(shared), self.pick([1, 1, 2])))
            return sql(kind, right, "USING", bracketed(self.name_list(keys))), scope(keys)
        sides = [Scope(sources, scope().visible) for sources in (left.sources, {alias: names})]
        more = self.maybe("filter", 0.2, lambda: sql("AND", self.condition(scope(), 0)))
        on = sql(self.column(sides[0], NUMBER), "=", self.column(sides[1], NUMBER), more)
        return sql(kind, right, "ON", on), scope()

    def _set_of_numbers(self, scope):
        first, second = self.column(scope, NUMBER), self.column(scope, NUMBER)
        if self.chance(0.5):
            return call("generate_series", "0", sql(first, "% 3"))
        return call("unnest", sql("ARRAY[", listing("list", [first, second]), "]"))

    def _select(self, depth, kinds, outer):
        twins = [table for table, names in self.tables.items() if [kind_of(name) for name in names] == kinds]
        if twins and self.chance(0.7):
            source, _, names = self.source(0, table=self.pick(twins))
            return sql("SELECT * FROM", source), names
        source, scope = self._from(depth, outer)
        where = self.maybe("filter", 0.35, lambda: sql("WHERE", self.condition(scope)))
        form = self.pick([self._plain] * 6 + [self._grouped] * 2 + [self._distinct_on])
        wanted = kinds or [self.pick([NUMBER, NUMBER, TEXT]) for _ in range(self.random.randint(2, 5))]
        start, names, end = form(scope, wanted, kinds is None)
        return sql("SELECT", start, source, where, end), names

    def _output(self, value, kind, names):
        """Adds its name to `names`."""
        if value.role == "column" and value.name not in names and self.chance(0.75):
            names.append(value.name)
            return sql(value, role="output", name=value.name, simplest="")
        names.append(self.new_name(kind, names))
        return sql(value, f"AS {names[-1]}", role="output", name=names[-1], simplest="")

    def _outputs(self, outputs, make):
        """A select list, which can draw the value of one more column."""
        found = listing("outputs", outputs)
        found.redraw = make
        return found

    def _plain(self, scope, kinds, is_free):
        names, outputs = [], []
        if is_free and self.chance(0.45):
            alias = self.pick(list(scope.sources))
            is_whole = len(set(scope.visible)) == len(scope.visible) and self.chance(0.7)
            names += scope.visible if is_whole else scope.sources[alias]
            outputs.append(sql("*" if is_whole else f"{alias}.*", role="star", simplest=""))
            kinds = kinds[: self.pick([0, 0, 1, 2])]
        window = self.fresh("w") if self.chance(0.12) else None
        for kind in kinds:
            if self.chance(0.5 if window else 0.08):
                value = self.windowed(scope, kind, window)
            elif kind == NUMBER and self.chance(0.04):
                value = self._set_of_numbers(scope)
            else:
                value = self.column(scope, kind) if self.chance(0.4) else self.value(scope, kind)
            outputs.append(self._output(value, kind, names))
        distinct = self.maybe("distinct", 0.12, lambda: "DISTINCT")
        named = sql(f"WINDOW {window} AS", self.window(scope), simplest="") if window else ""
        end = sql(named, self.maybe("limit", 0.12, lambda: self._limit(names, scope)))
        return sql(distinct, self._outputs(outputs, lambda kind: self.value(scope, kind, 0))), names, end

    def _limit(self, names, scope=None):
        """An ORDER BY and a limit that leave no choice between rows that differ."""
        count = self.one_of("constant", "3", "2", "5")
        if self.chance(0.3):
            return sql(
                "ORDER BY", ", ".join(names), self.direction(), "LIMIT", count, self.pick(["", "OFFSET 1"])
            )
        keys = [self.pick(names), str(self.random.randint(1, len(names)))]
        key = self.column(scope, NUMBER) if scope and self.chance(0.4) else self.pick(keys)
        cut = self.maybe("limit", 0.85, lambda: sql("FETCH FIRST", count, "ROWS WITH TIES"))
        return sql("ORDER BY", key, self.direction(), cut)

    def _distinct_on(self, scope, kinds, _):
        names = []
        outputs = [self._output(self.value(scope, kind, 0), kind, names) for kind in kinds]
        key = self.pick([self.column(scope, NUMBER), names[0], "1"])
        start = sql("DISTINCT ON", bracketed(key), self._outputs(outputs, lambda kind: self.constant(kind)))
        return start, names, sql("ORDER BY", key, ",", ", ".join(reversed(names)), self.direction())

    def _grouped(self, scope, kinds, _):
        own = Scope(scope.sources, scope.visible)
        names, outputs, keys = [], [], []
        count = self.pick([0, 1, 1, 1, 2])
        for position, kind in enumerate(kinds, 1):
            value = (
                self.value(own, kind, self.pick([-1, 0])) if position <= count else self.aggregate(own, kind)
            )
            outputs.append(self._output(value, kind, names))
            if position <= count:
                by_name = [] if names[-1] in scope.visible else [names[-1]]
                keys.append(sql(self.pick([value, str(position), *by_name]), role="key", simplest=""))
        keys.append(self.maybe("grouping", 0.15, lambda: self.column(own, NUMBER)) if keys else "")
        plain = listing("keys", keys)
        forms = [plain, plain, plain, call("ROLLUP ", plain), call("CUBE ", plain)]
        grouping = sql("GROUP BY", self.one_of("grouping", *forms), simplest="") if count else ""
        test = sql("HAVING", self.aggregate(own, NUMBER), self.comparison(), self.constant(NUMBER))
        end = sql(grouping, self.maybe("filter", 0.2, lambda: test))
        return self._outputs(outputs, lambda kind: self.aggregate(own, kind)), names, end
