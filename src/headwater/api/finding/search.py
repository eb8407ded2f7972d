"""Searching for objects across their types."""

from collections.abc import Awaitable
from typing import Annotated

import strawberry

from headwater.api.connections import ObjectConnection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, field
from headwater.model.objects.ontology import Object
from headwater.reading.loader_group import Listing


@strawberry.type
class ObjectSearchQuery:
    @field(
        ObjectConnection,
        "The objects whose key or title contains each word of a text, whatever the case and accents. First come "
        "those with that very key, then those whose title starts with the text. A blank text finds nothing.",
    )
    @staticmethod
    def search_objects(
        info: Info,
        text: Annotated[str, argument("A key, a title, or parts of one.")],
        types: Annotated[list[str] | None, argument("Only objects of the types with these names.")] = None,
        first: First = 20,
        after: After = None,
    ) -> Awaitable[Listing[Object]]:
        return info.context.reader.found_objects.search(text, types, first, after)
