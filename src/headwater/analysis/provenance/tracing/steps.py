"""The queries that each find the rows of one relation which are behind those found before."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from headwater.analysis.provenance.relations import Relation, operand
from headwater.analysis.provenance.tracing.bodies import Bodies
from headwater.analysis.provenance.tracing.sql_parts import (
    Values,
    derived,
    reading,
    selecting,
    with_arguments,
)
from headwater.model.provenance.graphs import TooManyPathsError

_MOST_STEPS = 200


@dataclass(frozen=True)
class Rows:
    """Some rows of a relation, as columns of a step's result."""

    step: str
    carried: Mapping[str, str]
    """The step's column for each that the relation carries."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """The step's column for each parameter of the correlated subqueries that the relation is in."""
    present: tuple[str, ...] = ()
    """Only the rows count in which these columns are not null."""

    def where_present(self, carried: str | None) -> "Rows":
        return replace(self, present=(*self.present, self.carried[carried])) if carried else self

    def select(self, columns: Iterable[str]) -> exp.Select:
        """Return the SELECT of some of the step's columns, for these rows."""
        select = selecting(
            exp.Select().from_(exp.table_(self.step)), {name: exp.column(name) for name in columns}
        )
        tests = [exp.column(name).is_(exp.null()).not_() for name in self.present]
        return select.where(*tests) if tests else select


Match = Callable[[Values, Values], Iterable[exp.Expr]]
"""Gives the conditions on a relation's values and those of a row that was found before."""


class Steps:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self.queries: dict[str, exp.Query] = {}
        """In the order in which to run them."""

    def add(self, like: str, query: exp.Query) -> str:
        if len(self.queries) >= _MOST_STEPS:
            raise TooManyPathsError.of("reaches its inputs along too many paths")
        name = self._bodies.namer(like)
        self.queries[name] = query
        # A CTE may be read by a later step, and may read an earlier one.
        self._bodies.ctes[name] = query
        return name

    def matching(
        self,
        relation: Relation,
        found: Rows,
        keys: Sequence[str] = (),
        match: Match = lambda *_: (),
        *,
        extremes: Mapping[str, type[exp.Func]] | None = None,
        more: Callable[[Values], Values] = lambda _: {},
    ) -> Rows:
        """Add the step that finds a relation's rows which match any that were `found`.

        `keys` are the columns of those that `match` needs. Of `extremes` it needs only the least or the greatest.
        `more` gives further columns for the step.
        """
        bodies, extremes = self._bodies, extremes or {}
        parameters = {name: found.parameters[name] for name in sorted(bodies.usage.parameters(relation))}
        columns = list(dict.fromkeys((*keys, *parameters.values())))
        earlier = found.select(columns)
        if extremes:
            values = {name: extreme(this=exp.column(name)) for name, extreme in extremes.items()}
            earlier = selecting(earlier, {name: exp.column(name) for name in columns} | values)
            earlier = earlier.group_by(*map(exp.column, columns)) if columns else earlier
        else:
            earlier = earlier.distinct()
        item = derived(earlier, bodies.namer("wanted"))
        wanted: Values = {name: exp.column(name, item.alias) for name in (*columns, *extremes)}
        select, own = self._joined(relation, item)
        if conditions := list(match({name: operand(value) for name, value in own.items()}, wanted)):
            select.where(*conditions, copy=False)
        carried = bodies.of(relation).carried
        arguments = {name: wanted[column] for name, column in parameters.items()}
        query = with_arguments(
            selecting(select, {name: own[name] for name in carried} | more(own) | arguments), arguments
        )
        step = self.add("rows", query)
        return Rows(step, {name: name for name in carried}, {name: name for name in parameters})

    def unpacking(self, relation: Relation, found: Rows, members: str) -> Rows:
        """Add the step that takes a relation's rows out of the lists which those that were `found` carry."""
        carried = self._bodies.of(relation).carried
        unnested = selecting(found.select(()), {"member": exp.Explode(this=exp.column(members))})
        select, _ = reading(derived(unnested, self._bodies.namer("t")), ())
        step = self.add("rows", selecting(select, {name: exp.column(name, "member") for name in carried}))
        return Rows(step, {name: name for name in carried})

    def _joined(self, relation: Relation, item: exp.Expr) -> tuple[exp.Select, Values]:
        """Pair each row of a relation with each of `item`, whose columns its parameters may read."""
        bodies = self._bodies
        select, values = bodies.opened(relation)
        sources = [
            select.args.get("from_"),
            *(select.args.get("joins") or ()),
            *(select.args.get("laterals") or ()),
        ]
        if any(source and source.find(exp.Placeholder) for source in sources):
            body, alias = bodies.of(relation), bodies.namer("t")
            lateral = exp.Lateral(
                this=exp.Subquery(this=body.whole()), alias=exp.TableAlias(this=exp.to_identifier(alias))
            )
            lateral.set("cross_apply", bodies.engine.uses_apply or None)
            select, values = reading(item, ())[0], reading(lateral.copy(), body.values)[1]
            select.append("joins", exp.Join(this=lateral, kind=None if bodies.engine.uses_apply else "CROSS"))
        elif select.args.get("from_"):
            select.append("joins", exp.Join(this=item, kind="CROSS"))
        else:
            select.set("from_", exp.From(this=item))
        return select, values
