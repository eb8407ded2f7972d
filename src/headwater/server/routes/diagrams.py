"""`GET /api/lineage`: a diagram, for clients without GraphQL."""

from starlette.requests import Request
from starlette.responses import Response

from headwater.calls.asking import reader_of
from headwater.model.catalog.names import AssetKind
from headwater.model.drawing.diagram import Diagram
from headwater.model.errors import HeadwaterError, NotFoundError
from headwater.model.ids import decode_id
from headwater.model.records import Asset
from headwater.reading.reader import Reader
from headwater.server.authentication import writer_for
from headwater.server.http.responses import bounded_json_response


async def endpoint(request: Request) -> Response:
    """Answer with the diagram of an object or an object type. `userId` is ignored: only the token says who asks."""
    writer = await writer_for(request)
    type_id, object_id = (request.query_params.get(name) for name in ("objectTypeId", "objectId"))
    async with reader_of(writer) as reader:
        if object_id:
            diagram = await _of_object(reader, object_id, type_id)
        elif type_id:
            diagram = await reader.diagrams.of_type((await _object_type(reader, type_id)).id)
        else:
            raise HeadwaterError("Say what to draw: add ?objectTypeId= or ?objectId= to the address.")
    nodes = [
        {
            "id": node.key,
            "type": node.type.lower(),
            "name": node.name,
            "metadata": node.metadata,
            "depth": node.depth,
        }
        for node in diagram.nodes
    ]
    edges = [
        {"id": edge.key, "sourceId": edge.source_key, "targetId": edge.target_key, "type": edge.type.lower()}
        | ({"metadata": edge.metadata} if edge.metadata else {})
        for edge in diagram.edges
    ]
    return await bounded_json_response({"nodes": nodes, "edges": edges}, writer.settings)


async def _object_type(reader: Reader, id_or_name: str) -> Asset:
    match decode_id(id_or_name):
        case "Asset", (number,):
            found = await reader.assets.by_id(number)
        case _:
            found = await reader.assets.named(AssetKind.OBJECT_TYPE, id_or_name, None)
    if found is None or found.kind is not AssetKind.OBJECT_TYPE:
        raise NotFoundError(f"There is no object type {id_or_name[:80]!r}. Pass an object type's id or name.")
    return found


async def _of_object(reader: Reader, id_or_key: str, type_id: str | None) -> Diagram:
    match decode_id(id_or_key):
        case "Object", (type_number, number):
            found = await reader.objects.by_id(type_number, number)
        case _ if type_id:
            found = await reader.objects.keyed((await _object_type(reader, type_id)).name, id_or_key)
        case _:
            found = None
    diagram = await reader.diagrams.of_object(found) if found else None
    if diagram is None:
        raise NotFoundError(
            f"There is no object {id_or_key[:80]!r}. Pass an object's id, or its key beside objectTypeId."
        )
    return diagram
