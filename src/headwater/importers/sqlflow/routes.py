"""Following SQLFlow's relationships back through result sets and functions, to the columns that are stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from headwater.importers.sqlflow import names
from headwater.importers.sqlflow.objects import ObjectIndex
from headwater.importers.sqlflow.shapes import Element, Relationship
from headwater.model.lineage.reports import ROW_FLOWS, Flow, Mention

_CLAUSE_FLOWS = {name.replace("_", ""): flow for flow, name in names.CLAUSES.items()} | {"join": Flow.JOIN}


class Route(NamedTuple):
    """How a column reaches the one that a walk started from."""

    flows: frozenset[Flow] = frozenset()
    function: str | None = None
    expression: str | None = None
    to_rows: bool = False


class Routes:
    """Walks through the relationships that end at something which is not stored."""

    def __init__(self, relationships: Iterable[Relationship], objects: ObjectIndex) -> None:
        self._objects = objects
        self._into: dict[tuple[str, str], list[Relationship]] = defaultdict(list)
        self._into_result: dict[str, list[Relationship]] = defaultdict(list)
        for relationship in relationships:
            if (target := relationship.target) and objects.owner(target) is None:
                self._into[self._key(target)].append(relationship)
                self._into_result[_parent(target)].append(relationship)
                if target.column == "*" and target.id:
                    self._into[_parent(target), "*"].append(relationship)

    def _key(self, element: Element) -> tuple[str, str]:
        """Return the key of an element's column. It uses the id if there is one: a result set may repeat a name."""
        own = names.ROWS if self._objects.is_rows(element) else element.id or element.column.casefold()
        return _parent(element), own

    def sources(self, start: Relationship, to_rows: bool) -> Iterator[tuple[Element, Route]]:
        """Yield each source of a relationship that is stored, or whose table is not known, with its route."""
        objects = self._objects
        waiting = [(start, Route(to_rows=to_rows))]
        seen: set[tuple[object, ...]] = set()
        while waiting:
            relationship, outer = waiting.pop()
            for element in relationship.sources:
                route = _extend(outer, relationship, element)
                if objects.owner(element) or objects.is_orphan(element) or not objects.is_known(element):
                    yield element, route
                    continue
                parent, own = self._key(element)
                # A column that nothing leads into is one of those that a star stands for.
                column = (parent, own if (parent, own) in self._into else "*"), route
                # What decides a result set's rows also decides those of whatever reads it.
                rows = (parent, names.ROWS), Route(to_rows=True)
                for key, onward in (column, rows):
                    if (visit := (key, onward.flows, onward.to_rows)) not in seen:
                        seen.add(visit)
                        waiting += [(producer, onward) for producer in self._into.get(key, ())]

    def mentions(self, starts: Iterable[Relationship]) -> Iterator[Mention]:
        """Yield the stored columns that go into any column of the result sets which these relationships read."""
        waiting, seen = list(starts), set()
        while waiting:
            for element in waiting.pop().sources:
                if owner := self._objects.owner(element):
                    yield Mention(owner, self._objects.column(element))
                elif (parent := _parent(element)) not in seen:
                    seen.add(parent)
                    waiting += self._into_result.get(parent, ())


def _parent(element: Element) -> str:
    return element.parent_id or element.parent_name


def _extend(outer: Route, relationship: Relationship, element: Element) -> Route:
    """Extend a route one step back, to a source of the relationship."""
    expression = outer.expression or next(
        (transform.code for transform in element.transforms if transform.code), None
    )
    if element.flows:
        return Route(frozenset(element.flows), relationship.function, expression, outer.to_rows)
    function = outer.function or relationship.function
    if not function and relationship.effect_type == "function" and relationship.target:
        function = relationship.target.column.upper()
    clause = _CLAUSE_FLOWS.get(element.clause_type.replace("_", "").lower())
    if outer.to_rows or relationship.type == "frd" or (relationship.type == "fdr" and clause):
        flows = outer.flows & ROW_FLOWS if clause is None else frozenset({clause})
        return Route(flows or frozenset({Flow.FILTER}), to_rows=True)
    if relationship.type in ("fdr", "fddi") or Flow.CONDITIONAL in outer.flows:
        return Route(frozenset({Flow.CONDITIONAL}), function, expression)
    # Without a function it may still be arithmetic, which SQLFlow does not tell from a copy.
    return Route(frozenset({Flow.TRANSFORMATION if function else Flow.UNSPECIFIED}), function, expression)
