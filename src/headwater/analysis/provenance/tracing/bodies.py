"""Writing each relation as SQL that also carries, beside its columns, what is needed to find each row's inputs.

A row of a join carries what its sources' rows carry, down to the identity of a table's row. A merged row carries
its keys instead, by which a later query finds the rows that were merged.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from headwater.analysis.provenance.relations import (
    Aggregate,
    Arm,
    Comparison,
    Layer,
    Namer,
    Nested,
    Recursion,
    Relation,
    Scan,
    Select,
    Slice,
    UnionAll,
    Windows,
    Working,
    operand,
    sources_in,
)
from headwater.analysis.provenance.tracing import frames
from headwater.analysis.provenance.tracing.engines import Engine
from headwater.analysis.provenance.tracing.needs import subqueries_in
from headwater.analysis.provenance.tracing.sql_parts import (
    Values,
    always_selected,
    derived,
    reading,
    selecting,
    sort_key,
    with_arguments,
    with_values,
)
from headwater.analysis.provenance.tracing.usage import Usage
from headwater.model.provenance.graphs import TooManyPathsError

# PostgreSQL selects at most 1,664 columns.
_MOST_CARRIED = 1200
MEMBERS = "merged rows"


@dataclass
class Body:
    query: exp.Query
    """A SELECT without its select list, or a whole UNION ALL."""
    values: Values
    """The relation's used columns, and those that it carries."""
    carried: list[str]
    marker: str | None = None
    """A carried column that is null only where an outer join or a union has no row of the relation."""
    links: dict[object, str] = field(default_factory=dict)
    """The carried column that holds each thing which following the relation needs."""
    is_plain: bool = False
    """Whether conditions and joins can be added to the query itself."""

    def whole(self) -> exp.Query:
        return selecting(self.query, self.values) if isinstance(self.query, exp.Select) else self.query.copy()

    def carry(self, link: object, name: str, value: exp.Expr) -> None:
        self.links[link], self.values[name] = name, value
        self.carried.append(name)


