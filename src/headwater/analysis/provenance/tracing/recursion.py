"""The steps that walk a recursive CTE backwards. One of its rows is known by its columns and its depth."""

from collections.abc import Iterator

from sqlglot import exp

from headwater.analysis.provenance.relations import Arm, Recursion
from headwater.analysis.provenance.tracing.bodies import Bodies
from headwater.analysis.provenance.tracing.needs import source_needs
from headwater.analysis.provenance.tracing.sql_parts import Values, selecting
from headwater.analysis.provenance.tracing.steps import Rows, Steps
from headwater.model.provenance.graphs import Need


class RecursivePaths:
    def __init__(self, paths: Recursion, bodies: Bodies, steps: Steps) -> None:
        self._paths, self._bodies, self._steps = paths, bodies, steps
        self._before = bodies.depth_before(paths)

    def made_by_arms(self, rows: Rows) -> list[Rows]:
        """Return the rows of each arm that became these rows of the CTE."""
        columns = {name: rows.carried[name] for name in self._before}

        def of(arm: Arm) -> Rows:
            def match(own: Values, wanted: Values) -> Iterator[exp.Expr]:
                return self._becomes(arm, own, {name: wanted[column] for name, column in columns.items()})

            return self._steps.matching(arm.relation, rows, list(columns.values()), match)

        return [of(arm) for arm in self._paths.arms]

    def earlier_rows(self, of_second_arm: Rows) -> Rows:
        """Return all rows of the CTE on the paths that led to some rows of its second arm."""
        arm, before = self._paths.arms[1], self._before
        nearest = {name: exp.column(of_second_arm.carried[column]) for name, column in before.items()}
        union = exp.Union(this=selecting(of_second_arm.select(()), nearest))
        union.meta["recursive"] = True
        # The CTEs that the arm reads must come before the step.
        select, own = self._bodies.opened(arm.relation)
        step = self._steps.add("path", union)
        select.append("joins", exp.Join(this=exp.table_(step), kind="CROSS"))
        select.where(*self._becomes(arm, own, {name: exp.column(name, step) for name in before}), copy=False)
        union.set("expression", selecting(select, {name: own[column] for name, column in before.items()}))
        return Rows(step, {name: name for name in before})

    def need_of_earlier_rows(self, of_second_arm: Need) -> Need:
        step, alias = self._paths.step()
        return source_needs(step, of_second_arm)[alias] | Need(deciding=frozenset(self._paths.columns))

    def _becomes(self, arm: Arm, own: Values, row: Values) -> Iterator[exp.Expr]:
        """Yield the conditions that a row of an arm is this row of the CTE."""
        depth = self._paths.working.depth
        if arm is self._paths.arms[0]:
            yield row[depth].eq(0)
        else:
            yield exp.Add(this=own[self._before[depth]].copy(), expression=exp.Literal.number(1)).eq(
                row[depth]
            )
        for name, column in arm.columns.items():
            yield self._bodies.engine.same(own[column], row[name], of_one_type=False)
