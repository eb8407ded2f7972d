"""Rewriting a query so that it asks for one page after another of the connection that it selects."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import graphql
from graphql import DocumentNode, FieldNode, FragmentDefinitionNode, FragmentSpreadNode, SelectionSetNode

from headwater.api.schema import build_schema
from headwater.model.errors import HeadwaterError

CURSOR, PAGE = "_after", "_page"
CAVEATS = ("restricted", "complete", "truncated")
"""Fields that say that a list leaves something out. Each is selected with `_` before its name."""

_EXAMPLE = "as in { datasets { nodes { name } } }"


@dataclass(frozen=True, slots=True)
class PagedQuery:
    document: str
    """It takes the cursor in the variable `CURSOR`, and gives the connection's `pageInfo` as `PAGE`."""
    path: tuple[str, ...]
    """The keys that lead to the connection in a response."""


@dataclass(frozen=True, slots=True)
class _Step:
    node: FieldNode
    fields: Mapping[str, Any]
    """Those of the type that it returns."""


def paged(document: DocumentNode, operation_name: str | None) -> PagedQuery:
    """Rewrite a valid query. It must select exactly one connection that lies in no list."""
    operation = graphql.get_operation_ast(document, operation_name)
    if operation is None or operation.operation is not graphql.OperationType.QUERY:
        raise HeadwaterError(f"Only a query can be iterated, {_EXAMPLE}.")
    search = _Search(document)
    ways = list(search.connections(operation.selection_set, search.schema.query_type, ()))
    paths = [tuple((step.node.alias or step.node.name).value for step in way) for way in ways]
    if len(ways) != 1:
        found = ", ".join(".".join(path) for path in paths) or "none"
        raise HeadwaterError(
            f"Select one connection outside any list, {_EXAMPLE}. This query selects: {found}."
        )
    (way,) = ways
    if any(argument.name.value == "after" for argument in way[-1].node.arguments or ()):
        raise HeadwaterError("Leave out `after`: each page is asked for with its own.")
    # The fields on the way move out of their fragments, which other parts of the query may use as well.
    rewritten = replace(
        operation,
        selection_set=search.along(operation.selection_set, way),
        variable_definitions=(*(operation.variable_definitions or ()), *_TEMPLATE.variable_definitions),
    )
    used = (search.fragments[name] for name in search.spread_in(rewritten))
    return PagedQuery("\n".join(map(graphql.print_ast, (rewritten, *used))), paths[0])


_TEMPLATE: Any = graphql.parse(
    f"""query(${CURSOR}: String) {{ field(after: ${CURSOR}) {{
        {PAGE}: pageInfo {{ hasNextPage endCursor }} {" ".join(f"_{name}: {name}" for name in CAVEATS)} }} }}"""
).definitions[0]
_PAGED_FIELD = _TEMPLATE.selection_set.selections[0]


class _Search:
    def __init__(self, document: DocumentNode) -> None:
        self.schema = build_schema()._schema
        self.fragments = {
            found.name.value: found
            for found in document.definitions
            if isinstance(found, FragmentDefinitionNode)
        }
        self._entered: Counter[str] = Counter()

    def connections(
        self, selections: SelectionSetNode, parent: Any, way: tuple[_Step, ...]
    ) -> Iterator[tuple[_Step, ...]]:
        """Yield the fields that lead to each connection."""
        for selection in selections.selections:
            if not isinstance(selection, FieldNode):
                if fragment := self._enter(selection):
                    condition = fragment.type_condition
                    within = self.schema.type_map[condition.name.value] if condition else parent
                    yield from self.connections(fragment.selection_set, within, way)
            elif selection.selection_set and (
                field := getattr(parent, "fields", {}).get(selection.name.value)
            ):
                returned = graphql.get_nullable_type(field.type)
                step = _Step(selection, getattr(returned, "fields", {}))
                if "after" in field.args and "pageInfo" in step.fields:
                    yield (*way, step)
                elif not graphql.is_list_type(returned):
                    yield from self.connections(selection.selection_set, returned, (*way, step))

    def _enter(self, selection: Any) -> Any:
        """A fragment's definition. Two visits show a connection that is selected twice, and more could take long."""
        if not isinstance(selection, FragmentSpreadNode):
            return selection
        self._entered[selection.name.value] += 1
        return self.fragments[selection.name.value] if self._entered[selection.name.value] <= 2 else None

    def along(self, selections: SelectionSetNode, way: tuple[_Step, ...]) -> SelectionSetNode:
        """Add the cursor and `pageInfo` to the last field of the way, and the caveats to each."""
        return replace(
            selections, selections=tuple(self._rewritten(own, way) for own in selections.selections)
        )

    def _rewritten(self, selection: Any, way: tuple[_Step, ...]) -> Any:
        step = way[0]
        if isinstance(selection, FieldNode):
            if selection is not step.node:
                return selection
            page, *caveats = _PAGED_FIELD.selection_set.selections
            added = [caveat for caveat in caveats if caveat.name.value in step.fields]
            assert selection.selection_set
            below = self.along(selection.selection_set, way[1:]) if way[1:] else selection.selection_set
            return replace(
                selection,
                arguments=(*(selection.arguments or ()), *(() if way[1:] else _PAGED_FIELD.arguments)),
                selection_set=replace(
                    below, selections=(*below.selections, *added, *([] if way[1:] else [page]))
                ),
            )
        fragment = (
            self.fragments[selection.name.value] if isinstance(selection, FragmentSpreadNode) else selection
        )
        if not any(
            self._holds(found, step.node)
            for found in (fragment, *map(self.fragments.get, self.spread_in(fragment)))
        ):
            return selection
        return graphql.InlineFragmentNode(
            type_condition=fragment.type_condition,
            directives=selection.directives,
            selection_set=self.along(fragment.selection_set, way),
        )

    def _holds(self, node: Any, wanted: FieldNode) -> bool:
        return any(found is wanted for found in _within(node))

    def spread_in(self, node: Any) -> list[str]:
        """The names of the fragments that a node uses, directly or through others."""
        names: dict[str, None] = {}
        waiting = [node]
        while waiting:
            for found in _within(waiting.pop()):
                if isinstance(found, FragmentSpreadNode) and found.name.value not in names:
                    names[found.name.value] = None
                    waiting.append(self.fragments[found.name.value])
        return list(names)


def _within(node: Any) -> Iterator[Any]:
    for selection in getattr(getattr(node, "selection_set", None), "selections", ()):
        yield selection
        yield from _within(selection)