class Bodies:
    def __init__(self, usage: Usage, engine: Engine, namer: Namer) -> None:
        self.usage, self.engine, self.namer = usage, engine, namer
        self.ctes: dict[str, exp.Query] = {}
        """Each comes after those that it reads."""
        self.reverses_ties = False
        self.collecting: Aggregate | None = None
        """Its rows carry a list of the rows that they merge, which saves finding those again. Only DuckDB can."""
        self.numbered: dict[Windows, Relation] = {}
        """The rows below each relation's windows, with their positions."""
        self._bodies: dict[Relation, Body] = {}

    def of(self, relation: Relation) -> Body:
        if relation not in self._bodies:
            body = self._bodies[relation] = self._build(relation)
            if len(body.carried) > _MOST_CARRIED:
                raise TooManyPathsError.of("joins too many tables")
        return self._bodies[relation]

    def opened(self, relation: Relation) -> tuple[exp.Select, Values]:
        """Return a SELECT of a relation's rows that can be added to, and the relation's values in it."""
        body = self._scan(relation, self.namer("t")) if isinstance(relation, Scan) else self.of(relation)
        if body.is_plain and not any(value.find(exp.Query) for value in body.values.values()):
            assert isinstance(body.query, exp.Select)
            return body.query.copy(), body.values
        return self._closed(relation)

    def _closed(self, relation: Relation) -> tuple[exp.Select, Values]:
        alias = self.namer("t")
        return reading(self._item(relation, alias), self.of(relation).values)

    def _item(self, relation: Relation, alias: str) -> exp.Expr:
        """Return a relation as a source: the name of a CTE where it can be one."""
        if isinstance(relation, Scan) or self.usage.parameters(relation):
            return derived(self.of(relation).whole(), alias)
        if relation.name not in self.ctes and not isinstance(relation, Working):
            self.ctes[relation.name] = self.of(relation).whole()
        return exp.table_(relation.name, alias=alias)

    def _build(self, relation: Relation) -> Body:
        match relation:
            case Scan():
                return self._scan(relation, self.namer("t"))
            case Select():
                return self._select(relation)
            case Aggregate():
                return self._aggregate(relation)
            case Windows():
                return self._windows(relation)
            case Slice():
                return self._slice(relation)
            case UnionAll():
                return self._union_all(relation)
            case Comparison():
                return self._comparison(relation)
            case Recursion():
                return self._recursion(relation)
        assert isinstance(relation, Working)
        names = [*relation.columns, relation.depth]
        return Body(*reading(exp.table_(relation.name, alias=self.namer("t")), names), names)

    def _mark(self, body: Body, value: exp.Expr | None = None) -> Body:
        body.marker = self.namer("present")
        body.carry("marker", body.marker, exp.Literal.number(1) if value is None else value)
        return body

    def _scan(self, scan: Scan, alias: str) -> Body:
        identity, table = self.engine.identity(scan), self.engine.table(scan)
        table.set("alias", exp.TableAlias(this=exp.to_identifier(alias)))
        values = {name: self.engine.column(scan, name, alias) for name in (*self.usage.of(scan), *identity)}
        body = Body(exp.Select(from_=exp.From(this=table)), values, list(identity), is_plain=True)
        if not self.engine.has_row_ids:
            body.marker = f"{scan.name}_present"
            body.carry("marker", body.marker, exp.Literal.number(1))
        return body

    def _select(self, select: Select) -> Body:
        clauses = select.clauses.copy()
        joins = clauses.find_all(exp.Join)
        has_outer_join = any(join.side or join.this.args.get("cross_apply") is False for join in joins)
        sources = sources_in(clauses)
        # A table stands in the join itself, unless its marker has to be null where an outer join lacks it.
        direct = {
            alias: self._scan(nested.relation, alias)
            for alias, nested in sources.items()
            if isinstance(nested.relation, Scan)
            and isinstance(nested.parent, exp.Table)
            and (self.engine.has_row_ids or not has_outer_join)
        }

        def written(node: exp.Expr) -> exp.Expr:
            if isinstance(node, exp.Column) and node.table in direct:
                value = direct[node.table].values[node.name].copy()
                value.type = node.type
                return value
            if isinstance(node, Nested) and "outputs" in node.meta:
                return with_arguments(self._subquery(node), arguments(node))
            return node

        def arguments(nested: Nested) -> Values:
            return {name: value.transform(written) for name, value in nested.arguments.items()}

        clauses.transform(written, copy=False)
        for alias, nested in sources.items():
            holder = nested.parent
            assert holder
            if isinstance(holder, exp.Lateral) or nested.expressions:
                query = with_arguments(self.of(nested.relation).whole(), nested.arguments)
                item: exp.Expr = derived(query, alias)
                if isinstance(holder, exp.Lateral):
                    holder.set("this", exp.Subquery(this=query))
                    continue
            else:
                item = (
                    direct[alias].query.args["from_"].this
                    if alias in direct
                    else self._item(nested.relation, alias)
                )
            item.set("joins", holder.args.get("joins"))
            holder.replace(item)
        outputs = {name: select.outputs[name].transform(written) for name in self.usage.of(select)}
        body = Body(clauses, outputs, [], is_plain=not select.multiplying())
        for name in select.multiplying():
            always_selected(outputs[name])
        for alias, nested in select.sources().items():
            for name in self.of(nested.relation).carried:
                value = direct[alias].values[name] if alias in direct else exp.column(name, alias)
                body.carry((alias, name), self.namer(name), value)
        uses = list(subqueries_in(self.usage.expressions(select)))
        for nested in (*select.sources().values(), *(use.nested for use in uses)):
            for name, value in arguments(nested).items():
                body.carry((id(nested), name), self.namer(name), value)
        for use in uses:
            for place, value in enumerate(use.compared):
                body.carry((id(use.nested), place), self.namer("sought"), value.transform(written))
        return self._mark(body) if uses else body

    def _subquery(self, nested: Nested) -> exp.Query:
        """Return a subquery as it was written, without anything carried."""
        relation, names = nested.relation, nested.meta["outputs"]
        body = self._scan(relation, self.namer("t")) if isinstance(relation, Scan) else self.of(relation)
        is_complete = body.is_plain or (names and isinstance(relation, Aggregate | Slice))
        query, values = (body.query, body.values) if is_complete else self._closed(relation)
        assert isinstance(query, exp.Select)
        return query.select(*([values[name].copy() for name in names] or [exp.Literal.number(1)]))

    def _aggregate(self, groups: Aggregate) -> Body:
        select, below = self.opened(groups.below)
        # A constant in GROUP BY would be taken for an output's number, or be refused.
        if not all(below[key].find(exp.Column) for key in groups.keys):
            select, below = self._closed(groups.below)
        grouping = groups.grouping or exp.Group(expressions=[exp.column(key) for key in groups.keys])
        select.set("group", with_values(grouping, below) if groups.keys else None)
        values = {
            name: with_values(groups.calls[name], below) if name in groups.calls else below[name]
            for name in self.usage.of(groups)
        }
        body = Body(select, values, list(groups.keys))
        if groups is self.collecting and (carried := self.of(groups.below).carried):
            fields = [
                exp.PropertyEQ(this=exp.to_identifier(name), expression=below[name].copy())
                for name in carried
            ]
            members = exp.Anonymous(this="list", expressions=[exp.Struct(expressions=fields)])
            body.carry(MEMBERS, self.namer("members"), members)
        for key in groups.keys if groups.grouping else ():
            body.carry(key, self.namer("rolled_up"), exp.Grouping(expressions=[below[key].copy()]))
        return self._mark(body, None if groups.keys else always_selected(exp.Count(this=exp.Star())))

    def _ties(self, relation: Relation, values: Values) -> list[exp.Expr]:
        """Return the sort keys that put rows which tie into the same order each time."""
        keys = (values[name] for name in self.of(relation).carried if values[name].find(exp.Column))
        return [sort_key(key, descending=self.reverses_ties) for key in keys]

    def _order(self, keys: Iterable[exp.Expr], relation: Relation, values: Values) -> exp.Order | None:
        written = (with_values(key, values) for key in keys)
        order = {key.this: key for key in written if key.find(exp.Column)}
        order |= {key.this: key for key in self._ties(relation, values) if key.this not in order}
        return exp.Order(expressions=list(order.values())) if order else None

    def _slice(self, kept: Slice) -> Body:
        select, below = self.opened(kept.below)
        firsts = [with_values(key, below) for key in kept.distinct_on]
        sorted_by = [key.this for key in kept.order]
        unsorted = [sort_key(key) for key in kept.distinct_on if key not in sorted_by]
        if kept.limit and _with_ties(kept.limit):
            select.set("order", exp.Order(expressions=[with_values(key, below) for key in kept.order]))
        else:
            select.set("order", self._order([*kept.order, *unsorted], kept.below, below))
        select.set("distinct", exp.Distinct(on=exp.Tuple(expressions=firsts)) if firsts else None)
        select.set("limit", kept.limit and kept.limit.copy())
        select.set("offset", kept.offset and kept.offset.copy())
        carried = self.of(kept.below).carried
        body = Body(select, {name: below[name] for name in (*self.usage.of(kept), *carried)}, list(carried))
        return self._mark(body) if kept.offset else body

    def skipped(self, kept: Slice) -> Slice:
        """Return the relation of the rows that an OFFSET skips."""
        assert kept.offset
        limit = exp.Limit(expression=kept.offset.expression.copy())
        skipped = replace(kept, name=self.namer("skipped"), limit=limit, offset=None)
        self.usage.columns[skipped] = self.usage.columns[kept]
        return skipped

    def _windows(self, windows: Windows) -> Body:
        calls = {name: windows.calls[name] for name in self.usage.of(windows) if name in windows.calls}
        select, below = self.opened(windows.below)
        carried = self.of(windows.below).carried
        numbered = Body(select, dict(below), list(carried))
        positions: dict[exp.Expr, str] = {}
        for name, call in calls.items():
            if frames.is_ordered(call):
                partition = [with_values(key, below) for key in call.args["partition_by"]]
                order = self._order(
                    call.args["order"].expressions if call.args.get("order") else (), windows.below, below
                )
                number = exp.Window(this=exp.RowNumber(), partition_by=partition, order=order)
                numbered.links[name] = positions.setdefault(number, self.namer("position"))
        numbered.values |= {name: number for number, name in positions.items()}
        relation = Layer(self.namer("numbered"), windows.table, [], windows.below)
        self.numbered[windows], self._bodies[relation] = relation, numbered

        select, values = self._closed(relation)
        partitions = [key.name for call in calls.values() for key in call.args["partition_by"]]
        kept = list(dict.fromkeys((*carried, *partitions)))
        body = Body(
            select, {name: values[name] for name in (*self.usage.of(windows), *kept) if name in values}, kept
        )
        for name, call in calls.items():
            position = exp.column(numbered.links.get(name, "unused"))
            body.values[name] = with_values(frames.settled(call, position), values)
            for reach in frames.reaches(call, position):
                for bound in filter(None, reach[:2]):
                    assert isinstance(bound, exp.Expr)
                    if bound not in body.links:
                        body.carry(bound, self.namer("bound"), with_values(bound, values))
        return self._mark(body)

    def _arm(self, arm: Arm, names: Sequence[str], more: Mapping[str, str | None]) -> exp.Select:
        """Select an arm's columns under the whole's names. `more` has carried ones, or None for null."""
        select, values = self.opened(arm.relation)
        selected = {name: values[arm.columns[name]] for name in names}
        return selecting(
            select, selected | {name: values[own] if own else exp.null() for name, own in more.items()}
        )

    def _union_all(self, union: UnionAll) -> Body:
        links = {
            (side, name): self.namer(name)
            for side, arm in enumerate(union.arms)
            for name in self.of(arm.relation).carried
        }
        names = self.usage.of(union)
        left, right = (
            self._arm(
                arm, names, {name: own if side == place else None for (side, own), name in links.items()}
            )
            for place, arm in enumerate(union.arms)
        )
        values: Values = {name: exp.null() for name in (*names, *links.values())}
        query = exp.Union(this=left, expression=right, distinct=False)
        return Body(query, values, list(links.values()), links=dict(links.items()))

    def _comparison(self, compared: Comparison) -> Body:
        left, right = (self._arm(arm, compared.columns, {}) for arm in compared.arms)
        query = compared.kind(this=left, expression=right, distinct=compared.distinct)
        return self._mark(
            Body(*reading(derived(query, self.namer("t")), compared.columns), list(compared.columns))
        )

    def depth_before(self, paths: Recursion) -> dict[str, str]:
        """For each column of a recursive CTE, the one in which its second arm carries that of the row before."""
        step, alias = paths.step()
        return {name: self.of(step).links[alias, name] for name in self.of(paths.working).carried}

    def _recursion(self, paths: Recursion) -> Body:
        working, (first, second) = paths.working, paths.arms
        self.usage.columns[working] = set(working.columns)
        start = self._arm(first, paths.columns, {}).select(exp.alias_(exp.Literal.number(0), working.depth))
        step = self.of(second.relation)
        deeper = exp.Add(
            this=operand(step.values[self.depth_before(paths)[working.depth]]),
            expression=exp.Literal.number(1),
        )
        values = {name: step.values[second.columns[name]] for name in paths.columns} | {working.depth: deeper}
        self.ctes[working.name] = exp.Union(
            this=start, expression=selecting(step.query, values), distinct=False
        )
        self.ctes[working.name].meta["recursive"] = True
        body = self.of(working)
        return self._mark(Body(body.query, dict(body.values), list(body.carried)))


def _with_ties(limit: exp.Expr) -> bool:
    return any(options.args.get("with_ties") for options in limit.find_all(exp.LimitOptions))
