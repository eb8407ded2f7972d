"""Following some rows of a query down to the rows of its tables."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.provenance.relations import (
    Aggregate,
    Arm,
    Comparison,
    Nested,
    Recursion,
    Relation,
    Scan,
    Select,
    Slice,
    UnionAll,
    Windows,
    names_in,
    reachable,
)
from headwater.analysis.provenance.tracing import frames
from headwater.analysis.provenance.tracing.bodies import MEMBERS, Bodies
from headwater.analysis.provenance.tracing.needs import SubqueryUse, source_needs, subquery_needs
from headwater.analysis.provenance.tracing.recursion import RecursivePaths
from headwater.analysis.provenance.tracing.sql_parts import Values, with_values
from headwater.analysis.provenance.tracing.steps import Rows, Steps
from headwater.model.provenance.graphs import Need, TooManyPathsError

_MOST_VISITS = 5_000


class Reached(NamedTuple):
    """Rows of an input, and what the value needs of them, by the dataset's own column names."""

    scan: Scan
    rows: Rows
    need: Need


class Follower:
    def __init__(self, bodies: Bodies, steps: Steps) -> None:
        self._bodies, self._steps = bodies, steps
        self._same = bodies.engine.same
        self._visits = count()
        self.reached: list[Reached] = []
        self.negated: set[int] = set()
        """The inputs in which the value depends on there being no further rows."""

    def follow(self, relation: Relation, rows: Rows, need: Need) -> None:
        if next(self._visits) > _MOST_VISITS:
            raise TooManyPathsError.of("reaches its inputs along too many paths")
        rows = rows.where_present(self._bodies.of(relation).marker)
        match relation:
            case Scan():
                self.reached.append(Reached(relation, rows, _renamed(need, relation.stored)))
            case Select():
                self._select(relation, rows, need)
            case Aggregate():
                self._aggregate(relation, rows, need, relation.keys)
            case Windows():
                self._windows(relation, rows, need)
            case Slice():
                need |= Need(deciding=names_in(relation.expressions()))
                self.follow(relation.below, rows, need)
                if relation.offset:
                    self._all_rows(self._bodies.skipped(relation), rows, _as_context(need))
            case UnionAll():
                for side, arm in enumerate(relation.arms):
                    self.follow(
                        arm.relation,
                        self._part(relation, rows, side, arm.relation),
                        _renamed(need, arm.columns),
                    )
            case Comparison():
                self._comparison(relation, rows, need)
            case Recursion():
                self._recursion(relation, rows, need)

    def _part(self, whole: Relation, rows: Rows, link: object, part: Relation) -> Rows:
        """Return the rows of a source or an arm that some rows of the whole are made of."""
        links = self._bodies.of(whole).links
        return replace(
            rows, carried={name: rows.carried[links[link, name]] for name in self._bodies.of(part).carried}
        )

    def _inside(self, select: Select, rows: Rows, nested: Nested) -> Rows:
        """Return the rows with the values of a subquery's parameters."""
        links = self._bodies.of(select).links
        given = {name: rows.carried[links[id(nested), name]] for name in nested.arguments}
        return replace(rows, parameters={**rows.parameters, **given})

    def _select(self, select: Select, rows: Rows, need: Need) -> None:
        sources = select.sources()
        for alias, own in source_needs(select, need).items():
            relation, inside = sources[alias].relation, self._inside(select, rows, sources[alias])
            self.follow(relation, self._part(select, inside, alias, relation), own)
        for use, own in subquery_needs(select, need):
            if use.is_negated:
                self._negate(use.nested.relation)
            if not use.has_no_match:
                self._subquery(select, self._inside(select, rows, use.nested), use, own)

    def _negate(self, relation: Relation) -> None:
        used = self._bodies.usage.columns
        self.negated.update(
            found.table for found in reachable(relation) if isinstance(found, Scan) and found in used
        )

    def _subquery(self, select: Select, rows: Rows, use: SubqueryUse, need: Need) -> None:
        relation, links = use.nested.relation, self._bodies.of(select).links
        if not use.compared:
            self._all_rows(relation, rows, need)
            return
        sought = [rows.carried[links[id(use.nested), place]] for place in range(len(use.compared))]

        def match(own: Values, wanted: Values) -> Iterator[exp.Expr]:
            for value, output in zip(sought, use.nested.meta["outputs"], strict=True):
                yield use.operator(this=wanted[value].copy(), expression=own[output].copy())

        self.follow(relation, self._steps.matching(relation, rows, sought, match), need)

    def _all_rows(self, relation: Relation, rows: Rows, need: Need) -> None:
        """Follow every row that a subquery has, for the values of its parameters in `rows`."""
        if isinstance(relation, Aggregate):
            self._aggregate(relation, rows, need, [])
        elif (
            isinstance(relation, Select) and _keeps_every_row(relation) and not subquery_needs(relation, need)
        ):
            ((alias, own),) = source_needs(relation, need).items()
            self._all_rows(relation.sources()[alias].relation, rows, own)
        else:
            self.follow(relation, self._steps.matching(relation, rows), need)

    def _aggregate(self, groups: Aggregate, rows: Rows, need: Need, keys: list[str]) -> None:
        links = self._bodies.of(groups).links
        rolled_up = {key: rows.carried[links[key]] for key in keys if key in links}
        calls = {name: call for name, call in groups.calls.items() if name in need.columns}
        flowing = [call for name, call in calls.items() if name in need.flowing]
        filtered = {self._bodies.namer("passes"): call for call in flowing if isinstance(call, exp.Filter)}

        def match(own: Values, wanted: Values) -> Iterator[exp.Expr]:
            for key in keys:
                same = self._same(own[key], wanted[rows.carried[key]])
                yield exp.or_(wanted[rolled_up[key]].eq(1), same) if key in rolled_up else same

        def passes(own: Values) -> Values:
            tests = {name: with_values(call.expression.this, own) for name, call in filtered.items()}
            return {name: exp.case().when(test, exp.Literal.number(1)) for name, test in tests.items()}

        columns = [*(rows.carried[key] for key in keys), *rolled_up.values()]
        if MEMBERS in links:
            merged = self._steps.unpacking(groups.below, rows, rows.carried[links[MEMBERS]])
        else:
            merged = self._steps.matching(groups.below, rows, columns, match, more=passes)
        whole = Need(
            need.flowing.intersection(groups.keys), names_in(calls.values()).union(groups.keys), need.counted
        )
        for call in flowing:
            if not isinstance(call, exp.Filter):
                whole |= _read_by(call)
        self.follow(groups.below, merged, whole)
        for flag, call in filtered.items():
            self.follow(groups.below, replace(merged, present=(flag,)), _read_by(call))

    def _windows(self, windows: Windows, rows: Rows, need: Need) -> None:
        calls = {name: call for name, call in windows.calls.items() if name in need.columns}
        own = Need(
            need.flowing.difference(calls),
            need.deciding.difference(calls) | names_in(calls.values()),
            need.counted,
        )
        for name, call in calls.items():
            if name in need.flowing:
                columns = frames.own_columns(call)
                own |= Need(counted=True) if columns is None else Need(columns)
            position = self._bodies.of(self._bodies.numbered[windows]).links.get(name, "unused")
            context = Need(deciding=names_in([call]))
            for reach in frames.reaches(call, exp.column(position)):
                flows = reach.flows and name in need.flowing
                condition = call.this.expression.this if flows and isinstance(call.this, exp.Filter) else None
                if condition is not None or not flows:
                    self.follow(windows.below, self._in_reach(windows, rows, name, reach, None), context)
                if flows:
                    found = self._in_reach(windows, rows, name, reach, condition)
                    self.follow(windows.below, found, context | _read_by(call.this))
        self.follow(windows.below, rows, own)

    def _in_reach(
        self, windows: Windows, rows: Rows, name: str, reach: frames.Reach, condition: exp.Expr | None
    ) -> Rows:
        numbered, links = self._bodies.numbered[windows], self._bodies.of(windows).links
        partition = {key.name: rows.carried[key.name] for key in windows.calls[name].args["partition_by"]}
        first, last = (
            None if bound is None else rows.carried[links[bound]] for bound in (reach.first, reach.last)
        )

        def match(own: Values, wanted: Values) -> Iterator[exp.Expr]:
            yield from (self._same(own[key], wanted[column]) for key, column in partition.items())
            ends = {first: exp.EQ} if first == last else {first: exp.GTE, last: exp.LTE}
            for end, operator in ends.items():
                if end:
                    position = own[self._bodies.of(numbered).links[name]]
                    yield operator(this=position.copy(), expression=wanted[end].copy())
            if condition is not None:
                yield with_values(condition, own)

        # Of many rows' frames that are open at one end, the widest holds the others.
        if first and last:
            return self._steps.matching(numbered, rows, [*partition.values(), first, last], match)
        extremes: dict[str, type[exp.Func]] = {first: exp.Min} if first else {last: exp.Max} if last else {}
        return self._steps.matching(numbered, rows, list(partition.values()), match, extremes=extremes)

    def _equal_rows(self, arm: Arm, rows: Rows) -> Rows:
        def match(own: Values, wanted: Values) -> Iterator[exp.Expr]:
            for name, column in arm.columns.items():
                yield self._same(own[column], wanted[rows.carried[name]], of_one_type=False)

        return self._steps.matching(arm.relation, rows, [rows.carried[name] for name in arm.columns], match)

    def _comparison(self, compared: Comparison, rows: Rows, need: Need) -> None:
        need |= Need(deciding=frozenset(compared.columns))
        for arm in compared.arms:
            if compared.kind is exp.Except and arm is compared.arms[1]:
                self._negate(arm.relation)
            else:
                self.follow(arm.relation, self._equal_rows(arm, rows), _renamed(need, arm.columns))

    def _recursion(self, paths: Recursion, rows: Rows, need: Need) -> None:
        """Follow the rows through the arm that made each, and then all rows on the paths that led to them."""
        recursive, step = RecursivePaths(paths, self._bodies, self._steps), paths.arms[1]
        need |= Need(deciding=frozenset(paths.columns))
        made = recursive.made_by_arms(rows)
        before = recursive.need_of_earlier_rows(_renamed(need, step.columns))
        while before != (wider := before | recursive.need_of_earlier_rows(_renamed(before, step.columns))):
            before = wider
        for found, own in ((made, need), (recursive.made_by_arms(recursive.earlier_rows(made[1])), before)):
            for arm, of_arm in zip(paths.arms, found, strict=True):
                self.follow(arm.relation, of_arm, _renamed(own, arm.columns))


def _renamed(need: Need, names: Mapping[str, str]) -> Need:
    flowing, deciding = (frozenset(names[name] for name in part) for part in (need.flowing, need.deciding))
    return Need(flowing, deciding, need.counted)


def _as_context(need: Need) -> Need:
    return Need(deciding=need.columns)


def _read_by(call: exp.Expr) -> Need:
    """What an aggregate or a window function needs of the rows that flow into it."""
    columns = frames.read_columns(call)
    return Need(columns, counted=not columns)


def _keeps_every_row(select: Select) -> bool:
    has_clauses = any(select.clauses.args.get(clause) for clause in ("joins", "where", "laterals"))
    return not (has_clauses or select.generated or select.multiplying()) and len(select.sources()) == 1
