"""Finding the objects and datasets that a gateway refers to."""

import asyncio
from collections.abc import Awaitable

from graphql import GraphQLResolveInfo

from headwater.api.context import Context
from headwater.api.federation.references import Reference, reference_of
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError
from headwater.model.objects.ontology import Object
from headwater.model.syncs.tables import Json
from headwater.reading.reader import Reader


async def resolve_entities(
    _root: object, info: "GraphQLResolveInfo[Context]", representations: list[Json]
) -> list[object]:
    """The entity for each representation, in its place: None if it is missing or hidden.

    A malformed one gives its error there, so that one bad row of another subgraph does not fail the rest.
    """
    info.context.budget.spend_representations(len(representations))
    references = list(map(_reference_or_error, representations))
    distinct = [reference for reference in dict.fromkeys(references) if isinstance(reference, Reference)]
    entities = await asyncio.gather(*(_find(info.context.reader, reference) for reference in distinct))
    found: dict[object, object] = dict(zip(distinct, entities, strict=True))
    return [found.get(reference, reference) for reference in references]


async def resolve_type_name(subject: Object, info: "GraphQLResolveInfo[Context]") -> str | None:
    object_type = await info.context.reader.assets.by_id(subject.type_id)
    return object_type.name if object_type else None


def _reference_or_error(representation: Json) -> Reference | HeadwaterError:
    try:
        return reference_of(representation)
    except HeadwaterError as error:
        return error


def _find(reader: Reader, reference: Reference) -> Awaitable[object]:
    if reference.entity == "Object":
        type_name, key = reference.key
        return reader.objects.keyed(type_name, key)
    namespace, name = reference.key
    return reader.assets.named(AssetKind.DATASET, name, namespace)
