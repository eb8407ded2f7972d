"""What a query selects below a field, so that one statement can fetch that and no more."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from graphql import FieldNode, FragmentDefinitionNode, FragmentSpreadNode, GraphQLError, print_ast

from headwater.api.engine.resolvers import Arguments
from headwater.api.federation.names import type_names
from headwater.model.lineage.walks import Walk
from headwater.model.records import PRESENT
from headwater.reading.lineage.graph import AssetSelection

T = TypeVar("T")
Fields = Sequence[FieldNode]
Fragments = Mapping[str, FragmentDefinitionNode]

# The fields that a `BriefAsset` can answer: their resolvers must take an `AnyAsset` as the parent.
# A field that is missing here only costs a wider row.
OF_BRIEF_ASSETS = frozenset(
    {
        "__typename",
        "id",
        "kind",
        "namespace",
        "name",
        "upstream",
        "downstream",
        "lineage",
        "columns",
        "column",
        "troubles",
    }
)
_OF_GRAPH_NODES = frozenset({"asset", "depth", "direction"})
# A fragment on one of these applies to any dataset, or to the connection or edge around it.
_TYPES_THAT_ALWAYS_APPLY = type_names("Node", "Asset", "Dataset", "AssetConnection", "AssetConnectionEdge")


class Lookahead:
    """Works out what one GraphQL document selects below its fields, and remembers the answers."""

    def __init__(self) -> None:
        self.answers: dict[tuple[object, ...], Any] = {}

    def wanted(self, info: Any) -> AssetSelection:
        """What is selected of the assets below a field that gives a connection of assets, or a lineage graph."""
        raw = info._raw_info
        return self._once(self._wanted, raw.field_nodes, raw.fragments)

    def walk(self, info: Any) -> Walk | None:
        """The `lineage` walk that will be asked of the dataset that a field gives, if it can be fetched with it."""
        raw = info._raw_info
        arguments, brief = self._once(self._lineage, raw.field_nodes, raw.fragments)
        if arguments is None:
            return None
        try:
            given = arguments.of(raw.schema.type_map["Dataset"].fields["lineage"], raw.variable_values)
        except GraphQLError:
            return None
        return Walk(
            given["upstreamDepth"],
            given["downstreamDepth"],
            given.get("asOf") or PRESENT,
            given["limit"],
            brief,
        )

    def _once(self, work: Callable[[Fields, Fragments], T], nodes: Fields, fragments: Fragments) -> T:
        key = (work.__name__, *map(id, nodes))
        if key not in self.answers:
            self.answers[key] = work(nodes, fragments)
        answer: T = self.answers[key]
        return answer

    def _wanted(self, nodes: Fields, fragments: Fragments) -> AssetSelection:
        brief = _names(_of_assets(nodes, fragments, surely=False)) - _OF_GRAPH_NODES <= OF_BRIEF_ASSETS
        # Only the first repeat is followed: through aliases and fragments, all of them can be very many.
        for repeated in _by_key(_of_assets(nodes, fragments, surely=True), nodes[0].name.value)[:1]:
            if _arguments(repeated[0]) == _arguments(nodes[0]) and _of_assets(
                repeated, fragments, surely=True
            ):
                further = self._once(self._wanted, repeated, fragments)
                return AssetSelection(brief, further.levels + 1 if further.brief == brief else 1)
        return AssetSelection(brief)

    def _lineage(self, nodes: Fields, fragments: Fragments) -> tuple[Arguments | None, bool]:
        walks = _by_key(_selected(nodes, fragments, surely=True), "lineage")
        brief = bool(walks) and self._once(self._wanted, walks[0], fragments).brief
        # The dataset comes as the walk's first row.
        too_brief = brief and _names(_selected(nodes, fragments, surely=False)) - OF_BRIEF_ASSETS
        return Arguments(walks[0][0]) if walks and not too_brief else None, brief


def _names(fields: Fields) -> set[str]:
    return {field.name.value for field in fields}


def _arguments(field: FieldNode) -> set[str]:
    return set(map(print_ast, field.arguments or ()))


def _by_key(fields: Fields, name: str) -> list[list[FieldNode]]:
    """The fields with this name, grouped by their key in the response."""
    merged: dict[str, list[FieldNode]] = {}
    for field in fields:
        if field.name.value == name:
            merged.setdefault((field.alias or field.name).value, []).append(field)
    return list(merged.values())


def _of_assets(nodes: Fields, fragments: Fragments, *, surely: bool) -> list[FieldNode]:
    """The fields under `nodes`, `nodes { asset }` and `edges { node }`."""

    def below(fields: Fields, name: str) -> list[FieldNode]:
        return _selected([field for field in fields if field.name.value == name], fragments, surely=surely)

    top = _selected(nodes, fragments, surely=surely)
    items = below(top, "nodes")
    return items + below(items, "asset") + below(below(top, "edges"), "node")


def _selected(owners: Fields, fragments: Fragments, *, surely: bool) -> list[FieldNode]:
    """The fields that may be selected directly below `owners`, with fragments spread.

    With `surely`, only those that no directive or type condition can keep from a dataset.
    """
    fields, spread = [], set()
    waiting: list[Any] = [selection for owner in reversed(owners) for selection in _last_first(owner)]
    while waiting:
        node = waiting.pop()
        if surely and node.directives:
            continue
        if isinstance(node, FieldNode):
            fields.append(node)
            continue
        if isinstance(node, FragmentSpreadNode):
            if node.name.value in spread:
                continue
            spread.add(node.name.value)
            node = fragments[node.name.value]
        if (
            not surely
            or not node.type_condition
            or node.type_condition.name.value in _TYPES_THAT_ALWAYS_APPLY
        ):
            waiting += _last_first(node)
    return fields


def _last_first(owner: Any) -> Iterator[Any]:
    return reversed(owner.selection_set.selections if owner.selection_set else ())
