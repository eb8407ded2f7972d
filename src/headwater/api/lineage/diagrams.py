"""Diagrams, ready to draw."""

import strawberry

from headwater.api.fields import attribute
from headwater.api.scalars import Json
from headwater.model.drawing.diagram import ArrowType, CardType


@strawberry.type(
    description="The top left corner of a card 240 wide and 88 high. Data flows from left to right."
)
class Position:
    x: float = attribute("From the left, starting at 0.")
    y: float = attribute("From the top, starting at 0.")


@strawberry.type(description="One stage on the way from a credential to an object type.")
class Card:
    key: str = attribute("Unique within its diagram.")
    type: CardType = attribute("Its stage.")
    name: str = attribute("Its heading.")
    depth: int = attribute("Object and link types 0, mappings, edits and datasets 1, syncs 2, credentials 3.")
    position: Position = attribute(
        "Where to draw it. A mapping lies between its dataset and the object type."
    )
    metadata: Json = attribute(
        "Those that it has of `service`, `syncType`, `trigger`, `requestedBy`, `rowCount`, `columnCount`, "
        "`lastSyncAt`, `propertyCount`, `objectCount`, `color`, `icon`, `cardinality`, `sourceTypeId` and "
        "`committedAt`."
    )
    node_id: strawberry.ID | None = attribute(
        "What it opens, for `node`. Null for a sync that has not run or whose run is hidden, and for a type's edits."
    )


@strawberry.type(description="Joins two cards.")
class Arrow:
    key: str = attribute("Unique within its diagram.")
    type: ArrowType = attribute("What it stands for.")
    source_key: str = attribute("The `key` of the upstream card.")
    target_key: str = attribute("The `key` of the downstream card.")
    metadata: Json | None = attribute("`keyColumn` and `propertyCount`, where they apply.")


@strawberry.type(
    description="The credentials, syncs, datasets and mappings behind an object type or an object."
)
class Diagram:
    nodes: list[Card] = attribute("Its cards, the object type first.")
    edges: list[Arrow] = attribute("Its arrows.")
    restricted: int = attribute(
        "How many assets and mappings were left out because they are hidden from the caller."
    )
