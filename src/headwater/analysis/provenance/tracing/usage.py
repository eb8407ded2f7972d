"""Which parts of a query some of its columns depend on, and whether those parts can be traced."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from sqlglot import exp

from headwater.analysis.provenance.building.layers import core
from headwater.analysis.provenance.relations import (
    Aggregate,
    Fault,
    Layer,
    Nested,
    Relation,
    Scan,
    Select,
    SetOperation,
    Slice,
    UnionAll,
    Windows,
    names_in,
    reachable,
)
from headwater.analysis.provenance.tracing.volatility import is_clock, volatile_name
from headwater.model.provenance.graphs import UntraceableError

_ORDERLESS = (
    exp.GroupConcat,
    exp.ArrayAgg,
    exp.JSONArrayAgg,
    exp.AnyValue,
    exp.First,
    exp.Last,
    exp.ArrayUniqueAgg,
)


class Usage:
    """The columns of each relation that are needed for some columns of the root. A relation not listed is unused."""

    def __init__(self, root: Relation, columns: Collection[str]) -> None:
        self.columns: dict[Relation, set[str]] = defaultdict(set, {root: set(columns)})
        self._free: dict[Relation, frozenset[str]] = {}
        for relation in reachable(root):
            if relation in self.columns:
                self._pass_down(relation)

    def of(self, relation: Relation) -> list[str]:
        return [name for name in relation.columns if name in self.columns[relation]]

    def expressions(self, relation: Relation) -> list[exp.Expr]:
        used = self.columns[relation]
        if isinstance(relation, Select):
            return [relation.clauses, *(value for name, value in relation.outputs.items() if name in used)]
        if isinstance(relation, Aggregate | Windows):
            return [call for name, call in relation.calls.items() if name in used]
        return list(relation.expressions())

    def scanned(self) -> dict[int, frozenset[str]]:
        """The columns that are read of each input, by its place in the graph."""
        scans = [relation for relation in self.columns if isinstance(relation, Scan)]
        return {scan.table: frozenset(scan.stored[name] for name in self.columns[scan]) for scan in scans}

    def parameters(self, relation: Relation) -> frozenset[str]:
        """The values that a relation takes from a query around it."""
        if relation not in self._free:
            free: set[str] = set()
            for node in self._nodes(relation):
                if isinstance(node, exp.Placeholder):
                    free.add(node.name)
                elif isinstance(node, Nested):
                    free |= self.parameters(node.relation) - node.arguments.keys()
            if not isinstance(relation, Select):
                free.update(*map(self.parameters, relation.children()))
            self._free[relation] = frozenset(free)
        return self._free[relation]

    def check(self, may_read_clock: bool = False) -> None:
        """Raise UntraceableError if any used part is not understood, or gives another result each time.

        With `may_read_clock`, the first dataset's own SQL may depend on the time.
        """
        for relation in self.columns:
            for node in self._nodes(relation):
                if isinstance(node, Fault):
                    table = node.args.get("table")
                    raise UntraceableError(node.name, relation.table if table is None else table)
                if (name := volatile_name(node)) and not (
                    may_read_clock and not relation.table and is_clock(name)
                ):
                    raise UntraceableError(
                        f"uses {name}, which gives another result each time", relation.table
                    )
                if isinstance(node, exp.WindowSpec) and node.text("exclude").upper() not in ("", "NO OTHERS"):
                    raise UntraceableError("has a window frame with EXCLUDE", relation.table)

    def reads_clock(self) -> bool:
        return any(
            is_clock(volatile_name(node) or "") for relation in self.columns for node in self._nodes(relation)
        )

    def unknown_functions(self) -> set[tuple[int, str]]:
        """The functions that SQLGlot does not know, each with the place of the dataset whose SQL calls it."""
        calls = ((relation.table, node) for relation in self.columns for node in self._nodes(relation))
        unknown = (exp.Anonymous, exp.AnonymousAggFunc)
        return {(table, _full_name(node)) for table, node in calls if isinstance(node, unknown)}

    def leaves_order_open(self) -> bool:
        """Whether an aggregate takes its rows in any order, and its result depends on that."""
        calls = (
            call for found in self.columns if isinstance(found, Aggregate) for call in self.expressions(found)
        )
        return any(isinstance(core(call), _ORDERLESS) and not call.find(exp.Order) for call in calls)

    def may_tie(self) -> bool:
        """Whether rows are picked by their order, so that the result is open where two rows tie."""
        return any(self.orders())

    def orders(self) -> list[tuple[Relation, frozenset[str]]]:
        """Each relation whose rows are picked or numbered by their order, with the columns that give the order."""
        found = []
        for relation in self.columns:
            if isinstance(relation, Slice):
                found.append((relation.below, names_in(relation.expressions())))
            elif isinstance(relation, Windows):
                for call in filter(depends_on_ties, self.expressions(relation)):
                    keys = [*call.args["partition_by"], *filter(None, [call.args.get("order")])]
                    found.append((relation.below, names_in(keys)))
        return found

    def _nodes(self, relation: Relation) -> Iterator[exp.Expr]:
        return (node for expression in self.expressions(relation) for node in expression.walk())

    def _pass_down(self, relation: Relation) -> None:
        used = self.columns[relation]
        if isinstance(relation, Select):
            used.update(relation.multiplying())
            sources = relation.sources()
            for node in self._nodes(relation):
                if isinstance(node, Nested):
                    self.columns[node.relation].update(node.meta.get("outputs", ()))
                elif isinstance(node, exp.Column) and node.table:
                    self.columns[sources[node.table].relation].add(node.name)
        elif isinstance(relation, Layer):
            used.update(relation.keys if isinstance(relation, Aggregate) else ())
            named = used | names_in(self.expressions(relation))
            self.columns[relation.below].update(named.intersection(relation.below.columns))
        elif isinstance(relation, SetOperation):
            used.update(() if isinstance(relation, UnionAll) else relation.columns)
            for arm in relation.arms:
                self.columns[arm.relation].update(arm.columns[name] for name in used)


def _full_name(call: exp.Expr) -> str:
    schema = call.parent.this if isinstance(call.parent, exp.Dot) else None
    return (f"{schema.name}.{call.name}" if isinstance(schema, exp.Identifier) else call.name).lower()


def depends_on_ties(call: exp.Expr) -> bool:
    spec = call.args.get("spec")
    by_place = (exp.RowNumber, exp.Ntile, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)
    return isinstance(core(call.this), by_place) or bool(spec and spec.text("kind").upper() == "ROWS")
